"""Time and memory of evaluation, on generated images the size of VG150's test set.

python benchmarks/evaluation.py [--images 26446] [--only arrays files detection]
"""

import argparse
import contextlib
import io
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from wssgg_d2.cli import main as wssgg
from wssgg_d2.data.records import write_records
from wssgg_d2.evaluation import GraphArrays, Recalls, hit_ranks, rank_dense, triplets
from wssgg_d2.structures import Relation, SceneGraph, SceneObject

NOUNS, PREDICATES, BOXES, TRUE_BOXES, TRUE_RELATIONS = 150, 50, 80, 12, 7
LISTED_RELATIONS = 200  # in a file: a best 100 with the graph constraint, and 100 without
PAIRS = np.argwhere(~np.eye(BOXES, dtype=bool))


def random_boxes(random: np.random.Generator, count: int) -> np.ndarray:
    corners = random.uniform(0, 500, (count, 2))
    return np.hstack([corners, corners + random.uniform(30, 300, (count, 2))]).astype(np.float32)


def true_graph(image: int) -> GraphArrays:
    random = np.random.default_rng([0, image])
    subjects = random.integers(TRUE_BOXES, size=TRUE_RELATIONS)
    objects = (subjects + random.integers(1, TRUE_BOXES, size=TRUE_RELATIONS)) % TRUE_BOXES
    return GraphArrays(
        random_boxes(random, TRUE_BOXES),
        random.zipf(1.3, TRUE_BOXES) % NOUNS,
        np.column_stack([subjects, objects]),
        random.zipf(1.3, TRUE_RELATIONS) % PREDICATES,
    )


def dense_prediction(image: int) -> tuple[np.ndarray, ...]:
    """The arguments of `rank_dense`, from a model whose first boxes lie near the true ones."""
    random, truth = np.random.default_rng([1, image]), true_graph(image)
    boxes, labels = random_boxes(random, BOXES), random.zipf(1.3, BOXES) % NOUNS
    boxes[:TRUE_BOXES] = truth.boxes + random.uniform(-14, 14, truth.boxes.shape)
    labels[:TRUE_BOXES] = truth.labels
    scores = random.random((len(PAIRS), PREDICATES), np.float32) / 2
    subjects, objects = truth.pairs.T
    rows = subjects * (BOXES - 1) + objects - (objects > subjects)
    scores[rows, truth.predicates] = random.uniform(0.4, 0.8, TRUE_RELATIONS)
    return boxes, labels, PAIRS, scores, random.uniform(0.8, 1, BOXES).astype(np.float32)


def record(image: int, graph: GraphArrays, *scores: list) -> SceneGraph:
    object_scores, relation_scores = scores or ([None] * BOXES, [None] * LISTED_RELATIONS)
    boxes = graph.boxes.astype(float).round(1).tolist()
    objects = zip(graph.labels.tolist(), boxes, object_scores, strict=False)
    relations = zip(graph.pairs.tolist(), graph.predicates.tolist(), relation_scores, strict=False)
    return SceneGraph(
        image_id=image,
        objects=[SceneObject(f"noun {label}", tuple(box), score) for label, box, score in objects],
        relations=[Relation(s, f"verb {p}", o, score) for (s, o), p, score in relations],
    )


def predicted_record(image: int) -> SceneGraph:
    boxes, labels, pairs, scores, object_scores = dense_prediction(image)
    rows = np.argpartition(-scores.max(axis=1), LISTED_RELATIONS)[:LISTED_RELATIONS]
    graph = GraphArrays(boxes, labels, pairs[rows], scores[rows].argmax(axis=1))
    return record(image, graph, object_scores.tolist(), scores[rows].max(axis=1).tolist())


def evaluate_arrays(images: int) -> float:
    """Seconds for all recalls of dense predictions, without the time to make them."""
    seen = {tuple(row) for i in range(1000) for row in triplets(*true_graph(images + i)).labels}
    true_labels, ranks, seconds = [], [], 0.0
    for image in range(images):
        graph, prediction = true_graph(image), dense_prediction(image)
        start = time.process_time()
        truth = triplets(*graph)
        true_labels.append(truth.labels)
        ranks.append(hit_ranks(truth, rank_dense(*prediction)))
        seconds += time.process_time() - start
    start = time.process_time()
    Recalls(true_labels, ranks, PREDICATES, seen=seen).metrics()
    return seconds + time.process_time() - start


def evaluate_files(folder: Path, *options: str) -> float:
    files = ["--truth", f"{folder}/truth.jsonl", "--predictions", f"{folder}/predictions.jsonl"]
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        if wssgg(["evaluate", *files, *options]):
            raise SystemExit("the evaluation failed")
    return time.process_time() - start


def with_memory(job: Callable[..., float], *arguments: object) -> tuple[float, float]:
    """The job's seconds, and the megabytes by which it raised the process's peak (on Linux)."""
    start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = job(*arguments)
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - start) / 1024


def main() -> None:
    parts = ["arrays", "files", "detection"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=26_446)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()

    def measure(name: str, *job: object) -> None:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            seconds, megabytes = fresh_process.submit(with_memory, *job).result()
        each = 1000 * seconds / args.images
        print(
            f"{name:40} {seconds:6.1f} s CPU {each:6.2f} ms an image {megabytes:5.0f} MB",
            flush=True,
        )

    if "arrays" in args.only:
        measure("recalls of dense arrays", evaluate_arrays, args.images)
    if args.only == ["arrays"]:
        return
    with tempfile.TemporaryDirectory() as name:
        folder, images = Path(name), range(args.images)
        write_records(folder / "truth.jsonl", (record(i, true_graph(i)) for i in images))
        write_records(folder / "predictions.jsonl", map(predicted_record, images))
        if "files" in args.only:
            measure("recalls of a file", evaluate_files, folder)
            measure("... with 1,000 resamples", evaluate_files, folder, "--bootstrap", "1000")
        if "detection" in args.only:
            measure("detection AP of a file", evaluate_files, folder, "--metrics", "detection")


if __name__ == "__main__":
    main()
