_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/grounding
MODEL: {WSGM: {MATCHER: {ONE_TO_ONE: false}}}
