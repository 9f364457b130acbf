import json

import pytest
from PIL import Image


@pytest.fixture
def write(tmp_path):
    """Write JSON, or text as it is, under the test's folder. Returns the path as a string."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return str(path)

    return write


@pytest.fixture
def write_photo(tmp_path):
    def write_photo(name, size=(80, 60), **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.effect_noise(size, 50).convert("RGB").save(path, **options)
        return path

    return write_photo


@pytest.fixture
def coco():
    """A rider in one photo, and nothing in another. Ids are neither dense nor sorted."""
    return {
        "images": [
            {"id": 7, "file_name": "7.jpg", "width": 80, "height": 60},
            {"id": 3, "file_name": "3.jpg", "width": 80, "height": 60},
        ],
        "categories": [{"id": 19, "name": "horse"}, {"id": 0, "name": "person"}],
        "annotations": [
            {"id": 50, "image_id": 7, "category_id": 19, "bbox": [10, 20, 50, 30]},
            {"id": 60, "image_id": 7, "category_id": 0, "bbox": [0, 0, 9, 9], "iscrowd": 1},
            {"id": 0, "image_id": 7, "category_id": 0, "bbox": [20.1, 5, 10.2, 25]},
        ],
        "rel_categories": [{"id": 0, "name": "ride"}, {"id": 1, "name": "feed"}],
        "rel_annotations": [
            {"id": 1, "image_id": 7, "subject_id": 0, "predicate_id": 0, "object_id": 50}
        ],
    }
