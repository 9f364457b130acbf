"""No extractor at all, for heads that work from given boxes and labels without a photo."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from PIL.Image import Image
from torch import Tensor

from ...structures import Encoding, InputError
from .extractor import REGION_EXTRACTOR_REGISTRY, RegionExtractor


@REGION_EXTRACTOR_REGISTRY.register()
class BoxesOnly(RegionExtractor):
    is_pretrained = True
    feature_size = evidence_size = 1  # always 0, as layers with no inputs are awkward
    text_size = 0

    @configurable
    def __init__(self) -> None:
        super().__init__()

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {}

    def encode(self, photos: Sequence[Image]) -> list[Encoding]:
        raise InputError("this model was trained on boxes and labels, and cannot look at photos")

    def queries(self, nouns: Sequence[str]) -> Tensor:
        return torch.zeros(len(nouns), 1, device=self.device)

    def score(self, features: Tensor, evidence: Tensor, queries: Tensor) -> Tensor:
        return evidence @ queries.T

    def settings(self) -> str:
        return ""
