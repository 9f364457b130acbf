import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sample_data():
    """The folder of real sample data, which is not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WSSGG_SAMPLE_DATA", default))
    if not folder.is_dir():
        pytest.skip("no sample data: set WSSGG_SAMPLE_DATA")
    return folder
