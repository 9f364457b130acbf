"""Who does what to whom: phrases become a graph, in one pass from left to right."""

from dataclasses import dataclass, field

from ..structures import Relation, SceneGraph, SceneObject
from .inflection import base_verb
from .phrases import Phrase
from .roles import is_alive, role

_PRONOUN_NOUNS = {"he": "man", "she": "woman", "they": "people"}
_RECIPROCALS = {"each other", "one another", "another"}
# "A hill covered in snow" is passive, although it has no "by".
_COVERING = {"cover", "surround", "line"}
# These participles describe the noun before them, not the subject.
_DESCRIBING = _COVERING | {"fill", "top", "make", "load", "decorate", "attach", "contain"}


@dataclass
class _Link:
    """A predicate that waits for its object. It stays open for "a plate and a fork"."""

    sources: list[int]
    verb: str = ""
    preposition: str = ""
    passive: bool = False
    negated: bool = False
    targets: list[int] = field(default_factory=list)


@dataclass
class _Clause:
    subjects: list[int] = field(default_factory=list)
    actors: list[int] = field(default_factory=list)  # who does the latest verb
    latest: list[int] = field(default_factory=list)  # the latest noun, or list of nouns
    link: _Link | None = None
    earlier: _Link | None = None  # the link before that one
    verb: str = ""
    is_finite: bool = False
    negated: bool = False
    gap: list[int] = field(default_factory=list)  # "the hat" in "the hat a man wears"
    fronted: _Link | None = None  # "on the table" in "on the table is a vase"


def link(phrases: list[Phrase]) -> SceneGraph:
    return _Reader(phrases).read()


