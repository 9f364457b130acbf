"""The seam between a region extractor and the heads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Encoding:
    """What an extractor sees in one photo before it is given a vocabulary: N candidates."""

    size: Tensor  # (2,) the photo's width and height
    boxes: Tensor  # (N, 4) x1, y1, x2, y2 as fractions of the size
    features: Tensor  # (N, D) in half precision
    evidence: Tensor  # (N, E) whatever else the extractor needs to score a noun


@dataclass
class Regions:
    """The regions of B photos, padded to R each."""

    boxes: Tensor  # (B, R, 4) x1, y1, x2, y2 as fractions of the photo's size
    features: Tensor  # (B, R, D)
    noun_scores: Tensor  # (B, R, V) the extractor's probability of each noun
    labels: Tensor  # (B, R) noun indices
    scores: Tensor  # (B, R) the probability of that label
    valid: Tensor  # (B, R) false for padding, which comes last
    labels_given: bool = False  # PredCls: the labels are the truth, and heads must keep them
