from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from wssgg_d2.evaluation import Detections, average_precision


def detections(random, count, classes):
    boxes = np.hstack([random.uniform(0, 9, (count, 2)), random.uniform(20, 40, (count, 2))])
    return Detections(boxes, random.integers(classes, size=count), random.integers(9, size=count))


def annotations(images):
    return [
        {"image_id": image, "category_id": int(label), "score": float(score)}
        | {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
        for image, each in enumerate(images)
        for (x1, y1, x2, y2), label, score in zip(*each, strict=True)
    ]


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_ap_equals_one_plain_run_of_pycocotools(seed):
    random = np.random.default_rng(seed)
    truth = [detections(random, count, 3) for count in (0, 1, 2, 5, 3)]
    found = [detections(random, count, 4) for count in random.permutation([0, 2, 6, 9, 450])]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(5)],
        "categories": [{"id": label} for label in range(4)],
        "annotations": [each | {"id": n} for n, each in enumerate(annotations(truth), 1)],
    }
    coco.createIndex()
    plain = COCOeval(coco, coco.loadRes(annotations(found)), "bbox")
    plain.evaluate()
    plain.accumulate()
    plain.summarize()
    with patch("wssgg_d2.evaluation.detection.IMAGES_AT_ONCE", 2):
        scores = average_precision(truth, found)
    assert list(scores.values()) == pytest.approx(100 * plain.stats[:3])


def test_no_detections_score_zero():
    random = np.random.default_rng(0)
    scores = average_precision([detections(random, 3, 2)], [detections(random, 0, 2)])
    assert scores == {"AP": 0, "AP50": 0, "AP75": 0}
