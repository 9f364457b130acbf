"""FACTUAL's CSV: a Visual Genome region caption and its graph a row."""

import csv
import re
from pathlib import Path

from ...structures import InputError, Relation, SceneGraph, SceneObject
from ..dataset import Dataset
from ..files import open_text

_FACT = re.compile(r"\(([^()]*)\)")


def read_factual(path: Path) -> Dataset:
    """A photo has many rows, so a record's `image_id` is "PHOTO:N" for the file's Nth caption."""
    dataset = Dataset(str(path), [], path.parent)
    with open_text(path) as file:
        try:
            reader = csv.reader(file, skipinitialspace=True, strict=True)
            rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    columns = [name.strip().lower() for name in rows[0][1]] if rows else []
    if not {"caption", "scene_graph"} <= set(columns):
        raise InputError(
            f"{path}: the first row must name the columns caption and scene_graph, with commas"
        )
    for number, (line, row) in enumerate(rows[1:], 1):
        cells = dict(zip(columns, map(str.strip, row), strict=False))
        if len(row) < len(columns) or "".join(row[len(columns) :]).strip():
            dataset.faults.append(f"{path}, line {line}: {len(row)} cells, not {len(columns)}")
        elif graph := _parse_graph(cells["scene_graph"]):
            graph.image_id = f"{cells.get('image_id', '')}:{number}"
            graph.captions = [cells["caption"]]
            dataset.graphs.append(graph)
        else:
            dataset.faults.append(
                f"{path}, line {line}: a graph reads ( man , ride , horse ) , ( horse , is , tall )"
            )
    return dataset


def _parse_graph(text: str) -> SceneGraph | None:
    graph = SceneGraph()
    indices: dict[str, int] = {}

    def node(name: str) -> int:
        if name not in indices:
            indices[name] = len(graph.objects)
            graph.objects.append(SceneObject(name))
        return indices[name]

    for fact in _FACT.findall(text):
        match [word.strip() for word in fact.split(",")]:
            case [name]:
                node(name)
            case [name, "is", attribute] | [name, attribute]:
                graph.objects[node(name)].attributes += (attribute,)
            case [subject, predicate, target]:
                graph.relations.append(Relation(node(subject), predicate, node(target)))
            case _:
                return None
    return None if _FACT.sub("", text).replace(",", "").strip() else graph
