from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from wssgg_d2.data.dataset import Dataset
from wssgg_d2.data.modes import given_example
from wssgg_d2.data.supervision import label_graphs, ungrounded
from wssgg_d2.structures import InputError, Relation, SceneGraph, SceneObject

RIDER = SceneGraph(
    file_name="a.jpg",
    captions=["a dog on a bench"],
    objects=[SceneObject("man", (5, 0, 9, 5)), SceneObject("horse", (0, 3, 9, 9))],
    relations=[Relation(0, "ride", 1)],
)


def stated(graph, supervision):
    ((result,),) = label_graphs(Dataset("set", [graph], Path()), supervision)
    return list(result.triplets()), any(o.box for o in result.objects)


def test_each_supervision_takes_its_part_of_a_record():
    assert stated(RIDER, "full") == ([("man", "ride", "horse")], True)
    assert stated(RIDER, "graphs") == ([("man", "ride", "horse")], False)
    assert stated(RIDER, "captions") == ([("dog", "on", "bench")], False)


def test_graphs_and_captions_stand_in_for_each_other():
    assert stated(replace(RIDER, relations=[]), "graphs") == stated(RIDER, "captions")
    assert stated(replace(RIDER, captions=[]), "captions") == stated(RIDER, "graphs")


def test_full_supervision_needs_boxes():
    with pytest.raises(InputError, match="needs boxes"):
        stated(ungrounded(RIDER)[0], "full")


@st.composite
def forests(draw):
    labels = draw(st.lists(st.sampled_from(["man", "horse"]), max_size=9))
    relations = [
        Relation(child, draw(st.sampled_from(["on", "by"])), parent)
        for child in range(1, len(labels))
        if (parent := draw(st.none() | st.integers(0, child - 1))) is not None
    ]
    objects = [SceneObject(label, (i, 0, i + 1, 1)) for i, label in enumerate(labels)]
    return SceneGraph(objects=objects, relations=relations)


@given(forests(), st.data())
def test_an_ungrounded_graph_does_not_show_the_order_of_the_objects(graph, data):
    shuffled = graph.subgraph(data.draw(st.permutations(range(len(graph.objects)))))
    bare, places = ungrounded(shuffled)
    assert bare == ungrounded(graph)[0]
    assert [bare.objects[place].label for place in places] == [o.label for o in shuffled.objects]
    assert sorted(bare.triplets()) == sorted(graph.triplets())


def test_two_riders_look_the_same_whichever_horse_each_is_on():
    objects = [SceneObject(label) for label in ("man", "man", "horse", "horse")]
    straight, crossed = (
        SceneGraph(objects=objects, relations=[Relation(0, "on", a), Relation(1, "on", b)])
        for a, b in ((2, 3), (3, 2))
    )
    assert ungrounded(straight)[0] == ungrounded(crossed)[0]


def test_a_mode_gives_only_what_it_is_defined_to_give_in_an_order_of_its_own():
    dataset = Dataset("set", [RIDER], Path())
    sgdet, sgcls, predcls = (
        given_example(dataset, RIDER, mode, photos=True) for mode in ("sgdet", "sgcls", "predcls")
    )
    assert sgdet == {"path": Path("a.jpg")}
    assert sgcls == {**sgdet, "given_boxes": [(0, 3, 9, 9), (5, 0, 9, 5)]}
    assert predcls == {**sgcls, "given_labels": ["horse", "man"]}
