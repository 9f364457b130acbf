from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wssgg_d2.visualization.boxes import place_tags
from wssgg_d2.visualization.layers import sort_into_layers
from wssgg_d2.visualization.layout import lay_out

nodes = st.integers(0, 8)
edge_lists = st.lists(st.tuples(nodes, nodes), min_size=1, max_size=12, unique=True)


def overlap(a, b, slack=1e-6):
    return all(a[i] + slack < b[i + 2] and b[i] + slack < a[i + 2] for i in (0, 1))


def assert_apart_and_inside(boxes, size):
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    assert (np.array(boxes) > -1e-6).all()
    assert (np.array(boxes)[:, 2:] < np.add(size, 1e-6)).all()


def layout_of(edges, downwards=False):
    node_sizes = {node: (60 + 25 * node, 46) for edge in edges for node in edge}
    label_sizes = {(a, b): (40 + 20 * a, 34 * (1 + b % 3)) for a, b in edges}
    return lay_out(sort_into_layers(edges), node_sizes, label_sizes, downwards)


@given(edge_lists, st.booleans())
def test_nodes_and_labels_stay_apart_and_inside(edges, downwards):
    layout = layout_of(edges, downwards)
    assert_apart_and_inside([*layout.nodes.values(), *layout.labels.values()], layout.size)


@settings(max_examples=50)
@given(edge_lists, st.booleans())
def test_an_arrow_joins_subject_label_and_object_and_crosses_no_other_text(edges, downwards):
    layout = layout_of(edges, downwards)
    for edge, points in layout.arrows.items():
        assert overlap(points[0] * 2, layout.nodes[edge[0]], slack=-3)
        assert overlap(points[-1] * 2, layout.nodes[edge[1]], slack=-3)
        assert any(overlap(point * 2, layout.labels[edge], slack=-1) for point in points)
        others = [*layout.nodes.values(), *(b for e, b in layout.labels.items() if e != edge)]
        for start, end in pairwise(points):
            segment = (*map(min, start, end), *map(max, start, end))
            assert not any(overlap(segment, box) for box in others)


def test_a_chain_is_a_straight_line_that_reads_left_to_right():
    boxes = layout_of([(1, 2), (0, 1)]).nodes
    assert boxes[0][0] < boxes[1][0] < boxes[2][0]
    assert boxes[0][1] == pytest.approx(boxes[1][1]) == pytest.approx(boxes[2][1])


def test_subjects_are_ordered_so_that_arrows_do_not_cross():
    boxes = layout_of([(0, 3), (1, 3), (2, 3), (0, 4), (1, 5)]).nodes
    assert sorted([0, 1, 2], key=lambda node: boxes[node][1])[1] == 2


coordinates = st.lists(st.integers(0, 360), min_size=2, max_size=2).map(sorted)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(1, 35), coordinates, coordinates), min_size=1, max_size=24))
def test_tags_stay_apart_and_in_the_frame(objects):
    boxes = np.array([(xs[0], ys[0], xs[1], ys[1]) for _, xs, ys in objects], float)
    _, tags = place_tags(["W" * length for length, _, _ in objects], boxes, (360, 360))
    assert_apart_and_inside(list(tags), (360, 360))


def test_a_tag_does_not_hide_a_small_object():
    boxes = np.array([(100, 80, 115, 95), (100, 100, 400, 400)], float)
    _, tags = place_tags(["ball", "person"], boxes, (600, 600))
    assert not overlap(tags[1], boxes[0])
