"""The boxes and relations of PSG's psg.json. Its masks are not read."""

from pathlib import Path, PurePosixPath

import msgspec

from ...structures import Box, Relation, SceneGraph, SceneObject, Vocabulary
from ..dataset import Dataset
from .coco import attach_captions, official_file
from .reading import check_split, numbered, read_json


class _Object(msgspec.Struct, gc=False):
    bbox: Box
    category_id: int


class _Image(msgspec.Struct):
    image_id: int | str
    file_name: str
    width: int
    height: int
    annotations: list[_Object] = []
    relations: list[tuple[int, int, int]] = []  # subject, object, predicate


class _File(msgspec.Struct):
    data: list[_Image]
    thing_classes: list[str]
    stuff_classes: list[str]
    predicate_classes: list[str]
    test_image_ids: list[int | str] = []


def read_psg(path: Path, split: str | None) -> Dataset:
    """As in OpenPSG, a split keeps the images that have a relation, and each triplet once."""
    check_split(path, split, ["train", "test"])
    psg = read_json(path, _File)
    labels = dict(enumerate(psg.thing_classes + psg.stuff_classes))
    predicates = dict(enumerate(psg.predicate_classes))
    test_ids = set(map(numbered, psg.test_image_ids))
    dataset = Dataset(
        str(path), [], path.parent, Vocabulary(labels.values()), Vocabulary(predicates.values())
    )
    for image in psg.data:
        graph = SceneGraph(numbered(image.image_id), image.file_name, image.width, image.height)
        its_split = "test" if graph.image_id in test_ids else "train"
        if split != "all" and not (image.relations and split == its_split):
            continue
        indices = {}
        for index, o in enumerate(image.annotations):
            if o.category_id in labels:
                indices[index] = len(graph.objects)
                graph.objects.append(SceneObject(labels[o.category_id], o.bbox))
            else:
                dataset.faults.append(
                    f"{path}: {graph.name} uses class {o.category_id}, which is not listed"
                )
        for subject, target, predicate in dict.fromkeys(image.relations):
            if subject in indices and target in indices and predicate in predicates:
                relation = Relation(indices[subject], predicates[predicate], indices[target])
                graph.relations.append(relation)
            else:
                dataset.faults.append(
                    f"{path}: the relation {[subject, target, predicate]} of {graph.name} "
                    "names an object or a predicate that is not listed"
                )
        dataset.graphs.append(graph)
    folders = {PurePosixPath(image.file_name).parent.name for image in psg.data}
    attach_captions(dataset, [official_file(path, f"captions_{f}.json") for f in sorted(folders)])
    return dataset
