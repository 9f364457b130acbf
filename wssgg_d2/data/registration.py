"""Our datasets in Detectron2's catalogs. Importing this module registers the built-in names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, Metadata, MetadataCatalog

from ..structures import InputError, Vocabulary
from .catalog import load_dataset, user_sources
from .dataset import Dataset
from .detectron2_dicts import to_dicts
from .sources import Source, built_in_sources, datasets_root, source_at
from .vocabularies import read_vocabulary


def register_datasets() -> None:
    """Register every built-in name that is free. No file is read until a dataset is asked for."""
    for name, source in built_in_sources().items():
        if name not in DatasetCatalog:
            _register(name, source)
        elif not isinstance(DatasetCatalog[name], _Loader):
            user_sources[name] = None


def register_dataset(
    name: str,
    path: str | Path,
    image_root: str | Path | None = None,
    *,
    objects: str | Iterable[str] | None = None,
    predicates: str | Iterable[str] | None = None,
) -> None:
    """Name a file of any format that we read, given as PATH or PATH:SPLIT.

    `objects` and `predicates` keep only those labels: names, a file of names, or "a,b,c".
    """
    found = source_at(str(path))
    if found is None:
        raise InputError(f"{path}: no such file, here or in {datasets_root()}")
    if name in DatasetCatalog and not isinstance(DatasetCatalog[name], _Loader):
        raise InputError(f"{name}: already in Detectron2's DatasetCatalog; choose another name")
    user_sources[name] = source = replace(
        found,
        image_root=Path(image_root).expanduser() if image_root else None,
        objects=_vocabulary(objects),
        predicates=_vocabulary(predicates),
    )
    _register(name, source)


@dataclass
class _Loader:
    name: str

    def __call__(self) -> list[dict[str, Any]]:
        return to_dicts(_described(self.name))


class _LazyMetadata(Metadata):
    """The classes are in the dataset's files, so they are read when first asked for."""

    def __getattr__(self, key: str) -> Any:
        if key in ("thing_classes", "predicate_classes"):
            _described(self.name)
            return MetadataCatalog.get(self.name).__dict__[key]
        return super().__getattr__(key)


def _register(name: str, source: Source) -> None:
    DatasetCatalog[name] = _Loader(name)
    MetadataCatalog[name] = _LazyMetadata(name=name, image_root=str(source.photo_folder()))


def _described(name: str) -> Dataset:
    dataset = load_dataset(name)
    # Past Metadata's setter, which would ask for the old values and so load again.
    MetadataCatalog.get(name).__dict__.update(
        image_root=str(dataset.image_root),
        thing_classes=list(dataset.object_vocabulary()),
        predicate_classes=list(dataset.predicate_vocabulary()),
    )
    return dataset


def _vocabulary(names: str | Path | Iterable[str] | None) -> Vocabulary | None:
    if isinstance(names, str | Path):
        return read_vocabulary(str(names))
    return None if names is None else Vocabulary(names)


register_datasets()
