_BASE_: imp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/imp_sgcls
DATASETS: {TRAIN_MODE: sgcls}
TEST: {MODE: sgcls}
