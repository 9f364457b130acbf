_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/hard_to_simple
DATALOADER: {CURRICULUM: hard_to_simple}
