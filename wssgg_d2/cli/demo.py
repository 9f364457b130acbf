"""Make the scene graphs of photos: printed, as records, and as pictures."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.files import atomic_path, unused_path
from ..structures import InputError, SceneGraph
from . import report

if TYPE_CHECKING:
    from PIL.Image import Image

RECORDS = "graphs.jsonl"
PICTURE = ".graph.jpg"
PRINTED_RELATIONS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    words = "a file with a name a line, or a comma-separated list"
    add = parser.add_argument
    add("--input", nargs="+", required=True, metavar="PATH", help="photos, or folders to search")
    add("--output", type=Path, metavar="DIR", help="default: a new folder under output/")
    add("--objects", metavar="V", help=f"the nouns to look for: {words}")
    add("--predicates", metavar="V", help=f"the predicates to choose from: {words}")
    add("--top", type=_positive, metavar="K", help="the K best relations, not a short graph")
    add("--no-pictures", action="store_true")
    add("--weights", metavar="FILE", help="a model.safetensors; default: the shipped model")
    add("--device", default="auto", help="cpu, cuda or cuda:N; default: CUDA where there is one")


def run(args: argparse.Namespace) -> int:
    from ..data.records import encode_record
    from ..data.vocabularies import read_vocabulary

    objects, predicates = (
        None if words is None else read_vocabulary(words)
        for words in (args.objects, args.predicates)
    )
    names, complete = _photo_names(args.input)
    if not names:
        return 1

    from ..engine.predictor import Predictor

    predictor = Predictor(
        args.weights, objects=objects, predicates=predicates, top=args.top, device=args.device
    )
    folder, done = _output_folder(args.output), 0
    # Unbuffered, so that a run that is stopped keeps every graph that it has printed.
    with open(folder / RECORDS, "xb", buffering=0) as records:
        for batch in _readable(list(names), predictor.batch_size):
            for path, graph in zip(batch, predictor(list(batch.values())), strict=True):
                graph.file_name = names[path]
                records.write(encode_record(graph))
                _print(graph)
                if not args.no_pictures:
                    complete &= _draw(batch[path], graph, folder / f"{graph.file_name}{PICTURE}")
                done += 1
    pictures = "" if args.no_pictures else ", with pictures beside it"
    print(f"{done} of {len(names)} photos: {folder / RECORDS}{pictures}")
    return int(not complete or done < len(names))


def _photo_names(inputs: Sequence[str]) -> tuple[dict[Path, str], bool]:
    """Each photo's `file_name`, and whether every input gave some."""
    from ..data.photos import find_photos

    photos, roots = [], []
    for given in inputs:
        path = Path(given)
        found = [photo for photo in find_photos([path]) if not _is_ours(photo, path)]
        if path.exists() and found:
            photos += found
            roots.append(os.path.abspath(path if path.is_dir() else path.parent))
        else:
            report(f"{given}: {'no photos in this folder' if path.exists() else 'no such file'}")
    root = os.path.commonpath(roots) if roots else ""
    by_name = {Path(os.path.relpath(photo, root)).as_posix(): photo for photo in photos}
    # JSON holds only Unicode, and a file's name may be any bytes.
    names = {
        photo: os.fsencode(name).decode(errors="backslashreplace")
        for name, photo in by_name.items()
    }
    return names, len(roots) == len(inputs)


def _is_ours(photo: Path, given: Path) -> bool:
    """A picture of an earlier run that lies in a searched folder is no photo to read."""
    return photo != given and photo.name.endswith(PICTURE)


def _readable(paths: Sequence[Path], batch_size: int) -> Iterator[dict[Path, "Image"]]:
    from ..data.photos import read_photo

    for start in range(0, len(paths), batch_size):
        batch = {}
        for path in paths[start : start + batch_size]:
            try:
                batch[path] = read_photo(path)
            except InputError as error:
                report(error)
        yield batch


def _output_folder(chosen: Path | None) -> Path:
    """A folder with no records in it. Those of an earlier run are renamed, never overwritten."""
    folder = chosen or unused_path(Path("output", "demo"))
    if folder.is_file():
        raise InputError(f"{folder}: --output takes a folder, and this is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / RECORDS).exists():
        earlier = (folder / RECORDS).rename(unused_path(folder / f"earlier_{RECORDS}"))
        print(f"Moved an earlier run's records to {earlier}")
    return folder


def _print(graph: SceneGraph) -> None:
    from ..visualization import describe_relations

    found = ", ".join(dict.fromkeys(o.label for o in graph.objects))
    lines = describe_relations(graph) or [f"{found}: no relations" if found else "nothing found"]
    if len(lines) > PRINTED_RELATIONS:
        lines[PRINTED_RELATIONS:] = [f"and {len(lines) - PRINTED_RELATIONS} more"]
    name = graph.name if graph.name.isprintable() else ascii(graph.name)
    text, encoding = "\n  ".join([name, *lines]), sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _draw(photo: "Image", graph: SceneGraph, path: Path) -> bool:
    from ..visualization import draw_scene_graph

    try:
        with atomic_path(path) as partial:
            draw_scene_graph(photo, graph).save(partial, "JPEG", quality=92, subsampling=0)
    except OSError as error:  # such as a name that the suffix makes too long
        report(f"{path}: cannot be written: {error.strerror or error}")
        return False
    return True


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
