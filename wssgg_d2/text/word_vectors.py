"""Pretrained vectors for labels, from a GloVe text file or a spaCy pipeline."""

import os
from collections.abc import Sequence

import numpy as np

from ..structures import InputError

SPACY_PREFIX = "en_core_web_"


def label_vectors(labels: Sequence[str], source: str) -> np.ndarray:
    """(labels, size): the mean vector of each label's words, or zeros if none of them is known."""
    phrases = [label.lower().replace("_", " ").split() for label in labels]
    read = _from_spacy if source.startswith(SPACY_PREFIX) else _from_text_file
    known = read(source, {word for phrase in phrases for word in phrase})
    if not known:
        raise InputError(f"{source}: has a vector for none of {', '.join(labels[:5])}...")
    blank = np.zeros_like(next(iter(known.values())))
    found = ([known[word] for word in phrase if word in known] for phrase in phrases)
    return np.stack([np.mean(vectors or [blank], axis=0) for vectors in found])


def _from_spacy(name: str, words: set[str]) -> dict[str, np.ndarray]:
    import spacy

    try:
        vocab = spacy.load(name, config={"nlp": {"pipeline": []}}).vocab
    except OSError as error:
        raise InputError(f"{name}: not installed; run `python -m spacy download {name}`") from error
    return {word: np.asarray(vocab.get_vector(word)) for word in words if vocab.has_vector(word)}


def _from_text_file(path: str, words: set[str]) -> dict[str, np.ndarray]:
    """A word and its numbers a line. Only the wanted lines are parsed, as files run to 5 GB."""
    if not os.path.isfile(os.path.expanduser(path)):
        raise InputError(f"{path}: no such file of word vectors")
    known: dict[str, np.ndarray] = {}
    with open(os.path.expanduser(path), encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            word, *rest = line.split(maxsplit=1) or [""]
            # glove.840B has entries such as "at name@domain.com", after the plain word's own.
            if word not in words or word in known:
                continue
            try:
                vector = np.array("".join(rest).split(), dtype=np.float32)
            except ValueError as error:
                raise InputError(f"{path}: line {number} is not a word and numbers") from error
            size = len(next(iter(known.values()), vector))
            if len(vector) != size or not size or not np.isfinite(vector).all():
                raise InputError(f"{path}: line {number} is cut short or damaged")
            known[word] = vector
    return known
