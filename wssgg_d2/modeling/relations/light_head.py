"""Our relation head, in two small networks: are two regions related, and if so, how?"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...structures import Regions
from ..geometry import BOX_GEOMETRY_SIZE, PAIR_GEOMETRY_SIZE, box_geometry, pair_geometry

# Unit vectors have tiny entries. Scaled up, their weights learn as fast as the others.
FEATURE_GAIN = 20
FEATURE_DROPOUT = 0.6
UNRELATED = -3  # where the logit of relatedness starts, as few pairs are related

Pairs = tuple[Tensor, Tensor, Tensor]
"""Indices of photo, subject region and object region. They broadcast: to a list, or to all."""


def all_pairs(regions: Regions) -> Pairs:
    """Indices that broadcast to (B, R, R)."""
    photo, region = (torch.arange(n, device=regions.labels.device) for n in regions.labels.shape)
    return photo[:, None, None], region[:, None], region


def ends(field: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor]:
    """A (B, R, ...) field at the pairs' subjects, and at their objects."""
    photo, subject, object = pairs
    return field[photo, subject], field[photo, object]


class RelatednessNetwork(nn.Module):
    def __init__(self, feature_size: int, noun_size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.appearance = _from_features(feature_size, width)
        self.noun = nn.Linear(noun_size, width)
        self.placement = nn.Linear(BOX_GEOMETRY_SIZE, width)
        self.roles = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, 2 * width))
        self.geometry = nn.Linear(PAIR_GEOMETRY_SIZE, width)
        self.logit = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def forward(self, regions: Regions, nouns: Tensor, pairs: Pairs) -> Tensor:
        """The logit that each pair is related, given (V, W) noun vectors."""
        nodes = (
            self.noun(nouns)[regions.labels]
            + self.appearance(regions.features)
            + self.placement(box_geometry(regions.boxes))
        )
        geometry = self.geometry(pair_geometry(*ends(regions.boxes, pairs)))
        return self.logit(geometry + _in_roles(self.roles(nodes), pairs)).squeeze(-1) + UNRELATED


class PredicateNetwork(nn.Module):
    """Scores a pair against predicate vectors, from what its nouns suggest, which text alone can
    teach, plus what its regions show."""

    def __init__(self, feature_size: int, width: int, dropout: float) -> None:
        super().__init__()
        hidden = 2 * width
        self.noun_roles = nn.Linear(width, 2 * hidden)
        self.appearance_roles = _from_features(feature_size, 2 * hidden)
        self.scene = _from_features(feature_size, hidden)
        self.geometry = nn.Sequential(
            nn.Linear(PAIR_GEOMETRY_SIZE + 2 * BOX_GEOMETRY_SIZE, width // 2),
            nn.ReLU(),
            nn.Linear(width // 2, hidden),
        )
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, width))

    def suggested(self, nouns: Tensor, subject: Tensor, object: Tensor) -> Tensor:
        """(..., H) from indices into the (V, W) noun vectors."""
        subjects, objects = self.noun_roles(nouns).chunk(2, -1)
        return (1 + subjects[subject]) * (1 + objects[object]) - 1

    def seen(self, regions: Regions, nouns: Tensor, pairs: Pairs) -> Tensor:
        """(..., H): what the pairs' labels suggest, and what their regions and the scene show."""
        features = FEATURE_GAIN * regions.features
        scene = FEATURE_GAIN * normalize((regions.scores[..., None] ** 2 * features).sum(1), dim=-1)
        a, b = torch.broadcast_tensors(*ends(regions.boxes, pairs))
        return (
            self.suggested(nouns, *ends(regions.labels, pairs))
            + _in_roles(self.appearance_roles(features), pairs)
            + self.scene(scene)[pairs[0]]
            + self.geometry(torch.cat([pair_geometry(a, b), box_geometry(a), box_geometry(b)], -1))
        )

    def forward(self, hidden: Tensor, predicates: Tensor) -> Tensor:
        """(..., H) pairs and (P, W) predicate vectors -> (..., P) logits."""
        return self.output(hidden) @ predicates.T / predicates.shape[1] ** 0.5


def _in_roles(nodes: Tensor, pairs: Pairs) -> Tensor:
    """The first half of the subject's vector plus the second half of the object's."""
    photo, subject, object = pairs
    as_subject, as_object = nodes.chunk(2, -1)
    return as_subject[photo, subject] + as_object[photo, object]


def _from_features(feature_size: int, width: int) -> nn.Module:
    projection = nn.Linear(feature_size, width, bias=False)
    nn.init.normal_(projection.weight, std=0.3 / FEATURE_GAIN)
    return nn.Sequential(nn.Dropout(FEATURE_DROPOUT), projection)
