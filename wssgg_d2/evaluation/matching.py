"""How well a matcher grounds a label graph (Shi et al. 2021, section 4.1), for one image.

`true_boxes` is (N, 4), `labels` is (N,) and `pairs` is (M, 2). Each function gives the fractions
R_inst, R_obj and R_prd, with NaN where the image has nothing to count.
"""

import numpy as np

from .overlap import MIN_IOU, pairwise_iou


def matching_recalls(
    true_boxes: np.ndarray, labels: np.ndarray, pairs: np.ndarray, matched_boxes: np.ndarray
) -> np.ndarray:
    """`matched_boxes` is (N, 4): the box that each node was given, or NaNs."""
    located = pairwise_iou(true_boxes, matched_boxes) >= MIN_IOU
    by_any_of_its_class = (located & (labels[:, None] == labels)).any(axis=1)
    return _fractions(located.diagonal(), by_any_of_its_class, pairs)


def matching_bounds(true_boxes: np.ndarray, pairs: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The most that any matcher could reach with these (R, 4) regions."""
    covered = (pairwise_iou(true_boxes, regions) >= MIN_IOU).any(axis=1)
    return _fractions(covered, covered, pairs)


def _fractions(instances: np.ndarray, objects: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    predicates = instances[pairs].all(axis=1)
    return np.array([x.mean() if len(x) else np.nan for x in (instances, objects, predicates)])
