"""Encodings on disk, so that a frozen extractor sees each photo once."""

import hashlib
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ..structures import Encoding
from .files import atomic_path
from .photos import naming_photo


class RegionCache:
    """One memory-mapped file a photo, named by the photo's bytes, in a folder an extractor.

    Files appear whole or not at all, so a run may be killed, and several may share a cache.
    """

    def __init__(self, root: str | Path, fingerprint: str) -> None:
        self.folder = Path(root).expanduser() / fingerprint

    def get(self, photo: str | Path) -> Encoding | None:
        try:
            return Encoding(**load_file(self._entry(photo)))
        except (FileNotFoundError, SafetensorError, TypeError):  # cut short, or not ours
            return None

    def put(self, photo: str | Path, encoding: Encoding) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in vars(encoding).items()}
        with atomic_path(self._entry(photo)) as partial:
            partial.write_bytes(save(tensors))

    def _entry(self, photo: str | Path) -> Path:
        with naming_photo(photo), open(photo, "rb") as file:
            key = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        return self.folder / key[:2] / f"{key}.safetensors"
