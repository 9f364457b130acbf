# Heads learned from captions, on the detector that detector_R_18_FPN.yaml trains.
_BASE_: [base_faster_rcnn_R_18_FPN.yaml, base_heads.yaml]
OUTPUT_DIR: output/faster_rcnn_R_18_FPN
MODEL:
  WEIGHTS: output/detector_R_18_FPN/model.safetensors
  RELATION_HEAD: {VAGUE_PREDICATES: [with]}
DATASETS:
  TRAIN: [coco/captions_train.json]
  TEST: [coco/vcoco_dev.jsonl]
  SUPERVISION: captions
TEST:
  PREDICATES: coco/vcoco_predicates.txt
  OBJECTS: coco/objects.txt
