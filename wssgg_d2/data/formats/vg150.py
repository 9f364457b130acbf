"""VG150: the HDF5 file of Xu et al. 2017, with its dictionaries and image_data.json."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...structures import InputError, Relation, SceneGraph, SceneObject, Vocabulary
from ..dataset import Dataset
from .reading import check_split, needed_beside, open_hdf5, read_json
from .visual_genome import attach_descriptions, read_photos

VALIDATION_PHOTOS = 5_000
_LONG_SIDE = 1024
_TRAIN, _VAL, _TEST = 0, 1, 2
_PHOTO_COLUMNS = (
    "split",
    "img_to_first_box",
    "img_to_last_box",
    "img_to_first_rel",
    "img_to_last_rel",
)


class _Dictionaries(msgspec.Struct):
    idx_to_label: dict[int, str]
    idx_to_predicate: dict[int, str]
    idx_to_attribute: dict[int, str] = {}


def read_vg150(path: Path, split: str | None) -> Dataset:
    check_split(path, split, ["train", "val", "test"])
    with open_hdf5(path) as file:
        keys = (*_PHOTO_COLUMNS, "boxes_1024", "labels", "relationships", "predicates")
        table = {key: file[key][:] for key in keys}
        table["attributes"] = file["attributes"][:] if "attributes" in file else table["labels"] * 0
    own_name = f"{path.stem.replace('SGG', 'SGG-dicts')}.json"
    names = read_json(
        needed_beside(path, own_name, "VG-SGG-dicts-with-attri.json", "VG-SGG-dicts.json"),
        _Dictionaries,
    )
    photos = read_photos(path)
    if {len(table[key]) for key in _PHOTO_COLUMNS} != {len(photos)}:
        raise InputError(
            f"{path}: has {len(table['split'])} photos, but image_data.json lists {len(photos)} "
            "besides the four corrupt ones; it must be whole, as rows are matched by position"
        )

    objects, predicates = (
        Vocabulary(name for index, name in sorted(dictionary.items()) if index)
        for dictionary in (names.idx_to_label, names.idx_to_predicate)
    )
    dataset = Dataset(str(path), [], path.parent, objects, predicates)
    table["corners"] = _corners(table["boxes_1024"])
    for row in _rows(table, split).tolist():
        graph = photos[row]
        try:
            faults = _fill(graph, table, row, names)
        except KeyError as error:
            faults = [f"uses class {error}, which is not in the dictionaries"]
        dataset.faults += [f"{path}: {graph.name} {fault}" for fault in faults]
        dataset.graphs.append(graph)
    attach_descriptions(dataset, path)
    return dataset


def _rows(table: dict[str, Any], split: str | None) -> np.ndarray:
    """The standard splits hold only photos that have a relation."""
    if split == "all":
        return np.arange(len(table["split"]))
    related = (table["img_to_first_box"] >= 0) & (table["img_to_first_rel"] >= 0)
    train, val, test = (
        np.flatnonzero(related & (table["split"] == part)) for part in (_TRAIN, _VAL, _TEST)
    )
    if not len(val):
        val, train = train[:VALIDATION_PHOTOS], train[VALIDATION_PHOTOS:]
    return {"train": train, "val": val}.get(split or "", test)


def _corners(boxes: np.ndarray) -> np.ndarray:
    """Fractions of the long side. Truncated as in Scene-Graph-Benchmark, so that IoUs agree."""
    top_left = np.trunc(boxes[:, :2] - boxes[:, 2:] / 2)
    return np.hstack([top_left, top_left + boxes[:, 2:]]) / _LONG_SIDE


def _fill(graph: SceneGraph, table: dict[str, Any], row: int, names: _Dictionaries) -> list[str]:
    """Give a photo its objects and relations, and return the faults among them."""
    boxes, relations = _span(table, "box", row), _span(table, "rel", row)
    if boxes.stop > min(len(table["corners"]), len(table["labels"])) or relations.stop > min(
        len(table["relationships"]), len(table["predicates"])
    ):
        return ["has rows beyond the end of the file"]

    width, height = graph.width or 0, graph.height or 0
    corners = np.maximum(table["corners"][boxes] * max(width, height), 0)
    corners = np.minimum(corners, (width - 1, height - 1, width - 1, height - 1))
    attribute = names.idx_to_attribute
    graph.objects = [
        SceneObject(
            names.idx_to_label[label],
            tuple(box),
            attributes=tuple(attribute[a] for a in words if a in attribute) if any(words) else (),
        )
        for label, box, words in zip(
            table["labels"][boxes].ravel().tolist(),
            corners.tolist(),
            table["attributes"][boxes].tolist(),
            strict=True,
        )
    ]

    faults = []
    for (subject, target), predicate in zip(
        table["relationships"][relations].tolist(),
        table["predicates"][relations].ravel().tolist(),
        strict=True,
    ):
        if boxes.start <= subject < boxes.stop and boxes.start <= target < boxes.stop:
            name = names.idx_to_predicate[predicate]
            graph.relations.append(Relation(subject - boxes.start, name, target - boxes.start))
        else:
            faults.append(f"relates box rows {subject} and {target}, which are not both its own")
    return faults


def _span(table: dict[str, Any], kind: str, row: int) -> slice:
    first, last = int(table[f"img_to_first_{kind}"][row]), int(table[f"img_to_last_{kind}"][row])
    return slice(first, last + 1) if first >= 0 else slice(0, 0)
