"""A plain Faster R-CNN, for training the detector that the heads later stand on."""

from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.structures import Instances
from torch import nn

from ..data.detection import DetectorInput, DetectorTrainingInput
from ..data.examples import Example
from ..structures import SceneGraph, SceneObject


@META_ARCH_REGISTRY.register()
class Detector(nn.Module):
    """Detectron2's `GeneralizedRCNN`, taking our examples and giving graphs without relations."""

    @configurable
    def __init__(
        self,
        *,
        detector: GeneralizedRCNN,
        to_input: DetectorInput,
        to_training_input: DetectorTrainingInput,
    ) -> None:
        super().__init__()
        self.detector = detector
        self.to_input = to_input
        self.to_training_input = to_training_input

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {
            "detector": GeneralizedRCNN(cfg),
            "to_input": DetectorInput.from_config(cfg),
            "to_training_input": DetectorTrainingInput.from_config(cfg),
        }

    def forward(self, examples: list[Example]) -> Any:
        if self.training and not examples:  # All unreadable, yet other processes await a step.
            return {"loss_cls": 0 * self.detector.roi_heads.box_predictor.cls_score.bias.sum()}
        if self.training:
            random = np.random.default_rng(int(torch.randint(2**31, ())))
            return self.detector(
                [self.to_training_input(e["photo"], e["record"], random) for e in examples]
            )
        found = [self.detector([self.to_input(e["photo"])])[0]["instances"] for e in examples]
        return [{"scene_graph": self._graph(instances)} for instances in found]

    def _graph(self, found: Instances) -> SceneGraph:
        classes = self.to_training_input.classes
        columns = found.pred_classes, found.pred_boxes.tensor, found.scores
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return SceneGraph(
            objects=[SceneObject(classes[label], tuple(box), score) for label, box, score in rows]
        )
