"""Our relation head, in two small networks: are two regions related, and if so, how?"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...structures import Regions
from ..geometry import BOX_GEOMETRY_SIZE, PAIR_GEOMETRY_SIZE, box_geometry, pair_geometry

# Unit vectors have tiny entries. Scaled up, their weights learn as fast as the others.
FEATURE_GAIN = 20
FEATURE_DROPOUT = 0.6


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

    def forward(self, regions: Regions, nouns: Tensor) -> Tensor:
        """(V, W) noun vectors -> (B, R, R) logits that region i is related to region j."""
        nodes = (
            self.noun(nouns)[regions.labels]
            + self.appearance(regions.features)
            + self.placement(box_geometry(regions.boxes))
        )
        subjects, objects = self.roles(nodes).chunk(2, -1)
        geometry = self.geometry(pair_geometry(regions.boxes[:, :, None], regions.boxes[:, None]))
        return self.logit(geometry + subjects[:, :, None] + objects[:, None]).squeeze(-1) - 3


class PredicateNetwork(nn.Module):
    """Scores a pair against predicate vectors, from what its nouns suggest, which text alone can
    teach, plus what its regions show. Index tensors broadcast, to a list of pairs or to all."""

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
        """`subject` and `object` index the (V, W) noun vectors."""
        subjects, objects = self.noun_roles(nouns).chunk(2, -1)
        return (1 + subjects[subject]) * (1 + objects[object]) - 1

    def shown(self, regions: Regions, photo: Tensor, subject: Tensor, object: Tensor) -> Tensor:
        """`photo`, `subject` and `object` index the regions."""
        features = FEATURE_GAIN * regions.features
        subjects, objects = self.appearance_roles(features).chunk(2, -1)
        scene = FEATURE_GAIN * normalize((regions.scores[..., None] ** 2 * features).sum(1), dim=-1)
        a, b = torch.broadcast_tensors(regions.boxes[photo, subject], regions.boxes[photo, object])
        geometry = torch.cat([pair_geometry(a, b), box_geometry(a), box_geometry(b)], -1)
        appearance = subjects[photo, subject] + objects[photo, object] + self.scene(scene)[photo]
        return appearance + self.geometry(geometry)

    def forward(self, pairs: Tensor, predicates: Tensor) -> Tensor:
        """(..., H) pairs and (P, W) predicate vectors -> (..., P) logits."""
        return self.output(pairs) @ predicates.T / predicates.shape[1] ** 0.5


def _from_features(feature_size: int, width: int) -> nn.Module:
    projection = nn.Linear(feature_size, width, bias=False)
    nn.init.normal_(projection.weight, std=0.3 / FEATURE_GAIN)
    return nn.Sequential(nn.Dropout(FEATURE_DROPOUT), projection)
