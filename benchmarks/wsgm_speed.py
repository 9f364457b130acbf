"""Images a second while the paper's recipe trains on cached regions, with nothing left out:
reading the cache, choosing regions, matching, both losses and the optimizer.

python benchmarks/wsgm_speed.py projects/WSSGG/configs/sample_coco.yaml [KEY VALUE ...]
"""

import argparse
import time

import torch

from wssgg_d2.config import load_config
from wssgg_d2.engine.feed import Feed
from wssgg_d2.engine.trainer import Trainer
from wssgg_d2.engine.training_set import graph_training_set
from wssgg_d2.engine.weights import build_model
from wssgg_d2.modeling import SceneGraphModel

UNTIMED, TIMED = 5, 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()
    cfg = load_config(args.config, args.options)
    data = graph_training_set(cfg)
    model = build_model(cfg)
    assert isinstance(model, SceneGraphModel)
    model.count(graph for example in data.photos for graph in example["label_graphs"])
    feed, trainer = Feed(model, cfg), Trainer(cfg, model)
    feed.fill_cache(data.photos)
    batches = feed.batches(data.photos, [data.batch(cfg, i) for i in range(UNTIMED + TIMED)])
    for cfg.SOLVER.MAX_ITER in UNTIMED, UNTIMED + TIMED:
        wall, cpu = time.perf_counter(), time.process_time()
        trainer.fit(batches)
    images = TIMED * cfg.SOLVER.IMS_PER_BATCH
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{images / wall:.0f} images a second on {torch.get_num_threads()} threads")
    print(f"{images / cpu:.0f} images a CPU second")


if __name__ == "__main__":
    main()
