"""Ablations of what a step trains on: sub-graphs (table 6) and curricula (table 9)."""

import math
from collections.abc import Sequence

import torch

from ...config import one_of
from ...structures import SceneGraph

CURRICULA = ("none", "simple_to_hard", "hard_to_simple")
STAGES = 4


def random_subgraph(graph: SceneGraph, rate: float) -> SceneGraph:
    """That share of the nodes, rounded up, and the relations among them."""
    count = len(graph.objects)
    return graph.subgraph(torch.randperm(count)[: math.ceil(round(rate * count, 6))].tolist())


def curriculum_stages(graphs: Sequence[Sequence[SceneGraph]], curriculum: str) -> list[list[int]]:
    """The indices of the photos in each of the equally long stages of training."""
    if one_of("DATALOADER.CURRICULUM", curriculum, CURRICULA) == "none":
        return [list(range(len(graphs)))]
    sizes = torch.tensor([sum(len(graph.objects) for graph in stated) for stated in graphs])
    order = sizes.argsort(stable=True, descending=curriculum == "hard_to_simple")
    return [stage.tolist() for stage in order.tensor_split(min(STAGES, len(graphs)))]
