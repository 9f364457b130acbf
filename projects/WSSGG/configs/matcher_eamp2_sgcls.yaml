_BASE_: matcher_eamp2_sgdet.yaml
OUTPUT_DIR: output/WSSGG/matcher_eamp2_sgcls
DATASETS: {TRAIN_MODE: sgcls}
TEST: {MODE: sgcls}
