"""Counts that show whether a dataset was read as its owner meant."""

from collections import Counter
from dataclasses import dataclass

from .dataset import Dataset


@dataclass
class Statistics:
    totals: dict[str, int]
    objects: Counter[str]
    predicates: Counter[str]


def count(dataset: Dataset) -> Statistics:
    """A closed vocabulary's unused names are counted too, as 0."""
    graphs = dataset.graphs
    objects = Counter(dict.fromkeys(dataset.objects or (), 0))
    objects.update(o.label for g in graphs for o in g.objects)
    predicates = Counter(dict.fromkeys(dataset.predicates or (), 0))
    predicates.update(r.predicate for g in graphs for r in g.relations)
    distinct = sum(len({(r.subject, r.predicate, r.object) for r in g.relations}) for g in graphs)
    totals = {
        "images": len(graphs),
        "images with a caption": sum(bool(g.captions) for g in graphs),
        "images with a relation": sum(bool(g.relations) for g in graphs),
        "captions": sum(len(g.captions) for g in graphs),
        "objects": objects.total(),
        "objects with a box": sum(o.box is not None for g in graphs for o in g.objects),
        "attributes": sum(len(o.attributes) for g in graphs for o in g.objects),
        "relations": predicates.total(),
        "repeated relations": predicates.total() - distinct,
        "object classes": len(objects),
        "predicate classes": len(predicates),
        "triplet classes": len({triplet for g in graphs for triplet in g.triplets()}),
    }
    return Statistics(totals, objects, predicates)
