"""Places for a layered graph's nodes and labels, and routes for its arrows.

The geometry is worked out once, `along` the flow and `across` it, and turned to x and y last.
"""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import groupby, pairwise
from statistics import fmean

from ..structures import Box
from .layers import Edge, LayeredGraph, Layers, Vertex
from .painting import Point

Size = tuple[float, float]

ARROWHEAD = 13
_SPACING, _COMPONENT_SPACING, _PORT_SPACING = 18, 34, 18
_RELAXATIONS, _CURVE_POINTS = 30, 20


@dataclass
class Layout:
    size: Size
    nodes: dict[int, Box]
    labels: dict[Edge, Box]
    arrows: dict[Edge, list[Point]]  # from tail to tip; the last segment is the head


def lay_out(
    graph: LayeredGraph, node_sizes: dict[int, Size], label_sizes: dict[Edge, Size], downwards: bool
) -> Layout:
    """Arrows run rightwards, or downwards."""

    def turned(pair: Point) -> Point:
        return (pair[1], pair[0]) if downwards else pair

    sizes: dict[Vertex, Size] = defaultdict(lambda: (0, 0))
    sizes |= {vertex: turned(node_sizes[node]) for node, vertex in graph.nodes.items()}
    sizes |= {vertex: turned(label_sizes[edge]) for edge, vertex in graph.labels.items()}
    across, breadth = _stack(graph.components, sizes)
    bands = _bands(across, sizes)
    for vertex in graph.nodes.values():  # Columns of equally wide nodes look calmer.
        sizes[vertex] = bands[vertex.layer][1] - bands[vertex.layer][0], sizes[vertex][1]
    ports = _ports(graph, across, sizes)

    def box(vertex: Vertex) -> Box:
        (x, y), (w, h) = turned((fmean(bands[vertex.layer]), across[vertex])), turned(sizes[vertex])
        return x - w / 2, y - h / 2, x + w / 2, y + h / 2

    def route(path: list[Vertex]) -> list[Point]:
        points: list[Point] = []
        for start, end in pairwise(path):
            sign = end.layer - start.layer
            leaves, enters = ports[start, end, True], ports[end, start, False]
            first = fmean(bands[start.layer]) + sign * sizes[start][0] / 2
            last = fmean(bands[end.layer]) - sign * sizes[end][0] / 2
            # Lines bend only between layers, and clear of any arrowhead.
            clearance = sign * (ARROWHEAD + 2)
            bend_start = bands[start.layer][sign > 0] + clearance * (start is path[0])
            bend_end = bands[end.layer][sign < 0] - clearance * (end is path[-1])
            points += [(first, leaves), *_bend((bend_start, leaves), (bend_end, enters))]
            if end is path[-1]:
                points += [(last - clearance, enters), (last - sign * 2, enters)]
            else:
                points.append((last, enters))
        return [turned(point) for point in points]

    return Layout(
        size=turned((bands[-1][1], breadth)),
        nodes={node: box(vertex) for node, vertex in graph.nodes.items()},
        labels={edge: box(vertex) for edge, vertex in graph.labels.items()},
        arrows={edge: route(path) for edge, path in graph.paths.items()},
    )


def _stack(
    components: list[Layers], sizes: dict[Vertex, Size]
) -> tuple[dict[Vertex, float], float]:
    """Each vertex's centre across the flow, components side by side, and the whole breadth."""
    across: dict[Vertex, float] = {}
    start = 0.0
    for layers in components:
        centres = _relax(layers, sizes)
        shift = start - min(centre - sizes[v][1] / 2 for v, centre in centres.items())
        across |= {vertex: centre + shift for vertex, centre in centres.items()}
        start = max(across[v] + sizes[v][1] / 2 for v in centres) + _COMPONENT_SPACING
    return across, start - _COMPONENT_SPACING


