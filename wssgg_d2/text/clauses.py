"""Who does what to whom: phrases become a graph, in one pass from left to right."""

from ..structures import Relation, SceneGraph, SceneObject
from .inflection import base_verb
from .phrases import Phrase


def link(phrases: list[Phrase]) -> SceneGraph:
    graph = SceneGraph()
    subjects: list[int] = []
    last: list[int] = []
    sources: list[int] = []
    predicate = verb = ""
    negated = False
    previous = "."
    for phrase in phrases:
        if phrase.kind == "N":
            node = len(graph.objects)
            graph.objects.append(SceneObject(phrase.text, attributes=tuple(phrase.attributes)))
            if not subjects or (previous in "&," and not predicate):
                subjects.append(node)
            elif predicate and not negated:
                graph.relations += [Relation(s, predicate, node) for s in sources]
            last = [node]
        elif phrase.kind in "vge":
            predicate = verb = base_verb(phrase.text)
            sources = last if previous == "w" else subjects
        elif phrase.kind == "P":
            if previous in "vge" or (phrase.text == "with" and verb == "cut"):
                predicate = f"{verb} {phrase.text}"
            else:
                predicate = phrase.text
                sources = last if predicate == "of" else subjects
        elif phrase.kind == "!":
            negated = True
        elif phrase.kind == ".":
            subjects, predicate, negated = [], "", False
        previous = phrase.kind
    return graph
