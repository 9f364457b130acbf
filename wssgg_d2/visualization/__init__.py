"""Scene graphs for people: a picture, and lines for the terminal."""

from .picture import draw_scene_graph
from .terminal import describe_relations

__all__ = ["describe_relations", "draw_scene_graph"]
