"""The one model that training, evaluation and the demo all run."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, ROI_HEADS_REGISTRY
from msgspec.structs import replace
from torch import Tensor, nn

from ..config import registered
from ..data.examples import Example
from ..structures import Box, Regions, SceneGraph, Vocabulary
from ..text import NounAligner
from .decoding import region_graphs, top_relations
from .matching import UNMATCHED
from .regions import REGION_EXTRACTOR_REGISTRY, RegionExtractor
from .regions.selection import pool_regions, select_regions
from .request import PredicateMap, Request
from .roi_heads import SceneGraphROIHeads, mentioned
from .short_graph import ShortGraph


# In choosing regions to match, the nouns that a photo's captions name count this much more.
MENTION_PRIORITY = 3
SHORTLISTED_RELATIONS = 200


@META_ARCH_REGISTRY.register()
class SceneGraphModel(nn.Module):
    """A frozen region extractor under trainable heads."""

    @configurable
    def __init__(
        self,
        *,
        extractor: RegionExtractor,
        roi_heads: SceneGraphROIHeads,
        nouns: Vocabulary,
        predicates: Vocabulary,
        regions_per_image: int,
        short_graph: ShortGraph,
    ) -> None:
        super().__init__()
        self.extractor = extractor
        self.roi_heads = roi_heads
        self.nouns = nouns
        self.predicates = predicates
        self.regions_per_image = regions_per_image
        self.short_graph = short_graph
        self._request: Request | None = None

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        extractor = registered(REGION_EXTRACTOR_REGISTRY, cfg.MODEL.REGIONS.EXTRACTOR)(cfg)
        heads = registered(ROI_HEADS_REGISTRY, cfg.MODEL.GRAPH_HEADS.NAME)
        return {
            "extractor": extractor,
            "roi_heads": heads(cfg, extractor.feature_size, extractor.text_size),
            "nouns": Vocabulary(cfg.MODEL.NOUNS),
            "predicates": Vocabulary(cfg.MODEL.PREDICATES),
            "regions_per_image": cfg.MODEL.REGIONS.PER_IMAGE,
            "short_graph": ShortGraph.from_config(cfg),
        }

    def request(
        self, nouns: Vocabulary | None = None, predicates: Vocabulary | None = None
    ) -> Request:
        """Prepare vocabularies; by default, those of training."""
        nouns, extractor, heads = nouns or self.nouns, self.extractor, self.roi_heads
        mapping = PredicateMap(self.predicates, predicates or self.predicates, extractor.device)
        # The extractor looks for "sports ball", and the heads recall what they learned of "ball".
        learned = list(map(NounAligner(self.nouns), nouns))
        names = [known or noun for known, noun in zip(learned, nouns, strict=True)]
        indices = [self.nouns.index(known) if known else len(self.nouns) for known in learned]
        scored = mapping.scored.names
        return Request(
            nouns,
            extractor.queries(nouns.names),
            torch.tensor(indices, device=extractor.device),
            heads.noun_embedding.prepare(names, extractor.embed_text(names)),
            mapping,
            heads.predicate_embedding.prepare(scored, extractor.embed_text(scored)),
        )

    def forward(
        self,
        examples: list[Example],
        request: Request | None = None,
        top: int | None = None,
        rivals: bool = False,
    ) -> Any:
        """Losses in training; otherwise `{"scene_graph": ...}` for each example.

        `top` asks for that many relations, one a pair, rather than a short graph. `rivals` adds as
        many of the pairs' other predicates, for recall without the graph constraint.
        """
        request = request or self.default_request
        if self.training:
            return self._losses(examples, request)
        regions, sizes = self._regions(examples, request)
        scores = self.roi_heads(regions, request)
        graphs = region_graphs(regions, sizes, request.nouns)
        ranked = top_relations(
            scores, request.predicates.wanted, top or SHORTLISTED_RELATIONS, rivals
        )
        for graph, relations in zip(graphs, ranked, strict=True):
            graph.relations = relations
        return [{"scene_graph": graph if top else self.short_graph(graph)} for graph in graphs]

    def ground(
        self, examples: list[Example], request: Request | None = None
    ) -> list[dict[str, Any]]:
        """Each example's label graphs `grounded` as training would, and the `regions` on offer."""
        request = request or self.default_request
        regions, sizes, graphs = self._regions_to_match(examples, request)
        assignments = self.roi_heads.matcher(regions, graphs, request.nouns)
        return [
            {"regions": found, "grounded": [*map(partial(_grounded, found), stated, assigned)]}
            for found, stated, assigned in zip(
                region_graphs(regions, sizes, request.nouns), graphs, assignments, strict=True
            )
        ]

    @property
    def default_request(self) -> Request:
        if self._request is None or self._request.queries.device != self.extractor.device:
            with torch.autocast(self.extractor.device.type, enabled=False):
                self._request = self.request()
        return self._request

    def _losses(self, examples: list[Example], request: Request) -> dict[str, Tensor]:
        stated = [graph for example in examples for graph in example["label_graphs"]]
        losses = self.roi_heads.text_losses(stated, request)
        if seen := [e for e in examples if "photo" in e or "encoding" in e]:
            regions, _, graphs = self._regions_to_match(seen, request)
            losses |= self.roi_heads.photo_losses(regions, graphs, request)
        return losses

    def _regions_to_match(
        self, examples: list[Example], request: Request
    ) -> tuple[Regions, Tensor, list[list[SceneGraph]]]:
        graphs = [example["label_graphs"] for example in examples]
        priority = torch.where(mentioned(graphs, request), MENTION_PRIORITY, 1)
        regions, sizes = self._regions(examples, request, priority)
        scaled = zip(graphs, sizes.tolist(), strict=True)
        return (
            regions,
            sizes,
            [[_in_fractions(g, *size) for g in stated] for stated, size in scaled],
        )

    def _regions(
        self, examples: list[Example], request: Request, priority: Tensor | None = None
    ) -> tuple[Regions, Tensor]:
        """The regions and the photos' (B, 2) sizes. The task mode matters here and nowhere else."""
        extractor = self.extractor
        with torch.autocast(extractor.device.type, enabled=False):
            photos = [example["photo"] for example in examples if "encoding" not in example]
            fresh = iter(extractor.encode(photos) if photos else ())
            encodings = [example.get("encoding") or next(fresh) for example in examples]
            sizes = torch.stack([encoding.size for encoding in encodings])
            if "given_boxes" not in examples[0]:
                count = self.regions_per_image
                return select_regions(extractor, encodings, request.queries, count, priority), sizes

            boxes = [
                torch.tensor(example["given_boxes"]).reshape(-1, 4) / size.tile(2)
                for example, size in zip(examples, sizes, strict=True)
            ]
            labels = [
                torch.tensor([*map(request.nouns.index, example["given_labels"])]).long()
                for example in examples
                if "given_labels" in example
            ]
            return pool_regions(extractor, encodings, request.queries, boxes, labels), sizes


def _in_fractions(graph: SceneGraph, width: int, height: int) -> SceneGraph:
    def scaled(x1: float, y1: float, x2: float, y2: float) -> Box:
        return x1 / width, y1 / height, x2 / width, y2 / height

    return replace(graph, objects=[replace(o, box=o.box and scaled(*o.box)) for o in graph.objects])


def _grounded(regions: SceneGraph, graph: SceneGraph, assignment: Iterable[int]) -> SceneGraph:
    objects = [
        replace(node, box=None if region == UNMATCHED else regions.objects[region].box)
        for node, region in zip(graph.objects, assignment, strict=True)
    ]
    return replace(graph, objects=objects)
