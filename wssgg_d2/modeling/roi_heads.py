"""The heads that turn regions into relations, and learn to from label graphs."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import ROI_HEADS_REGISTRY
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ..structures import Regions, SceneGraph
from .matching import UNMATCHED, Matcher
from .relations import FrequencyPrior, PhraseEmbedding, PredicateNetwork, RelatednessNetwork
from .request import Request

PRIOR_STRENGTH = (
    10  # The network's guess at a pair of nouns weighs as much as this many statements.
)
FAMILIAR = 20  # statements that make a pair of nouns half-way to wholly plausible


@ROI_HEADS_REGISTRY.register()
class SceneGraphROIHeads(nn.Module):
    @configurable
    def __init__(
        self,
        *,
        matcher: Matcher,
        noun_embedding: PhraseEmbedding,
        predicate_embedding: PhraseEmbedding,
        relatedness: RelatednessNetwork,
        predicate: PredicateNetwork,
        prior: FrequencyPrior,
        unmentioned_weight: float = 0.3,
    ) -> None:
        super().__init__()
        self.matcher = matcher
        self.noun_embedding = noun_embedding
        self.predicate_embedding = predicate_embedding
        self.relatedness = relatedness
        self.predicate = predicate
        self.prior = prior
        self.unmentioned_weight = unmentioned_weight

    @classmethod
    def from_config(cls, cfg: CfgNode, feature_size: int, text_size: int) -> dict[str, Any]:
        head = cfg.MODEL.RELATION_HEAD
        return {
            "matcher": Matcher(cfg.MODEL.MATCHER.MIN_SCORE),
            "noun_embedding": PhraseEmbedding(cfg.MODEL.NOUNS, text_size, head.WIDTH),
            "predicate_embedding": PhraseEmbedding(cfg.MODEL.PREDICATES, text_size, head.WIDTH),
            "relatedness": RelatednessNetwork(
                feature_size, head.WIDTH, head.WIDTH // 2, head.DROPOUT
            ),
            "predicate": PredicateNetwork(feature_size, head.WIDTH, head.DROPOUT),
            "prior": FrequencyPrior(len(cfg.MODEL.NOUNS)),
            "unmentioned_weight": head.UNMENTIONED_WEIGHT,
        }

    def forward(self, regions: Regions, request: Request) -> Tensor:
        """(B, R, R, P) scores of every triplet, in the wanted predicates; 0 for padding."""
        nouns, predicates = self._vectors(request)
        photo, subject, object = _all_pairs(regions)
        labels = regions.labels[photo, subject], regions.labels[photo, object]
        suggested = self.predicate.suggested(nouns, *labels)
        shown = self.predicate.shown(regions, photo, subject, object)
        from_text = self.predicate(suggested, predicates)
        from_photo = self.predicate(suggested + shown, predicates) - from_text

        # Counts remember a pair's own idioms, which a network that generalises smooths away.
        known = [request.learned_nouns[label] for label in labels]
        counts = self.prior(*known, len(predicates))
        prior = counts + PRIOR_STRENGTH * from_text.softmax(-1)
        probabilities = request.predicates((prior.log() + from_photo).softmax(-1))

        # That a pair was never stated says little if one of its nouns hardly ever was.
        mentions, stated = self.prior.mentions(), counts.sum(-1)
        doubt = 0.1 + FAMILIAR / (2 + torch.minimum(*(mentions[noun] for noun in known)))
        plausibility = ((stated + doubt) / (stated + FAMILIAR)).sqrt()
        related = self.relatedness(regions, nouns).sigmoid() * plausibility
        return (related * _pair_confidence(regions))[..., None] * probabilities

    def count(self, graphs: Iterable[SceneGraph], request: Request) -> None:
        """Add the graphs' triplets to the frequency prior."""
        self.prior.add(*_triplets(graphs, request))

    def text_losses(self, graphs: Iterable[SceneGraph], request: Request) -> dict[str, Tensor]:
        """Every stated triplet teaches what its nouns suggest, with or without a photo."""
        nouns, predicates = self._vectors(request)
        subject, predicate, object = _triplets(graphs, request)
        logits = self.predicate(self.predicate.suggested(nouns, subject, object), predicates)
        return {"loss_text": _mean_cross_entropy(logits, predicate)}

    def photo_losses(
        self, regions: Regions, graphs: Sequence[Sequence[SceneGraph]], request: Request
    ) -> dict[str, Tensor]:
        """Match each photo's label graphs to its regions, and learn from the result."""
        rows = [
            (photo, at[r.subject], request.predicates.scored.index(r.predicate), at[r.object])
            for photo, assignments in enumerate(self.matcher(regions, graphs, request.nouns))
            for graph, at in zip(graphs[photo], assignments, strict=True)
            for r in graph.relations
            if r.subject != r.object and UNMATCHED not in (at[r.subject], at[r.object])
        ]
        photo, subject, predicate, object = _columns(rows, 4, request)
        nouns, predicates = self._vectors(request)
        labels = regions.labels[photo, subject], regions.labels[photo, object]
        pairs = self.predicate.suggested(nouns, *labels) + self.predicate.shown(
            regions, photo, subject, object
        )

        # A pair is stated if it is related and both regions are real, which the extractor has judged.
        confidence = _pair_confidence(regions)
        logits = self.relatedness(regions, nouns) + (20 * confidence).clamp(min=1e-5).log()
        stated = torch.zeros_like(logits)
        stated[photo, subject, object] = 1
        # Captions leave most relations unsaid, so silence about a noun is weak evidence.
        named = mentioned(graphs, request).gather(1, regions.labels)
        weights = torch.where(named[:, :, None] & named[:, None], 1, self.unmentioned_weight)
        errors = binary_cross_entropy_with_logits(
            logits, stated, weights * (confidence > 0), reduction="sum"
        )
        return {
            "loss_predicate": _mean_cross_entropy(self.predicate(pairs, predicates), predicate),
            "loss_relatedness": errors / stated.sum().clamp(min=1),
        }

    def _vectors(self, request: Request) -> tuple[Tensor, Tensor]:
        nouns = self.noun_embedding(request.noun_phrases)
        return nouns, self.predicate_embedding(request.predicate_phrases)


