"""Chunking: words become noun phrases, verbs and prepositions."""

import re
from dataclasses import dataclass, field

from .inflection import singular
from .tagging import Word
from .word_lists import headwords, word_set

_PHRASE = re.compile(
    r"(?P<N>[do#]*(?:a(?:[,&]*a)*,?|n+(?=a+n)|#)*n+)"
    r"|(?P<A>a(?:[,&]*a)*)"
    r"|(?P<P>p+)"
    r"|."
)
# "sit down on" is "sit on".
_PARTICLES = {"up", "down", "out", "around", "outside", "over"}
_MATERIALS = word_set("materials")


@dataclass(slots=True)
class Phrase:
    """`kind` is N for a noun phrase, A for adjectives, P for a preposition, else a word's class."""

    kind: str
    text: str = ""
    attributes: list[str] = field(default_factory=list)
    determiner: str = ""
    owner: "Phrase | None" = None  # "man" in "a man's hat"


def chunk(words: list[Word]) -> list[Phrase]:
    phrases: list[Phrase] = []
    for match in _PHRASE.finditer("".join(word.kind for word in words)):
        span = words[match.start() : match.end()]
        if match.lastgroup == "N":
            noun = _noun_phrase(span)
            if [phrase.kind for phrase in phrases[-2:]] == ["N", "s"]:
                noun.owner = phrases[-2]
                del phrases[-2:]
            phrases.append(noun)
        elif match.lastgroup == "A":
            phrases.append(Phrase("A", attributes=[w.text for w in span if w.kind == "a"]))
        elif match.lastgroup == "P":
            _add_preposition(phrases, [word.text for word in span])
        elif span[0].kind not in "do":
            phrases.append(Phrase(span[0].kind, span[0].text))
    return phrases


def _noun_phrase(words: list[Word]) -> Phrase:
    start = len(words) - 1
    while start and words[start - 1].kind == "n" and words[start - 1].text not in _MATERIALS:
        start -= 1
    return Phrase(
        "N",
        singular(" ".join(word.text for word in words[start:])),
        [headwords("numbers").get(w.text, w.text) for w in words[:start] if w.kind in "an#"],
        words[0].text if words[0].kind in "do" else "",
    )


def _add_preposition(phrases: list[Phrase], words: list[str]) -> None:
    """Append a preposition, unless it ends "a group of", "a photo of" or "on top of"."""
    last = phrases[-1] if phrases else Phrase(".")
    if words == ["of"] and last.kind in "N#":
        head = last.text.rpartition(" ")[2]
        if head in word_set("places") and len(phrases) > 1 and phrases[-2].kind == "P":
            sides = [side for side in last.attributes if side in word_set("places")]
            phrases.pop()
            phrases[-1].text = " ".join([phrases[-1].text, *sides, last.text, "of"])
            return
        is_photo = (
            len(phrases) < 4
            and head in word_set("depictions")
            and not any(p.kind == "N" for p in phrases[:-1])
        )
        if last.kind == "#" or head in word_set("quantities") or is_photo:
            phrases.pop()
            return
    if len(words) > 1 and words[0] in _PARTICLES and words[1] != "of":
        words = words[1:]
    if words != ["of"] or last.kind != ".":
        phrases.append(Phrase("P", " ".join(words)))
