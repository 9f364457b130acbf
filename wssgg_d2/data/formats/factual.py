"""FACTUAL's CSV: a Visual Genome region caption and its graph a row."""

import csv
import re
from pathlib import Path

from ...structures import InputError, Relation, SceneGraph, SceneObject
from ..dataset import Dataset
from ..files import open_text


def read_factual(path: Path) -> Dataset:
    """A photo has many rows, so a record's `image_id` is "PHOTO:ROW"."""
    with open_text(path) as file:
        rows = csv.DictReader(file, restval="")
        if not {"caption", "scene_graph"} <= set(rows.fieldnames or ()):
            raise InputError(f"{path}: FACTUAL's CSV needs the columns caption and scene_graph")
        graphs = []
        for number, row in enumerate(rows, 1):
            graph = _parse_graph(row["scene_graph"])
            graph.image_id = f"{row.get('image_id', '')}:{number}"
            graph.captions = [row["caption"]]
            graphs.append(graph)
    return Dataset(str(path), graphs, path.parent)


def _parse_graph(text: str) -> SceneGraph:
    graph = SceneGraph()
    indices: dict[str, int] = {}

    def node(name: str) -> int:
        if name not in indices:
            indices[name] = len(graph.objects)
            graph.objects.append(SceneObject(name))
        return indices[name]

    for fact in re.findall(r"\(([^()]*)\)", text):
        words = [word.strip() for word in fact.split(",")]
        subject = node(words[0])
        if len(words) == 3 and words[1] == "is":
            graph.objects[subject].attributes += (words[2],)
        elif len(words) == 3:
            graph.relations.append(Relation(subject, words[1], node(words[2])))
    return graph
