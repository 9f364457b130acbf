"""A scene graph as lines of text."""

import unicodedata

from ..structures import SceneGraph
from .names import object_names, one_line, ranked_relations


def describe_relations(graph: SceneGraph) -> list[str]:
    """A line a relation, best first: subject, predicate, object and score in aligned columns."""
    names = object_names(graph)
    rows = [
        (
            names[relation.subject],
            one_line(relation.predicate),
            names[relation.object],
            "" if relation.score is None else f"{relation.score:.3f}",
        )
        for relation in ranked_relations(graph)
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for *words, score in rows:
        cells = [word + " " * (widths[i] - _width(word)) for i, word in enumerate(words)]
        lines.append("  ".join([*cells, score.rjust(widths[-1])]).rstrip())
    return lines


def _width(text: str) -> int:
    """Terminal cells: two for an East Asian character or emoji, none for a combining mark."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
