_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/simple_to_hard
DATALOADER: {CURRICULUM: simple_to_hard}
