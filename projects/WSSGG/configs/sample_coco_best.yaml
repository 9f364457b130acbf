# The best settings found for the paper's method on the sample, chosen on held-out training photos.
_BASE_: sample_coco.yaml
OUTPUT_DIR: output/WSSGG/sample_coco_best
MODEL:
  WSGM:
    CONTRAST: {HARD_NEGATIVES: false}
    SGG: {WIDTH: 128, WARMUP_ITERS: 200, BACKGROUND_RELATION_WEIGHT: 0.1}
SOLVER: {MAX_ITER: 1000}
