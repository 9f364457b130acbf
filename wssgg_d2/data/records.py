"""Our own format: JSON Lines, a `SceneGraph` a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ..structures import InputError, SceneGraph
from .files import atomic_path, open_text

# Not strict, so that an exporter's 640.0 serves as a width.
_decoder = msgspec.json.Decoder(SceneGraph, strict=False)


def read_records(path: str | Path) -> Iterator[SceneGraph]:
    """Stream a file's records. A bad one is an error that names its line."""
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    yield validated(_decoder.decode(line))
                except (msgspec.DecodeError, InputError, RecursionError) as error:
                    raise InputError(f"{path}, line {number}: {error}") from error


def validated(graph: SceneGraph) -> SceneGraph:
    if graph.image_id is None and graph.file_name is None:
        raise InputError("a record needs an image_id or a file_name")
    count = len(graph.objects)
    for relation in graph.relations:
        if not (0 <= relation.subject < count and 0 <= relation.object < count):
            raise InputError(
                f"a relation joins objects {relation.subject} and {relation.object}, "
                f"but {graph.name} has {count}, counted from 0"
            )
    return graph


def encode_record(graph: SceneGraph) -> bytes:
    return msgspec.json.encode(graph.to_dict()) + b"\n"


def write_records(path: str | Path, graphs: Iterable[SceneGraph]) -> None:
    with atomic_path(path) as partial, open(partial, "wb") as file:
        file.writelines(map(encode_record, graphs))
