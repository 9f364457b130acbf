"""Which region each node of a label graph stands for."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from ...structures import Regions, SceneGraph, Vocabulary
from ..geometry import pairwise_iou
from .assignment import hungarian
from .refinement import best_assignment

MIN_IOU = 0.5
RIVAL_SHARE = 0.3  # A region with this share of a node's best score is still in the running.
# Lower still, so that a box's twin under another label is out. The head would come to prefer it.
OTHER_LABEL_SHARE = 0.25

TripletScorer = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
"""(T,) indices of photo, subject region, predicate and object region -> (T,) log-odds."""


@dataclass(frozen=True)
class Matcher:
    """Matches by the extractor's score for each noun, then by how well the relations fit.

    A node that comes with a box, as under full supervision, is matched by overlap instead.
    """

    min_score: float = 0.0
    relation_weight: float = 1.0

    def first_order(
        self, regions: Regions, graphs: Sequence[Sequence[SceneGraph]], nouns: Vocabulary
    ) -> list[list[np.ndarray]]:
        """For each graph of each photo, its nodes' region indices."""
        return [[*map(hungarian, photo)] for photo in self._similarities(regions, graphs, nouns)]

    def relation_aware(
        self,
        regions: Regions,
        graphs: Sequence[Sequence[SceneGraph]],
        nouns: Vocabulary,
        predicates: Vocabulary,
        score_triplets: TripletScorer,
    ) -> list[list[np.ndarray]]:
        """The same, with every way to place each relation scored in one call."""
        problems = [
            (photo, graph, similarity, _options(graph, similarity))
            for photo, similarities in enumerate(self._similarities(regions, graphs, nouns))
            for graph, similarity in zip(graphs[photo], similarities, strict=True)
        ]
        placements = [
            (photo, subject, predicates.index(r.predicate), object)
            for photo, graph, _, options in problems
            for r in graph.relations
            for subject in options[r.subject].tolist()
            for object in options[r.object].tolist()
        ]
        columns = torch.tensor(placements).long().reshape(-1, 4).to(regions.boxes.device).unbind(1)
        scores = iter((self.relation_weight * score_triplets(*columns)).tolist())

        assignments: list[list[np.ndarray]] = [[] for _ in graphs]
        for photo, graph, similarity, options in problems:
            shapes = [(len(options[r.subject]), len(options[r.object])) for r in graph.relations]
            tables = [np.fromiter(scores, float, m * n).reshape(m, n) for m, n in shapes]
            node_scores = [np.log(row[at]) for row, at in zip(similarity, options, strict=True)]
            assignments[photo].append(
                best_assignment(options, node_scores, graph.relations, tables)
            )
        return assignments

    def _similarities(
        self, regions: Regions, graphs: Sequence[Sequence[SceneGraph]], nouns: Vocabulary
    ) -> Iterator[list[np.ndarray]]:
        """(nodes, regions) for each graph of each photo; 0 rules a region out."""
        scores = regions.noun_scores
        scores = scores * (scores >= self.min_score) * regions.valid[..., None]
        scores = scores * torch.where(
            one_hot(regions.labels, len(nouns)).bool(), 1, OTHER_LABEL_SHARE
        )
        for stated, by_noun, boxes in zip(
            graphs, scores.cpu().numpy(), regions.boxes.cpu(), strict=True
        ):
            by_node = [by_noun[:, [nouns.index(o.label) for o in g.objects]].T for g in stated]
            for graph, similarity in zip(stated, by_node, strict=True):
                if boxed := [i for i, node in enumerate(graph.objects) if node.box]:
                    similarity[boxed] = (overlap := overlap_with(graph, boxes)[boxed]) + (
                        overlap > 0
                    ) * similarity[boxed]
            yield by_node


def overlap_with(graph: SceneGraph, boxes: Tensor) -> np.ndarray:
    """(nodes, regions) IoU of the nodes' own boxes; 0 where it is too low for a match."""
    own = torch.tensor([node.box or (0.0,) * 4 for node in graph.objects]).reshape(-1, 4)
    iou = pairwise_iou(own, boxes).numpy()
    return iou * (iou >= MIN_IOU)


def _options(graph: SceneGraph, similarity: np.ndarray) -> list[np.ndarray]:
    """Each node's best region and its rivals; for three people, at least the best three."""
    alike = Counter(node.label for node in graph.objects)
    options = []
    for node, row in zip(graph.objects, similarity, strict=True):
        least = min(RIVAL_SHARE * row.max(), np.sort(row)[-alike[node.label] :][0])
        options.append(np.flatnonzero((row >= least) & (row > 0)))
    return options
