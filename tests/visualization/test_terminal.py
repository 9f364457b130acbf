from hypothesis import given
from hypothesis import strategies as st

from wssgg_d2.structures import Relation, SceneGraph, SceneObject
from wssgg_d2.visualization import describe_relations
from wssgg_d2.visualization.names import object_names


def graph_of(labels, *relations):
    return SceneGraph(
        objects=[SceneObject(label) for label in labels],
        relations=[Relation(*relation) for relation in relations],
    )


def test_lines_are_best_first_and_aligned_with_namesakes_numbered():
    graph = graph_of(
        ["person", "horse", "person"], (0, "next to", 2, -1.5), (1, "by", 0), (2, "ride", 1, 0.52)
    )
    assert describe_relations(graph) == [
        "person 1  ride     horse      0.520",
        "person 2  next to  person 1  -1.500",
        "horse     by       person 2",
    ]


def test_a_graph_without_relations_has_no_lines():
    assert describe_relations(graph_of(["cup"])) == []


def test_wide_characters_and_accents_keep_the_columns():
    graph = graph_of(["猫", "cafe\u0301"], (0, "in", 1), (1, "by", 0))
    assert describe_relations(graph) == ["猫    in  café", "café  by  猫"]


def test_labels_cannot_steer_the_terminal():
    graph = graph_of(["\x1b[2Jcup\x9b", "a\r\nb\u2028\u202ec"], (0, '$x$ \\ "on"\x07', 1))
    assert describe_relations(graph) == ['�[2Jcup�  $x$ \\ "on"�  a b �c']


@given(st.lists(st.sampled_from(["a", "a 1", "a 2", "a 1 1", "a\n", "", "b" * 40, "b" * 41])))
def test_every_object_gets_a_name_of_its_own(labels):
    assert len(set(object_names(graph_of(labels)).values())) == len(labels)
