"""Detection AP through pycocotools.

It keeps a dictionary for every box and visits every class in every image, which takes gigabytes
for VG150. So it is given one class and a few images at a time, and only images that hold the class.
"""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval, Params

MAX_DETECTIONS = 100  # of one class in one image, as in COCO
IMAGES_AT_ONCE = 1000
THRESHOLDS = Params("bbox").iouThrs.round(2).tolist()


class Detections(NamedTuple):
    """One image's objects. The truth's scores are not read."""

    boxes: np.ndarray  # (N, 4) x1, y1, x2, y2 in pixels
    labels: np.ndarray  # (N,) integers
    scores: np.ndarray  # (N,); NaN comes last


def average_precision(
    truth: Sequence[Detections], predictions: Sequence[Detections]
) -> dict[str, float]:
    """COCO's AP, AP50 and AP75 in percent, over the classes that the truth has."""
    true, true_images = _joined(truth)
    found, images = _joined(predictions)
    precisions = []
    for label in np.unique(true.labels):
        wanted = np.flatnonzero(true.labels == label)
        rows = np.flatnonzero(found.labels == label)
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        rows = rows[_occurrence(images[rows]) < MAX_DETECTIONS]
        with redirect_stdout(io.StringIO()):
            hits = _hits(true.boxes[wanted], true_images[wanted], found.boxes[rows], images[rows])
            precisions.append(_precision(hits, len(wanted)))
    ap = dict(zip(THRESHOLDS, (100 * np.mean(precisions, axis=0)).tolist(), strict=True))
    return {"AP": sum(ap.values()) / len(ap), "AP50": ap[0.5], "AP75": ap[0.75]}


def _joined(images: Sequence[Detections]) -> tuple[Detections, np.ndarray]:
    owners = np.repeat(np.arange(len(images)), [len(image.labels) for image in images])
    return Detections(*map(np.concatenate, zip(*images, strict=True))), owners


def _occurrence(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _hits(
    true_boxes: np.ndarray, true_images: np.ndarray, boxes: np.ndarray, images: np.ndarray
) -> np.ndarray:
    """(thresholds, D): which of one class's D detections, best first, take a true box."""
    hits = np.zeros((len(THRESHOLDS), len(boxes)), bool)
    holders = np.unique(true_images)
    for batch in np.split(holders, range(IMAGES_AT_ONCE, len(holders), IMAGES_AT_ONCE)):
        evaluation = _evaluation(_coco(true_boxes, true_images, batch), _coco(boxes, images, batch))
        evaluation.evaluate()
        for image in evaluation.evalImgs:
            hits[:, np.array(image["dtIds"], int) - 1] = image["dtMatches"] > 0
    return hits


def _precision(hits: np.ndarray, true_count: int) -> np.ndarray:
    """AP at each threshold. The hits of all the images are handed over as those of one."""
    one_box = _coco(np.ones((1, 4)), np.zeros(1, int), np.zeros(1, int))
    evaluation = _evaluation(one_box, one_box)
    evaluation.params.maxDets = [hits.shape[1]]
    evaluation.evaluate()
    evaluation.evalImgs[0].update(
        dtScores=-np.arange(hits.shape[1]),
        dtMatches=hits,
        dtIgnore=np.zeros_like(hits),
        gtIgnore=np.zeros(true_count),
    )
    evaluation.accumulate()
    return evaluation.eval["precision"].mean(axis=(1, 2, 3, 4))


def _evaluation(truth: COCO, found: COCO) -> COCOeval:
    evaluation = COCOeval(truth, found, "bbox")
    evaluation.params.areaRng = evaluation.params.areaRng[:1]  # objects of all sizes
    return evaluation


def _coco(boxes: np.ndarray, images: np.ndarray, batch: np.ndarray) -> COCO:
    """The boxes that lie in a batch of images. A box's id is its rank, from 1."""
    rows = np.flatnonzero(np.isin(images, batch))
    corners, sides = boxes[rows, :2], np.maximum(boxes[rows, 2:] - boxes[rows, :2], 0)
    columns = rows.tolist(), images[rows].tolist(), np.hstack([corners, sides]).tolist()
    fixed = {"category_id": 0, "iscrowd": 0, "area": 1}
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in batch.tolist()],
        "categories": [{"id": 0}],
        "annotations": [
            {"id": row + 1, "score": -row, "image_id": image, "bbox": box, **fixed}
            for row, image, box in zip(*columns, strict=True)
        ],
    }
    coco.createIndex()
    return coco
