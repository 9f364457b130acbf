from dataclasses import dataclass
from pathlib import Path

from ..structures import SceneGraph, Vocabulary


@dataclass
class Dataset:
    """Records, where their photos lie, and the closed vocabularies of a format that has them."""

    name: str
    graphs: list[SceneGraph]
    image_root: Path
    objects: Vocabulary | None = None
    predicates: Vocabulary | None = None

    def photo_path(self, graph: SceneGraph) -> Path | None:
        return self.image_root / graph.file_name if graph.file_name else None
