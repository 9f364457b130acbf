import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wssgg_d2.structures import Relation, SceneGraph, SceneObject, Vocabulary
from wssgg_d2.text import (
    NounAligner,
    PredicateAligner,
    align_graph,
    everyday_nouns,
    normalize_predicate,
)
from wssgg_d2.text.alignment import noun_group


@pytest.mark.parametrize(
    ("word", "names", "expected"),
    [
        ("men", "man,men,person", "men"),
        ("guy", "men,man", "man"),
        ("woman", "person,woman", "woman"),
        ("traffic light", "Traffic_Light", "Traffic_Light"),
        ("ski", "skis", "skis"),
        ("knives", "knife", "knife"),
        ("surf board", "board,surfboard", "surfboard"),
        ("couch", "sofa", "sofa"),
        ("sofa", "couch", "couch"),
        ("television", "tv", "tv"),
        ("people", "person", "person"),
        ("skier", "skis,person", "person"),
        ("tennis player", "person", "person"),
        ("puppy", "animal,dog", "dog"),
        ("puppy", "animal", "animal"),
        ("dog", "puppy", None),
        ("person", "man", None),
        ("passenger train", "person,train", "train"),
        ("teddy bear", "bear", None),
        ("chili hot dog", "dog", None),
        ("dvd player", "person", None),
        ("ball", "sports ball", "sports ball"),
        ("soccer ball", "sports ball", "sports ball"),
        ("table", "dining table", "dining table"),
        ("racket", "tennis racket", "tennis racket"),
        ("wine glasses", "glasses,wine glass", "wine glass"),
        ("glasses", "glass", None),
    ],
)
def test_a_noun_reaches_the_nearest_name(word, names, expected):
    assert NounAligner(Vocabulary(names.split(",")))(word) == expected


@pytest.mark.parametrize(
    ("word", "names", "expected"),
    [
        ("lay on", "lying on,laying on", "laying on"),
        ("lie on", "on,Lying_On", "Lying_On"),
        ("have", "has", "has"),
        ("wear", "wears", "wears"),
        ("ride on", "on,ride", "ride"),
        ("sit on top of", "on,sit on", "sit on"),
        ("sit on top of", "on,under", "on"),
        ("stand beside", "stand on,next to", "next to"),
        ("beneath", "below,under", "under"),
        ("to left of", "near,on the left of", "on the left of"),
        ("to left of", "right of", None),
        ("on", "sit on", None),
        ("ride down", "ride", None),
        ("cut with", "cut", None),
        ("look at", "at", None),
    ],
)
def test_a_predicate_reaches_the_nearest_name(word, names, expected):
    assert PredicateAligner(Vocabulary(names.split(",")))(word) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("is riding", "ride"),
        ("lying on", "lie on"),
        ("lay on", "lie on"),
        ("on the top of", "on top of"),
        ("Sitting_Beside", "sit next to"),
        ("carries", "carry"),
        ("juggling", "juggle"),
        ("across", "across"),
        ("during", "during"),
        ("is", "be"),
    ],
)
def test_a_predicate_has_one_wording(name, expected):
    assert normalize_predicate(name) == expected


@given(st.text(), st.lists(st.text(min_size=1), max_size=4))
def test_any_word_gives_a_name_or_nothing_and_a_name_gives_itself(word, names):
    for aligner in NounAligner(Vocabulary(names)), PredicateAligner(Vocabulary(names)):
        assert aligner(word) in [*names, None]
        assert [aligner(name) for name in names] == names


def test_aligning_a_graph_drops_the_unknown_and_keeps_all_other_fields():
    woman = SceneObject("woman", (0, 0, 5, 9), 0.8, ("tall",))
    graph = SceneGraph(
        image_id=7,
        objects=[SceneObject("idea"), woman, SceneObject("pony")],
        relations=[Relation(1, "ride", 0), Relation(1, "ride on", 2, 0.5), Relation(1, "pet", 2)],
    )
    nouns = NounAligner(Vocabulary(["horse", "person"]))
    assert align_graph(graph, nouns, PredicateAligner(Vocabulary(["riding"]))) == SceneGraph(
        image_id=7,
        objects=[SceneObject("person", (0, 0, 5, 9), 0.8, ("tall",)), SceneObject("horse")],
        relations=[Relation(0, "riding", 1, 0.5)],
    )
    assert align_graph(graph, None, None) == graph
    assert woman.label == "woman"


def test_no_two_everyday_nouns_are_synonyms():
    nouns = everyday_nouns()
    assert len({noun_group(name) for name in nouns}) == len(nouns)


def test_everyday_nouns_call_everyone_person_and_leave_out_what_no_box_holds():
    align = NounAligner(everyday_nouns())
    assert {align(word) for word in ["man", "girls", "surfer", "pitcher", "people"]} == {"person"}
    assert {align(word) for word in ["hand", "kitchen", "food", "animal", "day"]} == {None}


def test_alignment_loads_no_model_library():
    code = """
import sys
from wssgg_d2.text import NounAligner, everyday_nouns
assert NounAligner(everyday_nouns())("puppy") == "dog"
assert not {"spacy", "torch"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
