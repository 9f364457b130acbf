"""A batch's label graphs as tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..graph_heads import LabelGraphs


@dataclass
class LabelNodes:
    """G graphs, padded to N nodes each. Lists of nodes follow the order of `nouns[valid]`."""

    photos: Tensor  # (G,) the photo of each graph
    nouns: Tensor  # (G, N)
    valid: Tensor  # (G, N) false for padding
    edges: Tensor  # (G, N, N) predicates counted from 1; 0 is the background

    @classmethod
    def of(
        cls,
        graphs: LabelGraphs,
        noun_index: Callable[[str], int],
        edge_index: Callable[[str], int],
        device: torch.device,
    ) -> Self:
        flat = [graph for stated in graphs for graph in stated]
        size = max((len(graph.objects) for graph in flat), default=0)
        nouns = np.full((len(flat), size), -1)
        edges = np.zeros((len(flat), size, size), np.int64)
        for row, graph in enumerate(flat):
            nouns[row, : len(graph.objects)] = [noun_index(node.label) for node in graph.objects]
            for r in graph.relations:
                edges[row, r.subject, r.object] = edge_index(r.predicate)
        photos = np.repeat(np.arange(len(graphs)), [len(stated) for stated in graphs])
        fields = photos, nouns.clip(min=0), nouns >= 0, edges
        return cls(*(torch.from_numpy(field).to(device) for field in fields))

    def listed(self) -> tuple[Tensor, Tensor]:
        """(M,) the photo and the noun of every node."""
        return self.photos[:, None].expand_as(self.nouns)[self.valid], self.nouns[self.valid]
