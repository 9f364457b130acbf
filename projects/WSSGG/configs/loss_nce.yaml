_BASE_: loss_triplet.yaml
OUTPUT_DIR: output/WSSGG/loss_nce
MODEL: {WSGM: {CONTRAST: {LOSS: nce, NEGATIVES: 0}}}
