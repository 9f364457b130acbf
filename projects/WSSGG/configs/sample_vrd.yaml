# WSGM + EAMP in PredCls on VRD. With no photos, a label's word vector stands in for appearance.
_BASE_: eamp_predcls.yaml
OUTPUT_DIR: output/WSSGG/sample_vrd
DATASETS: {TRAIN: [vrd_train], TEST: [vrd_test]}
VOCABULARY: {WORD_VECTORS: en_core_web_md}
MODEL:
  REGIONS: {EXTRACTOR: BoxesOnly}
  WSGM:
    WORD_SIZE: 300
    EMBED_LABELS: true
    MATCHER: {WIDTH: 64}
    SGG: {WIDTH: 64, WARMUP_ITERS: 120}
SOLVER:
  OPTIMIZER: AdamW
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.1
  LR_SCHEDULER_NAME: WarmupCosineLR
  MAX_ITER: 600
TEST: {PROTOCOL: vrd}
