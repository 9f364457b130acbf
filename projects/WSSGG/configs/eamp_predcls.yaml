_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/eamp_predcls
DATASETS: {TRAIN_MODE: predcls}
TEST: {MODE: predcls}
