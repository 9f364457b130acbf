"""The default graph: the few things and relations that the model is sure of."""

from dataclasses import dataclass
from typing import Self

import torch
from detectron2.config import CfgNode

from ..structures import Relation, SceneGraph
from .geometry import overlaps
from .regions.selection import survivors

SAME_BOX_IOU = 0.7
PART_OF_SAME_THING = 0.75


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
        """Objects and relations must come best first."""
        scores = [o.score or 0 for o in graph.objects]
        sure = [i for i in _distinct_things(graph) if scores[i] >= self.min_object_score]
        graph = graph.subgraph(sure)

        by_pair: dict[frozenset[int], Relation] = {}
        for relation in graph.relations:
            if (relation.score or 0) >= self.min_relation_score:
                by_pair.setdefault(frozenset((relation.subject, relation.object)), relation)
        graph.relations = list(by_pair.values())[: self.max_relations]

        alone = [
            i for i, o in enumerate(graph.objects) if (o.score or 0) >= self.min_unrelated_score
        ]
        return graph.subgraph(sorted({*graph.related(), *alone[: self.max_relations]}))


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
