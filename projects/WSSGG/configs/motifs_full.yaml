_BASE_: motifs_sgdet.yaml
OUTPUT_DIR: output/WSSGG/motifs_full
DATASETS: {SUPERVISION: full}
MODEL: {WSGM: {SGG: {WARMUP_ITERS: 0}}}
