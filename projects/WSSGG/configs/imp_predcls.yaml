_BASE_: imp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/imp_predcls
DATASETS: {TRAIN_MODE: predcls}
TEST: {MODE: predcls}
