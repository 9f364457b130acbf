"""Between our records and the plain dicts of Detectron2's DatasetCatalog."""

import os
from pathlib import Path
from typing import Any

import msgspec
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from ..structures import InputError, SceneGraph, SceneObject, Vocabulary
from .dataset import Dataset
from .formats.reading import corners
from .photo_sizes import fill_sizes
from .records import remove_faults


def to_dicts(dataset: Dataset) -> list[dict[str, Any]]:
    """Our records, with an absolute `file_name`, a size, and `annotations` for the boxes."""
    fill_sizes(dataset)
    classes = dataset.object_vocabulary()
    dicts = []
    for graph in dataset.graphs:
        record = graph.to_dict()
        if path := dataset.photo_path(graph):
            record["file_name"] = os.path.abspath(path)
        record.setdefault("image_id", graph.file_name)
        record["annotations"] = [
            {
                "bbox": list(o.box),
                "bbox_mode": BoxMode.XYXY_ABS,
                "category_id": classes.index(o.label),
                "iscrowd": 0,
            }
            for o in graph.objects
            if o.box
        ]
        dicts.append(record)
    return dicts


def read_registered(name: str, image_root: Path | None) -> Dataset:
    """Read a name whose dicts are our records, or Detectron2's standard ones."""
    dicts = DatasetCatalog.get(name)
    metadata = MetadataCatalog.get(name)  # Only now: loading is what fills some metadata.
    labels, predicates = (list(metadata.get(k, ())) for k in ("thing_classes", "predicate_classes"))
    own_root = Path(metadata.get("image_root") or image_root or ".")
    dataset = Dataset(
        name, [], image_root or own_root, Vocabulary(labels) or None, Vocabulary(predicates) or None
    )
    numbered_labels = dict(enumerate(labels))
    for number, record in enumerate(dicts):
        try:
            graph = _graph(record, numbered_labels)
        except (msgspec.ValidationError, InputError, TypeError) as error:
            dataset.faults.append(f"{name}, dict {number}: {error}")
            continue
        if graph.file_name:
            graph.file_name = _relative(graph.file_name, own_root)
        dataset.faults += [f"{name}, dict {number}: {fault}" for fault in remove_faults(graph)]
        dataset.graphs.append(graph)
    return dataset


class _Annotation(msgspec.Struct):
    bbox: tuple[float, float, float, float]
    bbox_mode: int
    category_id: int
    iscrowd: int | bool = 0


def _graph(record: dict[str, Any], labels: dict[int, str]) -> SceneGraph:
    graph = _converted(record, SceneGraph)
    for a in () if "objects" in record else record.get("annotations", ()):
        annotation = _converted(a, _Annotation)
        if annotation.category_id not in labels:
            raise InputError(f"its metadata's thing_classes lack category {annotation.category_id}")
        if annotation.bbox_mode not in (BoxMode.XYXY_ABS, BoxMode.XYWH_ABS):
            raise InputError("bbox_mode must be XYXY_ABS or XYWH_ABS")
        # Relations count every annotation, so with them a crowd must keep its place.
        if graph.relations or not annotation.iscrowd:
            box = annotation.bbox
            box = corners(*box) if annotation.bbox_mode == BoxMode.XYWH_ABS else box
            graph.objects.append(SceneObject(labels[annotation.category_id], box))
    return graph


def _converted(record: dict[str, Any], schema: Any) -> Any:
    """The keys that `schema` knows. Users' dicts hold NumPy values and paths."""
    known = {key: record[key] for key in schema.__struct_fields__ if key in record}
    plain = msgspec.to_builtins(
        known, enc_hook=lambda v: v.tolist() if hasattr(v, "tolist") else os.fspath(v)
    )
    return msgspec.convert(plain, schema, strict=False)


def _relative(file_name: str, root: Path) -> str:
    """Detectron2's names start at the working directory, and ours at the image folder."""
    path, folder = Path(os.path.abspath(file_name)), os.path.abspath(root)
    if (root / file_name).is_file() and not os.path.isabs(file_name):
        return file_name
    if path.is_relative_to(folder):
        return path.relative_to(folder).as_posix()
    return str(path) if path.is_file() else file_name
