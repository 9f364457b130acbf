"""A whole run of `train_net`: from a config to a model file and its results."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import torch
import yaml
from detectron2.config import CfgNode
from detectron2.engine import HookBase, hooks
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm
from detectron2.utils.events import CommonMetricPrinter, JSONWriter, TensorboardXWriter

from ..config import overridden
from ..data.files import atomic_path, unused_path
from ..data.registration import register_datasets
from ..data.shapes import register_shapes
from ..evaluation import format_results
from ..modeling import SceneGraphModel
from ..structures import InputError
from .extensions import locate_subclass
from .feed import Feed
from .model_file import ModelFile
from .tester import Tester
from .trainer import Periodic, Trainer
from .training_set import TrainingSet, detector_training_set, graph_training_set
from .weights import Model, build_model, is_model_file, load_weights

MODEL, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
CONFIG, METRICS, TENSORBOARD = "config.yaml", "metrics.json", "tensorboard"
_FIXED_KEYS = r"SEED|INPUT/|MODEL/(?!DEVICE|WEIGHTS|SHORT_GRAPH)|DATASETS/(TRAIN|TEXT|SUPERVISION)"

logger = logging.getLogger(__name__)


def train(cfg: CfgNode, resume: bool = False) -> set[str]:
    """Train, save and evaluate. Returns what was wrong with any photos that were left out."""
    cfg, folder = cfg.clone(), Path(cfg.OUTPUT_DIR)
    is_detector = cfg.MODEL.META_ARCHITECTURE == "Detector"
    problems: set[str] = set()
    if cfg.DETECTOR_STAGE and not cfg.MODEL.WEIGHTS and not is_detector:
        stage = ["MODEL.META_ARCHITECTURE", "Detector", "OUTPUT_DIR", str(folder / "detector")]
        logger.info("Training the detector first")
        problems |= train(overridden(cfg, [*stage, *cfg.DETECTOR_STAGE]), resume)
        cfg.MODEL.WEIGHTS = str(folder / "detector" / MODEL)

    resume = resume and (folder / CHECKPOINT).exists()
    _adopt_words(cfg, str(folder / CHECKPOINT) if resume else cfg.MODEL.WEIGHTS)
    testers = _testers(cfg)
    data = detector_training_set(cfg) if is_detector else graph_training_set(cfg)
    torch.manual_seed(cfg.SEED)
    model = build_model(cfg)
    if not resume:
        _initialize(model, cfg, data)
    trainer = Trainer(cfg, model)
    if resume:
        _check_same_run(cfg, folder / CONFIG)
        trainer.resume(folder / CHECKPOINT)
        logger.info(f"Resuming at iteration {trainer.steps}")
    feed = Feed(model, cfg)

    def test() -> None:
        trainer.storage.put_scalars(**_test(testers, model, feed, folder), smoothing_hint=False)

    trainer.register_hooks(
        [
            hooks.IterationTimer(),
            Periodic(cfg.SOLVER.CHECKPOINT_PERIOD, lambda: trainer.save(folder / CHECKPOINT, True)),
            Periodic(0, lambda: trainer.save(folder / MODEL, False)),
            Periodic(cfg.TEST.EVAL_PERIOD, test),
            *(locate_subclass(name, HookBase)(cfg) for name in cfg.SOLVER.HOOKS),
        ]
    )
    if comm.is_main_process():
        if not resume:
            _set_earlier_run_aside(folder)
        (folder / CONFIG).write_text(cfg.dump(), encoding="utf-8")
        writers = [
            CommonMetricPrinter(cfg.SOLVER.MAX_ITER),
            JSONWriter(str(folder / METRICS)),
            TensorboardXWriter(str(folder / TENSORBOARD), purge_step=trainer.steps),
        ]
        trainer.register_hooks([hooks.PeriodicWriter(writers, period=50)])

    feed.fill_cache(data.photos)
    indices = (
        data.batch(cfg, iteration)[comm.get_rank() :: comm.get_world_size()]
        for iteration in range(trainer.steps, cfg.SOLVER.MAX_ITER)
    )
    trainer.fit(feed.batches(data.photos + data.texts, indices))
    return problems | feed.problems


def evaluate(cfg: CfgNode) -> set[str]:
    """Evaluate MODEL.WEIGHTS, or else the model in OUTPUT_DIR."""
    cfg, folder = cfg.clone(), Path(cfg.OUTPUT_DIR)
    if not cfg.DATASETS.TEST:
        raise InputError("DATASETS.TEST names no dataset to evaluate on")
    source = cfg.MODEL.WEIGHTS or str(folder / MODEL)
    _adopt_words(cfg, source)
    if cfg.MODEL.META_ARCHITECTURE != "Detector" and not (
        is_model_file(source) and cfg.MODEL.PREDICATES
    ):
        raise InputError(f"{source}: holds no trained heads; give a {MODEL} as MODEL.WEIGHTS")
    testers = _testers(cfg)
    model = build_model(cfg)
    load_weights(model, source)
    feed = Feed(model, cfg)
    _test(testers, model, feed, folder)
    return feed.problems


def _adopt_words(cfg: CfgNode, weights: str) -> None:
    """Weights mean nothing without the words that they were trained on."""
    if is_model_file(weights):
        stored = ModelFile.read(weights).cfg.MODEL
        cfg.MODEL.NOUNS, cfg.MODEL.PREDICATES = stored.NOUNS, stored.PREDICATES
        cfg.MODEL.ROI_HEADS.CLASS_NAMES = stored.ROI_HEADS.CLASS_NAMES
        cfg.MODEL.ROI_HEADS.NUM_CLASSES = stored.ROI_HEADS.NUM_CLASSES


def _check_same_run(cfg: CfgNode, earlier: Path) -> None:
    """The schedule and the evaluation may change on resuming; the model and its data may not."""
    if earlier.exists():
        before, now = (
            flatten_results_dict(yaml.safe_load(text))
            for text in (earlier.read_text("utf-8"), cfg.dump())
        )
        for key in sorted(before.keys() & now.keys()):
            if before[key] != now[key] and re.match(_FIXED_KEYS, key):
                raise InputError(
                    f"{earlier}: cannot resume, as {key.replace('/', '.')} "
                    f"was {before[key]} and is now {now[key]}"
                )


def _initialize(model: Model, cfg: CfgNode, data: TrainingSet) -> None:
    if cfg.MODEL.WEIGHTS:
        load_weights(model, cfg.MODEL.WEIGHTS)
    if isinstance(model, SceneGraphModel):
        if not (cfg.MODEL.WEIGHTS or model.extractor.is_pretrained):
            raise InputError("MODEL.WEIGHTS is empty, but the heads need a trained detector")
        stated = (graph for e in data.photos + data.texts for graph in e["label_graphs"])
        model.count(stated)


def _testers(cfg: CfgNode) -> list[Tester]:
    register_datasets()
    register_shapes(Path(cfg.OUTPUT_DIR, "shapes"))
    return [Tester(cfg, source) for source in cfg.DATASETS.TEST]


def _test(testers: Sequence[Tester], model: Model, feed: Feed, folder: Path) -> dict[str, float]:
    """The first dataset's results go to results.json, the second's to results_2.json, and so on."""
    figures: dict[str, float] = {}
    for number, tester in enumerate(testers, 1):
        if results := tester(model, feed):
            results["dataset"] = tester.dataset.name
            logger.info(f"{tester.dataset.name}\n{format_results(results)}")
            suffix = f"_{number}" if number > 1 else ""
            with atomic_path(folder / f"results{suffix}.json") as path:
                path.write_text(json.dumps(results, indent=1), encoding="utf-8")
            figures |= {f"test{suffix}/{k}": v for k, v in results.get("metrics", {}).items()}
    return figures


def _set_earlier_run_aside(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / CHECKPOINT).exists() or (folder / MODEL).exists():
        aside = unused_path(folder / "earlier")
        aside.mkdir()
        for pattern in (MODEL, CHECKPOINT, CONFIG, METRICS, TENSORBOARD, "results*.json"):
            for path in list(folder.glob(pattern)):
                path.rename(aside / path.name)
        logger.info(f"Moved an earlier run to {aside}; --resume would have continued it")
