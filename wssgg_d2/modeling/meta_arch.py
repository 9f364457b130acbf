"""The one model that training, evaluation and the demo all run."""

import dataclasses
from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, ROI_HEADS_REGISTRY
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn.functional import pad

from ..config import registered
from ..data.examples import Example
from ..structures import Box, Encoding, Regions, SceneGraph, Vocabulary
from ..text import NounAligner
from .decoding import region_graphs, top_relations
from .graph_heads import GraphHeads, LabelGraphs, mentioned, stated_triplets
from .matching import UNMATCHED
from .regions import REGION_EXTRACTOR_REGISTRY, RegionExtractor
from .regions.selection import Candidates, Selection
from .relations import Phrases
from .request import PredicateMap, Request
from .short_graph import ShortGraph

SHORTLISTED_RELATIONS = 200
MOST_NOUN_WEIGHT = 1.4  # Or people, whom most captions name, would crowd out all else.


@META_ARCH_REGISTRY.register()
class SceneGraphModel(nn.Module):
    """A frozen region extractor under trainable heads."""

    @configurable
    def __init__(
        self,
        *,
        extractor: RegionExtractor,
        roi_heads: GraphHeads,
        nouns: Vocabulary,
        predicates: Vocabulary,
        selection: Selection,
        short_graph: ShortGraph,
    ) -> None:
        super().__init__()
        self.extractor = extractor
        self.roi_heads = roi_heads
        self.nouns = nouns
        self.predicates = predicates
        self.selection = selection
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
            "selection": Selection.from_config(cfg),
            "short_graph": ShortGraph.from_config(cfg),
        }

    def request(
        self, nouns: Vocabulary | None = None, predicates: Vocabulary | None = None
    ) -> Request:
        """Prepare vocabularies; by default, those of training."""
        nouns, extractor = nouns or self.nouns, self.extractor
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
            Phrases.of(names, extractor.embed_text(names), self.nouns),
            mapping,
            Phrases.of(scored, extractor.embed_text(scored), self.predicates),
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
        regions, scores = self.roi_heads(regions, dataclasses.replace(request, short=not top))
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
        assignments = self.roi_heads.match(regions, graphs, request)
        return [
            {"regions": found, "grounded": [*map(partial(_grounded, found), stated, assigned)]}
            for found, stated, assigned in zip(
                region_graphs(regions, sizes, request.nouns), graphs, assignments, strict=True
            )
        ]

    def count(self, graphs: Iterable[SceneGraph]) -> None:
        """Add label graphs to the frequency prior."""
        self.roi_heads.prior.add(*stated_triplets(graphs, self.default_request))

    @property
    def default_request(self) -> Request:
        if self._request is None or self._request.queries.device != self.extractor.device:
            with torch.autocast(self.extractor.device.type, enabled=False):
                self._request = self.request()
        return self._request

    def _losses(self, examples: list[Example], request: Request) -> dict[str, Tensor]:
        stated = [graph for example in examples for graph in example["label_graphs"]]
        losses = self.roi_heads.text_losses(stated, request)
        if seen := [e for e in examples if e.keys() & {"photo", "encoding", "size"}]:
            regions, _, graphs = self._regions_to_match(seen, request)
            losses |= self.roi_heads.losses(regions, graphs, request)
        return losses

    def _regions_to_match(
        self, examples: list[Example], request: Request
    ) -> tuple[Regions, Tensor, LabelGraphs]:
        graphs = [example["label_graphs"] for example in examples]
        regions, sizes = self._regions(examples, request, mentioned(graphs, request))
        scaled = zip(graphs, sizes.tolist(), strict=True)
        return (
            regions,
            sizes,
            [[_in_fractions(g, *size) for g in stated] for stated, size in scaled],
        )

    def _regions(
        self, examples: list[Example], request: Request, named: Tensor | None = None
    ) -> tuple[Regions, Tensor]:
        """The regions and the photos' (B, 2) sizes. The task mode matters here and nowhere else."""
        extractor = self.extractor
        with torch.autocast(extractor.device.type, enabled=False):
            encodings = self._encodings(examples)
            sizes = torch.stack([encoding.size for encoding in encodings])
            weights = self._noun_weights(request)
            candidates = Candidates.scored(extractor, encodings, request.queries, weights)
            if "given_boxes" not in examples[0]:
                return candidates.select(self.selection, named), sizes

            boxes = [
                torch.tensor(example["given_boxes"]).reshape(-1, 4) / size.tile(2)
                for example, size in zip(examples, sizes, strict=True)
            ]
            labels = [
                torch.tensor([*map(request.nouns.index, example["given_labels"])]).long()
                for example in examples
                if "given_labels" in example
            ]
            return candidates.pool(boxes, labels), sizes

    def _encodings(self, examples: list[Example]) -> list[Encoding]:
        photos = [example["photo"] for example in examples if "photo" in example]
        fresh = iter(self.extractor.encode(photos) if photos else ())
        return [
            next(fresh) if "photo" in e else e.get("encoding") or self.extractor.blank(*e["size"])
            for e in examples
        ]

    def _noun_weights(self, request: Request) -> Tensor:
        """OWL-ViT takes a tin can to be as likely as a cup; captions know better.

        Weights are 1 for a noun with the average count, and for one that training never had.
        """
        mentions = self.roi_heads.prior.mentions()[:-1].float()
        relative = (mentions / mentions.mean().clamp(min=1e-9) + 0.05) ** self.selection.noun_prior
        return pad(relative.clamp(max=MOST_NOUN_WEIGHT), (0, 1), value=1)[request.learned_nouns]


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
