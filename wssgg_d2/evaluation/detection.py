"""Detection AP through pycocotools."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

MAX_DETECTIONS = 100  # of one class in one image, as in COCO
ELSEWHERE = -1


class Detections(NamedTuple):
    """One image's objects. The truth's scores are not read."""

    boxes: np.ndarray  # (N, 4) x1, y1, x2, y2 in pixels
    labels: np.ndarray  # (N,) integers
    scores: np.ndarray  # (N,); NaN comes last


def average_precision(
    truth: Sequence[Detections], predictions: Sequence[Detections]
) -> dict[str, float]:
    """COCO's AP, AP50 and AP75 in percent, over the classes that the truth has.

    pycocotools keeps a dictionary for every box and visits every class in every image, so it is
    given one class at a time, and only the images that hold it.
    """
    true, true_images = _joined(truth)
    found, images = _joined(predictions)
    precisions = []
    for label in np.unique(true.labels):
        wanted = true.labels == label
        rows = np.flatnonzero(found.labels == label)
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        rows = rows[_occurrence(images[rows]) < MAX_DETECTIONS]
        # Detections in images without the class are all false, so one stand-in image holds them.
        places = np.where(np.isin(images[rows], true_images[wanted]), images[rows], ELSEWHERE)
        precisions.append(
            _precision(
                _coco(true.boxes[wanted], true_images[wanted]), _coco(found.boxes[rows], places)
            )
        )
    by_threshold = 100 * np.mean(precisions, axis=0)  # IoU 0.5, 0.55, ..., 0.95
    return {
        "AP": float(by_threshold.mean()),
        "AP50": float(by_threshold[0]),
        "AP75": float(by_threshold[5]),
    }


def _joined(images: Sequence[Detections]) -> tuple[Detections, np.ndarray]:
    owners = np.repeat(np.arange(len(images)), [len(image.labels) for image in images])
    return Detections(*map(np.concatenate, zip(*images, strict=True))), owners


def _occurrence(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _coco(boxes: np.ndarray, images: np.ndarray) -> COCO:
    """Boxes of one class, best first."""
    boxes = np.column_stack([boxes[:, :2], np.maximum(boxes[:, 2:] - boxes[:, :2], 0)])
    fixed = {"category_id": 0, "iscrowd": 0, "area": 1}
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in np.unique(images).tolist()],
        "categories": [{"id": 0}],
        "annotations": [
            {"id": rank, "score": -rank, "image_id": image, "bbox": box, **fixed}
            for rank, (box, image) in enumerate(
                zip(boxes.tolist(), images.tolist(), strict=True), 1
            )
        ],
    }
    return coco


def _precision(truth: COCO, found: COCO) -> np.ndarray:
    """AP at each IoU threshold."""
    with redirect_stdout(io.StringIO()):
        truth.createIndex()
        found.createIndex()
        evaluation = COCOeval(truth, found, "bbox")
        evaluation.params.imgIds.append(ELSEWHERE)
        evaluation.params.areaRng = evaluation.params.areaRng[:1]
        evaluation.params.maxDets = [len(found.anns)]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation.eval["precision"].mean(axis=(1, 2, 3, 4))
