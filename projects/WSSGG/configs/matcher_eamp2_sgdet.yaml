_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/matcher_eamp2_sgdet
MODEL: {WSGM: {MATCHER: {ITERATIONS: 2}}}
