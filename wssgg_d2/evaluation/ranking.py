"""From one image's scored relations to its best triplets, with and without the graph constraint.

Everywhere, `boxes` is (N, 4) x1, y1, x2, y2 in pixels, `labels` is (N,) integers, and `pairs` is
(M, 2) indices of subject and object. Equal scores keep the order in which they were given.
"""

from typing import NamedTuple

import numpy as np

CUTOFFS = (20, 50, 100)
DEPTH = max(CUTOFFS)


class GraphArrays(NamedTuple):
    boxes: np.ndarray  # (N, 4), NaNs for an object without a box
    labels: np.ndarray  # (N,)
    pairs: np.ndarray  # (M, 2)
    predicates: np.ndarray  # (M,)


class Triplets(NamedTuple):
    labels: np.ndarray  # (M, 3) subject label, predicate, object label
    boxes: np.ndarray  # (M, 2, 4) subject box, object box


class Ranking(NamedTuple):
    """At most `DEPTH` triplets each, best first."""

    constrained: Triplets  # one predicate for each ordered pair
    unconstrained: Triplets


def triplets(
    boxes: np.ndarray, labels: np.ndarray, pairs: np.ndarray, predicates: np.ndarray
) -> Triplets:
    """The relations in the order given; `predicates` is (M,) integers."""
    ends = labels[pairs]
    return Triplets(np.column_stack([ends[:, 0], predicates, ends[:, 1]]), boxes[pairs])


def rank_listed(
    boxes: np.ndarray,
    labels: np.ndarray,
    pairs: np.ndarray,
    predicates: np.ndarray,
    scores: np.ndarray,
) -> Ranking:
    """Rank a list of relations, in which a pair may recur. A score of NaN comes last."""
    scores = np.where(np.isnan(scores), -np.inf, scores)
    constrained, unconstrained = _best_of_pairs(pairs, scores), _best(scores, DEPTH)
    return Ranking(
        triplets(boxes, labels, pairs[constrained], predicates[constrained]),
        triplets(boxes, labels, pairs[unconstrained], predicates[unconstrained]),
    )


def rank_dense(
    boxes: np.ndarray,
    labels: np.ndarray,
    pairs: np.ndarray,
    scores: np.ndarray,
    object_scores: np.ndarray | None = None,
) -> Ranking:
    """Rank (M, C) scores of C predicates, with no background column.

    With (N,) `object_scores`, which are probabilities, a triplet scores the product of the three.
    """
    weights = np.ones(len(pairs), scores.dtype)
    if object_scores is not None:
        weights = object_scores[pairs[:, 0]] * object_scores[pairs[:, 1]]
    # On rows this short, `reduceat` is more than twice as fast as `max(axis=1)`.
    best = np.maximum.reduceat(scores.ravel(), np.arange(0, scores.size, scores.shape[1])) * weights
    if np.isnan(best).any():
        raise ValueError("the scores hold NaN")
    constrained = _best_of_pairs(pairs, best)
    # The best triplets all lie in the rows with the best maxima, so the rest need no sorting.
    rows = np.sort(_best(best, DEPTH))
    cells = _best((scores[rows] * weights[rows, None]).ravel(), DEPTH)
    cell_rows, predicates = np.divmod(cells, scores.shape[1])
    return Ranking(
        triplets(boxes, labels, pairs[constrained], scores[constrained].argmax(axis=1)),
        triplets(boxes, labels, pairs[rows[cell_rows]], predicates),
    )


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices of a stable descending sort, without sorting the rest."""
    floor = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    candidates = np.flatnonzero(scores >= floor)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def _best_of_pairs(pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Like `_best`, with each ordered pair once. Looks no deeper than it must."""
    depth = DEPTH
    while True:
        order = _best(scores, depth)
        subjects, objects = pairs[order].astype(np.int64).T
        _, firsts = np.unique(subjects << 32 | objects, return_index=True)
        if len(firsts) >= DEPTH or depth >= len(scores):
            return order[np.sort(firsts)[:DEPTH]]
        depth *= 8
