"""First-order graph matching (section 3.2)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...structures import Regions, SceneGraph
from ..graph_heads import Assignments, LabelGraphs
from ..matching import UNMATCHED, hungarian, overlap_with
from .eamp import EAMP
from .label_nodes import LabelNodes
from .label_vectors import LabelVectors
from .layers import RegionEmbedding, mlp


class GraphMatcher(nn.Module):
    """F and F' are MLPs, followed by `iterations` rounds of one EAMP that both graphs share."""

    def __init__(
        self,
        feature_size: int,
        word_size: int,
        width: int,
        *,
        iterations: int = 0,
        one_to_one: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.visual = RegionEmbedding(feature_size, width, dropout)
        self.label = mlp(word_size, width)
        self.eamp = EAMP(width, word_size, iterations) if iterations else None
        self.choose = hungarian if one_to_one else independent_grounding

    def forward(self, regions: Regions, nodes: LabelNodes, words: LabelVectors) -> Tensor:
        """Equation 1: (M, B, R) cosines of every label node with the regions of every photo."""
        visual = self.visual(regions.features, regions.boxes)
        label = self.label(words.nouns)[nodes.nouns]
        if self.eamp:
            visual = self.eamp(visual, regions.valid, words.predicates)
            label = self.eamp(label, nodes.valid, words.predicates, nodes.edges)
        # bfloat16 is too coarse to rank cosines.
        with torch.autocast(visual.device.type, enabled=False):
            visual, label = (normalize(h.float(), dim=-1) for h in (visual, label[nodes.valid]))
            return torch.einsum("md,brd->mbr", label, visual)

    def assign(
        self, similarity: Tensor, regions: Regions, nodes: LabelNodes, graphs: LabelGraphs
    ) -> Assignments:
        """Equations 2 and 3. Given labels and boxes narrow down the regions open to a node."""
        photos, nouns = nodes.listed()
        allowed = regions.valid[photos]
        if regions.labels_given:
            allowed = allowed & (regions.labels[photos] == nouns[:, None])
        own_photo = similarity.detach()[torch.arange(len(photos)), photos]
        # The shift changes no assignment, and leaves 0 to rule a region out.
        rows = iter(((own_photo.nan_to_num() + 2) * allowed).cpu().numpy())
        return [
            [self.choose(_scores(graph, rows, boxes)) for graph in stated]
            for stated, boxes in zip(graphs, regions.boxes.cpu(), strict=True)
        ]


def independent_grounding(similarity: np.ndarray) -> np.ndarray:
    """Each node takes its most similar region, whether or not another node has it (table 6)."""
    return np.where(similarity.max(1) > 0, similarity.argmax(1), UNMATCHED)


def _scores(graph: SceneGraph, rows: Iterator[np.ndarray], boxes: Tensor) -> np.ndarray:
    """The graph's share of the rows. Under full supervision, overlap replaces similarity."""
    scores = np.array([next(rows) for _ in graph.objects]).reshape(-1, len(boxes))
    if boxed := [i for i, node in enumerate(graph.objects) if node.box]:
        scores[boxed] = overlap_with(graph, boxes)[boxed] * (scores[boxed] > 0)
    return scores
