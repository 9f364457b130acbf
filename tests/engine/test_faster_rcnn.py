"""The zoo's R50-FPN, as a random model in the zoo's file layout. Nothing is downloaded."""

import pickle
import shutil
import urllib.error
import urllib.request
from pathlib import Path

import detectron2
import numpy as np
import pytest
import torch
from detectron2.config import get_cfg
from detectron2.data import MetadataCatalog
from detectron2.engine import DefaultPredictor
from detectron2.modeling import build_model as build_detectron2_model
from PIL import Image
from safetensors.torch import save_file
from torchvision.models import resnet18

from wssgg_d2.config import load_config
from wssgg_d2.engine.weights import build_model, load_weights
from wssgg_d2.modeling.regions.faster_rcnn import ARCHITECTURE

ZOO_CONFIG = "model_zoo/configs/COCO-Detection/faster_rcnn_R_50_FPN_3x.yaml"
SMALL = ["INPUT.MIN_SIZE_TEST", 96, "MODEL.RPN.POST_NMS_TOPK_TEST", 40, "MODEL.DEVICE", "cpu"]
WORDS = ["MODEL.NOUNS", ["cup"], "MODEL.PREDICATES", ["on"], "MODEL.REGIONS.PRECISION", "float32"]


@pytest.fixture
def zoo_cfg():
    cfg = get_cfg()
    cfg.merge_from_file(str(Path(detectron2.__file__).parent / ZOO_CONFIG))
    cfg.merge_from_list([*SMALL, "MODEL.WEIGHTS", ""])
    return cfg


@pytest.fixture
def our_cfg(repository):
    return load_config(repository / "configs/faster_rcnn_R_50_FPN.yaml", SMALL + WORDS)


@pytest.fixture
def serve_download(monkeypatch, tmp_path):
    monkeypatch.setenv("FVCORE_CACHE", str(tmp_path / "downloads"))
    return lambda retrieve: monkeypatch.setattr(urllib.request, "urlretrieve", retrieve)


def test_the_config_describes_the_zoo_s_detector_and_classes(our_cfg, zoo_cfg):
    names = our_cfg.MODEL.ROI_HEADS.pop("CLASS_NAMES")
    assert list(names) == MetadataCatalog.get("coco_2017_val").thing_classes
    for section in ARCHITECTURE:
        assert our_cfg.MODEL[section] == zoo_cfg.MODEL[section], section
    for key in "FORMAT", "MIN_SIZE_TEST", "MAX_SIZE_TEST":
        assert our_cfg.INPUT[key] == zoo_cfg.INPUT[key]


@pytest.mark.filterwarnings("ignore:torch.meshgrid")
def test_regions_of_zoo_weights_are_that_detector_s_own_detections(
    our_cfg, zoo_cfg, serve_download, repository, tmp_path
):
    torch.manual_seed(0)
    predictor = DefaultPredictor(zoo_cfg)
    state = predictor.model.state_dict()
    for name, tensor in state.items():  # Tame a random network, and make every layer matter.
        if ".norm." in name:
            tensor.uniform_(0.2, 0.6)
    state["roi_heads.box_predictor.cls_score.weight"].normal_(std=1.0)
    state["roi_heads.box_predictor.bbox_pred.weight"].normal_(std=0.02)
    arrays = {name: tensor.numpy() for name, tensor in state.items()}
    arrays["proposal_generator.anchor_generator.cell_anchors.0"] = np.zeros((3, 4), np.float32)
    with open(tmp_path / "zoo.pkl", "wb") as file:
        pickle.dump({"model": arrays, "__author__": "Detectron2 Model Zoo"}, file, protocol=2)
    serve_download(lambda url, filename, **_: (shutil.move(tmp_path / "zoo.pkl", filename), None))

    model = build_model(our_cfg)
    load_weights(model, our_cfg.MODEL.WEIGHTS)
    photo = Image.open(repository / "demo/coffee.jpg")
    (encoding,) = model.extractor.encode([photo])
    boxes = encoding.boxes * encoding.size.tile(2)
    scores, labels = encoding.evidence.max(dim=1)

    found = predictor(np.asarray(photo)[:, :, ::-1])["instances"]
    sure = found[found.scores > 0.5]  # Below that, Detectron2 also gives a box its second class.
    assert len(sure) >= 3
    assert labels[scores > 0.5].tolist() == sure.pred_classes.tolist()
    assert torch.allclose(scores[scores > 0.5], sure.scores, atol=1e-4)
    assert torch.allclose(boxes[scores > 0.5], sure.pred_boxes.tensor, atol=0.01)


def test_a_failed_download_says_what_to_do(quick, serve_download):
    def fail(url, filename, **_):
        raise urllib.error.URLError("no route to host")

    serve_download(fail)
    classes = "MODEL.ROI_HEADS.CLASS_NAMES", ["circle", "cross"], "MODEL.ROI_HEADS.NUM_CLASSES", 2
    finished = quick("MODEL.WEIGHTS", "detectron2://made/up.pkl", *classes).finished
    assert "up.pkl: cannot be downloaded (<urlopen error no route to host>)" in finished.error
    assert "Failed to download" not in finished.err


def test_a_checkpoint_of_detectron2_s_trainer_serves_as_the_detector(toy_run, quick, tmp_path):
    cfg = load_config(toy_run.folder / "detector/config.yaml")
    detector = build_model(cfg)
    load_weights(detector, str(toy_run.folder / "detector/model.safetensors"))
    cfg.MODEL.META_ARCHITECTURE = "GeneralizedRCNN"
    theirs = build_detectron2_model(cfg)
    theirs.load_state_dict(detector.detector.state_dict())
    torch.save({"model": theirs.state_dict(), "best": np.float64(1)}, tmp_path / "model.pth")

    unnamed = quick("MODEL.WEIGHTS", tmp_path / "model.pth", "MODEL.ROI_HEADS.NUM_CLASSES", 4)
    assert "CLASS_NAMES holds 0 distinct names" in unnamed.finished.error
    named = quick(
        *("MODEL.WEIGHTS", tmp_path / "model.pth", "MODEL.ROI_HEADS.NUM_CLASSES", 4),
        *("MODEL.ROI_HEADS.CLASS_NAMES", list(cfg.MODEL.ROI_HEADS.CLASS_NAMES)),
    )
    assert named.weights == quick().weights


def test_the_small_detector_starts_as_the_imagenet_resnet_and_fits_the_heads(repository, tmp_path):
    torch.manual_seed(0)
    resnet = resnet18()
    resnet(torch.randn(2, 3, 32, 32))  # for statistics other than 0 and 1
    save_file(resnet.eval().state_dict(), tmp_path / "model.safetensors")
    classes = ["MODEL.ROI_HEADS.CLASS_NAMES", ["cup"], "MODEL.ROI_HEADS.NUM_CLASSES", 1]
    cfg, heads_cfg = (
        load_config(repository / f"configs/{name}_R_18_FPN.yaml", classes + SMALL)
        for name in ("detector", "faster_rcnn")
    )
    model = build_model(cfg)
    load_weights(model, f"hf://{tmp_path}")

    pixels = torch.randn(1, 3, 64, 64)
    expected = torch.nn.Sequential(*list(resnet.children())[:-2])(pixels)
    assert torch.allclose(model.detector.backbone.bottom_up(pixels)["res5"], expected, atol=1e-3)
    assert all(cfg.MODEL[section] == heads_cfg.MODEL[section] for section in ARCHITECTURE)
    assert f"{cfg.OUTPUT_DIR}/model.safetensors" == heads_cfg.MODEL.WEIGHTS
