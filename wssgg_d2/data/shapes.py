"""Generated pictures of shapes with captions, to try training with no download."""

import random
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from PIL import Image, ImageDraw

from ..structures import Box, Relation, SceneGraph, SceneObject
from .files import atomic_path
from .records import write_records

SIDE = 64
SHAPES = ("circle", "square", "triangle", "cross")
COLOURS = ("red", "green", "blue", "yellow", "purple", "orange")
SPLITS = {"detector": 1000, "train": 400, "test": 100}


def register_shapes(folder: Path) -> None:
    """Register shapes_detector (boxes alone), shapes_train (captions alone) and shapes_test."""
    for split in SPLITS:
        name = f"shapes_{split}"
        if name in DatasetCatalog:
            DatasetCatalog.remove(name)
            MetadataCatalog.remove(name)
        DatasetCatalog.register(name, partial(write_shapes, folder, split))
        MetadataCatalog.get(name).set(image_root=str(folder))


def write_shapes(folder: Path, split: str) -> list[dict[str, Any]]:
    """Write SPLIT.jsonl and its pictures, and return the records."""
    rng = random.Random(split)
    graphs = [_scene(rng, folder, f"{split}/{n}.png") for n in range(SPLITS[split])]
    for graph in graphs:
        graph.objects = [] if split == "train" else graph.objects
        graph.relations = graph.relations if split == "test" else []
        graph.captions = [] if split == "detector" else graph.captions
    write_records(folder / f"{split}.jsonl", graphs)
    return [graph.to_dict() for graph in graphs]


def _scene(rng: random.Random, folder: Path, file_name: str) -> SceneGraph:
    picture = Image.new("RGB", (SIDE, SIDE), (rng.randint(0, 60),) * 3)
    labels, cell = rng.sample(SHAPES, 4), SIDE // 3
    places = rng.sample([(column, row) for column in range(3) for row in range(3)], len(labels))
    objects = []
    for label, (column, row) in zip(labels, places, strict=True):
        size = rng.randint(cell - 7, cell - 2)
        x, y = (start * cell + rng.randint(1, cell - size) for start in (column, row))
        box = (x, y, x + size, y + size)
        _draw(ImageDraw.Draw(picture), label, box, rng.choice(COLOURS))
        objects.append(SceneObject(label, box))
    with atomic_path(folder / file_name) as path:
        picture.save(path, "PNG")

    relations = [
        Relation(i, predicate, j)
        for (i, a), (j, b) in permutations(enumerate(places), 2)
        if (predicate := _predicate(a, b))
    ]
    graph = SceneGraph(None, file_name, SIDE, SIDE, objects=objects, relations=relations)
    # Like people, the captions leave most of what is true unsaid.
    said = rng.sample(list(graph.triplets()), min(2, len(relations)))
    graph.captions = [f"a {s} {predicate} a {o}" for s, predicate, o in said]
    return graph


def _predicate(subject: tuple[int, int], object: tuple[int, int]) -> str | None:
    if subject[0] == object[0]:
        return "above" if subject[1] < object[1] else "under"
    if subject[1] == object[1]:
        return "to the left of" if subject[0] < object[0] else "to the right of"
    return None


def _draw(canvas: ImageDraw.ImageDraw, label: str, box: Box, colour: str) -> None:
    left, top, right, bottom = box[0], box[1], box[2] - 1, box[3] - 1
    x, y = (left + right) / 2, (top + bottom) / 2
    if label == "circle":
        canvas.ellipse((left, top, right, bottom), colour)
    elif label == "square":
        canvas.rectangle((left, top, right, bottom), colour)
    elif label == "triangle":
        canvas.polygon([(x, top), (right, bottom), (left, bottom)], colour)
    else:
        canvas.line((x, top, x, bottom), colour, 4)
        canvas.line((left, y, right, y), colour, 4)
