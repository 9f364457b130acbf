"""Vocabularies as users give them."""

import os
from pathlib import Path

from ..structures import InputError, Vocabulary
from .files import open_text

MAX_NAMES = 10_000


def read_vocabulary(source: str) -> Vocabulary:
    """Read a file with a name a line, or a comma-separated list."""
    if os.path.isfile(source):
        with open_text(source) as file:
            names = file.read().splitlines()
    elif "," not in source and ("/" in source or Path(source).suffix in {".txt", ".csv", ".json"}):
        raise InputError(f"{source}: no such vocabulary file")
    else:
        names = source.split(",")
    vocabulary = Vocabulary(name.strip() for name in names if name.strip())
    if not 0 < len(vocabulary) <= MAX_NAMES:
        raise InputError(
            f"{source[:200]!r} holds {len(vocabulary)} names; a vocabulary takes 1 to {MAX_NAMES}"
        )
    return vocabulary
