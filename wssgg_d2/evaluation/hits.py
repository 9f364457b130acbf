"""Which of an image's true relations a ranking finds, and how early."""

import numpy as np

from .overlap import MIN_IOU, enclosing, iou
from .ranking import DEPTH, Ranking, Triplets

PROTOCOLS = ("vg", "vrd")

Ranks = dict[str, np.ndarray]
"""For each kind of recall, the (G,) ranks from 0 that found the true relations; `DEPTH` if none."""


def hit_ranks(truth: Triplets, ranking: Ranking, protocol: str = "vg") -> Ranks:
    """All that recall needs to know of one image."""
    assign = {"vg": _many_to_many, "vrd": _one_to_one}[protocol]
    ranks = {}
    for name, predicted in [("R", ranking.constrained), ("ngR", ranking.unconstrained)]:
        same_labels = (truth.labels.T[:, :, None] == predicted.labels.T[:, None]).all(axis=0)
        rows, columns = np.nonzero(same_labels)
        true_boxes, boxes = truth.boxes[rows], predicted.boxes[columns]
        overlaps = np.zeros((len(truth.labels), DEPTH))
        overlaps[rows, columns] = iou(true_boxes, boxes).min(axis=1)
        ranks[name] = assign(overlaps)
        overlaps[rows, columns] = iou(enclosing(true_boxes), enclosing(boxes))
        ranks[f"phrase {name}"] = assign(overlaps)
    return ranks


def _many_to_many(overlaps: np.ndarray) -> np.ndarray:
    hits = overlaps >= MIN_IOU
    return np.where(hits.any(axis=1), hits.argmax(axis=1), DEPTH).astype(np.int16)


def _one_to_one(overlaps: np.ndarray) -> np.ndarray:
    """Each prediction in turn takes the free true relation that it overlaps most."""
    ranks = np.full(len(overlaps), DEPTH, np.int16)
    for rank in np.flatnonzero((overlaps >= MIN_IOU).any(axis=0)):
        free = overlaps[:, rank] * (ranks == DEPTH)
        if free.max() >= MIN_IOU:
            ranks[free.argmax()] = rank
    return ranks