class _Reader:
    def __init__(self, phrases: list[Phrase]) -> None:
        self.phrases = phrases
        self.position = 0
        self.objects: list[SceneObject] = []
        self.triples: list[tuple[int, str, int]] = []
        self.clause = _Clause()
        self.topic: list[int] = []  # what "it" means when its own clause does not say

    def read(self) -> SceneGraph:
        for self.position, phrase in enumerate(self.phrases):
            if phrase.kind == "N":
                self._noun(phrase)
            elif phrase.kind in "vge":
                self._verb(phrase)
            elif phrase.kind == "P":
                self._preposition(phrase.text)
            elif phrase.kind == "i":
                self._pronoun(phrase.text)
            elif phrase.kind == "A":
                self._adjectives(phrase)
            elif phrase.kind == "b":
                self._choose_actors(phrase)
                self.clause.link = None
            elif phrase.kind == "!":
                self.clause.negated = True
            elif phrase.kind == "." or (phrase.kind == ";" and self._kind(1) in "Ni"):
                self.clause = _Clause()
        relations = [Relation(*triple) for triple in dict.fromkeys(self.triples)]
        return SceneGraph(objects=self.objects, relations=relations)

    def _at(self, offset: int) -> Phrase:
        index = self.position + offset
        return self.phrases[index] if 0 <= index < len(self.phrases) else Phrase(".")

    def _kind(self, offset: int) -> str:
        return self._at(offset).kind

    def _label(self, nodes: list[int]) -> str:
        return self.objects[nodes[-1]].label if nodes else ""

    def _add(self, phrase: Phrase) -> int:
        """Add a noun's node, and those of its owners."""
        node = len(self.objects)
        self.objects.append(SceneObject(phrase.text, attributes=tuple(phrase.attributes)))
        if phrase.owner:
            self.triples.append((self._add(phrase.owner), "have", node))
        return node

    def _describe(self, nodes: list[int], attributes: list[str]) -> None:
        for node in [] if self.clause.negated else nodes:
            self.objects[node].attributes += tuple(attributes)

    def _adjectives(self, phrase: Phrase) -> None:
        if self._kind(1) != "t":  # "ready to" describes nothing
            clause = self.clause
            described = clause.latest if self._kind(-1) == "N" else clause.actors
            self._describe(described, phrase.attributes)

    def _noun(self, phrase: Phrase) -> None:
        clause, before = self.clause, self._kind(-1)
        if phrase.determiner == "no" or self._at(-1).text == "without":
            clause.link = None
        elif before == "b" and clause.actors and self._kind(1) == ".":
            self._describe(clause.actors, [*phrase.attributes, phrase.text])
        elif before in "&," and clause.subjects and not clause.link and not clause.verb:
            clause.subjects.append(self._add(phrase))
        elif clause.link and (not clause.link.targets or self._continues_list(phrase)):
            self._fill(clause.link, [self._add(phrase)])
        else:
            self._open_clause([self._add(phrase)])

    def _continues_list(self, phrase: Phrase) -> bool:
        """Whether the noun after "and" is one more object, and not a new clause's subject."""
        clause, after = self.clause, self._kind(1)
        if self._kind(-1) not in "&," or not clause.subjects:
            return self._kind(-1) == "&"
        if after in "vb":
            return not clause.is_finite and not clause.verb
        if clause.link and clause.link.preposition in {"with", "of", "between"}:
            return after != "g" or not is_alive(phrase.text) or not clause.verb
        is_parallel = after == "P" and clause.link and self._at(1).text == clause.link.preposition
        new_actor = is_alive(phrase.text) and not is_alive(self._label(clause.latest))
        return not (is_parallel or (new_actor and after in "gP") or (after == "g" and clause.verb))

    def _open_clause(self, nodes: list[int]) -> None:
        old = self.clause
        self.clause = _Clause(nodes, nodes, nodes)
        if old.fronted and not old.subjects:
            self._fill(_Link(nodes, preposition=old.fronted.preposition), old.fronted.targets)
            self.clause.latest = nodes
        elif self._kind(-1) in "Nw":
            self.clause.gap = old.latest
        self.topic = self.topic or nodes

    def _pronoun(self, text: str) -> None:
        clause, link = self.clause, self.clause.link
        if not link or link.targets:
            if self.topic or text in _PRONOUN_NOUNS:
                self._open_clause(
                    list(self.topic) or [self._add(Phrase("N", _PRONOUN_NOUNS[text]))]
                )
        elif text in _RECIPROCALS and link.sources:
            if len(link.sources) == 1:
                link.sources = [*link.sources, self._add(Phrase("N", self._label(link.sources)))]
            *link.sources, other = link.sources
            self._fill(link, [other])
        else:
            self._refer_back(link, wants_person=text in {"him", "her"})

    def _refer_back(self, link: _Link, wants_person: bool = False) -> None:
        """Complete a link whose object is "it", "him" or unsaid."""
        earlier = self.clause.earlier
        if earlier and (earlier.preposition == "with" or earlier.verb == "have"):
            # "A plate with food on it": the food is on the plate, and that is all.
            self.triples = [
                (s, p, o)
                for s, p, o in self.triples
                if not (s in earlier.sources and o in earlier.targets)
            ]
            link.sources, candidates = earlier.targets, earlier.sources
        else:
            candidates = [n for n in self.topic if n not in link.sources] or [
                n for n in range(len(self.objects)) if n not in link.sources
            ][-1:]
        if wants_person:
            candidates = [n for n in candidates if is_alive(self.objects[n].label)]
        self._fill(link, candidates)

    def _choose_actors(self, phrase: Phrase) -> None:
        clause, before = self.clause, self._kind(-1)
        if before == "w":
            clause.actors = clause.latest
        elif before == "N" and phrase.kind in "vb":
            is_embedded = clause.is_finite and clause.latest != clause.subjects
            clause.actors = clause.latest if is_embedded else clause.subjects
            clause.is_finite = True
        elif before == "N" and self._describes_latest(phrase):
            clause.actors = clause.latest
        elif before == ";" or not clause.actors:
            clause.actors = clause.subjects or self.topic
        if before in "&,;":
            clause.negated = False

    def _describes_latest(self, participle: Phrase) -> bool:
        """Whether a participle belongs to the noun just before it, and not to the subject."""
        clause = self.clause
        noun, actor = self._label(clause.latest), self._label(clause.actors)
        verb, way_in = base_verb(participle.text), clause.link
        if not way_in or role(noun) == "clothing" and is_alive(actor):
            return False
        if verb in _DESCRIBING and not (is_alive(actor) and self._at(1).text == "by"):
            return True
        if is_alive(noun):
            is_mount = role(noun) == "animal" and role(actor) == "person" and not clause.verb
            return not is_mount
        if is_alive(actor):
            return (
                participle.kind == "e"
                and bool(clause.verb)
                or role(noun) == "body"
                and self._at(1).kind == "P"
                and verb not in _POSTURES
            )
        if way_in.preposition == "with":
            return verb not in _POSTURES or self._kind(2) == "i" or role(actor) == "scene"
        return bool(clause.verb)

    def _verb(self, phrase: Phrase) -> None:
        clause, after = self.clause, self._at(1)
        self._choose_actors(phrase)
        verb = clause.verb = base_verb(phrase.text)
        link = self._start(_Link(clause.actors, verb))
        link.passive = phrase.kind == "e" and (
            after.text == "by"
            and verb not in _POSTURES
            or after.text in {"with", "in"}
            and verb in _COVERING
        )
        if after.kind in "Ni" or (after.kind == "P" and self._kind(2) in "Ni"):
            return
        if clause.gap:
            link.preposition = after.text if after.kind == "P" else ""
            self._fill(link, clause.gap)
        elif after.kind not in "tAe" and phrase.kind != "v":
            self._describe(clause.actors, [phrase.text])

    def _preposition(self, text: str) -> None:
        clause, link = self.clause, self.clause.link
        has_object = self._kind(1) in "Ni"
        if link and self._kind(-1) in "vge":
            link.preposition = "" if link.passive else text
        elif has_object:
            link = self._start(self._attached(text, self._at(1).text))
            if not clause.subjects:
                clause.fronted = link
        else:
            link = self._start(_Link(clause.actors, preposition=text))
        if not has_object and not link.targets:
            earlier = clause.earlier
            if clause.gap:
                self._fill(link, clause.gap)
            elif earlier and (earlier.preposition == "with" or earlier.verb == "have"):
                if text.endswith(" of") or text in {"inside", "nearby", "underneath", "behind"}:
                    self._refer_back(link)

    def _attached(self, preposition: str, noun: str) -> _Link:
        """The link of a prepositional phrase that does not follow its verb."""
        clause = self.clause
        actor, latest = self._label(clause.actors), self._label(clause.latest)
        way_in = clause.link
        if self._kind(-1) != "N" or not way_in:
            sources = clause.latest if self._kind(-1) == "w" else clause.actors
            return _Link(sources, preposition=preposition)
        if (
            preposition == "with"
            and way_in.verb
            and not way_in.preposition
            and way_in.verb not in _HOLDING
        ):
            if is_alive(actor) and (
                role(noun) == "tool" or role(noun) == "body" and self._at(1).determiner in _OWN
            ):
                return _Link(clause.actors, way_in.verb, preposition)
        if preposition in {"of", "full of"}:
            to_latest = True
        elif role(noun) == "clothing" and preposition in {"in", "with"}:
            to_latest = role(latest) == "person" or role(actor) != "person"
        elif preposition == "with":
            is_company = is_alive(actor) and (
                is_alive(noun) or role(noun) == "tool" or self._at(1).determiner in _OWN
            )
            to_latest = not is_company and not (is_alive(actor) and role(latest) == "scene")
        elif role(noun) == "body":
            to_latest = not way_in.preposition or way_in.preposition == "with"
        elif role(latest) in {"clothing", "scene", "body"} or role(noun) == "scene":
            to_latest = False
        elif way_in.preposition == "with" or way_in.verb == "have":
            to_latest = not is_alive(actor)
        else:
            to_latest = False
        return _Link(clause.latest if to_latest else clause.actors, preposition=preposition)

    def _start(self, link: _Link) -> _Link:
        clause = self.clause
        link.negated = clause.negated
        if clause.link and clause.link.targets:
            clause.earlier = clause.link
        clause.link = link
        return link

    def _fill(self, link: _Link, targets: list[int]) -> None:
        link.targets += targets
        self.clause.latest = link.targets
        for source in [] if link.negated else link.sources:
            self.triples += [self._triple(source, link, t) for t in targets if t != source]

    def _triple(self, source: int, link: _Link, target: int) -> tuple[int, str, int]:
        predicate = f"{link.verb} {link.preposition}".strip()
        source_role, target_role = (role(self.objects[n].label) for n in (source, target))
        if link.passive:
            return target, link.verb, source
        if predicate == "of":
            contents = {"vessel": "in", "plate": "on"}
            return target, contents.get(source_role, "have"), source
        if predicate in {"in", "with", "have", "dress in", "have on"} and (
            source_role,
            target_role,
        ) == ("person", "clothing"):
            return source, "wear", target
        return source, predicate, target


_POSTURES = {
    "sit",
    "stand",
    "lie",
    "lay",
    "park",
    "rest",
    "walk",
    "drive",
    "travel",
    "fly",
    "go",
    "float",
    "stop",
    "seat",
    "ride",
    "move",
    "perch",
    "dock",
}
_HOLDING = {"hold", "carry", "wear", "have", "play"}
_OWN = {"his", "her", "its", "their"}
