_BASE_: loss_triplet.yaml
OUTPUT_DIR: output/WSSGG/loss_logistic
MODEL: {WSGM: {CONTRAST: {LOSS: logistic}}}
