"""Detector weights from elsewhere, read without running the code that a pickle can hold."""

import io
import logging
import pickle
import re
import sys
from contextlib import redirect_stderr
from http.client import HTTPException
from typing import Any

import numpy as np
import torch
from detectron2.utils.file_io import PathManager
from safetensors.torch import load_file
from torch import Tensor

from ..data.hub import hub_file
from ..structures import InputError

HUB_PREFIX = "hf://"

_ARRAY_PARTS = {
    ("collections", "OrderedDict"),
    ("_codecs", "encode"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}
# Constants that old checkpoints hold, and heads that play no part in finding boxes.
_UNUSED = re.compile(r"cell_anchors|^pixel_(mean|std)$|^roi_heads\.(mask|keypoint)_head\.")
_RESNET_RENAMES = (
    (r"^(?=conv1|bn1)", "stem."),
    (r"^layer(\d)", lambda match: f"res{int(match[1]) + 1}"),
    (r"bn(\d)", r"conv\1.norm"),
    (r"downsample\.0", "shortcut"),
    (r"downsample\.1", "shortcut.norm"),
)


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module.replace("numpy.core", "numpy._core"), name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which could run code")
        return super().find_class(module, name)


def read_detectron2_weights(source: str) -> dict[str, Tensor]:
    """A zoo `.pkl` or a Detectron2 `.pth`, by path, URL or `detectron2://` name."""
    logging.getLogger("iopath.common.download").disabled = True  # It would repeat our message.
    try:
        with redirect_stderr(sys.stderr if sys.stderr.isatty() else io.StringIO()):  # its progress
            path = PathManager.get_local_path(source)
    except (OSError, HTTPException) as error:
        raise InputError(
            f"{source}: cannot be downloaded ({error}); give a copy's path as MODEL.WEIGHTS"
        ) from error
    with open(path, "rb") as file:
        try:
            if path.endswith(".pkl"):
                stored = _ArrayUnpickler(file, encoding="latin1").load()
            else:
                # The best score so far, which Detectron2's hooks save, is a NumPy scalar.
                scalar: list[Any] = [
                    np.float64(0).__reduce__()[0],
                    np.dtype,
                    np.dtypes.Float64DType,
                ]
                with torch.serialization.safe_globals(scalar):
                    stored = torch.load(file, map_location="cpu", weights_only=True)
            weights = stored.get("model", stored)
            return {k: torch.as_tensor(v) for k, v in weights.items() if not _UNUSED.search(k)}
        except Exception as error:  # A damaged pickle can raise anything.
            cause = str(error) if path.endswith(".pkl") else "it is damaged, or holds code"
            raise InputError(f"{source}: not a file of weights: {cause}") from error


def read_hub_resnet(source: str) -> dict[str, Tensor]:
    """An ImageNet ResNet of timm's, `hf://NAME[@REVISION]`, under Detectron2's layer names."""
    model, _, revision = source.removeprefix(HUB_PREFIX).partition("@")
    weights = {}
    for name, tensor in load_file(hub_file(model, "model.safetensors", revision)).items():
        for pattern, replacement in _RESNET_RENAMES:
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    return weights
