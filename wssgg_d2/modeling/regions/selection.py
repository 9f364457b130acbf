"""From an encoding's candidates to a few regions: chosen for a vocabulary, or pooled for boxes."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...structures import Encoding, Regions
from ..geometry import pairwise_iou
from .extractor import RegionExtractor

SHORTLIST = 4  # candidates considered for each region kept
SAME_THING_IOU = 0.5
LABELS_PER_CANDIDATE = 2
POOLING_SHARPNESS = 20


def select_regions(
    extractor: RegionExtractor,
    encodings: Sequence[Encoding],
    queries: Tensor,
    count: int,
    priority: Tensor | None = None,
) -> Regions:
    """Each photo's `count` best labelled boxes, none twice under one noun.

    `priority`, (B, V), scales each noun's scores for the choice alone.
    """
    boxes, features, noun_scores = _scored_candidates(extractor, encodings, queries)
    merit = noun_scores if priority is None else noun_scores * priority[:, None]
    shortlist = merit.amax(-1).topk(min(SHORTLIST * count, boxes.shape[1])).indices
    merit, labels = _rows(merit, shortlist).topk(min(LABELS_PER_CANDIDATE, len(queries)))
    candidates = shortlist[..., None].expand_as(labels)
    merit, labels, candidates = _best(
        SHORTLIST * count, *(t.flatten(1) for t in (merit, labels, candidates))
    )

    iou = pairwise_iou(_rows(boxes, candidates), _rows(boxes, candidates))
    merit = merit * survivors((iou > SAME_THING_IOU) & (labels[:, :, None] == labels[:, None]))
    merit, labels, candidates = _best(count, merit, labels, candidates)

    boxes, features, noun_scores = (_rows(t, candidates) for t in (boxes, features, noun_scores))
    scores = noun_scores.gather(-1, labels[..., None]).squeeze(-1) * (merit > 0)
    return Regions(boxes, features, noun_scores, labels, scores, merit > 0)


def pool_regions(
    extractor: RegionExtractor,
    encodings: Sequence[Encoding],
    queries: Tensor,
    given_boxes: Sequence[Tensor],
    given_labels: Sequence[Tensor] = (),
) -> Regions:
    """Regions for given boxes, as fractions of the photo, from the candidates that overlap them."""
    candidates, features, noun_scores = _scored_candidates(extractor, encodings, queries)
    boxes = _padded(given_boxes, queries.device)
    valid = _padded([torch.ones(len(b), dtype=torch.bool) for b in given_boxes], queries.device)
    iou = pairwise_iou(boxes, candidates)
    weights = (POOLING_SHARPNESS * iou + noun_scores.amax(-1).log().clamp(-1e4)[:, None]).softmax(
        -1
    )
    noun_scores = weights @ noun_scores
    scores, labels = noun_scores.max(-1)
    if given_labels:
        labels, scores = _padded(given_labels, queries.device), torch.ones_like(scores)
        noun_scores = torch.zeros_like(noun_scores).scatter_(-1, labels[..., None], 1)
    return Regions(boxes, weights @ features, noun_scores, labels, scores * valid, valid)


def survivors(clashes: Tensor) -> Tensor:
    """Greedy suppression, batched: (..., N, N) clashes among items sorted best first -> (..., N)."""
    clashes = clashes.triu(1)
    alive = clashes.new_ones(clashes.shape[:-1])
    # Each round settles at least one more item; the fixed point is the greedy answer.
    while not torch.equal(alive, spared := ~(clashes & alive[..., None]).any(-2)):
        alive = spared
    return alive


def _scored_candidates(
    extractor: RegionExtractor, encodings: Sequence[Encoding], queries: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    boxes = _padded([e.boxes for e in encodings], queries.device)
    features = _padded([e.features for e in encodings], queries.device).float()
    evidence = _padded([e.evidence for e in encodings], queries.device)
    has_area = (boxes[..., 2:] > boxes[..., :2]).all(-1, keepdim=True)
    return boxes, features, extractor.score(features, evidence, queries).mul_(has_area)


def _padded(tensors: Sequence[Tensor], device: torch.device) -> Tensor:
    """Stacked with zeros, to a length of at least 1 so that maxima exist."""
    spare = tensors[0].new_zeros(1, *tensors[0].shape[1:])
    on_device = [tensor.to(device, non_blocking=True) for tensor in (*tensors, spare)]
    return pad_sequence(on_device, batch_first=True)[:-1]


def _rows(field: Tensor, indices: Tensor) -> Tensor:
    return field[torch.arange(len(field), device=field.device)[:, None], indices]


def _best(count: int, merit: Tensor, *fields: Tensor) -> tuple[Tensor, ...]:
    order = merit.argsort(descending=True, stable=True)[:, :count]
    return tuple(field.gather(1, order) for field in (merit, *fields))
