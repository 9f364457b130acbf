"""What the grammar knows of the world: which nouns act, are worn, hold things or are tools."""

from functools import lru_cache

from ..structures import Vocabulary
from .alignment import NounAligner
from .word_lists import headwords

_general = NounAligner(Vocabulary(["person", "animal", "clothing", "vehicle"]))


@lru_cache(maxsize=50_000)
def role(noun: str) -> str:
    """One of the headwords of `words/roles.txt`, "person", "animal", "vehicle" or ""."""
    listed = headwords("roles")
    return listed.get(noun) or _general(noun) or listed.get(noun.rpartition(" ")[2], "")


def is_alive(noun: str) -> bool:
    return role(noun) in {"person", "animal"}
