_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/imp_sgdet
MODEL: {WSGM: {SGG: {HEAD: IMPHead, ITERATIONS: 2}}}
