"""What the readers share: typed JSON, companion files, splits, and graphs made of box pairs."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...structures import Box, InputError, Relation, SceneGraph, SceneObject

T = TypeVar("T")
Labelled = tuple[str, Box]


def read_json(path: Path, schema: type[T]) -> T:
    """Decode only what `schema` names, which keeps large files quick and small."""
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    start = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    return decode_json(path, memoryview(content)[start:], schema)


def decode_json(where: object, content: Any, schema: type[T]) -> T:
    try:
        # Not strict, so that an exporter's 640.0 serves as a width.
        return msgspec.json.decode(content, type=schema, strict=False)
    except UnicodeDecodeError as error:
        raise InputError(f"{where}: not UTF-8 text; save it as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "; a file of records must end in .jsonl" if "trailing char" in str(error) else ""
        raise InputError(f"{where}: {error}{hint}") from error


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError) as error:
        raise InputError(f"{path}: not a whole HDF5 file of scene graphs: {error}") from error


def beside(path: Path, *names: str) -> Path | None:
    """The first of the named files that lies in the folder of `path`."""
    return next(filter(Path.is_file, (path.parent / name for name in names)), None)


def needed_beside(path: Path, *names: str) -> Path:
    if found := beside(path, *names):
        return found
    raise InputError(f"{path}: needs {' or '.join(dict.fromkeys(names))} beside it")


def check_split(path: Path, split: str | None, splits: Sequence[str]) -> None:
    """A file of several splits has no default, lest someone train on its test images."""
    if split not in (*splits, "all"):
        raise InputError(
            f"{path}: name one of its splits ({', '.join(splits)} or all), as in {path}:{splits[0]}"
        )


def numbered(image_id: int | str) -> int | str:
    """Some formats write a photo's number as text."""
    return int(image_id) if isinstance(image_id, str) and image_id.isdecimal() else image_id


def corners(x: float, y: float, width: float, height: float) -> Box:
    # Rounded, as 194.91 + 219.38 is 414.28999999999996.
    return x, y, round(x + width, 6), round(y + height, 6)


def add_pairs(graph: SceneGraph, triplets: Iterable[tuple[Labelled, str, Labelled]]) -> None:
    """For formats that repeat an object in each relation: one label and box are one object."""
    indices: dict[Labelled, int] = {}
    for subject, predicate, target in triplets:
        first, second = (indices.setdefault(end, len(indices)) for end in (subject, target))
        graph.relations.append(Relation(first, predicate, second))
    graph.objects = [SceneObject(label, box) for label, box in indices]
