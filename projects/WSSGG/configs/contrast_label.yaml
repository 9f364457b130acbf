_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/contrast_label
MODEL: {WSGM: {CONTRAST: {AMONG: label}}}
