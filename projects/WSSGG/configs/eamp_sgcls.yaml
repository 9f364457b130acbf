_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/eamp_sgcls
DATASETS: {TRAIN_MODE: sgcls}
TEST: {MODE: sgcls}