def mentioned(graphs: Sequence[Sequence[SceneGraph]], request: Request) -> Tensor:
    """(B, V): which nouns each photo's label graphs name."""
    rows = [
        (photo, request.nouns.index(node.label))
        for photo in range(len(graphs))
        for graph in graphs[photo]
        for node in graph.objects
    ]
    marks = torch.zeros(
        len(graphs), len(request.nouns), dtype=torch.bool, device=request.queries.device
    )
    marks[_columns(rows, 2, request)] = True
    return marks


def _all_pairs(regions: Regions) -> tuple[Tensor, Tensor, Tensor]:
    photo, region = (torch.arange(n, device=regions.labels.device) for n in regions.labels.shape)
    return photo[:, None, None], region[:, None], region


def _pair_confidence(regions: Regions) -> Tensor:
    """(B, R, R) products of the regions' scores; 0 for a region with itself."""
    _, subject, object = _all_pairs(regions)
    return regions.scores[:, :, None] * regions.scores[:, None] * (subject != object)


def _triplets(graphs: Iterable[SceneGraph], request: Request) -> tuple[Tensor, ...]:
    noun, predicate = request.nouns.index, request.predicates.scored.index
    rows = [(noun(s), predicate(p), noun(o)) for graph in graphs for s, p, o in graph.triplets()]
    return _columns(rows, 3, request)


def _columns(rows: Sequence[tuple[int, ...]], count: int, request: Request) -> tuple[Tensor, ...]:
    table = torch.tensor(rows, dtype=torch.long, device=request.queries.device)
    return table.reshape(-1, count).unbind(1)


def _mean_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """0, rather than NaN, for no targets."""
    return cross_entropy(logits, targets, reduction="sum") / max(len(targets), 1)
