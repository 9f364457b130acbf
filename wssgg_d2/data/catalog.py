"""Finding a dataset by its name or its path."""

import os
from pathlib import Path

from ..structures import InputError
from .dataset import Dataset
from .formats.coco import read_coco
from .formats.factual import read_factual
from .records import read_records


def load_dataset(source: str, image_root: str | Path | None = None) -> Dataset:
    """Read a file, relative to the working directory or else to `$DETECTRON2_DATASETS`."""
    path = Path(source)
    if not path.is_file():
        path = Path(os.environ.get("DETECTRON2_DATASETS", "datasets")) / source
    if not path.is_file():
        raise InputError(f"{source}: no such file or dataset")
    if path.suffix == ".csv":
        dataset = read_factual(path)
    elif path.suffix == ".json":
        dataset = read_coco(path)
    else:
        dataset = Dataset(source, list(read_records(path)), path.parent)
    dataset.name = source
    if image_root:
        dataset.image_root = Path(image_root)
    elif (path.parent / "images").is_dir():
        dataset.image_root = path.parent / "images"
    return dataset
