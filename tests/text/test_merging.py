from hypothesis import given
from hypothesis import strategies as st

from wssgg_d2.structures import Relation, SceneGraph, SceneObject
from wssgg_d2.text import merge_graphs


def graph(labels, *relations):
    objects = [
        SceneObject(label, attributes=tuple(rest)) for label, *rest in map(str.split, labels)
    ]
    return SceneGraph(objects=objects, relations=[Relation(*relation) for relation in relations])


def test_the_kth_node_of_a_label_is_the_same_in_every_caption():
    first = graph(["dog small", "bed"], (0, "on", 1))
    second = graph(["bed", "dog brown small", "dog"], (1, "on", 0), (2, "under", 0))
    expected = graph(["dog small brown", "bed", "dog"], (0, "on", 1), (2, "under", 1))
    assert merge_graphs([first, second]) == expected
    assert first.objects[0].attributes == ("small",)


@st.composite
def graphs(draw):
    labels = draw(st.lists(st.sampled_from("abc"), min_size=1, max_size=4))
    node = st.integers(0, len(labels) - 1)
    return graph(labels, *draw(st.lists(st.tuples(node, st.sampled_from(["on", "in"]), node))))


@given(st.lists(graphs(), max_size=4))
def test_merging_keeps_every_triplet_and_repeats_add_nothing(parts):
    merged = merge_graphs(parts)
    assert set(merged.triplets()) == {triplet for part in parts for triplet in part.triplets()}
    assert merge_graphs(parts + parts) == merged
