"""Check CUDA against the CPU, and time it, with either extractor.

    python benchmarks/cuda.py TRAIN.jsonl TEST.jsonl OUTPUT_DIR [--random-owl-vit FOLDER]

TRAIN holds parsed captions and TEST boxed graphs, with their photos in `images/` beside them, so
that neither spaCy nor a network is needed. FOLDER holds OWL-ViT's config and tokenizer files, and
gets random weights: the timings hold, but accuracy means nothing. Faster R-CNN's are always random.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import torch

from wssgg_d2.config import load_config, overridden
from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.data.photos import read_photo
from wssgg_d2.engine.model_file import ModelFile
from wssgg_d2.engine.predictor import Predictor
from wssgg_d2.engine.run import evaluate, train
from wssgg_d2.engine.weights import build_model, snapshot

CONFIGS = Path(__file__).parents[1] / "configs"
ITERATIONS = 200


def write_random_owl_vit(folder: Path) -> None:
    from transformers import OwlViTConfig, OwlViTForObjectDetection

    torch.manual_seed(0)
    network = OwlViTForObjectDetection(OwlViTConfig.from_pretrained(folder))
    # As initialised, the heads saturate: every box is empty and every score 0 or 1.
    for head in (network.box_head, network.class_head):
        for weight in head.parameters():
            torch.nn.init.normal_(weight, std=0.02)
    network.save_pretrained(folder)


def write_random_detector(config: Path, path: Path) -> None:
    torch.manual_seed(0)
    cfg = load_config(config, ["MODEL.META_ARCHITECTURE", "Detector", "MODEL.DEVICE", "cpu"])
    model = build_model(cfg)
    for name, tensor in model.state_dict().items():
        if name.endswith("norm.weight"):  # Frozen normalisation lets random activations explode.
            tensor.fill_(0.4)
    snapshot(model, cfg).write(path)


def seconds(action: Callable[[], object]) -> float:
    action()
    times = []
    for _ in range(3):
        torch.cuda.synchronize()
        start = time.perf_counter()
        action()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return sorted(times)[1]


def recall(cfg, *options) -> float:
    evaluate(overridden(cfg, options))
    return json.loads(Path(cfg.OUTPUT_DIR, "results.json").read_text())["metrics"]["R@50"]


def compare(weights: Path, paths: list[Path]) -> None:
    """How many of the CPU's 50 best triplets CUDA finds, with the same labels and boxes."""
    photos = [read_photo(path) for path in paths[:8]]

    def triplets(device: str, precision: str) -> list[dict]:
        stored = ModelFile.read(weights)
        stored.cfg.MODEL.REGIONS.PRECISION = precision
        stored.write(copy := weights.with_name("precision.safetensors"))
        graphs = Predictor(copy, top=50, device=device)(photos)
        return [
            [
                (names, torch.tensor(g.objects[r.subject].box + g.objects[r.object].box))
                for names, r in zip(g.triplets(), g.relations, strict=True)
            ]
            for g in graphs
        ]

    reference = triplets("cpu", "float32")
    for precision in ("float32", "bfloat16"):
        found = [
            any(names == other and (boxes - near).abs().max() < 5 for other, near in theirs)
            for ours, theirs in zip(reference, triplets("cuda", precision), strict=True)
            for names, boxes in ours
        ]
        print(f"  CUDA {precision} finds {sum(found)} of the CPU's {len(found)} triplets")


def check(name: str, cfg) -> None:
    print(name, flush=True)
    folder = Path(cfg.OUTPUT_DIR)
    train(cfg)
    lines = (folder / "metrics.json").read_text().splitlines()
    steps = [step for step in map(json.loads, lines) if "time" in step]
    rate, losses = cfg.SOLVER.IMS_PER_BATCH / steps[-1]["time"], [s["total_loss"] for s in steps]
    print(f"  AMP training: {rate:.0f} photos/s; loss {losses[0]:.2f} to {losses[-1]:.2f}")
    weights = folder / "model.safetensors"
    on = {
        device: recall(cfg, "MODEL.DEVICE", device, "MODEL.WEIGHTS", str(weights))
        for device in ("cuda", "cpu")
    }
    print(f"  R@50: {on['cuda']:.2f} on CUDA, {on['cpu']:.2f} on the CPU")

    dataset = load_dataset(cfg.DATASETS.TEST[0], folder / "shapes" if name == "toy" else None)
    paths = [dataset.photo_path(graph) for graph in dataset.graphs]
    compare(weights, paths)
    predictor = Predictor(weights)
    for size in (1, predictor.batch_size):
        took = seconds(lambda size=size: predictor([read_photo(path) for path in paths[:size]]))
        print(
            f"  files to graphs, {size} at a time: {1000 * took / size:.1f} ms a photo", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "output"):
        parser.add_argument(name)
    parser.add_argument("--random-owl-vit", type=Path)
    args = parser.parse_args()
    output = Path(args.output)
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)

    def config(file: str, *options):
        shared = ["OUTPUT_DIR", str(output / file), "REGION_CACHE.DIR", str(output / "cache")]
        shared += ["SOLVER.AMP.ENABLED", True, "DATASETS.SUPERVISION", "graphs"]
        return load_config(CONFIGS / f"{file}.yaml", [*shared, *options])

    data = ["DATASETS.TRAIN", (args.train,), "DATASETS.TEST", (args.test,), "DATASETS.TEXT", ()]
    data += ["TEST.OBJECTS", "", "TEST.PREDICATES", "", "SOLVER.MAX_ITER", ITERATIONS]
    hub = []
    if args.random_owl_vit:
        write_random_owl_vit(args.random_owl_vit)
        hub = ["MODEL.OWL_VIT.NAME", str(args.random_owl_vit)]
    detector = output / "detector.safetensors"
    write_random_detector(CONFIGS / "faster_rcnn_R_50_FPN.yaml", detector)

    # The toy's own captions need spaCy, so it learns from the graphs of its test pictures.
    check("toy", config("toy_faster_rcnn", "DATASETS.TRAIN", ("shapes_test",)))
    check("OWL-ViT", config("everyday", *data, *hub))
    check(
        "Faster R-CNN R50-FPN",
        config("faster_rcnn_R_50_FPN", *data, "MODEL.WEIGHTS", str(detector)),
    )


if __name__ == "__main__":
    main()
