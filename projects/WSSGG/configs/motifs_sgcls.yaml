_BASE_: motifs_sgdet.yaml
OUTPUT_DIR: output/WSSGG/motifs_sgcls
DATASETS: {TRAIN_MODE: sgcls}
TEST: {MODE: sgcls}
