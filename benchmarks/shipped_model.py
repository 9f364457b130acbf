"""A model's recall on the dev sets beside counting, and how well training grounds caption nouns.

DETECTRON2_DATASETS=DATA python benchmarks/shipped_model.py [MODEL_FILE]
"""

import sys
from itertools import product
from pathlib import Path

import torch
from tabulate import tabulate

from wssgg_d2.config import load_config, overridden
from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.engine.feed import Feed
from wssgg_d2.engine.predictor import Predictor
from wssgg_d2.engine.tester import Tester
from wssgg_d2.modeling.geometry import pairwise_iou
from wssgg_d2.modeling.relations.light_head import all_pairs, ends
from wssgg_d2.text import CaptionParser, NounAligner, PredicateAligner, align_graph, merge_graphs

CONFIG = Path(__file__).parents[1] / "configs" / "everyday.yaml"
DEV_SETS = {
    "coco/vcoco_dev.jsonl": ("coco/objects.txt", "coco/vcoco_predicates.txt"),
    "coco/vrd_photos_dev.jsonl": ("vrd/objects.txt", "vrd/predicates.txt"),
}


class Counting(torch.nn.Module):
    """No training: the regions' scores times the captions' counts, less for boxes apart."""

    def __init__(self, prior, smoothing: float, apart: float) -> None:
        super().__init__()
        self.prior, self.smoothing, self.apart = prior, smoothing, apart

    def forward(self, regions, request):
        _, subject, object = pairs = all_pairs(regions)
        nouns = (request.learned_nouns[label] for label in ends(regions.labels, pairs))
        counts = self.prior(*nouns, len(request.predicates.scored)) + 1e-4
        total = counts.sum(-1, keepdim=True)
        predicates = request.predicates(counts / total) * total / (total + self.smoothing)
        near = torch.where(pairwise_iou(regions.boxes, regions.boxes) > 0, 1, self.apart)
        pair = torch.mul(*ends(regions.scores, pairs)) * near * (subject != object)
        return regions, pair[..., None] * predicates


def recalls(cfg, model, feed) -> None:
    heads, rows = model.roi_heads, []
    for source, (objects, predicates) in DEV_SETS.items():
        words = ["TEST.OBJECTS", objects, "TEST.PREDICATES", predicates, "TEST.BOOTSTRAP", 1000]
        tester = Tester(overridden(cfg, words), source)
        results = {"model": tester(model, feed)}
        tried = []
        for setting in product((5, 50), (0.1, 1)):
            model.roi_heads = Counting(heads.prior, *setting)
            tried.append(tester(model, feed))
        model.roi_heads = heads
        results["counting, best of 4"] = max(tried, key=lambda result: result["metrics"]["R@50"])
        for name, result in results.items():
            figures = [result["metrics"][key] for key in ("R@20", "R@50", "mR@50", "ngR@50")]
            interval = "{:.1f} to {:.1f}".format(*result["intervals"]["R@50"])
            rows.append([source, name, *figures, interval])
    print(
        tabulate(rows, ["", "", "R@20", "R@50", "mR@50", "ngR@50", "R@50, 95 %"], "github", ".1f")
    )


@torch.no_grad()
def grounding(cfg, model, feed) -> None:
    """Every caption noun of COCO's classes counts, also where the photo has no such box."""
    captioned, boxed = (
        load_dataset(cfg.DATASETS.TRAIN[0]),
        load_dataset("coco/instances_train.json"),
    )
    truth = {graph.file_name: graph.objects for graph in boxed.graphs}
    parser, to_class = CaptionParser(), NounAligner(boxed.objects)
    aligners = NounAligner(model.nouns), PredicateAligner(model.predicates)
    examples = []
    for record in captioned.graphs:
        graphs = [align_graph(graph, *aligners) for graph in parser.parse(record.captions)]
        stated = [merge_graphs(graphs)] if cfg.DATASETS.MERGE_CAPTIONS else graphs
        examples.append(
            {"path": captioned.photo_path(record), "label_graphs": stated, "said": graphs}
        )

    nouns = with_box = right = right_by_size = 0
    for batch in feed.once(examples, "Grounding"):
        for example, output in zip(batch, model.ground(batch), strict=True):
            largest = max(
                (region.box for region in output["regions"].objects),
                key=lambda box: (box[2] - box[0]) * (box[3] - box[1]),
            )
            for node in _mentions(example["said"], output["grounded"]):
                if label := to_class(node.label):
                    boxes = [o.box for o in truth.get(example["path"].name, ()) if o.label == label]
                    nouns, with_box = nouns + 1, with_box + bool(boxes)
                    right += _hits(node.box, boxes)
                    right_by_size += _hits(largest, boxes)
    print(f"{nouns} nouns: {right / nouns:.1%} get a right box, or {right / with_box:.1%} of those")
    print(f"whose class is boxed in the photo; the largest region gets {right_by_size / nouns:.1%}")


def _mentions(said, grounded):
    """Each caption's nodes with their boxes. Merging joins the k-th nodes of a label."""
    for graph, matched in zip(said, grounded * len(said), strict=False):
        waiting = list(matched.objects)
        for node in graph.objects:
            yield waiting.pop([other.label for other in waiting].index(node.label))


def _hits(box, boxes) -> bool:
    return bool(
        box and boxes and pairwise_iou(torch.tensor([box]), torch.tensor(boxes)).max() >= 0.5
    )


if __name__ == "__main__":
    cfg, model = load_config(CONFIG), Predictor(*sys.argv[1:]).model
    feed = Feed(model, cfg)
    recalls(cfg, model, feed)
    grounding(cfg, model, feed)
