import pytest

from wssgg_d2.text import CaptionParser


@pytest.fixture(scope="session")
def parser():
    return CaptionParser()
