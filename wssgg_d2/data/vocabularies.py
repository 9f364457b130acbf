"""Vocabularies as users give them."""

import csv
import os
import re
from pathlib import Path

import msgspec

from ..structures import InputError, Vocabulary
from .files import open_text

MAX_NAMES = 10_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def read_vocabulary(source: str) -> Vocabulary:
    """Read a file with a name a line, or a comma-separated list."""
    if os.path.isdir(source) and "/" in source:
        raise InputError(f"{source}: a folder, not a vocabulary file")
    if os.path.exists(source) and not os.path.isdir(source):
        names = _read_names(source)
    elif "," not in source and ("/" in source or Path(source).suffix in {".txt", ".csv", ".json"}):
        raise InputError(f"{source}: no such vocabulary file")
    else:
        names = source.split(",")
    vocabulary = Vocabulary(name.strip() for name in names if name.strip())
    if not 0 < len(vocabulary) <= MAX_NAMES:
        raise InputError(
            f"{source[:200]!r} holds {len(vocabulary)} names; a vocabulary takes 1 to {MAX_NAMES}"
        )
    for name in filter(_CONTROL.search, vocabulary):
        raise InputError(f"{source[:200]}: {name[:60]!r} is not one name; write a name a line")
    return vocabulary


def _read_names(path: str) -> list[str]:
    with open_text(path) as file:
        text = file.read()
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        try:
            return msgspec.json.decode(text, type=list[str])
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}: not a JSON list of names: {error}") from error
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    if suffix != ".csv" and len(lines) > 1:
        return [line.rstrip().rstrip(",") for line in lines]

    try:
        rows = [[*filter(str.strip, row)] for row in csv.reader(lines, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from error
    for row in (row for row in rows if len(rows) > 1 and len(row) > 1):
        raise InputError(f"{path}: the row {','.join(row)[:60]!r} has several columns; keep one")
    return [name for row in rows for name in row]
