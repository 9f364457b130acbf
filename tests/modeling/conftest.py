import pytest
import torch

from wssgg_d2.config import get_cfg
from wssgg_d2.modeling import SceneGraphModel, SceneGraphROIHeads
from wssgg_d2.modeling.regions import BoxesOnly
from wssgg_d2.modeling.regions.selection import Selection
from wssgg_d2.modeling.short_graph import ShortGraph
from wssgg_d2.structures import Encoding, Vocabulary

NOUNS = ("person", "bat", "horse")
PREDICATES = ("hold", "ride", "on")


class NamedBoxes(BoxesOnly):
    """An extractor whose evidence is simply each noun's score."""

    evidence_size = len(NOUNS)

    def queries(self, nouns):
        return torch.tensor([[float(noun == known) for known in NOUNS] for noun in nouns])


@pytest.fixture
def model():
    torch.manual_seed(0)
    cfg = get_cfg()
    cfg.MODEL.NOUNS, cfg.MODEL.PREDICATES = NOUNS, PREDICATES
    cfg.MODEL.RELATION_HEAD.WIDTH, cfg.MODEL.MATCHER.REFINE_FROM = 16, 30
    return SceneGraphModel(
        extractor=NamedBoxes(),
        roi_heads=SceneGraphROIHeads(cfg, 1, 0),
        nouns=Vocabulary(NOUNS),
        predicates=Vocabulary(PREDICATES),
        selection=Selection(count=6),
        short_graph=ShortGraph.from_config(cfg),
    )


@pytest.fixture
def seen():
    """Makes the example of a 100 x 100 photo from (noun, box, score) detections."""

    def example(*detections):
        boxes = torch.tensor([box for _, box, _ in detections]).reshape(-1, 4) / 100
        scores = [[score * (noun == n) for n in NOUNS] for noun, _, score in detections]
        evidence = torch.tensor(scores).reshape(-1, len(NOUNS))
        features = torch.zeros(len(boxes), 1).half()
        return {"encoding": Encoding(torch.tensor([100, 100]), boxes, features, evidence)}

    return example
