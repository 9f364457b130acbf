_BASE_: motifs_sgdet.yaml
OUTPUT_DIR: output/WSSGG/motifs_vg200
DATASETS: {TRAIN: [vg200_train], TEST: [vg200_test]}
