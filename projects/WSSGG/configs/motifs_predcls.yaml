_BASE_: motifs_sgdet.yaml
OUTPUT_DIR: output/WSSGG/motifs_predcls
DATASETS: {TRAIN_MODE: predcls}
TEST: {MODE: predcls}
