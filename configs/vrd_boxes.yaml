# PredCls on VRD with no photos. Training sees each image's boxes and its graph, but not which box
# is which node. DATASETS.SUPERVISION full gives the upper reference.
_BASE_: base_heads.yaml
OUTPUT_DIR: output/vrd_boxes
DATASETS:
  TRAIN: [vrd_train]
  TEST: [vrd_test]
  TRAIN_MODE: predcls
MODEL:
  REGIONS: {EXTRACTOR: BoxesOnly}
  RELATION_HEAD: {PRIOR_STRENGTH: 300.0}  # With labels this dense, the network beats the counts.
SOLVER:
  MAX_ITER: 2000
  WEIGHT_DECAY: 0.3
TEST:
  MODE: predcls
  PROTOCOL: vrd
  EVAL_PERIOD: 0
