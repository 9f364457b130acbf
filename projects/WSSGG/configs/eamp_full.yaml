_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/eamp_full
DATASETS: {SUPERVISION: full}
MODEL: {WSGM: {SGG: {WARMUP_ITERS: 0}}}
