_BASE_: matcher_eamp1_sgdet.yaml
OUTPUT_DIR: output/WSSGG/matcher_eamp1_predcls
DATASETS: {TRAIN_MODE: predcls}
TEST: {MODE: predcls}
