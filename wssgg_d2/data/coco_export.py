"""Writing SGG-Benchmark's COCO format, which pycocotools and Detectron2 read too."""

from pathlib import Path

import msgspec

from ..structures import InputError
from .dataset import Dataset
from .files import atomic_path
from .formats.coco import Annotation, Category, CocoFile, Image, RelationAnnotation
from .photo_sizes import fill_sizes


def write_coco(path: str | Path, dataset: Dataset) -> None:
    """Every id starts at 1: SGG-Benchmark takes 0 for the background, and COCOeval for none."""
    fill_sizes(dataset)
    labels, predicates = dataset.object_vocabulary(), dataset.predicate_vocabulary()
    coco = CocoFile(
        images=[],
        categories=[Category(id, name) for id, name in enumerate(labels, 1)],
        rel_categories=[Category(id, name) for id, name in enumerate(predicates, 1)],
    )
    for image_id, graph in zip(_image_ids(dataset), dataset.graphs, strict=True):
        coco.images.append(
            Image(image_id, graph.file_name, graph.width, graph.height, graph.captions)
        )
        first = len(coco.annotations) + 1
        for id, o in enumerate(graph.objects, first):
            if o.box is None:
                raise InputError(
                    f"{dataset.name}: {o.label!r} in {graph.name} has no box, which COCO's "
                    "format needs; write records (.jsonl) instead"
                )
            x, y = o.box[:2]
            width, height = round(o.box[2] - x, 6), round(o.box[3] - y, 6)
            coco.annotations.append(
                Annotation(
                    image_id,
                    id,
                    category_id=labels.index(o.label) + 1,
                    bbox=(x, y, width, height),
                    area=round(width * height, 6),
                    iscrowd=0,
                    score=o.score,
                    attributes=o.attributes or None,
                )
            )
        coco.rel_annotations += [
            RelationAnnotation(
                image_id,
                first + r.subject,
                predicates.index(r.predicate) + 1,
                first + r.object,
                id,
                r.score,
            )
            for id, r in enumerate(graph.relations, len(coco.rel_annotations) + 1)
        ]
    with atomic_path(path) as partial:
        partial.write_bytes(msgspec.json.encode(coco))


def _image_ids(dataset: Dataset) -> list[int | str]:
    """The records' own, if they are distinct and of one type, as COCO's tools sort them."""
    ids = [graph.image_id for graph in dataset.graphs if graph.image_id is not None]
    if len(set(ids)) == len(dataset.graphs) and len(set(map(type, ids))) == 1:
        return ids
    return list(range(1, len(dataset.graphs) + 1))
