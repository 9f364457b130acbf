import json
from pathlib import Path

import pytest
import torch

from wssgg_d2.config import load_config, overridden
from wssgg_d2.data import shapes
from wssgg_d2.data.photos import read_photo
from wssgg_d2.engine.model_file import ModelFile
from wssgg_d2.engine.predictor import Predictor
from wssgg_d2.engine.run import evaluate, train
from wssgg_d2.engine.training_set import graph_training_set
from wssgg_d2.engine.weights import build_model, snapshot
from wssgg_d2.modeling.regions.faster_rcnn import ARCHITECTURE

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "projects" / "WSSGG"
ROWS = sorted(path.stem for path in (PROJECT / "configs").glob("*.yaml"))


@pytest.fixture(scope="module")
def on_shapes(tmp_path_factory):
    """Gives a row's config with a tiny untrained detector, and a few pictures of shapes."""
    folder = tmp_path_factory.mktemp("shapes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(shapes.SPLITS, "test", 4)
        shapes.write_shapes(folder, "test")
    toy = load_config(ROOT / "configs" / "toy_faster_rcnn.yaml")
    toy.MODEL.META_ARCHITECTURE, toy.MODEL.DEVICE = "Detector", "cpu"
    toy.MODEL.ROI_HEADS.CLASS_NAMES, toy.MODEL.ROI_HEADS.NUM_CLASSES = shapes.SHAPES, 4
    torch.manual_seed(0)
    snapshot(build_model(toy), toy).write(folder / "detector.safetensors")

    def config(row, output):
        cfg = load_config(PROJECT / "configs" / f"{row}.yaml")
        if cfg.MODEL.REGIONS.EXTRACTOR != "BoxesOnly":
            cfg.MODEL.update({section: toy.MODEL[section] for section in ARCHITECTURE})
            cfg.MODEL.REGIONS.EXTRACTOR, cfg.INPUT = "FasterRCNN", toy.INPUT
            cfg.MODEL.WEIGHTS = str(folder / "detector.safetensors")
        cfg.DATASETS.TRAIN = cfg.DATASETS.TEST = (str(folder / "test.jsonl"),)
        if cfg.DATASETS.SUPERVISION == "captions":
            cfg.DATASETS.SUPERVISION = "graphs"
        cfg.VOCABULARY.update(OBJECTS="", PREDICATES="", WORD_VECTORS="")
        cfg.TEST.update(OBJECTS="", PREDICATES="")
        cfg.MODEL.WSGM.MATCHER.WIDTH = cfg.MODEL.WSGM.SGG.WIDTH = 8
        cfg.SOLVER.MAX_ITER, cfg.SOLVER.IMS_PER_BATCH = 2, 2
        cfg.MODEL.DEVICE, cfg.REGION_CACHE.DIR = "cpu", str(folder / "cache")
        cfg.OUTPUT_DIR = str(output)
        return cfg

    return config


@pytest.mark.parametrize("row", ROWS)
def test_every_config_trains_and_evaluates(on_shapes, tmp_path, row):
    cfg = on_shapes(row, tmp_path)
    assert not train(cfg)
    metrics = json.loads((tmp_path / "results.json").read_text())["metrics"]
    assert 0 <= metrics["R@50"] <= 100
    assert 0 <= metrics["R_inst"] <= metrics["R_obj"] <= metrics["R_obj bound"]


def test_no_two_configs_are_the_same_run_or_share_a_folder():
    configs = [load_config(PROJECT / "configs" / f"{row}.yaml") for row in ROWS]
    assert [Path(cfg.pop("OUTPUT_DIR")).name for cfg in configs] == ROWS
    assert len({cfg.dump() for cfg in configs}) == len(ROWS)


def test_a_trained_model_resumes_exactly_and_runs_without_its_word_vectors(on_shapes, tmp_path):
    (glove := tmp_path / "glove.txt").write_text("circle 1 2 4\nsquare 3 1 1\nabove 0 1 0\n")
    options = ["VOCABULARY.WORD_VECTORS", str(glove), "MODEL.WSGM.WORD_SIZE", 3]
    options += ["MODEL.WSGM.CONTRAST.NEGATIVES", 1]
    whole, parted = (overridden(on_shapes("subgraph_50", tmp_path / n), options) for n in "ab")
    train(whole)
    train(overridden(parted, ["SOLVER.MAX_ITER", 1]))
    glove.unlink()
    train(parted, resume=True)

    first, second = (ModelFile.read(tmp_path / n / "model.safetensors").weights for n in "ab")
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert not evaluate(overridden(parted, ["MODEL.WEIGHTS", ""]))
    photo = read_photo(Path(whole.DATASETS.TEST[0]).parent / "test" / "0.png")
    [graph] = Predictor(tmp_path / "b" / "model.safetensors", top=3, device="cpu")([photo])
    assert len(graph.relations) == 3


def test_a_curriculum_reaches_the_batches(on_shapes, tmp_path):
    cfg = overridden(on_shapes("hard_to_simple", tmp_path), ["SOLVER.MAX_ITER", 8])
    data = graph_training_set(cfg)
    assert len(data.stages) == 4
    for step in range(8):
        assert set(data.batch(cfg, step)) == set(data.stages[step // 2])
