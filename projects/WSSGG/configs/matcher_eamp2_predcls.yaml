_BASE_: matcher_eamp2_sgdet.yaml
OUTPUT_DIR: output/WSSGG/matcher_eamp2_predcls
DATASETS: {TRAIN_MODE: predcls}
TEST: {MODE: predcls}
