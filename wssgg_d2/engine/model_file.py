"""One safetensors file with a model's config, vocabularies and weights."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from detectron2.config import CfgNode
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..config import get_cfg
from ..data.files import atomic_path
from ..structures import InputError

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parents[1] / "weights" / "everyday.safetensors"
_METADATA_KEY = "wssgg_d2"


@dataclass
class ModelFile:
    """`training` is a checkpoint's optimizer state and progress, and empty in a finished model."""

    cfg: CfgNode
    weights: dict[str, Tensor]
    text_vectors: dict[str, Tensor]
    training: dict[str, Tensor]

    def write(self, path: str | Path) -> None:
        groups = {"weights": self.weights, "text": self.text_vectors, "training": self.training}
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous().clone()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        # Only what running the model needs: no path of the trainer's machine, and no hook.
        model = {k: v for k, v in self.cfg.MODEL.items() if k not in ("WEIGHTS", "DEVICE")}
        header = {"version": FORMAT_VERSION, "config": {"MODEL": model, "INPUT": self.cfg.INPUT}}
        with atomic_path(path) as partial, open(partial, "wb") as file:
            file.write(save(tensors, {_METADATA_KEY: json.dumps(header)}))
            file.flush()
            os.fsync(file.fileno())

    @classmethod
    def read(cls, path: str | Path) -> "ModelFile":
        if not os.path.isfile(path):
            raise InputError(f"{path}: no such model file")
        groups: dict[str, dict[str, Tensor]] = {"weights": {}, "text": {}, "training": {}}
        cfg = get_cfg()
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()[_METADATA_KEY])
                if header["version"] != FORMAT_VERSION:
                    raise InputError(
                        f"{path}: model format {header['version']}, "
                        f"but this release reads format {FORMAT_VERSION}; upgrade wssgg_d2"
                    )
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key)
            _merge_known(cfg, header["config"])
        except InputError:
            raise
        except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: not a wssgg_d2 model file, or a damaged one") from error
        return cls(cfg, *groups.values())


def _merge_known(cfg: CfgNode, stored: Mapping) -> None:
    """Detectron2's releases differ in their keys, and a file must open under each."""
    for key in stored.keys() & cfg.keys():
        if isinstance(cfg[key], CfgNode):
            _merge_known(cfg[key], stored[key])
        else:
            cfg[key] = tuple(stored[key]) if isinstance(cfg[key], tuple) else stored[key]
