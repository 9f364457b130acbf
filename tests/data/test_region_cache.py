import shutil

import pytest
import torch
from safetensors.torch import save_file

from wssgg_d2.data.region_cache import RegionCache
from wssgg_d2.structures import Encoding, InputError

ENCODING = Encoding(torch.tensor([8, 6]), torch.eye(3, 4), torch.eye(3, 5).half(), torch.eye(3, 2))


@pytest.fixture
def photo(write_photo):
    return write_photo("a.png")


@pytest.fixture
def cache(photo, tmp_path):
    cache = RegionCache(tmp_path / "cache", "one")
    cache.put(photo, ENCODING)
    return cache


def test_an_entry_is_found_by_the_photo_s_bytes(cache, photo, tmp_path):
    found = cache.get(shutil.copy(photo, tmp_path / "copy.png"))
    torch.testing.assert_close(vars(found), vars(ENCODING), atol=0, rtol=0)


def test_a_changed_photo_or_another_extractor_finds_nothing(cache, photo, write_photo, tmp_path):
    assert RegionCache(tmp_path / "cache", "other").get(photo) is None
    assert cache.get(write_photo("a.png", (60, 80))) is None


def test_an_entry_cut_at_any_length_is_not_used(cache, photo):
    (entry,) = cache.folder.rglob("*.safetensors")
    whole = entry.read_bytes()
    for length in range(len(whole)):
        entry.write_bytes(whole[:length])
        assert cache.get(photo) is None
    cache.put(photo, ENCODING)
    assert entry.read_bytes() == whole


def test_an_entry_of_another_layout_is_not_used(cache, photo):
    save_file({"boxes": torch.zeros(1)}, next(cache.folder.rglob("*.safetensors")))
    assert cache.get(photo) is None


def test_a_missing_photo_is_named(cache, photo):
    photo.unlink()
    with pytest.raises(InputError, match="a.png: no such file"):
        cache.get(photo)
