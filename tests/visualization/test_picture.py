import math
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

from wssgg_d2.structures import Relation, SceneGraph, SceneObject
from wssgg_d2.visualization import draw_scene_graph
from wssgg_d2.visualization.painting import PALETTE, font, wrap
from wssgg_d2.visualization.picture import omissions, select

PHOTO = Image.new("RGB", (300, 200), "black")


def pixels_of(picture, colour):
    """The x and y of each pixel of that colour."""
    return np.nonzero((np.asarray(picture) == ImageColor.getrgb(colour)).all(2))[::-1]


def test_a_box_lands_on_its_object_and_its_node_has_the_same_colour():
    graph = SceneGraph(objects=[SceneObject("cup", (100, 50, 200, 150))])
    picture = draw_scene_graph(PHOTO, graph)
    (photo_x, photo_y), (x, y) = pixels_of(picture, "black"), pixels_of(picture, PALETTE[0])
    scale, on_photo = (np.ptp(photo_x) + 1) / PHOTO.width, x <= photo_x.max()
    assert (x[on_photo].min() - photo_x.min()) / scale == pytest.approx(100, abs=1)
    assert (x[on_photo].max() - photo_x.min()) / scale == pytest.approx(200, abs=1)
    assert (y[on_photo].max() - photo_y.min()) / scale == pytest.approx(150, abs=1)
    assert not on_photo.all()
    assert PHOTO.getbbox() is None


@pytest.mark.parametrize("size", [(1, 1), (4000, 3000), (9000, 3), (3, 9000)])
def test_any_photo_gives_a_picture_of_a_sensible_size(size):
    graph = SceneGraph(objects=[SceneObject("sky", (0, 0, *size))])
    picture = draw_scene_graph(Image.new("L", size), graph)
    assert 800 < picture.width < 2000 and 360 < picture.height < 800


def test_odd_labels_boxes_and_relations_are_all_drawn():
    objects = [
        SceneObject('$x^$ \\ "a" <b>', (200, 150, 10, 10)),
        SceneObject("café\nau\0lait\ud800", (5, 5, 5, 5), math.nan),
        SceneObject("long " * 1000, (-1e300, math.nan, math.inf, 50)),
        SceneObject("", (900, 900, 950, 950)),
        SceneObject("no box"),
    ]
    relations = [Relation(0, "a\nb", 0), Relation(0, "", 1, 0.5), Relation(1, "$", 0, math.nan)]
    picture = draw_scene_graph(PHOTO, SceneGraph(objects=objects, relations=relations))
    assert all(len(pixels_of(picture, colour)[0]) > 500 for colour in PALETTE[:5])


def test_an_empty_graph_says_so_and_captions_are_shown():
    graphs = [SceneGraph(), SceneGraph(captions=["a cup"]), SceneGraph(caption="a cup")]
    pictures = [draw_scene_graph(PHOTO, graph) for graph in graphs]
    assert len({picture.tobytes() for picture in pictures}) == 3
    assert np.asarray(pictures[0])[:, -400:].min() < 150


def test_a_large_graph_shows_its_best_dozen_and_counts_the_rest():
    graph = SceneGraph(
        objects=[SceneObject("person") for _ in range(60)],
        relations=[Relation(i % 60, f"p{i}", (i + 1) % 60, i) for i in range(100)],
    )
    nodes, relations = select(graph)
    assert [relation.score for relation in relations] == list(range(99, 87, -1))
    assert sorted(nodes) == list(range(28, 41))
    assert [node.name for node in nodes.values()] == [f"person {n}" for n in range(1, 14)]
    assert len({node.colour for node in nodes.values()}) == 13
    assert omissions(graph, 13, 12) == "88 more relations and 47 more objects not shown"


def test_a_repeated_relation_counts_once_and_unrelated_objects_stay():
    objects = [SceneObject(label) for label in ("cup", "saucer", "spoon")]
    graph = SceneGraph(objects=objects, relations=[Relation(0, "on", 1)] * 20)
    nodes, relations = select(graph)
    assert (len(nodes), len(relations), omissions(graph, 3, 1)) == (3, 1, "")


def test_wrapping_keeps_every_letter_within_the_width():
    text = "a cup of coffee " + "x" * 60 + " on a saucer"
    lines = wrap(text, font(20), 150)
    assert max(map(font(20).getlength, lines)) <= 150
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_drawing_loads_no_heavy_library():
    program = (
        "import sys; from PIL import Image; from wssgg_d2 import structures, visualization;"
        "visualization.draw_scene_graph(Image.new('RGB', (9, 9)), structures.SceneGraph());"
        "print({'torch', 'detectron2', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
