_BASE_: imp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/imp_full
DATASETS: {SUPERVISION: full}
MODEL: {WSGM: {SGG: {WARMUP_ITERS: 0}}}
