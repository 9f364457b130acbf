"""Bringing a dataset's labels into a chosen vocabulary.

These labels are ground truth, so only spelling, inflection and the dataset's own aliases count:
unlike a caption's word, "puppy" does not become "dog".
"""

import re
from collections.abc import Callable
from functools import cache

from ..structures import SceneGraph, SceneObject, Vocabulary
from ..text.inflection import base_verb, singular
from .dataset import Dataset

Namer = Callable[[str], str | None]


def relabel(dataset: Dataset, objects: Vocabulary | None, predicates: Vocabulary | None) -> None:
    """Apply the aliases, and drop what a given vocabulary has no name for, in place."""
    if not (objects or predicates or dataset.object_aliases or dataset.predicate_aliases):
        return
    # Published class lists often start with a line for the background.
    objects, predicates = (
        Vocabulary(name for name in names or () if name != "__background__") or None
        for names in (objects, predicates)
    )
    name_object = _namer(objects, dataset.object_aliases, _plain_noun)
    name_predicate = _namer(predicates, dataset.predicate_aliases, _plain_predicate)
    for graph in dataset.graphs:
        _relabel_graph(graph, name_object, name_predicate)
    dataset.objects = objects or dataset.objects
    dataset.predicates = predicates or dataset.predicates


def _relabel_graph(graph: SceneGraph, name_object: Namer, name_predicate: Namer) -> None:
    kept: list[SceneObject] = []
    indices = {}
    for index, item in enumerate(graph.objects):
        if label := name_object(item.label):
            item.label, indices[index] = label, len(kept)
            kept.append(item)
    relations = []
    for r in graph.relations:
        if r.subject in indices and r.object in indices and (name := name_predicate(r.predicate)):
            r.subject, r.predicate, r.object = indices[r.subject], name, indices[r.object]
            relations.append(r)
    graph.objects, graph.relations = kept, relations


def _namer(
    vocabulary: Vocabulary | None, aliases: dict[str, str], plain: Callable[[str], str]
) -> Namer:
    if vocabulary is None:
        return lambda word: aliases.get(word, word)
    # Of names that share a key the first wins, and one that is no alias beats one that is.
    names = sorted(vocabulary, key=lambda name: aliases.get(name, name) != name)[::-1]
    by_form = {plain(aliases[name]): name for name in names if name in aliases}
    by_form |= {plain(name): name for name in names}
    by_spelling = {name.lower(): name for name in names} | {name: name for name in names}

    @cache
    def name(word: str) -> str | None:
        usual = aliases.get(word, word)
        return (
            by_spelling.get(word)
            or by_spelling.get(word.lower())
            or by_form.get(plain(word))
            or by_spelling.get(usual)
            or by_form.get(plain(usual))
        )

    return name


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s_.,-]+", name.lower())


def _plain_noun(name: str) -> str:
    """Both "Street lights" and "street-light" give "streetlight"."""
    return singular(" ".join(_words(name))).replace(" ", "")


def _plain_predicate(name: str) -> str:
    """Both "is riding a" and "rides" give "ride"."""
    words = [word for word in _words(name) if word not in {"a", "an", "the", "is", "are"}]
    return " ".join([base_verb(words[0]), *words[1:]]) if words else name
