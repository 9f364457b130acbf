"""Two processes on the CPU, through the code that each process of `--num-gpus` runs."""

import json
import os
import subprocess
import sys

from msgspec.structs import replace

RANK = """
import sys
from torch import distributed
from wssgg_d2.cli import main

rank, meeting, *arguments = sys.argv[1:]
distributed.init_process_group("gloo", f"file://{meeting}", rank=int(rank), world_size=2)
status = main(arguments)
distributed.destroy_process_group()
sys.exit(status)
"""


def test_two_processes_train_both_stages_and_score_as_one_does(
    quick, quick_options, boxed, as_dataset, repository, tmp_path
):
    lost = replace(boxed[1], file_name="lost.png")
    test_sets = "DATASETS.TEST", as_dataset(boxed[16:21]) + as_dataset(boxed[21:22])
    options = [
        *(*quick_options, *test_sets, "DATASETS.TRAIN", as_dataset([*boxed[:4], lost])),
        *("OUTPUT_DIR", tmp_path / "run", "MODEL.DEVICE", "cpu", "MODEL.WEIGHTS", ""),
        *("DETECTOR_STAGE", ["SOLVER.MAX_ITER", 60, "SOLVER.BASE_LR", 0.002]),
        *("SOLVER.IMS_PER_BATCH", 2, "SOLVER.CHECKPOINT_PERIOD", 4, "TEST.EVAL_PERIOD", 30),
        *("REGION_CACHE.ENABLED", True, "REGION_CACHE.DIR", tmp_path / "cache"),
    ]
    arguments = [
        *("train_net", "--config-file", repository / "configs/toy_faster_rcnn.yaml"),
        *(json.dumps(o, default=str) if isinstance(o, list) else str(o) for o in options),
    ]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", RANK, rank, tmp_path / "meeting", *arguments],
            env={**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": loopback},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        logs = [rank.communicate(timeout=300)[1] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [1, 0], logs
    assert logs[0].endswith("1 photos, named above, could not be read and were left out\n"), logs

    detector = "MODEL.META_ARCHITECTURE", "Detector", "TEST.EVALUATORS", ["DetectionEvaluator"]
    for folder, stage in (tmp_path / "run", ()), (tmp_path / "run/detector", detector):
        weights = "MODEL.WEIGHTS", folder / "model.safetensors"
        alone = quick("--eval-only", *weights, *test_sets, *stage)
        for name in "results.json", "results_2.json":
            assert (folder / name).read_text() == (alone.folder / name).read_text()
    assert alone.results["metrics"]["AP50"] > 0
