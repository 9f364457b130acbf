# Heads learned from captions, on the COCO Faster R-CNN of Detectron2's model zoo.
_BASE_: [base_faster_rcnn_fpn.yaml, base_heads.yaml]
OUTPUT_DIR: output/faster_rcnn_R_50_FPN
MODEL:
  WEIGHTS: detectron2://COCO-Detection/faster_rcnn_R_50_FPN_3x/137849458/model_final_280758.pkl
  RELATION_HEAD: {VAGUE_PREDICATES: [with]}
  RESNETS: {DEPTH: 50}
  ROI_HEADS:
    NUM_CLASSES: 80
    CLASS_NAMES: [
      person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light,
      fire hydrant, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant,
      bear, zebra, giraffe, backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard,
      sports ball, kite, baseball bat, baseball glove, skateboard, surfboard, tennis racket,
      bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange,
      broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed,
      dining table, toilet, tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven,
      toaster, sink, refrigerator, book, clock, vase, scissors, teddy bear, hair drier,
      toothbrush,
    ]
DATASETS:
  TRAIN: [coco/captions_train.json]
  TEST: [coco/vcoco_dev.jsonl]
  SUPERVISION: captions
TEST:
  PREDICATES: coco/vcoco_predicates.txt
  OBJECTS: coco/objects.txt
