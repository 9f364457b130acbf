"""Where a dataset's files are, and the built-in names."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..structures import InputError, Vocabulary


@dataclass(frozen=True)
class Source:
    """`paths` are the names that the annotation file goes by; the first that exists is read."""

    paths: tuple[Path, ...]
    split: str | None = None
    image_root: Path | None = None
    objects: Vocabulary | None = None
    predicates: Vocabulary | None = None

    def file(self) -> Path:
        if found := next(filter(os.path.exists, self.paths), None):
            return found
        raise InputError(
            f"{self.paths[0]}: no such file; datasets/README.md shows the layout, "
            "and DETECTRON2_DATASETS moves its root"
        )

    def photo_folder(self) -> Path:
        path = next(filter(os.path.exists, self.paths), self.paths[0])
        folder = path if path.is_dir() else path.parent
        return self.image_root or (folder / "images" if (folder / "images").is_dir() else folder)


def datasets_root() -> Path:
    return Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser()


def source_at(text: str) -> Source | None:
    """The file that PATH or PATH:SPLIT names, from the working directory or else the root."""
    for name, split in (text, None), text.rpartition(":")[::2]:
        for path in Path(os.path.expanduser(name)), datasets_root() / name:
            if name and os.path.exists(path):
                return Source((path,), split)
    return None


def built_in_sources() -> dict[str, Source]:
    """None of these names is Detectron2's."""
    root = datasets_root()

    def source(*paths: str, split: str | None = None, photos: str | None = None) -> Source:
        return Source(tuple(root / p for p in paths), split, root / photos if photos else None)

    sources = {}
    for split in "train", "val", "test":
        sources[f"vg150_{split}"] = source("vg/VG-SGG-with-attri.h5", "vg/VG-SGG.h5", split=split)
        sources[f"coco_karpathy_{split}"] = source(
            "coco/dataset_coco.json", split=split, photos="coco"
        )
    for split in "train", "test":
        sources[f"vg_{split}"] = source("vg/image_data.json", split=split)
        sources[f"vg200_{split}"] = source("vg/vg1_2_meta.h5", split=split)
        sources[f"vrd_{split}"] = source(f"vrd/annotations_{split}.json")
        sources[f"psg_{split}"] = source("psg/psg.json", split=split, photos="coco")
    for split in "train", "val":
        sources[f"gqa_{split}"] = source(f"gqa/{split}_sceneGraphs.json")
        for year in 2014, 2017:
            for kind in "captions", "instances":
                sources[f"coco_{year}_{kind}_{split}"] = source(
                    f"coco/annotations/{kind}_{split}{year}.json", photos=f"coco/{split}{year}"
                )
    for split in "train", "val", "trainval", "test":
        sources[f"vcoco_{split}"] = source(
            f"vcoco/vcoco_{split}.json", f"vcoco/instances_vcoco_{split}.json", photos="coco"
        )
    return dict(sorted(sources.items()))
