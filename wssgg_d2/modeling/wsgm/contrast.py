"""The graph matching loss: its three forms, its anchors and its negatives (sections 3.2, 4.4)."""

from dataclasses import dataclass
from typing import Self

import torch
from detectron2.config import CfgNode
from torch import Tensor
from torch.nn.functional import softplus

from ...config import one_of
from ..matching import UNMATCHED

LOSSES = ("triplet", "logistic", "nce")
AMONG = ("visual", "label", "combined")


@dataclass(frozen=True)
class Contrast:
    loss: str = "triplet"
    among: str = "visual"  # the side of the positive and the negatives; the other has the anchor
    margin: float = 0.1
    cross_image: bool = True
    hard_negatives: bool = True  # A negative must be matched to something.
    negatives: int = 0  # drawn at random for each anchor; 0 takes them all

    @classmethod
    def from_config(cls, cfg: CfgNode) -> Self:
        node = cfg.MODEL.WSGM.CONTRAST
        one_of("MODEL.WSGM.CONTRAST.LOSS", node.LOSS, LOSSES)
        one_of("MODEL.WSGM.CONTRAST.AMONG", node.AMONG, AMONG)
        return cls(**{key.lower(): value for key, value in node.items()})

    def __call__(
        self, similarity: Tensor, valid: Tensor, photos: Tensor, nouns: Tensor, assigned: Tensor
    ) -> Tensor:
        """The mean over matched pairs, given (M, B, R) similarities and (B, R) valid regions.

        `photos`, `nouns` and `assigned` are (M,): each label node's photo, noun and region.
        """
        similarity, is_matched = similarity.flatten(1), assigned != UNMATCHED
        j = is_matched.nonzero().squeeze(1)
        i = photos[j] * valid.shape[1] + assigned[j]
        positive = similarity[j, i]

        # What is matched to the anchor's own noun, in any photo, is no negative.
        matches = torch.zeros_like(similarity).index_put_((j, i), similarity.new_ones(()))
        same_noun = nouns[:, None] == nouns
        unlike = same_noun.float() @ matches == 0
        region_photos = torch.arange(len(valid), device=i.device).repeat_interleave(valid.shape[1])
        allowed = unlike & valid.flatten() & (self.cross_image | (photos[:, None] == region_photos))
        if self.hard_negatives:
            allowed &= is_matched[:, None] & matches.any(0)

        terms = []
        if self.among != "label":  # equation 4
            terms.append(self.terms(positive, similarity[j], self.sampled(allowed[j])))
        if self.among != "visual":  # equation 11
            terms.append(self.terms(positive, similarity.T[i], self.sampled(allowed.T[i])))
        return torch.cat(terms).sum() / max(len(positive), 1)

    def terms(self, positive: Tensor, others: Tensor, is_negative: Tensor) -> Tensor:
        """(K,) losses, from each anchor's similarity to its positive and to (K, C) others."""
        if self.loss == "triplet":  # equations 4 and 11
            return ((others - positive[:, None] + self.margin).relu() * is_negative).sum(1)
        if self.loss == "logistic":  # equation 12
            return ((softplus(-positive)[:, None] + softplus(others)) * is_negative).sum(1)
        return (positive.exp() + (others.exp() * is_negative).sum(1)).log() - positive  # 13

    def sampled(self, allowed: Tensor) -> Tensor:
        if not 0 < self.negatives < allowed.shape[1]:
            return allowed
        lots = torch.rand(allowed.shape, device=allowed.device) + allowed
        return allowed & torch.zeros_like(allowed).scatter_(1, lots.topk(self.negatives)[1], True)
