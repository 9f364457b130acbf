"""V-COCO: the official vcoco_SPLIT.json, and the box pairs of fredzzhang/vcoco."""

from pathlib import Path

import msgspec

from ...structures import Box, InputError, SceneGraph, Vocabulary
from ..dataset import Dataset
from .coco import CocoFile, attach_captions, official_file
from .reading import Labelled, add_pairs, corners, read_json

# The 24 roles that are scored, worded so that a triplet reads as a sentence.
PREDICATES = {
    "hold obj": "hold",
    "sit instr": "sit on",
    "ride instr": "ride",
    "look obj": "look at",
    "hit instr": "hit with",
    "hit obj": "hit",
    "eat obj": "eat",
    "eat instr": "eat with",
    "jump instr": "jump with",
    "lay instr": "lie on",
    "talk_on_phone instr": "talk on",
    "carry obj": "carry",
    "throw obj": "throw",
    "catch obj": "catch",
    "cut instr": "cut with",
    "cut obj": "cut",
    "work_on_computer instr": "work on",
    "ski instr": "ski on",
    "surf instr": "surf on",
    "skateboard instr": "skateboard on",
    "drink instr": "drink from",
    "kick obj": "kick",
    "read obj": "read",
    "snowboard instr": "snowboard on",
}
_PARTS = ("train2014", "val2014")


class _Action(msgspec.Struct):
    """N people. `role_object_id` has N annotation ids a role, the agents first, 0 for none."""

    action_name: str
    role_name: list[str]
    image_id: list[int]
    label: list[int]
    role_object_id: list[int]


class _Pairs(msgspec.Struct):
    file_name: str
    boxes_h: list[Box]
    boxes_o: list[Box]
    actions: list[int]
    objects: list[int]


class _PairFile(msgspec.Struct):
    annotations: list[_Pairs]
    classes: list[str]
    objects: list[str]  # The first is the background.
    images: list[int]


def read_vcoco(path: Path) -> Dataset:
    """The official files hold only annotation ids, so COCO 2014's instances are needed too."""
    actions = read_json(path, list[_Action])
    graphs = {id: SceneGraph(id) for id in sorted({id for a in actions for id in a.image_id})}
    boxes, labels = _read_instances(path, graphs)
    faults = [f"{path}: image {id} is not in COCO 2014" for id, g in graphs.items() if not g.width]
    triplets: dict[int, list[tuple[Labelled, str, Labelled]]] = {id: [] for id in graphs}
    for action in actions:
        count, ids = len(action.image_id), action.role_object_id
        if len(action.label) != count or len(ids) != count * len(action.role_name):
            faults.append(f"{path}: the lists of {action.action_name!r} differ in length")
            continue
        for column, role in enumerate(action.role_name):
            predicate = PREDICATES.get(f"{action.action_name} {role}")
            rows = zip(action.image_id, action.label, ids, ids[column * count :], strict=False)
            for image_id, acts, agent, target in rows:
                if not (predicate and acts and target):
                    continue
                try:
                    triplet = boxes[image_id, agent], predicate, boxes[image_id, target]
                    triplets[image_id].append(triplet)
                except KeyError as error:
                    faults.append(f"{path}: COCO 2014 has no (image, annotation) {error}")
    for image_id, graph in graphs.items():
        add_pairs(graph, triplets[image_id])
    predicates = Vocabulary(PREDICATES.values())
    return _captioned(
        Dataset(str(path), list(graphs.values()), path.parent, labels, predicates, faults), path
    )


def read_vcoco_pairs(path: Path) -> Dataset:
    content = read_json(path, _PairFile)
    if len(content.images) != len(content.annotations):
        raise InputError(f"{path}: `images` and `annotations` differ in length")
    labels = dict(enumerate(content.objects[1:], 1))
    predicates = dict(enumerate(PREDICATES.get(role, role) for role in content.classes))
    dataset = Dataset(
        str(path), [], path.parent, Vocabulary(labels.values()), Vocabulary(predicates.values())
    )
    for image_id, pairs in zip(content.images, content.annotations, strict=True):
        graph = SceneGraph(image_id, pairs.file_name)
        rows = zip(pairs.boxes_h, pairs.actions, pairs.objects, pairs.boxes_o, strict=True)
        try:
            add_pairs(
                graph,
                [(("person", h), predicates[act], (labels[label], o)) for h, act, label, o in rows],
            )
        except KeyError as error:
            dataset.faults.append(f"{path}: {graph.name} uses class {error}, which is not listed")
        except ValueError:
            dataset.faults.append(f"{path}: the lists of {graph.name} differ in length")
        dataset.graphs.append(graph)
    return _captioned(dataset, path)


def _read_instances(
    path: Path, graphs: dict[int, SceneGraph]
) -> tuple[dict[tuple[object, object], Labelled], Vocabulary]:
    """Name and size the photos. Returns their objects by image and annotation id, and labels."""
    files = [file for part in _PARTS if (file := official_file(path, f"instances_{part}.json"))]
    if not files:
        raise InputError(
            f"{path}: needs COCO's instances_train2014.json and instances_val2014.json "
            "beside it or in ../coco/annotations"
        )
    boxes: dict[tuple[object, object], Labelled] = {}
    for file in files:
        coco = read_json(file, CocoFile)
        labels: dict[object, str] = {category.id: category.name for category in coco.categories}
        for image in coco.images:
            if isinstance(image.id, int) and (graph := graphs.get(image.id)):
                graph.file_name = image.file_name
                graph.width, graph.height = image.width, image.height
        for a in coco.annotations:
            if a.image_id in graphs and a.bbox and a.category_id in labels:
                boxes[a.image_id, a.id] = labels[a.category_id], corners(*a.bbox)
    return boxes, Vocabulary(labels.values())


def _captioned(dataset: Dataset, path: Path) -> Dataset:
    parts = [part for part in _PARTS if any(part in graph.name for graph in dataset.graphs)]
    attach_captions(dataset, [official_file(path, f"captions_{part}.json") for part in parts])
    return dataset
