"""An evaluator and a hook of one's own. docs/extending.md shows how to run them."""

from statistics import mean
from typing import Any

from detectron2.config import CfgNode
from detectron2.engine import HookBase
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm
from torch.nn.utils import get_total_norm

from wssgg_d2.data.dataset import Dataset


class ObjectCountEvaluator(DatasetEvaluator):
    """By how many the confident objects of a photo differ from the true ones, on average."""

    def __init__(self, cfg: CfgNode, dataset: Dataset) -> None:
        self.errors: list[int] = []

    def reset(self) -> None:
        self.errors = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for given, output in zip(inputs, outputs, strict=True):
            found = sum(o.score > 0.5 for o in output["scene_graph"].objects)
            self.errors.append(abs(found - len(given["record"].objects)))

    def evaluate(self) -> dict[str, Any]:
        errors = [error for part in comm.gather(self.errors) for error in part]
        return {"metrics": {"count error": float(mean(errors))}} if errors else {}


class GradientNormHook(HookBase):
    """Logs the norm of each step's gradient to metrics.json and TensorBoard."""

    def after_step(self) -> None:
        gradients = [p.grad for p in self.trainer.model.parameters() if p.grad is not None]
        self.trainer.storage.put_scalar("gradient_norm", get_total_norm(gradients).item())
