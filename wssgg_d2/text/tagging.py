"""Word classes: a tagger's guesses, corrected by word lists and by what captions are like.

A class is one character, so that the grammar can be written as regular expressions:

    n noun        a adjective   # number      d determiner   o his, her, its    s 's
    v verb        g -ing form   e participle  b be           t infinitive's to  ! not
    p preposition i pronoun     w that, who   & and          , comma            ; while
    . full stop   r adverb, or anything else that says nothing of the graph
"""

from dataclasses import dataclass
from functools import cache

from .inflection import known_verb, singular
from .word_lists import headwords, rows, word_set

_PENN_CLASSES = {
    **dict.fromkeys(["NN", "NNS", "NNP", "NNPS", "FW"], "n"),
    **dict.fromkeys(["JJ", "JJR", "JJS"], "a"),
    **dict.fromkeys(["VB", "VBP", "VBZ"], "v"),
    **{"VBG": "g", "VBN": "e", "VBD": "e", "CD": "#", "DT": "d"},
}


@dataclass(slots=True)
class Word:
    text: str
    kind: str


def classify(tagged: list[tuple[str, str]]) -> list[Word]:
    """Words with their classes, from lower-case tokens with Penn Treebank tags."""
    words = _joined([Word(text, _first_guess(text, tag)) for text, tag in tagged])
    words = [Word("", "."), *(word for word in words if word.kind != "r"), Word("", ".")]
    has_verb = False
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        word.kind = _in_context(before, word, after, has_verb)
        has_verb = word.kind in "vgb" or (has_verb and word.kind not in ".;w")
    return words[1:]


@cache
def known_nouns() -> frozenset[str]:
    lists = ["everyday_nouns", "noun_synonyms", "noun_kinds", "idioms", "compounds"]
    return frozenset(singular(noun) for name in lists for noun in word_set(name))


@cache
def _fixed_classes() -> dict[str, str]:
    classes = {word: row[0][0] for row in rows("word_classes") for word in row[1:]}
    classes |= dict.fromkeys(word_set("prepositions"), "p")
    return classes | dict.fromkeys(headwords("numbers"), "#") | {",": ",", ":": ";"}


def _first_guess(text: str, tag: str) -> str:
    if text in _fixed_classes():
        return _fixed_classes()[text]
    kind = _PENN_CLASSES.get(tag, "r")
    if not any(map(str.isalnum, text)):
        return "r"
    if (verb := known_verb(text)) and verb != text and text not in known_nouns():
        if text.endswith("ing"):
            return "g"
        if not text.endswith("s"):
            return "e"
    return "n" if kind in "r#" and singular(text) in known_nouns() else kind


def _joined(words: list[Word]) -> list[Word]:
    """Make one word of each listed compound and two-word preposition."""
    joined: list[Word] = []
    for word in words:
        pair = f"{joined[-1].text} {word.text}" if joined else ""
        if pair in _fixed_classes():
            joined[-1] = Word(pair, _fixed_classes()[pair])
        elif pair and singular(pair) in known_nouns():
            joined[-1] = Word(pair, "n")
        else:
            joined.append(word)
    return joined


def _in_context(before: Word, word: Word, after: Word, has_verb: bool) -> str:
    text, kind = word.text, word.kind
    verb, is_noun = known_verb(text), singular(text) in known_nouns()
    opens_phrase = before.kind in "do#sa"
    if text == "to" and known_verb(after.text) == after.text and after.text not in known_nouns():
        return "t"
    if text == "her" and after.kind not in "nae#":
        return "i"
    if text in {"that", "this"}:
        return "w" if before.kind in "n," and text == "that" else "d"
    if kind == "s" and before.kind != "n":
        return "o" if before.text == "it" and after.kind in "na" else "b"
    if kind not in "nvgea":
        return kind
    if before.kind == "t":
        return "v"
    if kind == "a":
        ends_phrase = after.kind not in "nage&,#v"
        return (
            "n" if ends_phrase and (is_noun or before.kind in "do") and before.kind != "b" else "a"
        )
    if kind in "ge":
        if after.kind in "na" and (
            opens_phrase or before.kind in "p." or before.text in {"has", "have"}
        ):
            return "a" if kind == "e" or opens_phrase else kind
        return "n" if before.kind in "dos" or (before.kind == "a" and kind == "g") else kind
    if kind == "v":
        misplaced = opens_phrase or before.kind in "p.gv"
        return (
            "n" if (misplaced and verb != "have") or (is_noun and (has_verb or not verb)) else "v"
        )
    if verb and before.kind in "niw" and (not has_verb or before.kind != "n"):
        # A verb agrees with its subject: "a man rides", "men ride".
        plural = singular(before.text) != before.text or before.text == "people"
        agrees = plural == (verb == text) or before.kind != "n"
        if agrees and (
            after.kind in "do#" or (not is_noun and after.kind in "pna" and after.text != "of")
        ):
            return "v"
    return "n"
