"""Pretrained weights from the Hugging Face hub."""

import os
from pathlib import Path

from ..structures import InputError


def hub_file(model: str, file_name: str, revision: str | None = None) -> Path:
    """A file of a hub model, or of a folder with a copy. A pinned revision is fetched once."""
    if os.path.isdir(model):
        return Path(model, file_name)

    import httpx
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, file_name, revision=revision or None))
    except (OSError, ValueError, RuntimeError, httpx.HTTPError) as error:
        pin = f" --revision {revision}" if revision else ""
        raise InputError(
            f"{model}: cannot download {file_name} ({type(error).__name__}); with a network, run "
            f"`hf download {model}{pin}` and copy ~/.cache/huggingface to this machine"
        ) from error
