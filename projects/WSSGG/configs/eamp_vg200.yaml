_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/eamp_vg200
DATASETS: {TRAIN: [vg200_train], TEST: [vg200_test]}
