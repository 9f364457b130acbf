# WSGM + EAMP on VG150, as in section 4.2. Every other row is this file and a few keys.
# Give it a trained detector as MODEL.WEIGHTS.
_BASE_: ../../../configs/base_faster_rcnn_fpn.yaml
OUTPUT_DIR: output/WSSGG/eamp_sgdet
DATASETS: {TRAIN: [vg150_train], TEST: [vg150_test], SUPERVISION: graphs}
VOCABULARY: {WORD_VECTORS: datasets/glove.6B.200d.txt}
MODEL:
  REGIONS: {PER_IMAGE: 20, LABELS_PER_BOX: 1, MENTION_PRIORITY: 1.0, NOUN_PRIOR: 0.0}
  GRAPH_HEADS: {NAME: WSGMHeads}
  WSGM: {WORD_SIZE: 200}
SOLVER:
  OPTIMIZER: SGD
  BASE_LR: 0.002
  MOMENTUM: 0.9
  IMS_PER_BATCH: 32
  # The paper gives no length or schedule.
  MAX_ITER: 60000
  STEPS: [48000]
  WARMUP_ITERS: 0
TEST:
  EVALUATORS: [RecallEvaluator, MatchingEvaluator]
