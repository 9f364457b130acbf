# The shipped model: OWL-ViT's regions, and heads learned from captions alone.
_BASE_: base_heads.yaml
OUTPUT_DIR: output/everyday
DATASETS:
  TRAIN: [coco/captions_train.json]
  TEXT: [coco/captions_text_only.json, factual/train.csv]
  TEST: [coco/vcoco_dev.jsonl]
  SUPERVISION: captions
MODEL:
  RELATION_HEAD: {PRIOR_STRENGTH: 5.0, RARE_PREDICATES: 0.1, VAGUE_PREDICATES: [with]}
SOLVER:
  TEXTS_PER_BATCH: 128
TEST:
  EVAL_PERIOD: 0
  OBJECTS: coco/objects.txt
  PREDICATES: coco/vcoco_predicates.txt
