_BASE_: matcher_eamp1_sgdet.yaml
OUTPUT_DIR: output/WSSGG/matcher_eamp1_sgcls
DATASETS: {TRAIN_MODE: sgcls}
TEST: {MODE: sgcls}
