"""COCO captions and instances."""

import json
from pathlib import Path

from ...structures import SceneGraph, SceneObject, Vocabulary
from ..dataset import Dataset
from ..files import open_text


def read_coco(path: Path) -> Dataset:
    with open_text(path) as file:
        content = json.load(file)
    graphs = {
        image["id"]: SceneGraph(
            image["id"], image["file_name"], image.get("width"), image.get("height")
        )
        for image in content["images"]
    }
    names = {category["id"]: category["name"] for category in content.get("categories", ())}
    for annotation in content["annotations"]:
        graph = graphs[annotation["image_id"]]
        if "caption" in annotation:
            graph.captions.append(annotation["caption"].strip())
        elif not annotation.get("iscrowd"):
            x, y, w, h = annotation["bbox"]
            graph.objects.append(
                SceneObject(names[annotation["category_id"]], (x, y, x + w, y + h))
            )
    objects = Vocabulary(names[key] for key in sorted(names)) or None
    return Dataset(str(path), list(graphs.values()), path.parent, objects)
