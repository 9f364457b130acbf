"""What relation-aware matching gains on VRD, where boxes and labels are given and links hidden.

DETECTRON2_DATASETS=DATA python benchmarks/vrd_matching.py OUTPUT_DIR [--seeds 3] [KEY VALUE ...]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from tabulate import tabulate

from wssgg_d2.config import load_config, overridden
from wssgg_d2.engine.run import evaluate, train

CONFIG = Path(__file__).parents[1] / "configs" / "vrd_boxes.yaml"
ROWS = {
    "first-order": ["MODEL.MATCHER.RELATION_WEIGHT", 0.0],
    "relation-aware": [],
    "full supervision": ["DATASETS.SUPERVISION", "full"],
}
MATCHING = ["DATASETS.TEST", ("vrd_train",), "TEST.EVALUATORS", ("MatchingEvaluator",)]
COLUMNS = ("R_inst", "R_prd", "R@50", "mR@50", "predicate R@50")


def measure(folder: Path, options: list) -> dict[str, float]:
    cfg = load_config(CONFIG, ["OUTPUT_DIR", str(folder), *options])
    train(cfg)
    metrics = json.loads((folder / "results.json").read_text())["metrics"]
    if cfg.DATASETS.SUPERVISION != "full":
        evaluate(overridden(cfg, [*MATCHING, "TEST.PROTOCOL", "vg"]))
        metrics |= json.loads((folder / "results.json").read_text())["metrics"]
    return metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("opts", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    args = parser.parse_intermixed_args()
    table = []
    for name in args.rows:
        runs = [
            measure(args.output / f"{name}_{seed}", [*ROWS[name], "SEED", seed, *args.opts])
            for seed in range(args.seeds)
        ]
        figures = [[run[column] for run in runs if column in run] for column in COLUMNS]
        table.append([name, *(f and f"{np.mean(f):.1f} ± {np.std(f):.1f}" or "" for f in figures)])
    print(tabulate(table, ["", *COLUMNS], "github"))


if __name__ == "__main__":
    main()
