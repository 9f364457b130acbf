"""A model file, ready for photos."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL.Image import Image

from ..modeling import SceneGraphModel
from ..structures import InputError, SceneGraph, Vocabulary
from .feed import inference_batch_size
from .model_file import SHIPPED_MODEL, ModelFile
from .weights import build_model, restore


class Predictor:
    """Gives short graphs, or the `top` relations, in the model's words or in the given ones."""

    def __init__(
        self,
        weights: str | Path | None = None,
        *,
        objects: Vocabulary | None = None,
        predicates: Vocabulary | None = None,
        top: int | None = None,
        device: str = "auto",
    ) -> None:
        weights = weights or SHIPPED_MODEL
        stored = ModelFile.read(weights)
        stored.cfg.MODEL.DEVICE = device
        model = build_model(stored.cfg)
        if not isinstance(model, SceneGraphModel):
            raise InputError(f"{weights}: a detector alone; train heads on it, as MODEL.WEIGHTS")
        restore(model, stored, weights)
        self.model = model.eval()
        self.request = model.request(objects, predicates)
        self.top = top
        self.batch_size = inference_batch_size(model)

    @torch.inference_mode()
    def __call__(self, photos: Sequence[Image]) -> list[SceneGraph]:
        """The graphs of upright RGB photos, such as `read_photo` gives."""
        if not photos:
            return []
        outputs = self.model([{"photo": photo} for photo in photos], self.request, self.top)
        graphs = [output["scene_graph"] for output in outputs]
        return [graph.subgraph(graph.related()) for graph in graphs] if self.top else graphs
