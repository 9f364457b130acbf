_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/no_cross_match
MODEL: {WSGM: {CONTRAST: {CROSS_IMAGE: false}}}
