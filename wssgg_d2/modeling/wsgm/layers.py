"""Small layers that the matcher and the SGG heads share."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ..geometry import BOX_GEOMETRY_SIZE, box_geometry

SPATIAL_SIZE = 64


def mlp(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))


def standardized(vectors: Tensor) -> Tensor:
    """Entries of unit variance, so that one learning rate suits any extractor or word vectors."""
    return layer_norm(vectors, vectors.shape[-1:], eps=1e-8)


def distinct_pairs(valid: Tensor) -> Tensor:
    """(B, N) nodes -> (B, N, N) the edges of the fully connected graph."""
    itself = torch.eye(valid.shape[1], dtype=torch.bool, device=valid.device)
    return valid[:, :, None] & valid[:, None] & ~itself


class RegionEmbedding(nn.Module):
    """An MLP on a region's feature, joined with an MLP of its box's 9 numbers (section 3.2)."""

    def __init__(self, feature_size: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.spatial = mlp(BOX_GEOMETRY_SIZE, SPATIAL_SIZE)
        self.embed = mlp(feature_size + SPATIAL_SIZE, width)

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        spatial = self.spatial(box_geometry(boxes))
        return self.embed(torch.cat([self.dropout(features), spatial], -1))


class PairLinear(nn.Module):
    """A linear layer on [h_i; h_j] for every i and j, at the cost of one on each node."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.subject = nn.Linear(inputs, outputs)
        self.object = nn.Linear(inputs, outputs, bias=False)

    def forward(self, nodes: Tensor) -> Tensor:
        """(B, N, inputs) -> (B, N, N, outputs)."""
        return self.subject(nodes)[:, :, None] + self.object(nodes)[:, None]


def pair_features(width: int) -> nn.Sequential:
    """Stands in for the feature of a pair's union box (section 4.3)."""
    return nn.Sequential(PairLinear(width, width), nn.ReLU(inplace=True))


class GRU(nn.GRUCell):
    """A GRU cell over any leading dimensions, with the paper's order of arguments."""

    def update(self, state: Tensor, message: Tensor) -> Tensor:
        return self(message.flatten(0, -2), state.flatten(0, -2)).view(state.shape)
