"""GQA's train_sceneGraphs.json and val_sceneGraphs.json."""

from pathlib import Path

import msgspec

from ...structures import Relation, SceneGraph, SceneObject
from ..dataset import Dataset
from .reading import corners, numbered, read_json
from .visual_genome import attach_descriptions


class _Relation(msgspec.Struct, gc=False):
    name: str
    object: str


class _Object(msgspec.Struct, gc=False):
    name: str
    x: float
    y: float
    w: float
    h: float
    attributes: tuple[str, ...] = ()
    relations: tuple[_Relation, ...] = ()


class _Image(msgspec.Struct):
    width: int
    height: int
    objects: dict[str, _Object]


def read_gqa(path: Path) -> Dataset:
    dataset = Dataset(str(path), [], path.parent)
    for key, image in read_json(path, dict[str, _Image]).items():
        graph = SceneGraph(numbered(key), f"{key}.jpg", image.width, image.height)
        indices = {object_id: index for index, object_id in enumerate(image.objects)}
        for index, o in enumerate(image.objects.values()):
            graph.objects.append(
                SceneObject(o.name, corners(o.x, o.y, o.w, o.h), attributes=o.attributes)
            )
            for relation in o.relations:
                if relation.object in indices:
                    graph.relations.append(Relation(index, relation.name, indices[relation.object]))
                else:
                    dataset.faults.append(
                        f"{path}: a relation names object {relation.object}, "
                        f"which image {key} does not have"
                    )
        dataset.graphs.append(graph)
    # GQA's photos and their ids are Visual Genome's.
    attach_descriptions(dataset, path)
    return dataset
