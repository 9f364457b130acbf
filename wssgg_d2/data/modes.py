"""What each task gives a model by definition: nothing, boxes, or boxes and their labels."""

from ..structures import InputError, SceneGraph
from .dataset import Dataset
from .examples import Example

MODES = ("sgdet", "sgcls", "predcls")


def given_example(dataset: Dataset, graph: SceneGraph, mode: str, photos: bool) -> Example:
    """The photo, or without `photos` its size, and what the mode gives. Empty for text alone."""
    example: Example = {}
    if not photos:
        if not (graph.width and graph.height and mode == "predcls"):
            raise InputError(
                f"{dataset.name}: without photos, the mode must be predcls and "
                f"{graph.name} needs its width and height"
            )
        example["size"] = graph.width, graph.height
    elif path := dataset.photo_path(graph):
        example["path"] = path
    if example and mode != "sgdet":
        # Sorted, as the order that boxes share with label nodes would give the links away.
        given = sorted((o.box, o.label) for o in graph.objects if o.box)
        example["given_boxes"] = [box for box, _ in given]
        if mode == "predcls":
            example["given_labels"] = [label for _, label in given]
    return example
