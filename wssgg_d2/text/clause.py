"""What the reader remembers of the clause that it is in."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Noun:
    node: int
    label: str
    determiner: str


@dataclass
class Link:
    """A predicate that waits for its object, and stays open for more: "a plate and a fork"."""

    sources: list[Noun]
    verb: str = ""
    preposition: str = ""
    passive: bool = False
    negated: bool = False
    targets: list[Noun] = field(default_factory=list)

    @property
    def is_having(self) -> bool:
        return self.preposition == "with" or self.verb == "have"


@dataclass
class Clause:
    subjects: list[Noun] = field(default_factory=list)
    actors: list[Noun] = field(default_factory=list)  # who does the latest verb
    latest: list[Noun] = field(default_factory=list)  # the latest noun, or list of nouns
    link: Link | None = None
    earlier: Link | None = None  # the link before that one, "of" aside
    verb: str = ""
    is_finite: bool = False
    negated: bool = False
    gap: list[Noun] = field(default_factory=list)  # "the hat" in "the hat a man wears"

    @property
    def actor(self) -> str:
        return self.actors[-1].label if self.actors else ""

    @property
    def last_noun(self) -> str:
        return self.latest[-1].label if self.latest else ""

    @property
    def way_in(self) -> Link | None:
        """The link that led to the latest noun, "of" aside."""
        return self.earlier if self.link and self.link.preposition == "of" else self.link

    def start(self, link: Link) -> Link:
        link.negated = self.negated
        if self.link and self.link.targets:
            self.earlier = self.way_in
        self.link = link
        return link
