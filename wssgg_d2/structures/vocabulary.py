from collections.abc import Iterable, Iterator


class Vocabulary:
    """Distinct names in a fixed order, spelled as the user gave them."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = tuple(dict.fromkeys(names))
        self._indices = {name: index for index, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        return self._indices[name]

    def __getitem__(self, index: int) -> str:
        return self.names[index]

    def __contains__(self, name: object) -> bool:
        return name in self._indices

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.names == other.names

    def __repr__(self) -> str:
        return f"Vocabulary({list(self.names)})"
