"""Writing SGG-Benchmark's COCO format, which pycocotools and Detectron2 read too."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import msgspec

from ..structures import InputError, SceneGraph, Vocabulary
from .dataset import Dataset
from .files import atomic_path
from .formats.coco import Annotation, Category, Id, Image, RelationAnnotation
from .photo_sizes import fill_sizes


def write_coco(path: str | Path, dataset: Dataset) -> None:
    """Every id starts at 1: SGG-Benchmark takes 0 for the background, and COCOeval for none."""
    fill_sizes(dataset)
    labels, predicates = dataset.object_vocabulary(), dataset.predicate_vocabulary()
    graphs = dict(zip(_image_ids(dataset), dataset.graphs, strict=True))
    sections: dict[str, Iterable[object]] = {
        "categories": (Category(id, name) for id, name in enumerate(labels, 1)),
        "rel_categories": (Category(id, name) for id, name in enumerate(predicates, 1)),
        "images": (
            Image(id, g.file_name, g.width, g.height, g.captions) for id, g in graphs.items()
        ),
        "annotations": _annotations(graphs, labels, dataset.name),
        "rel_annotations": _relations(graphs, predicates),
    }
    # An entry at a time, as a copy of all Visual Genome would take 2 GB more.
    with atomic_path(path) as partial, open(partial, "wb") as file:
        file.write(b'{"info": {}')  # pycocotools' loadRes insists on it.
        for key, entries in sections.items():
            file.write(f',\n"{key}": ['.encode())
            for number, entry in enumerate(entries):
                file.write((b",\n" if number else b"\n") + msgspec.json.encode(entry))
            file.write(b"]")
        file.write(b"}\n")


def _annotations(
    graphs: dict[Id, SceneGraph], labels: Vocabulary, source: str
) -> Iterator[Annotation]:
    ids = count(1)
    for image_id, graph in graphs.items():
        for o in graph.objects:
            if o.box is None:
                raise InputError(
                    f"{source}: {o.label!r} in {graph.name} has no box, which COCO's format needs; "
                    "write records (.jsonl) instead"
                )
            x, y, right, bottom = o.box
            width, height = round(right - x, 6), round(bottom - y, 6)
            yield Annotation(
                image_id,
                next(ids),
                category_id=labels.index(o.label) + 1,
                bbox=(x, y, width, height),
                area=round(width * height, 6),
                iscrowd=0,
                score=o.score,
                attributes=o.attributes or None,
            )


def _relations(
    graphs: dict[Id, SceneGraph], predicates: Vocabulary
) -> Iterator[RelationAnnotation]:
    ids, first = count(1), 1
    for image_id, graph in graphs.items():
        for r in graph.relations:
            predicate = predicates.index(r.predicate) + 1
            yield RelationAnnotation(
                image_id, first + r.subject, predicate, first + r.object, next(ids), r.score
            )
        first += len(graph.objects)


def _image_ids(dataset: Dataset) -> list[Id]:
    """The records' own, if they are distinct and of one type, as COCO's tools sort them."""
    ids = [graph.image_id for graph in dataset.graphs if graph.image_id is not None]
    if len(set(ids)) == len(dataset.graphs) and len(set(map(type, ids))) == 1:
        return ids
    return list(range(1, len(dataset.graphs) + 1))
