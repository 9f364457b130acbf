import subprocess
import sys

import numpy as np
import pytest
from detectron2.data import DatasetCatalog, DatasetMapper, MetadataCatalog
from detectron2.data.datasets import register_coco_instances
from detectron2.structures import BoxMode

from wssgg_d2.data import catalog
from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.data.registration import register_dataset, register_datasets
from wssgg_d2.data.sources import built_in_sources
from wssgg_d2.structures import InputError, SceneObject


@pytest.fixture(autouse=True)
def fresh_catalogs(monkeypatch, tmp_path):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    monkeypatch.setattr(DatasetCatalog, "data", {})
    monkeypatch.setattr(MetadataCatalog, "data", {})
    yield
    catalog.user_sources.clear()


def test_a_path_starts_at_the_working_directory_or_else_the_root(write, tmp_path, monkeypatch):
    write("a.jsonl", '{"image_id": "root"}')
    write("here/b.jsonl", '{"image_id": "here"}')
    write("b.jsonl", '{"image_id": "root"}')
    monkeypatch.chdir(tmp_path / "here")
    assert [load_dataset(f"{n}.jsonl").graphs[0].image_id for n in "ab"] == ["root", "here"]


def test_photos_are_in_images_beside_the_file_unless_told_otherwise(write, tmp_path):
    path = write("a.jsonl", '{"file_name": "1.jpg"}')
    assert load_dataset(path).image_root == tmp_path
    (tmp_path / "images").mkdir()
    assert load_dataset(path).image_root == tmp_path / "images"
    assert load_dataset(path, tmp_path / "other").image_root == tmp_path / "other"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("vg150_tset", "did you mean vg150_test"),
        ("vg150_test", r"VG-SGG-with-attri\.h5: no such file"),
        ("gone/a.json", "no such file, here or in"),
        ("a.jsonl:train", "has no splits"),
    ],
)
def test_a_source_that_cannot_be_found_says_why(write, source, message):
    write("a.jsonl", "")
    with pytest.raises(InputError, match=message):
        load_dataset(source)


def test_files_and_built_in_names_load_without_pytorch(write, coco):
    write("coco/annotations/instances_val2017.json", coco)
    script = (
        "import sys; from wssgg_d2.data.catalog import load_dataset as load;"
        "load('coco_2017_instances_val'); load('coco/annotations/instances_val2017.json');"
        "assert not {'torch', 'detectron2', 'spacy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_built_in_names_serve_detectron2s_own_mapper(write, write_photo, coco, tmp_path):
    register_datasets()
    register_datasets()
    assert set(DatasetCatalog) == set(built_in_sources())
    write("coco/annotations/instances_val2017.json", coco)
    write_photo("coco/val2017/7.jpg")
    metadata = MetadataCatalog.get("coco_2017_instances_val")
    assert metadata.image_root == str(tmp_path / "coco/val2017")
    assert metadata.thing_classes == ["person", "horse"]
    assert metadata.predicate_classes == ["ride", "feed"]
    record = DatasetCatalog.get("coco_2017_instances_val")[0]
    assert record["relations"] == [{"subject": 1, "predicate": "ride", "object": 0}]
    instances = DatasetMapper(True, augmentations=[], image_format="RGB")(record)["instances"]
    assert instances.gt_classes.tolist() == [1, 0]
    assert instances.gt_boxes.tensor[0].tolist() == [10, 20, 60, 50]


def test_a_name_that_the_user_took_first_stays_theirs():
    DatasetCatalog.register("vrd_train", lambda: [{"image_id": "mine"}])
    register_datasets()
    assert load_dataset("vrd_train").graphs[0].image_id == "mine"


def test_one_call_registers_a_file_with_its_photos_and_vocabulary(write, write_photo, coco):
    del coco["images"][0]["width"]
    photo = write_photo("photos/7.jpg")
    register_dataset("riders", write("a.json", coco), photo.parent, objects=["horses"])
    assert load_dataset("riders").graphs[0].objects == [SceneObject("horses", (10, 20, 60, 50))]
    record = DatasetCatalog.get("riders")[0]
    assert (record["file_name"], record["width"]) == (str(photo), 80)
    assert MetadataCatalog.get("riders").thing_classes == ["horses"]


def test_detectron2s_own_coco_loader_gives_the_same_objects_as_ours(write, coco, tmp_path):
    path = write("a.json", coco | {"info": {}})
    register_coco_instances("theirs", {}, path, str(tmp_path / "photos"))
    theirs = load_dataset("theirs")
    assert theirs.image_root == tmp_path / "photos"
    assert {g.file_name: g.objects for g in theirs.graphs} == {
        g.file_name: g.objects for g in load_dataset(path).graphs
    }


def test_registered_dicts_may_be_records_or_hold_numpy_values(tmp_path):
    box = {"bbox": np.arange(4.0), "bbox_mode": BoxMode.XYXY_ABS, "category_id": np.int64(1)}
    dicts = [
        {"file_name": "a.jpg", "objects": [{"label": "cat"}], "captions": ["A cat."]},
        {"file_name": tmp_path / "b.jpg", "width": np.int32(5), "annotations": [box]},
    ]
    DatasetCatalog.register("pets", lambda: dicts)
    MetadataCatalog.get("pets").set(
        image_root=str(tmp_path), thing_classes=["cat", "dog"], predicate_classes=["chase"]
    )
    dataset = load_dataset("pets")
    assert [graph.file_name for graph in dataset.graphs] == ["a.jpg", "b.jpg"]
    assert dataset.graphs[1].objects == [SceneObject("dog", (0, 1, 2, 3))]
    assert list(dataset.predicates) == ["chase"]
    box["category_id"] = 2
    with pytest.raises(InputError, match="pets, dict 1: .*thing_classes lack category 2"):
        load_dataset("pets")
