"""VRD's predicate detection, where a model is also told which pairs are related."""

import numpy as np

from .overlap import MIN_IOU, pairwise_iou
from .ranking import DEPTH, GraphArrays, Ranking, triplets


def rank_on_true_pairs(
    truth: GraphArrays, predicted: GraphArrays, scores: np.ndarray
) -> tuple[Ranking, int]:
    """Rank only the relations between truly related objects.

    Under the graph constraint a pair's best predicate is offered once for each of its true
    relations, as Lu et al. do. Also returns how many true relations have no prediction at all.
    """
    boxes, labels, pairs, predicates = predicted
    # An object stands for the true ones that it overlaps most, so their order does not matter.
    overlaps = pairwise_iou(truth.boxes, boxes) * (truth.labels[:, None] == labels)
    stands_for = overlaps >= overlaps.max(axis=0, initial=MIN_IOU)
    order = np.argsort(-scores, kind="stable")
    subjects, objects = stands_for[truth.pairs[:, 0]], stands_for[truth.pairs[:, 1]]
    answers = subjects[:, pairs[order, 0]] & objects[:, pairs[order, 1]]  # (G, M), best first

    firsts = sorted(row.argmax() for row in answers if row.any())
    best, rest = order[firsts[:DEPTH]], order[answers.any(axis=0)][:DEPTH]
    ranking = Ranking(
        triplets(boxes, labels, pairs[best], predicates[best]),
        triplets(boxes, labels, pairs[rest], predicates[rest]),
    )
    return ranking, len(answers) - len(firsts)
