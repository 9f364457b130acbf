_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/no_hard_negatives
MODEL: {WSGM: {CONTRAST: {HARD_NEGATIVES: false}}}
