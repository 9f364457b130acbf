# The shipped model: OWL-ViT's regions, and heads learned from captions alone.
_BASE_: base_heads.yaml
OUTPUT_DIR: output/everyday
DATASETS:
  TRAIN: [coco/captions_train.json]
  TEXT: [coco/captions_text_only.json, factual/train.csv]
  TEST: [coco/vcoco_dev.jsonl]
  SUPERVISION: captions
MODEL:
  MATCHER: {RELATION_WEIGHT: 0.5}
  RELATION_HEAD:
    PRIOR_STRENGTH: 5.0
    RELATEDNESS_POWER: 0.3
    APART_WORTH: 0.2
    VAGUE_PREDICATES: [with]
SOLVER:
  TEXTS_PER_BATCH: 128
TEST:
  EVAL_PERIOD: 0
  OBJECTS: coco/objects.txt
  PREDICATES: coco/vcoco_predicates.txt
