# Train a detector from an ImageNet ResNet on boxes, for faster_rcnn_R_18_FPN.yaml to stand on.
_BASE_: base_faster_rcnn_R_18_FPN.yaml
OUTPUT_DIR: output/detector_R_18_FPN
MODEL:
  META_ARCHITECTURE: Detector
  WEIGHTS: hf://timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf
DATASETS:
  TRAIN: [coco/instances_train.json]
  TEST: [coco/instances_dev.json]
SOLVER:
  OPTIMIZER: AdamW
  BASE_LR: 0.0005
  WEIGHT_DECAY: 0.05
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 100
  MAX_ITER: 5000
  AMP: {ENABLED: true}
  IMS_PER_BATCH: 8
  CHECKPOINT_PERIOD: 250
TEST:
  EVALUATORS: [DetectionEvaluator]
