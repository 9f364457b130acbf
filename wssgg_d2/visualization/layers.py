"""Sorting a small directed graph into layers with few crossings (Sugiyama's method).

Nodes take the even layers. An edge has a vertex in every layer it passes, and one of those holds
its label, so labels get room as nodes do and no line runs through any text.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean

Edge = tuple[int, int]
_RESTARTS, _SWEEPS = 6, 3


@dataclass(eq=False)
class Vertex:
    layer: int
    before: list["Vertex"] = field(default_factory=list, repr=False)
    after: list["Vertex"] = field(default_factory=list, repr=False)


Layers = list[list[Vertex]]


@dataclass
class LayeredGraph:
    nodes: dict[int, Vertex]
    paths: dict[Edge, list[Vertex]]  # from the edge's tail to its head
    labels: dict[Edge, Vertex]
    components: list[Layers]


def sort_into_layers(edges: Sequence[Edge]) -> LayeredGraph:
    nodes = {node: Vertex(2 * depth) for node, depth in _depths(edges).items()}
    paths, labels = {}, {}
    for edge in edges:
        tail, head = nodes[edge[0]], nodes[edge[1]]
        step = 1 if tail.layer < head.layer else -1
        passed = [tail.layer + 1] if tail is head else range(tail.layer + step, head.layer, step)
        between = [Vertex(layer) for layer in passed]
        labels[edge] = between[len(between) // 4 * 2]
        paths[edge] = [tail, *between, head]
        for pair in pairwise(paths[edge]):
            first, second = sorted(pair, key=lambda vertex: vertex.layer)
            first.after.append(second)
            second.before.append(first)
    components = [_untangled(layers) for layers in _components(list(nodes.values()))]
    return LayeredGraph(nodes, paths, labels, components)


def _depths(edges: Sequence[Edge]) -> dict[int, int]:
    """Edges lead to a greater depth, but for each that would close a cycle."""
    depths = {node: 0 for edge in edges for node in edge}
    reaches = {node: {node} for node in depths}
    forward = []
    for tail, head in edges:
        if tail != head:
            first, second = (head, tail) if tail in reaches[head] else (tail, head)
            forward.append((first, second))
            for reached in reaches.values():
                if first in reached:
                    reached |= reaches[second]
    for _ in depths:
        for first, second in forward:
            depths[second] = max(depths[second], depths[first] + 1)
    # A node moves up to its successors when that shortens more edges than it stretches.
    for node in sorted(depths, key=lambda node: -depths[node]):
        successors = [depths[second] for first, second in forward if first == node]
        if len(successors) > sum(second == node for _, second in forward):
            depths[node] = min(successors) - 1
    return depths


def _components(nodes: list[Vertex]) -> list[Layers]:
    components = []
    seen = set()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            members = [node]
            for vertex in members:
                members += [v for v in dict.fromkeys(vertex.before + vertex.after) if v not in seen]
                seen.update(members)
            layers = range(max(vertex.layer for vertex in members) + 1)
            components.append([[v for v in members if v.layer == layer] for layer in layers])
    return components


def _untangled(layers: Layers) -> Layers:
    """The order with the fewest crossings that sorting by neighbours' mean places finds."""
    shuffler = random.Random(0)
    best, fewest = layers, _crossings(layers)
    for _ in range(_RESTARTS):
        for _ in range(_SWEEPS):
            for forwards in (True, False):
                if not fewest:
                    return best
                layers = _swept(layers, forwards)
                if (crossings := _crossings(layers)) < fewest:
                    best, fewest = layers, crossings
        layers = [shuffler.sample(layer, len(layer)) for layer in layers]
    return best


def _swept(layers: Layers, forwards: bool) -> Layers:
    places: dict[Vertex, int] = {}
    for layer in layers if forwards else reversed(layers):
        pulls = {}
        for place, vertex in enumerate(layer):
            neighbours = vertex.before if forwards else vertex.after
            pulls[vertex] = fmean([places[v] for v in neighbours] or [place])
        places |= {v: place for place, v in enumerate(sorted(layer, key=pulls.__getitem__))}
    return [sorted(layer, key=places.__getitem__) for layer in layers]


def _crossings(layers: Layers) -> int:
    places = {vertex: place for layer in layers for place, vertex in enumerate(layer)}
    links = ([(places[v], places[w]) for v in layer for w in v.after] for layer in layers)
    return sum((a - c) * (b - d) < 0 for gap in links for (a, b), (c, d) in combinations(gap, 2))
