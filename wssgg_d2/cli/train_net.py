"""Train a model, or evaluate one, by Detectron2's conventions."""

import argparse
import logging
from pathlib import Path

from ..structures import InputError
from . import exit_status, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config-file", required=True, metavar="FILE")
    parser.add_argument("--resume", action="store_true", help="continue the run in OUTPUT_DIR")
    parser.add_argument(
        "--eval-only", action="store_true", help="evaluate MODEL.WEIGHTS; with --resume, that run"
    )
    parser.add_argument("--num-gpus", type=int, default=1, help="on each machine")
    parser.add_argument("--num-machines", type=int, default=1)
    parser.add_argument("--machine-rank", type=int, default=0)
    parser.add_argument("--dist-url", default="auto", help="tcp://HOST:PORT of the first machine")
    parser.add_argument("opts", nargs="*", metavar="KEY VALUE", help="config overrides")


def run(args: argparse.Namespace) -> int:
    import torch
    from detectron2.engine import launch

    if args.num_gpus * args.num_machines <= 1:
        return _work(args)
    if args.num_gpus > torch.cuda.device_count():
        raise InputError(
            f"--num-gpus is {args.num_gpus}, but PyTorch finds {torch.cuda.device_count()}"
        )
    if args.num_machines > 1 and args.dist_url == "auto":
        raise InputError("several machines need --dist-url tcp://HOST:PORT of the first")
    layout = args.num_gpus, args.num_machines, args.machine_rank, args.dist_url
    try:
        launch(_work_or_exit, *layout, (args,))
    except torch.multiprocessing.ProcessExitedException as error:
        if error.signal_name:  # Otherwise the process has said why.
            report(error)
        return 1
    return 0


def _work_or_exit(args: argparse.Namespace) -> None:
    raise SystemExit(exit_status(_work, args))


def _work(args: argparse.Namespace) -> int:
    from detectron2.utils import comm

    from ..config import load_config
    from ..engine.run import evaluate, train

    cfg = load_config(args.config_file, args.opts)
    _log_to(Path(cfg.OUTPUT_DIR))
    own_problems = (evaluate if args.eval_only else train)(cfg, args.resume)
    # Gathering also keeps a process from ending the run while the first still writes.
    problems = set().union(*comm.all_gather(own_problems))
    if problems and comm.is_main_process():
        report(f"{len(problems)} photos, named above, could not be read and were left out")
    return int(bool(problems) and comm.is_main_process())


def _log_to(folder: Path) -> None:
    from detectron2.utils import comm

    folder.mkdir(parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        logging.FileHandler(folder / "log.txt", encoding="utf-8", errors="backslashreplace"),
    ]
    logging.basicConfig(
        format="[%(asctime)s] %(message)s", datefmt="%X", handlers=handlers, force=True
    )
    for name in ("wssgg_d2", "detectron2.utils.events"):
        logging.getLogger(name).setLevel(logging.INFO if comm.is_main_process() else logging.ERROR)
    # It would log a traceback before our one line.
    logging.getLogger("detectron2.engine.train_loop").disabled = True
