"""VRD's annotations_train.json and annotations_test.json (Lu et al. 2016)."""

from pathlib import Path

import msgspec

from ...structures import SceneGraph, Vocabulary
from ..dataset import Dataset
from .reading import Labelled, add_pairs, beside, needed_beside, read_json


class _Object(msgspec.Struct, gc=False):
    category: int
    bbox: tuple[float, float, float, float]


class _Relation(msgspec.Struct, gc=False):
    subject: _Object
    predicate: int
    object: _Object


class _Size(msgspec.Struct):
    width: int
    height: int


def read_vrd(path: Path) -> Dataset:
    labels, predicates = (
        dict(enumerate(read_json(needed_beside(path, name), list[str])))
        for name in ("objects.json", "predicates.json")
    )
    size_file = beside(path, f"{path.stem.removeprefix('annotations_')}_image_metadata.json")
    sizes = read_json(size_file, dict[str, _Size]) if size_file else {}
    # By stem: one photo is a .jpg in the annotations and a .gif elsewhere.
    sizes = {Path(name).stem: size for name, size in sizes.items()}

    def labelled(o: _Object) -> Labelled:
        top, bottom, left, right = o.bbox
        return labels[o.category], (left, top, right, bottom)

    dataset = Dataset(
        str(path), [], path.parent, Vocabulary(labels.values()), Vocabulary(predicates.values())
    )
    for name, relations in read_json(path, dict[str, list[_Relation]]).items():
        graph = SceneGraph(name, name)
        if size := sizes.get(Path(name).stem):
            graph.width, graph.height = size.width, size.height
        triplets = []
        for r in relations:
            try:
                triplets.append((labelled(r.subject), predicates[r.predicate], labelled(r.object)))
            except KeyError as error:
                dataset.faults.append(f"{path}: {name} uses class {error}, which is not listed")
        add_pairs(graph, triplets)
        dataset.graphs.append(graph)
    return dataset
