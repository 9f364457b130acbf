"""The order and the names that the picture and the terminal share."""

import math
import unicodedata
from collections import Counter, defaultdict
from itertools import count

from ..structures import Relation, SceneGraph

LONGEST_NAME = 32
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def one_line(text: str, limit: int = LONGEST_NAME) -> str:
    """A user's text as at most `limit` characters, none of which steers a terminal."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    line = "".join("\N{REPLACEMENT CHARACTER}" if _is_control(c) else c for c in spaced) or "?"
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def ranked_relations(graph: SceneGraph) -> list[Relation]:
    """Best first; those without a score come last, in the record's order."""
    return sorted(graph.relations, key=lambda relation: _rank(relation.score))


def object_names(graph: SceneGraph) -> dict[int, str]:
    """A distinct name for each object's index, those of the best relations first.

    Namesakes are numbered in that order, so a picture of the best few has no gaps in its numbers.
    """
    related = [index for r in ranked_relations(graph) for index in (r.subject, r.object)]
    by_score = sorted(range(len(graph.objects)), key=lambda i: _rank(graph.objects[i].score))
    names = {i: one_line(graph.objects[i].label) for i in dict.fromkeys(related + by_score)}
    uses = Counter(names.values())
    numbers: dict[str, count[int]] = defaultdict(lambda: count(1))
    for index, label in names.items():
        if uses[label] > 1:
            numbered = (f"{label} {number}" for number in numbers[label])
            names[index] = next(name for name in numbered if name not in uses)
    return names


def _rank(score: float | None) -> float:
    return math.inf if score is None or math.isnan(score) else -score


def _is_control(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs")
        or unicodedata.bidirectional(character) in _DIRECTION_CONTROLS
    )
