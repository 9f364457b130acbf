_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/loss_triplet
MODEL: {WSGM: {CONTRAST: {CROSS_IMAGE: false, HARD_NEGATIVES: false, NEGATIVES: 1}}}
