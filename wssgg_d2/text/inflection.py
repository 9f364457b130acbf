"""Singular nouns and base forms of verbs, by rule: no model is needed."""

import re
from functools import lru_cache

from .word_lists import headwords, word_set


def singular(noun: str) -> str:
    """The singular of a lower-case noun or compound. "people" and "scissors" stay as they are."""
    invariant, irregular = word_set("invariant_nouns"), headwords("plurals")
    modifiers, space, head = noun.rpartition(" ")
    # "wine glasses" are not spectacles.
    if noun in invariant or (head in invariant and head != "glasses"):
        return noun
    if head in irregular:
        head = irregular[head]
    elif re.search(r"(?<!ra)(?<!do)(?<!speci)(?<!abdo)men$", head) and len(head) > 4:
        head = head[:-2] + "an"
    elif re.search(r"..ies$", head):
        head = head[:-3] + "y"
    elif re.search(r"(ss|sh|ch|.[aeiou]x|zz)es$", head):
        head = head[:-2]
    elif re.search(r".[^sui]s$", head):
        head = head[:-1]
    return modifiers + space + head


@lru_cache(maxsize=50_000)
def known_verb(word: str) -> str | None:
    """The base form of a word that is a form of a listed verb."""
    irregular = headwords("verb_forms")
    if word in irregular:
        return irregular[word]
    bases = (word, *_possible_bases(word))
    return next((b for b in bases if b in word_set("verbs") or irregular.get(b) == b), None)


def base_verb(word: str) -> str:
    """The base form of any verb: "riding" and "rides" give "ride"."""
    return known_verb(word) or next(iter(_possible_bases(word)), word)


def _possible_bases(word: str) -> list[str]:
    """What spelling allows, likeliest first."""
    if match := re.fullmatch(r"(.*[aeiouy].*)(?:ing|(?<!e)ed)", word):
        stem = match[1]
        if stem.endswith("i") and word.endswith("ed"):
            return [stem[:-1] + "y", stem, stem + "e"]
        if re.search(r"([^lsfz])\1$", stem):
            return [stem[:-1], stem]
        if re.search(
            r"^[^aeiou]*[aeiou][^aeiouwxy]$|([cvuz]|[^aeioulr]l|[^aeo]at|[^aeo]ur|[^s]s|[adr]g)$",
            stem,
        ):
            return [stem + "e", stem]
        return [stem, stem + "e", stem[:-1]] if stem.endswith("ll") else [stem, stem + "e"]
    return [singular(word), word[:-1]] if singular(word) != word and word.endswith("s") else []
