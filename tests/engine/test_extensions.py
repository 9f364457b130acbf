import json
import sys

import pytest

OWN = """
import numpy
from detectron2.engine import HookBase
from detectron2.evaluation import DatasetEvaluator

class Plain(DatasetEvaluator):
    def evaluate(self):
        return {"mine": {"half": numpy.float32(0.5)}}

class Needy(HookBase):
    def __init__(self, cfg, period):
        pass
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    yield
    sys.modules.pop("own", None)


def test_the_example_s_evaluator_and_hook_run_from_the_checkout(quick, repository, monkeypatch):
    monkeypatch.chdir(repository)
    run = quick(
        *("TEST.EVALUATORS", ["RecallEvaluator", "examples.extensions.ObjectCountEvaluator"]),
        *("SOLVER.HOOKS", ["examples.extensions.GradientNormHook"]),
    )
    assert run.results["metrics"]["count error"] < 0.5 and "R@20" in run.results["metrics"]
    logged = [json.loads(line) for line in (run.folder / "metrics.json").read_text().splitlines()]
    assert logged[0]["gradient_norm"] > 0 and "test/count error" in logged[-1]


def test_an_evaluator_in_detectron2_s_style_is_found_in_the_working_directory(quick):
    assert quick("TEST.EVALUATORS", ["own.Plain"]).results["mine"] == {"half": 0.5}


def test_our_own_evaluators_have_dotted_names_too(quick):
    name = "wssgg_d2.evaluation.evaluators.RecallEvaluator"
    assert quick("TEST.EVALUATORS", [name], "TEST.PROTOCOL", "vrd").results["protocol"] == "vrd"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.Hook", "in the working directory or on PYTHONPATH"),
        ("own.Absent", "cannot be imported"),
        ("own.Plain", "not a subclass of HookBase"),
        ("os.getcwd", "not a subclass of HookBase"),
        ("own.Needy", "must take (cfg) or nothing"),
    ],
)
def test_a_wrong_name_is_one_line_before_any_training(name, message, quick):
    run = quick("SOLVER.HOOKS", [name], "MODEL.WEIGHTS", "")
    assert message in run.finished.error
    assert not (run.folder / "detector").exists()
