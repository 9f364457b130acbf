_BASE_: imp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/imp_vg200
DATASETS: {TRAIN: [vg200_train], TEST: [vg200_test]}
