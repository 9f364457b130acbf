"""One graph for all the captions of a photo."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from ..structures import Relation, SceneGraph, SceneObject


def merge_graphs(graphs: Iterable[SceneGraph]) -> SceneGraph:
    """Join the graphs' objects and relations, each once.

    The k-th object of a label in one graph is the k-th of that label in every other.
    """
    objects: list[SceneObject] = []
    nodes: dict[tuple[str, int], int] = {}
    relations: dict[tuple[int, str, int], Relation] = {}
    for graph in graphs:
        seen: Counter[str] = Counter()
        indices = []
        for item in graph.objects:
            index = nodes.setdefault((item.label, seen[item.label]), len(objects))
            if index == len(objects):
                objects.append(replace(item))
            objects[index].attributes = tuple(
                dict.fromkeys(objects[index].attributes + item.attributes)
            )
            seen[item.label] += 1
            indices.append(index)
        for r in graph.relations:
            moved = replace(r, subject=indices[r.subject], object=indices[r.object])
            relations.setdefault((moved.subject, moved.predicate, moved.object), moved)
    return SceneGraph(objects=objects, relations=list(relations.values()))
