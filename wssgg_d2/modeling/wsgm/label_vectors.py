"""The word vectors of a model's labels. They are weights, so a model file needs no GloVe."""

import logging

import torch
from torch import Tensor, nn

from ...structures import InputError, Vocabulary
from ...text.word_vectors import label_vectors
from .layers import standardized

logger = logging.getLogger(__name__)


class LabelVectors(nn.Module):
    nouns: Tensor  # (V + 1, W); the last, for a noun that training never had, is zeros
    predicates: Tensor  # (1 + P, W); the first, for the background, is zeros

    def __init__(self, nouns: Vocabulary, predicates: Vocabulary, size: int, source: str) -> None:
        super().__init__()
        self.labels = [*nouns, *predicates]
        self.source = source
        self.register_buffer("nouns", torch.zeros(len(nouns) + 1, size))
        self.register_buffer("predicates", torch.zeros(1 + len(predicates), size))

    def fill(self) -> None:
        """Read the source, unless a checkpoint has brought the vectors. "" gives random ones."""
        if self.nouns.any():
            return
        # Not the global generator: every process must draw the same vectors.
        shape = len(self.labels), self.nouns.shape[1]
        vectors = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        if self.source:
            found = torch.from_numpy(label_vectors(self.labels, self.source))
            if found.shape != shape:
                raise InputError(
                    f"{self.source}: its vectors have {found.shape[1]} numbers, "
                    f"but MODEL.WSGM.WORD_SIZE is {shape[1]}"
                )
            # en_core_web_md has one vector for "cat" and "dog", and a matcher must tell them apart.
            _, places, counts = found.unique(dim=0, return_inverse=True, return_counts=True)
            unclear = (counts[places] > 1) | ~found.any(1)
            vectors = standardized(standardized(found) + vectors * unclear[:, None])
            if count := int(unclear.sum()):
                logger.info(
                    f"{self.source} has no vector of their own for {count} of "
                    f"{len(self.labels)} labels, which get a random part"
                )
        self.nouns[:-1], self.predicates[1:] = vectors.tensor_split([len(self.nouns) - 1])