def _relax(layers: Layers, sizes: dict[Vertex, Size]) -> dict[Vertex, float]:
    """Move each straight run towards its neighbours, in order and apart, until all settle."""
    run_of = _straight_runs(layers)
    neighbours: dict[Vertex, list[Vertex]] = {run: [] for run in run_of.values()}
    for vertex, run in run_of.items():
        neighbours[run] += [run_of[v] for v in vertex.before + vertex.after if run_of[v] is not run]
    gaps = [
        (run_of[a], run_of[b], (sizes[a][1] + sizes[b][1]) / 2 + _SPACING)
        for layer in layers
        for a, b in pairwise(layer)
    ]
    order = list(
        TopologicalSorter({r: [a for a, b, _ in gaps if b is r] for r in neighbours}).static_order()
    )
    gaps.sort(key=lambda gap: order.index(gap[0]))
    centres = dict.fromkeys(neighbours, 0.0)
    for _ in range(_RELAXATIONS):
        for run, others in neighbours.items():
            centres[run] = fmean([centres[other] for other in others or [run]])
        # Pushing either way makes room, and so does the mean of both, which favours no side.
        high, low = dict(centres), dict(centres)
        for first, second, gap in gaps:
            high[second] = max(high[second], high[first] + gap)
        for first, second, gap in reversed(gaps):
            low[first] = min(low[first], low[second] - gap)
        centres = {run: (high[run] + low[run]) / 2 for run in centres}
    return {vertex: centres[run] for vertex, run in run_of.items()}


def _straight_runs(layers: Layers) -> dict[Vertex, Vertex]:
    """The first vertex of each vertex's run: a chain with no fork, that crosses no other run."""
    run_of = {vertex: vertex for layer in layers for vertex in layer}
    for layer, following in pairwise(layers):
        reached = -1
        for vertex in layer:
            if len(set(vertex.after)) == 1 and set(vertex.after[0].before) == {vertex}:
                place = following.index(vertex.after[0])
                if place > reached:
                    run_of[vertex.after[0]], reached = run_of[vertex], place
    return run_of


def _bands(across: dict[Vertex, float], sizes: dict[Vertex, Size]) -> list[tuple[float, float]]:
    """Where each layer starts and ends along the flow. Lines that swerve far get a wider gap."""
    bands = []
    start = 0.0
    for _, group in groupby(sorted(across, key=lambda v: v.layer), key=lambda v: v.layer):
        layer = list(group)
        bands.append((start, start + max(sizes[vertex][0] for vertex in layer)))
        swerve = max((abs(across[v] - across[w]) for v in layer for w in v.after), default=0)
        start = bands[-1][1] + min(40 + swerve / 4, 100)
    return bands


def _ports(
    graph: LayeredGraph, across: dict[Vertex, float], sizes: dict[Vertex, Size]
) -> dict[tuple[Vertex, Vertex, bool], float]:
    """Where a line meets a vertex, by (vertex, neighbour, whether the line leaves the vertex).

    Adjacent lines that run the same way share a port, so that arrowheads do not pile up.
    """
    sides = defaultdict(list)
    for path in graph.paths.values():
        for start, end in pairwise(path):
            sides[start, end.layer].append((end, True))
            sides[end, start.layer].append((start, False))
    ports: dict[tuple[Vertex, Vertex, bool], float] = {}
    for (vertex, _), lines in sides.items():
        lines.sort(key=lambda line: across[line[0]])
        bundles = [list(bundle) for _, bundle in groupby(lines, key=lambda line: line[1])]
        spacing = min(_PORT_SPACING, sizes[vertex][1] / len(bundles))
        for place, bundle in enumerate(bundles):
            port = across[vertex] + (place - (len(bundles) - 1) / 2) * spacing
            ports |= {(vertex, neighbour, leaves): port for neighbour, leaves in bundle}
    return ports


def _bend(start: Point, end: Point) -> list[Point]:
    """A cubic Bézier curve that leaves and arrives along the flow."""
    return [
        (
            start[0] + (end[0] - start[0]) * (1.5 * t - 1.5 * t**2 + t**3),
            start[1] + (end[1] - start[1]) * (3 * t**2 - 2 * t**3),
        )
        for t in (step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1))
    ]
