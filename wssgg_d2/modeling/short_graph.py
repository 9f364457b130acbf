"""The default graph: the few things and relations that the model is sure of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import torch
from detectron2.config import CfgNode

from ..structures import Relation, SceneGraph
from .geometry import overlaps
from .regions.selection import relative_scores, survivors

SAME_BOX_IOU = 0.7
PART_OF_SAME_THING = 0.75
RIVAL_SHARE = 0.7
FIRST_RELATION_SHARE = 0.4
VAGUE, CLEARER_SHARE = "with", 0.1
MAX_UNRELATED = 4


@dataclass(frozen=True)
class ShortGraph:
    min_object_score: float
    min_unrelated_score: float
    min_relation_score: float
    max_relations: int

    @classmethod
    def from_config(cls, cfg: CfgNode) -> Self:
        return cls(**{key.lower(): value for key, value in cfg.MODEL.SHORT_GRAPH.items()})

    def __call__(self, graph: SceneGraph) -> SceneGraph:
        """Objects and relations must come best first. Object scores count as `relative_scores`."""
        scores = relative_scores(torch.tensor([o.score for o in graph.objects])).tolist()
        sure = [i for i in _distinct_things(graph) if scores[i] >= self.min_object_score]
        graph = graph.subgraph(sure)
        graph.relations = [*islice(self._fresh_relations(graph), self.max_relations)]
        alone = [new for new, old in enumerate(sure) if scores[old] >= self.min_unrelated_score]
        return graph.subgraph(sorted({*graph.related(), *alone[:MAX_UNRELATED]}))

    def _fresh_relations(self, graph: SceneGraph) -> Iterator[Relation]:
        """With no second guess at which horse a rider is on, or at whose hat it is."""
        told: set[tuple[int, str]] = set()
        best_claim: dict[tuple[str, str, int], float] = {}
        for score, r in _one_per_pair(graph.relations):
            subject, target = graph.objects[r.subject].label, graph.objects[r.object].label
            claim = best_claim.setdefault((subject, r.predicate, r.object), score)
            # A graph's first relation may be less sure: one is worth more than none.
            least = self.min_relation_score * (1 if told else FIRST_RELATION_SHARE)
            if score >= max(least, RIVAL_SHARE * claim) and (r.subject, target) not in told:
                told.add((r.subject, target))
                yield r


def _one_per_pair(relations: Sequence[Relation]) -> Iterator[tuple[float, Relation]]:
    """Each pair's best score, and its telling direction: "cup on plate", not "plate with cup"."""
    directions = defaultdict(list)
    for relation in relations:
        directions[frozenset((relation.subject, relation.object))].append(relation)
    for best, *reverse in directions.values():
        score = best.score or 0
        clearer = [
            r for r in reverse if r.predicate != VAGUE and (r.score or 0) > CLEARER_SHARE * score
        ]
        yield score, clearer[0] if clearer and best.predicate == VAGUE else best


def _distinct_things(graph: SceneGraph) -> list[int]:
    """Without a thing's second name, or a part or a crowd under the name of a better box."""
    boxes = torch.tensor([o.box for o in graph.objects]).reshape(-1, 4)
    iou, inside, around = overlaps(boxes[:, None], boxes)
    labels = [o.label for o in graph.objects]
    same_label = torch.tensor([a == b for a in labels for b in labels], dtype=torch.bool).view_as(
        iou
    )
    nested = torch.maximum(inside, around) > PART_OF_SAME_THING
    return survivors((iou > SAME_BOX_IOU) | (same_label & nested)).nonzero().flatten().tolist()
