import pytest
import torch
from detectron2.utils.events import EventStorage

from wssgg_d2.config import get_cfg, overridden
from wssgg_d2.engine.weights import build_model
from wssgg_d2.modeling import WSGMHeads
from wssgg_d2.structures import Regions

NOUNS, PREDICATES, FEATURES = ("person", "horse", "hat"), ("ride", "wear"), 8


@pytest.fixture(autouse=True)
def storage():
    torch.manual_seed(0)
    with EventStorage() as storage:
        yield storage


@pytest.fixture
def small_heads():
    """Builds heads, and a model that prepares requests, from options under MODEL.WSGM."""

    def build(**options):
        options = {"WORD_SIZE": 8, "MATCHER__WIDTH": 16, "SGG__WIDTH": 16} | options
        cfg = get_cfg()
        cfg.MODEL.NOUNS, cfg.MODEL.PREDICATES, cfg.MODEL.DEVICE = NOUNS, PREDICATES, "cpu"
        cfg.MODEL.REGIONS.EXTRACTOR, cfg.VOCABULARY.WORD_VECTORS = "BoxesOnly", ""
        for key, value in options.items():
            cfg = overridden(cfg, [f"MODEL.WSGM.{key.replace('__', '.')}", value])
        heads = WSGMHeads(cfg, FEATURES, 0)
        heads.words.fill()
        return heads, build_model(cfg)

    return build


@pytest.fixture
def random_regions():
    """Builds the regions of photos that have these counts of them."""

    def build(*counts):
        shape = len(counts), max(1, *counts)
        corners = torch.rand(*shape, 2) / 2
        valid = torch.arange(shape[1]) < torch.tensor(counts)[:, None]
        return Regions(
            boxes=torch.cat([corners, corners + 0.1], -1),
            features=torch.randn(*shape, FEATURES),
            noun_scores=torch.rand(*shape, len(NOUNS)),
            labels=torch.randint(len(NOUNS), shape),
            scores=valid.float(),
            valid=valid,
        )

    return build
