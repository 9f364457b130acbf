# WSGM + EAMP on COCO's captions and OWL-ViT's regions, tuned for a small set and a CPU.
_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/sample_coco
DATASETS: {TRAIN: [coco/captions_train.json], TEST: [coco/vcoco_dev.jsonl], SUPERVISION: captions}
VOCABULARY: {OBJECTS: coco/objects.txt, MAX_PREDICATES: 50, WORD_VECTORS: en_core_web_md}
MODEL:
  REGIONS: {EXTRACTOR: OwlViT, CANDIDATES: 576}
  WSGM:
    WORD_SIZE: 300
    DROPOUT: 0.5
    MATCHER: {WIDTH: 128}
    SGG: {WIDTH: 64, WARMUP_ITERS: 120}
SOLVER:
  OPTIMIZER: AdamW
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.1
  LR_SCHEDULER_NAME: WarmupCosineLR
  MAX_ITER: 600
TEST: {OBJECTS: coco/objects.txt, PREDICATES: coco/vcoco_predicates.txt}
