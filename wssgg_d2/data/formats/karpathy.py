"""Karpathy and Fei-Fei's caption splits: dataset_coco.json and its Flickr siblings."""

from pathlib import Path

import msgspec

from ...structures import SceneGraph
from ..dataset import Dataset
from .reading import check_split, read_json


class _Sentence(msgspec.Struct, gc=False):
    raw: str


class _Image(msgspec.Struct):
    filename: str
    split: str
    sentences: list[_Sentence]
    imgid: int | None = None
    cocoid: int | None = None


class _File(msgspec.Struct):
    images: list[_Image]


def read_karpathy(path: Path, split: str | None) -> Dataset:
    """Training takes the "restval" images too, as is the custom."""
    check_split(path, split, ["train", "val", "test"])
    graphs = [
        SceneGraph(
            image.imgid if image.cocoid is None else image.cocoid,
            image.filename,
            captions=[sentence.raw.strip() for sentence in image.sentences],
        )
        for image in read_json(path, _File).images
        if split in ("all", image.split.replace("restval", "train"))
    ]
    return Dataset(str(path), graphs, path.parent)
