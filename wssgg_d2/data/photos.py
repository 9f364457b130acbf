"""Finding photos, and decoding them as a viewer shows them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..structures import InputError

SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
MAX_PIXELS = 120_000_000


def find_photos(paths: Iterable[str | Path]) -> list[Path]:
    """The given files, and the photos anywhere under the given folders, each once."""
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            found += sorted(
                file
                for file in path.rglob("*")
                # macOS leaves "._name.jpg" files that are not photos.
                if file.suffix.lower() in SUFFIXES and file.name[0] != "." and not file.is_dir()
            )
        else:
            found.append(path)
    return list(dict.fromkeys(found))


def read_photo(path: str | Path) -> Image.Image:
    """Decode a photo to upright 8-bit RGB."""
    with naming_photo(path), warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        if image.format == "EPS":  # Pillow would run it as a program, in Ghostscript.
            raise UnidentifiedImageError
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _to_rgb(ImageOps.exif_transpose(image))


@contextmanager
def naming_photo(path: str | Path) -> Iterator[None]:
    """Turn whatever goes wrong with a photo's file into one line that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except UnidentifiedImageError as error:
        cause = (
            "not a photo in a known format" if Path(path).stat().st_size else "the file is empty"
        )
        raise InputError(f"{path}: {cause}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: over {MAX_PIXELS // 10**6} megapixels") from error
    except Exception as error:  # A decoder can raise anything on a damaged file.
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{path}: cannot be read: {cause}") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")
