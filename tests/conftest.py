import io
import json
import logging
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from wssgg_d2.cli import main
from wssgg_d2.structures import InputError

REPOSITORY = Path(__file__).parents[1]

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


@pytest.fixture(scope="session", autouse=True)
def temporary_home(tmp_path_factory):
    """Keeps tests out of the user's region cache. The hub's downloads and fonts stay shared."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.getenv("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line with which the command failed."""
        (line,) = (line for line in self.err.splitlines() if not line.startswith("["))
        assert self.status == 1 and line.startswith("error: ")
        return line.removeprefix("error: ")


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def run_command():
    """Run `wssgg` in this process."""

    def run_command(*arguments):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            try:
                status = main([str(argument) for argument in arguments])
            finally:
                logging.basicConfig(handlers=[], force=True)
        return Finished(status, out.getvalue(), err.getvalue())

    return run_command


class Run(NamedTuple):
    folder: Path
    finished: Finished

    @property
    def model(self):
        return self.folder / "model.safetensors"

    @property
    def weights(self):
        assert self.finished.status == 0, self.finished.err
        return self.model.read_bytes()

    @property
    def results(self):
        assert self.finished.status == 0, self.finished.err
        return json.loads((self.folder / "results.json").read_text())


@pytest.fixture(scope="session")
def train_net(run_command):
    """`train_net(folder, *options)`, on the CPU. Lists among the options are written as JSON."""

    def train_net(folder, *options, config="toy_faster_rcnn.yaml"):
        words = [json.dumps(o, default=str) if isinstance(o, list) else str(o) for o in options]
        flags = [word for word in words if word.startswith("--")]
        pairs = ["OUTPUT_DIR", folder, "MODEL.DEVICE", "cpu", *(w for w in words if w not in flags)]
        file = REPOSITORY / "configs" / config
        return Run(Path(folder), run_command("train_net", "--config-file", file, *flags, *pairs))

    return train_net


@pytest.fixture(scope="session")
def toy_run(train_net, tmp_path_factory):
    """The whole of configs/toy_faster_rcnn.yaml. Its pictures and records are in `shapes/`."""
    run = train_net(tmp_path_factory.mktemp("toy"))
    assert run.finished.status == 0, run.finished.err
    return run


@pytest.fixture(scope="session")
def shipped_model():
    """The shipped model's file, with OWL-ViT downloaded."""
    from wssgg_d2.data.hub import hub_file
    from wssgg_d2.engine.model_file import SHIPPED_MODEL, ModelFile
    from wssgg_d2.modeling.regions.owl_vit import FILES

    try:
        source = ModelFile.read(SHIPPED_MODEL).cfg.MODEL.OWL_VIT
        for name in FILES:
            hub_file(source.NAME, name, source.REVISION)
    except InputError as error:
        pytest.skip(str(error))
    return SHIPPED_MODEL
