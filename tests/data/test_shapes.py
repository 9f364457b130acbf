import numpy as np
import pytest

from wssgg_d2.data import shapes
from wssgg_d2.data.photos import read_photo
from wssgg_d2.data.records import read_records


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "SPLITS", dict.fromkeys(shapes.SPLITS, 10))
    for split in shapes.SPLITS:
        shapes.write_shapes(tmp_path, split)
    return {split: list(read_records(tmp_path / f"{split}.jsonl")) for split in shapes.SPLITS}


def test_no_training_picture_has_both_boxes_and_words_or_is_tested_on(written, tmp_path):
    assert all(g.objects and not (g.relations or g.captions) for g in written["detector"])
    assert all(g.captions and not (g.objects or g.relations) for g in written["train"])
    assert len({path.read_bytes() for path in tmp_path.rglob("*.png")}) == 30


def test_boxes_hold_all_that_is_drawn(written, tmp_path):
    for graph in written["test"]:
        pixels = np.asarray(read_photo(tmp_path / graph.file_name))
        drawn = (pixels != pixels[0, 0]).any(axis=-1)
        for x1, y1, x2, y2 in (map(int, o.box) for o in graph.objects):
            assert drawn[y1:y2, x1:x2].mean() > 0.25
            drawn[y1:y2, x1:x2] = False
        assert not drawn.any()


def test_relations_and_captions_are_true_of_the_boxes(written):
    for graph in written["test"]:
        assert set(graph.captions) <= {f"a {s} {p} a {o}" for s, p, o in graph.triplets()}
        for r in graph.relations:
            a, b = graph.objects[r.subject].box, graph.objects[r.object].box
            assert {
                "above": a[3] <= b[1],
                "under": a[1] >= b[3],
                "to the left of": a[2] <= b[0],
                "to the right of": a[0] >= b[2],
            }[r.predicate]
