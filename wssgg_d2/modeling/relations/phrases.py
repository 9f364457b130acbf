"""Nouns and predicates as vectors, so that a vocabulary is an input rather than a layer's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from ...structures import Vocabulary


@dataclass
class Phrases:
    text: Tensor  # (P, T) from the extractor's text encoder; T is 0 where it has none
    words: Tensor  # (P, W) marks the words that occur in the phrases of training

    @classmethod
    def of(cls, phrases: Sequence[str], text: Tensor, learned: Iterable[str]) -> Self:
        known = _words(learned)
        words = torch.zeros(len(phrases), len(known))
        for row, phrase in enumerate(phrases):
            words[row, [known.index(word) for word in _words([phrase]) if word in known]] = 1
        return cls(text, words.to(text.device))


class PhraseEmbedding(nn.Module):
    """Pretrained text, which places any phrase, plus learned vectors of the words in training."""

    def __init__(self, learned: Iterable[str], text_size: int, width: int) -> None:
        super().__init__()
        self.text_weight = nn.Parameter(torch.randn(text_size, width))
        # Without text, the words must tell phrases apart from the start.
        scale = 0.1 if text_size else 1.0
        self.word_weight = nn.Parameter(scale * torch.randn(len(_words(learned)), width))

    def forward(self, phrases: Phrases) -> Tensor:
        return phrases.text @ self.text_weight + phrases.words @ self.word_weight


def _words(phrases: Iterable[str]) -> Vocabulary:
    return Vocabulary(word for phrase in phrases for word in phrase.lower().split())
