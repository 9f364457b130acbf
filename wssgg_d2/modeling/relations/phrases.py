"""Nouns and predicates as vectors, so that a vocabulary is an input rather than a layer's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...structures import Vocabulary


@dataclass
class Phrases:
    text: Tensor  # (P, T) from the extractor's text encoder; T is 0 where it has none
    words: Tensor  # (P, W) marks the words that training has seen


class PhraseEmbedding(nn.Module):
    """Pretrained text, which places any phrase, plus learned vectors of the words in training."""

    def __init__(self, known: Iterable[str], text_size: int, width: int) -> None:
        super().__init__()
        self.words = Vocabulary(word for phrase in known for word in _words(phrase))
        self.text_weight = nn.Parameter(torch.randn(text_size, width))
        # Without text, the words must tell phrases apart from the start.
        scale = 0.1 if text_size else 1.0
        self.word_weight = nn.Parameter(scale * torch.randn(len(self.words), width))

    def prepare(self, phrases: Sequence[str], text: Tensor) -> Phrases:
        words = torch.zeros(len(phrases), len(self.words))
        for row, phrase in enumerate(phrases):
            words[row, [self.words.index(w) for w in _words(phrase) if w in self.words]] = 1
        return Phrases(text, words.to(text.device))

    def forward(self, phrases: Phrases) -> Tensor:
        return phrases.text @ self.text_weight + phrases.words @ self.word_weight


def _words(phrase: str) -> list[str]:
    return phrase.lower().split()
