"""Box overlap as the recall protocols measure it."""

import numpy as np

MIN_IOU = 0.5


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """IoU of (..., 4) boxes that broadcast together. A box of NaNs overlaps nothing.

    Both ends of a side count as pixels, so a width is x2 - x1 + 1.
    """
    shared = _area(np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:]))
    total = _area(a[..., :2], a[..., 2:]) + _area(b[..., :2], b[..., 2:]) - shared
    return np.divide(shared, total, out=np.zeros(shared.shape), where=total > 0)


def pairwise_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, 4) and (M, 4) boxes -> (N, M)."""
    return iou(a[:, None], b[None])


def enclosing(pairs: np.ndarray) -> np.ndarray:
    """(M, 2, 4) pairs of boxes -> (M, 4), the smallest box around each pair."""
    return np.concatenate([pairs[..., :2].min(axis=1), pairs[..., 2:].max(axis=1)], axis=1)


def _area(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    sides = np.maximum(high - low + 1.0, 0)
    return sides[..., 0] * sides[..., 1]
