"""Which region each node of a label graph stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import one_hot

from ...structures import Regions, SceneGraph, Vocabulary
from ..geometry import pairwise_iou

UNMATCHED = -1
MIN_IOU = 0.5


@dataclass(frozen=True)
class Matcher:
    """First-order matching (Shi et al., equation 3) on the extractor's score for each noun.

    A node that comes with a box, as under full supervision, is matched by overlap instead.
    """

    min_score: float

    def __call__(
        self, regions: Regions, graphs: Sequence[Sequence[SceneGraph]], nouns: Vocabulary
    ) -> list[list[np.ndarray]]:
        """For each graph of each photo, its nodes' region indices. Boxes are fractions here."""
        counts = regions.valid.sum(1).tolist()
        # Of two regions that differ only in their label, a node takes the one named like it.
        agreement = 1 + 0.01 * one_hot(regions.labels, len(nouns))
        noun_scores, boxes = (regions.noun_scores * agreement).cpu().numpy(), regions.boxes.cpu()
        return [
            [self._match(graph, noun_scores[i, :n], boxes[i, :n], nouns) for graph in graphs[i]]
            for i, n in enumerate(counts)
        ]

    def _match(
        self, graph: SceneGraph, noun_scores: np.ndarray, boxes: Tensor, nouns: Vocabulary
    ) -> np.ndarray:
        similarity = noun_scores[:, [nouns.index(node.label) for node in graph.objects]].T
        similarity = similarity * (similarity >= self.min_score)
        if boxed := [i for i, node in enumerate(graph.objects) if node.box]:
            iou = pairwise_iou(torch.tensor([graph.objects[i].box for i in boxed]), boxes)
            similarity[boxed] = (iou >= MIN_IOU).numpy() * (iou.numpy() + similarity[boxed])
        return hungarian(similarity)


def hungarian(similarity: np.ndarray) -> np.ndarray:
    """(nodes, regions) -> each node's region in the best one-to-one assignment; 0 is no match."""
    nodes, regions = linear_sum_assignment(similarity, maximize=True)
    assignment = np.full(len(similarity), UNMATCHED)
    assignment[nodes] = np.where(similarity[nodes, regions] > 0, regions, UNMATCHED)
    return assignment
