"""Captions to ungrounded scene graphs."""

from collections.abc import Iterable, Iterator

from ..structures import SceneGraph
from .clauses import link
from .phrases import chunk
from .tagging import classify

MAX_CAPTION_LENGTH = 1000


class CaptionParser:
    """Rules over the word classes that spaCy's small English model suggests."""

    def __init__(self) -> None:
        import spacy

        unused = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
        self._tagger = spacy.load("en_core_web_sm", exclude=unused)
        self._tagger.tokenizer.infix_finditer = spacy.util.compile_infix_regex([r"[,;/]"]).finditer

    def parse(self, captions: Iterable[str]) -> Iterator[SceneGraph]:
        """A graph for each caption, in order, in the caption's own words."""
        for tokens in self._tagger.pipe(map(_cleaned, captions), batch_size=256):
            yield link(chunk(classify([(token.text, token.tag_) for token in tokens])))


def _cleaned(caption: str) -> str:
    # Lower case, as the tagger takes Title Case for names.
    return " ".join(caption.lower().split()) if len(caption) <= MAX_CAPTION_LENGTH else ""
