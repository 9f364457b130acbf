import json
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from pycocotools.coco import COCO

from wssgg_d2.cli import main
from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.data.coco_export import write_coco
from wssgg_d2.data.dataset import Dataset
from wssgg_d2.structures import Relation, SceneGraph, SceneObject


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_converting_to_records_and_back_to_coco_keeps_the_graphs(write, coco, tmp_path):
    source, records, again = write("a.json", coco), f"{tmp_path}/b.jsonl", f"{tmp_path}/c.json"
    assert main(["dataset", "convert", source, "--output", records]) == 0
    assert main(["dataset", "convert", records, "--output", again]) == 0
    assert load_dataset(again).graphs == load_dataset(source).graphs
    assert [a["area"] for a in COCO(again).imgToAnns[7]] == [1500, 255]


@st.composite
def graphs(draw):
    quarters = st.integers(0, 4000).map(lambda n: n / 4)
    words = st.text(min_size=1, max_size=3)
    scores = st.none() | st.floats(0, 1)
    boxes = st.tuples(quarters, quarters, quarters, quarters)
    objects = draw(st.lists(st.builds(SceneObject, words, boxes, scores, st.tuples(words))))
    ends = st.integers(0, max(0, len(objects) - 1))
    relations = draw(st.lists(st.builds(Relation, ends, words, ends, scores))) if objects else []
    return SceneGraph(objects=objects, relations=relations, captions=draw(st.lists(words)))


@given(st.lists(graphs(), max_size=3))
def test_any_boxed_graphs_survive_cocos_format(tmp_path_factory, graphs):
    path = tmp_path_factory.getbasetemp() / "round_trip.json"
    for number, graph in enumerate(graphs):
        graph.image_id = number
    write_coco(path, Dataset("any", graphs, path.parent))
    assert load_dataset(str(path)).graphs == graphs


def test_convert_refuses_to_overwrite_its_input_or_to_drop_boxless_objects(write, capsys):
    source = write("a.jsonl", lines({"image_id": 1, "objects": [{"label": "cat"}]}))
    coco = Path(source).with_suffix(".json")
    assert main(["dataset", "convert", source, "--output", source]) == 1
    assert main(["dataset", "convert", source, "--output", str(coco)]) == 1
    assert re.search("is the input.*\n.*'cat' in image 1 has no box", capsys.readouterr().err)
    assert not coco.exists()


def test_convert_names_broken_lines_writes_the_rest_and_fails(write, tmp_path, capsys):
    source = write("a.jsonl", '{"image_id": 1}\n{oops\n{"image_id": 3}')
    assert main(["dataset", "convert", source, "--output", f"{tmp_path}/b.jsonl"]) == 1
    assert "a.jsonl, line 2" in capsys.readouterr().err
    assert [g.image_id for g in load_dataset(f"{tmp_path}/b.jsonl").graphs] == [1, 3]


def test_stats_count_what_a_vocabulary_keeps(write, coco, capsys):
    assert main(["dataset", "stats", write("a.json", coco), "--objects", "horse,cow"]) == 0
    out = capsys.readouterr().out
    for row in r"images +2", r"objects +1 +0\.5", r"relations +0", r"horse +1 +100\.0", r"cow +0":
        assert re.search(f"^{row}", out, re.MULTILINE)


def test_check_passes_a_sound_dataset_with_a_turned_photo(write, write_photo, coco, capsys):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    write_photo("7.jpg", (60, 80), exif=exif)
    write_photo("3.jpg")
    assert main(["dataset", "check", write("a.json", coco)]) == 0
    assert capsys.readouterr().out == "0 faults in 2 images\n"


def test_check_lists_every_fault(write, write_photo, capsys):
    cut = write_photo("cut.jpg")
    cut.write_bytes(cut.read_bytes()[:1000])
    write_photo("small.jpg")
    objects = [{"label": "a", "box": [0, 0, 90, 9]}, {"label": "b", "box": [9, 0, 1, 9]}]
    relations = [{"subject": s, "predicate": "on", "object": 0} for s in (2, 1, -1)]
    records = lines(
        {"file_name": "gone.jpg", "objects": objects[:1] * 2, "relations": relations},
        {"file_name": "cut.jpg"},
        {"file_name": "small.jpg", "width": 100, "height": 60, "objects": objects},
        {"image_id": 1},
        {"image_id": 1, "objects": [{"label": "cat "}]},
    )
    source = write("a.jsonl", records)
    assert main(["dataset", "check", source]) == 1
    expected = [
        "line 1: a relation joins objects 2 and 0",
        "line 1: a relation joins objects -1 and 0",
        "image 1: has 2 records",
        "gone.jpg: no such file",
        "cut.jpg: cannot be read",
        "small.jpg: is 80 x 60, not 100 x 60",
        "object 0 ('a') leaves the 80 x 60 photo",
        "object 1 ('b') is empty or inverted",
        "image 1: the name 'cat '",
        "9 faults in 5 images",
    ]
    for part, line in zip(expected, capsys.readouterr().out.splitlines(), strict=True):
        assert part in line
    main(["dataset", "check", source, "--no-photos"])
    assert capsys.readouterr().out.endswith("5 faults in 5 images\n")


def test_draw_prefers_photos_with_relations_and_names_missing_ones(
    write, write_photo, coco, tmp_path, capsys
):
    arguments = ["dataset", "draw", write("a.json", coco), "--output", f"{tmp_path}/out"]
    assert main(arguments) == 1
    assert "7.jpg: no such file" in capsys.readouterr().err
    write_photo("7.jpg")
    assert main(arguments) == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0_7.png"]
