"""What a config's datasets give to train on, and the vocabularies that follow from them."""

import logging
import os
from collections import Counter
from dataclasses import dataclass

from detectron2.config import CfgNode

from ..config import one_of
from ..data.catalog import load_dataset
from ..data.dataset import Dataset
from ..data.examples import Example, shuffled_batch
from ..data.sources import datasets_root
from ..data.supervision import SUPERVISIONS, label_graphs
from ..data.vocabularies import read_vocabulary
from ..structures import InputError, SceneGraph, Vocabulary
from ..text import (
    NounAligner,
    PredicateAligner,
    align_graph,
    everyday_nouns,
    normalize_predicate,
)

logger = logging.getLogger(__name__)


@dataclass
class TrainingSet:
    photos: list[Example]
    texts: list[Example]

    def batch(self, cfg: CfgNode, iteration: int) -> list[int]:
        """Indices into `photos + texts`, for all processes together."""
        solver, photos = cfg.SOLVER, len(self.photos)
        texts = shuffled_batch(len(self.texts), solver.TEXTS_PER_BATCH, cfg.SEED, iteration)
        return [
            *shuffled_batch(photos, solver.IMS_PER_BATCH, cfg.SEED, iteration),
            *(photos + index for index in texts),
        ]


def detector_training_set(cfg: CfgNode) -> TrainingSet:
    """Boxed photos. Sets the detector's classes in `cfg`, unless it names them."""
    datasets = _training_datasets(cfg)
    photos: list[Example] = [
        {"path": path, "record": graph}
        for dataset in datasets
        for graph in dataset.graphs
        if (path := dataset.photo_path(graph)) and any(o.box for o in graph.objects)
    ]
    if not photos:
        raise InputError(
            f"{', '.join(cfg.DATASETS.TRAIN)}: a detector needs boxes, and there are none"
        )
    labels = [name for dataset in datasets for name in dataset.object_vocabulary()]
    classes = Vocabulary(cfg.MODEL.ROI_HEADS.CLASS_NAMES or labels)
    cfg.MODEL.ROI_HEADS.CLASS_NAMES = tuple(classes)
    cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(classes)
    return TrainingSet(photos, [])


def graph_training_set(cfg: CfgNode) -> TrainingSet:
    """Label graphs in the model's words. Sets those words in `cfg`, unless it has them."""
    supervision = one_of("DATASETS.SUPERVISION", cfg.DATASETS.SUPERVISION, SUPERVISIONS)
    datasets = _training_datasets(cfg)
    examples: list[Example] = []
    for dataset in datasets:
        for graph, graphs in zip(dataset.graphs, label_graphs(dataset, supervision), strict=True):
            path = dataset.photo_path(graph)
            examples.append(
                {"label_graphs": graphs, "path": path} if path else {"label_graphs": graphs}
            )
    for source in cfg.DATASETS.TEXT:
        texts = label_graphs(load_dataset(source), "graphs")
        examples += [{"label_graphs": [graph]} for graphs in texts for graph in graphs]

    cfg.MODEL.NOUNS = cfg.MODEL.NOUNS or _nouns(cfg, datasets[0]).names
    nouns = NounAligner(Vocabulary(cfg.MODEL.NOUNS))
    stated = (align_graph(g, nouns, None) for e in examples for g in e["label_graphs"])
    cfg.MODEL.PREDICATES = cfg.MODEL.PREDICATES or _predicates(cfg, datasets[0], list(stated)).names
    predicates = PredicateAligner(Vocabulary(cfg.MODEL.PREDICATES))

    for example in examples:
        aligned = (align_graph(graph, nouns, predicates) for graph in example["label_graphs"])
        example["label_graphs"] = [graph for graph in aligned if graph.relations]
    useful = [example for example in examples if example["label_graphs"]]
    result = TrainingSet([e for e in useful if "path" in e], [e for e in useful if "path" not in e])
    if not result.photos:
        raise InputError(
            f"{', '.join(cfg.DATASETS.TRAIN)}: no record has both a file_name and a caption or graph "
            f"that relates two of the model's nouns ({', '.join(cfg.MODEL.NOUNS[:5])}...)"
        )
    logger.info(
        f"{len(result.photos)} of {sum('path' in e for e in examples)} photos and "
        f"{len(result.texts)} texts state a relation in the {len(cfg.MODEL.NOUNS)} nouns and "
        f"{len(cfg.MODEL.PREDICATES)} predicates"
    )
    return result


def load_photo_dataset(cfg: CfgNode, source: str) -> Dataset:
    dataset = load_dataset(source, cfg.DATASETS.IMAGE_ROOT or None)
    paths = [path for graph in dataset.graphs if (path := dataset.photo_path(graph))]
    if not any(path.is_file() for path in paths):
        cause = (
            f"{paths[0]} is missing; set DATASETS.IMAGE_ROOT" if paths else "no file_name is given"
        )
        raise InputError(f"{source}: none of its photos were found: {cause}")
    return dataset


def load_vocabulary(source: str) -> Vocabulary:
    """Like a dataset, a config's vocabulary file may lie under $DETECTRON2_DATASETS."""
    beside_data = datasets_root() / source
    is_there = os.path.isfile(beside_data) and not os.path.isfile(source)
    return read_vocabulary(str(beside_data) if is_there else source)


def _training_datasets(cfg: CfgNode) -> list[Dataset]:
    if not cfg.DATASETS.TRAIN:
        raise InputError("DATASETS.TRAIN names no dataset")
    return [load_photo_dataset(cfg, source) for source in cfg.DATASETS.TRAIN]


def _nouns(cfg: CfgNode, dataset: Dataset) -> Vocabulary:
    if cfg.VOCABULARY.OBJECTS:
        return load_vocabulary(cfg.VOCABULARY.OBJECTS)
    return dataset.objects or Vocabulary(cfg.MODEL.ROI_HEADS.CLASS_NAMES) or everyday_nouns()


def _predicates(cfg: CfgNode, dataset: Dataset, stated: list[SceneGraph]) -> Vocabulary:
    if cfg.VOCABULARY.PREDICATES:
        return load_vocabulary(cfg.VOCABULARY.PREDICATES)
    counts = Counter(normalize_predicate(r.predicate) for graph in stated for r in graph.relations)
    commonest = counts.most_common(cfg.VOCABULARY.MAX_PREDICATES)
    return dataset.predicates or Vocabulary(name for name, _ in commonest)
