"""A standard SGG model: any SGG head, the frequency prior and L_sgg (section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ...structures import Regions
from ..relations import FrequencyPrior
from ..relations.light_head import all_pairs, ends
from .layers import RegionEmbedding
from .sgg_heads import SGGHead

PRIOR_FLOOR = 1e-3


class Generator(nn.Module):
    def __init__(
        self, head: SGGHead, feature_size: int, predicate_count: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        width = head.classify.in_features
        self.embed = RegionEmbedding(feature_size, width, dropout)
        self.head = head
        self.predicate = nn.Linear(width, 1 + predicate_count)

    def forward(self, regions: Regions, predicates: Tensor) -> tuple[Tensor, Tensor]:
        """(B, R, V + 1) noun logits and (B, R, R, 1 + P) predicate logits, before the prior."""
        nodes = self.embed(regions.features, regions.boxes)
        nouns, pairs = self.head(nodes, regions, predicates)
        return nouns.float(), self.predicate(pairs).float()


def frequency_bias(prior: FrequencyPrior, regions: Regions, predicate_count: int) -> Tensor:
    """(B, R, R, 1 + P) log P(predicate | subject's label, object's label).

    Motifs counts the background on overlapping true boxes. With no boxes, it counts once.
    """
    counts = prior(*ends(regions.labels, all_pairs(regions)), predicate_count)
    counts = pad(counts, (1, 0), value=1)
    return counts.div_(counts.sum(-1, keepdim=True)).add_(PRIOR_FLOOR).log_()


def pseudo_label_loss(
    logits: Tensor, labelled: tuple[Tensor, ...], valid: Tensor, background: int, weight: float
) -> Tensor:
    """Cross-entropy, with whatever is `valid` but unlabelled as background, at that weight.

    `labelled` indexes `logits`, classes last. One place may have several labels, as captions do.
    """
    surprise = -logits.log_softmax(-1)
    weights = (weight * valid).index_put_(labelled[:-1], logits.new_zeros(()))
    total = surprise[labelled].sum() + (weights * surprise[..., background]).sum()
    return total / torch.clamp(len(labelled[0]) + weights.sum(), min=1e-9)
