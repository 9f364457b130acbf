import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from wssgg_d2.data import photos
from wssgg_d2.data.photos import read_photo
from wssgg_d2.structures import InputError


def palette(colour, **info):
    image = Image.new("P", (4, 4))
    image.putpalette(colour)
    image.info.update(info)
    return image


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("grey.png", Image.new("L", (4, 4), 90), (90, 90, 90)),
        ("bits.png", Image.new("1", (4, 4), 1), (255, 255, 255)),
        ("deep.png", Image.new("I;16", (4, 4), 0x8000), (128, 128, 128)),
        ("deep.tif", Image.new("I;16B", (4, 4), 0x4040), (64, 64, 64)),
        ("palette.gif", palette([200, 10, 30]), (200, 10, 30)),
        ("clear_palette.png", palette([200, 10, 30], transparency=0), (255, 255, 255)),
        ("half_clear.png", Image.new("RGBA", (4, 4), (0, 0, 255, 128)), (127, 127, 255)),
        ("clear_grey.png", Image.new("LA", (4, 4), (0, 0)), (255, 255, 255)),
        ("print.tif", Image.new("CMYK", (4, 4), (255, 0, 0, 0)), (0, 255, 255)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_colours_are_those_that_a_viewer_shows(name, image, colour, tmp_path):
    image.save(tmp_path / name)
    assert read_photo(tmp_path / name).getpixel((0, 0)) == colour


def test_a_photo_is_turned_upright(tmp_path):
    upright = Image.linear_gradient("L").resize((6, 4)).convert("RGB")
    exif = Image.Exif()
    exif[0x0112] = 8
    upright.rotate(-90, expand=True).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_photo(tmp_path / "a.png"), upright)


def encoded(form):
    file = io.BytesIO()
    ImageOps.colorize(Image.radial_gradient("L").resize((24, 24)), "red", "blue").save(file, form)
    return file.getvalue()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "BMP"])
def test_a_truncated_photo_is_an_error_rather_than_half_grey(form, tmp_path):
    (tmp_path / "cut").write_bytes(encoded(form)[:-40])
    with pytest.raises(InputError, match="cut: "):
        read_photo(tmp_path / "cut")


@given(st.sampled_from(["JPEG", "PNG", "GIF"]), st.integers(0, 300), st.integers(0, 255))
def test_a_damaged_photo_is_read_or_named(tmp_path_factory, form, place, byte):
    content, path = bytearray(encoded(form)), tmp_path_factory.getbasetemp() / "damaged"
    content[place % len(content)] = byte
    path.write_bytes(content)
    try:
        assert read_photo(path).mode == "RGB"
    except InputError as error:
        assert str(error).startswith(f"{path}: ")


def test_postscript_under_a_photo_s_name_is_not_run(tmp_path):
    (tmp_path / "a.jpg").write_bytes(encoded("EPS"))
    with pytest.raises(InputError, match="not a photo in a known format"):
        read_photo(tmp_path / "a.jpg")


def test_a_huge_photo_is_refused(write_photo, monkeypatch):
    monkeypatch.setattr(photos, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="megapixels"):
        read_photo(write_photo("a.jpg"))
