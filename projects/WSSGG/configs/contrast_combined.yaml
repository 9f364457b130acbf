_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/contrast_combined
MODEL: {WSGM: {CONTRAST: {AMONG: combined}}}
