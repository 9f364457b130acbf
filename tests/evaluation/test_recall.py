"""The array functions against the definitions, written out plainly."""

from pathlib import Path
from statistics import harmonic_mean, mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wssgg_d2.evaluation import (
    GraphArrays,
    Recalls,
    hit_ranks,
    rank_dense,
    rank_listed,
    rank_on_true_pairs,
    triplets,
)
from wssgg_d2.evaluation.overlap import iou

PREDICATES = 4  # the last is never true
seeds = st.integers(0, 2**32 - 1)


def plain_iou(a, b):
    def pixels(box):
        return {(x, y) for x in range(box[0], box[2] + 1) for y in range(box[1], box[3] + 1)}

    return len(pixels(a) & pixels(b)) / len(pixels(a) | pixels(b))


def around(a, b):
    return [min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])]


def spelled_out(graph):
    boxes, labels, pairs, predicates = (array.tolist() for array in graph)
    return [
        {"pair": (s, o), "labels": (labels[s], p, labels[o]), "boxes": (boxes[s], boxes[o])}
        for (s, o), p in zip(pairs, predicates, strict=True)
    ]


def plain_ranking(graph, scores, constrained):
    ranking = []
    for _, each in sorted(zip(scores, spelled_out(graph), strict=True), key=lambda x: -x[0]):
        if not (constrained and any(each["pair"] == other["pair"] for other in ranking)):
            ranking.append(each)
    return ranking


def plain_found(truth, ranking, protocol, phrase):
    """The indices of the true relations that the whole ranking finds."""
    found = set()
    for guess in ranking:
        overlaps = {
            index: plain_iou(around(*true["boxes"]), around(*guess["boxes"]))
            if phrase
            else min(map(plain_iou, true["boxes"], guess["boxes"]))
            for index, true in enumerate(truth)
            if true["labels"] == guess["labels"] and index not in found
        }
        hits = [index for index, overlap in overlaps.items() if overlap >= 0.5]
        found.update([max(hits, key=overlaps.get)] if protocol == "vrd" and hits else hits)
    return found


def plain_recall(truths, founds, protocol, counted):
    images = [
        [index in found for index, true in enumerate(truth) if counted(true["labels"])]
        for truth, found in zip(truths, founds, strict=True)
    ]
    values = sum(images, []) if protocol == "vrd" else [mean(hits) for hits in images if hits]
    return 100 * mean(values) if values else None


def plain_metrics(images, protocol, seen):
    truths, metrics = [spelled_out(truth) for truth, _, _ in images], {}
    for ng in ("", "ng"):
        rankings = [plain_ranking(graph, scores, not ng) for _, graph, scores in images]
        for k, task in [(k, task) for k in (20, 50, 100) for task in ("", "phrase ")]:
            founds = [
                plain_found(truth, ranking[:k], protocol, task)
                for truth, ranking in zip(truths, rankings, strict=True)
            ]
            given = truths, founds, protocol
            r = metrics[f"{task}{ng}R@{k}"] = plain_recall(*given, lambda _: True)
            metrics[f"{task}{ng}zR@{k}"] = plain_recall(*given, lambda labels: labels not in seen)
            if not task:
                each = [plain_recall(*given, lambda t, p=p: t[1] == p) for p in range(PREDICATES)]
                m = metrics[f"{ng}mR@{k}"] = mean(value or 0 for value in each)
                metrics[f"{ng}F1@{k}"] = harmonic_mean([r, m])
    return {name: value for name, value in metrics.items() if value is not None}


def crowded_graph(random, objects, relations, predicates):
    """Few names on a tiny grid: duplicates, loops and IoUs of exactly 0.5 are common."""
    boxes = np.hstack([random.integers(0, 2, (objects, 2)), random.integers(2, 5, (objects, 2))])
    return GraphArrays(
        boxes,
        random.integers(2, size=objects),
        random.integers(objects, size=(relations, 2)),
        random.integers(predicates, size=relations),
    )


@settings(max_examples=40)
@given(
    seeds,
    st.sampled_from(["vg", "vrd"]),
    st.lists(
        st.tuples(st.integers(0, 8), st.sampled_from([0, 3, 60, 300])), min_size=1, max_size=3
    ).filter(lambda sizes: any(true for true, _ in sizes)),
)
def test_every_recall_equals_its_plain_definition(seed, protocol, sizes):
    random = np.random.default_rng(seed)
    images = [
        (
            crowded_graph(random, 4, true, PREDICATES - 1),
            crowded_graph(random, 14, predicted, PREDICATES),
            random.integers(-9, 9, predicted) / 2,
        )
        for true, predicted in sizes
    ]
    seen = {tuple(row) for row in triplets(*crowded_graph(random, 6, 12, 3)).labels.tolist()}
    truths = [triplets(*truth) for truth, _, _ in images]
    ranks = [
        hit_ranks(truth, rank_listed(*graph, scores), protocol)
        for truth, (_, graph, scores) in zip(truths, images, strict=True)
    ]
    recalls = Recalls([truth.labels for truth in truths], ranks, PREDICATES, protocol, seen)
    assert recalls.metrics() == pytest.approx(plain_metrics(images, protocol, seen))


@settings(max_examples=60)
@given(seeds, st.sampled_from([0, 1, 40, 400]), st.sampled_from([1, 3, 1000]), st.booleans())
def test_a_dense_matrix_ranks_like_the_list_of_its_cells(seed, rows, levels, weighted):
    random = np.random.default_rng(seed)
    _, labels, pairs, _ = crowded_graph(random, 25, rows, 1)
    boxes = random.random((25, 4))
    scores = random.integers(-levels, levels, (rows, 6)).astype(np.float32)[:, 1:]
    weights = random.choice([0.25, 0.5, 1], 25) if weighted else np.ones(25)
    cells = (scores * weights[pairs].prod(axis=1, keepdims=True)).ravel()
    np.testing.assert_equal(
        rank_dense(boxes, labels, pairs, scores, weights if weighted else None),
        rank_listed(boxes, labels, pairs.repeat(5, axis=0), np.tile(np.arange(5), rows), cells),
    )


def test_dense_scores_of_nan_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        rank_dense(np.ones((1, 4)), np.zeros(1, int), np.array([[0, 0]]), np.array([[1, np.nan]]))


def test_the_graph_constraint_looks_past_a_pair_with_many_predicates():
    pairs = np.array([[0, 1]] * 5000 + [[1, 0]])
    order = np.arange(len(pairs))
    ranking = rank_listed(np.ones((2, 4)), np.arange(2), pairs, order, -order)
    assert ranking.constrained.labels.tolist() == [[0, 0, 1], [1, 5000, 0]]


boxes = st.tuples(*[st.integers(-4, 4)] * 2, *[st.integers(0, 6)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


@given(boxes, boxes)
def test_iou_counts_shared_pixels(a, b):
    assert iou(np.array(a), np.array(b)) == pytest.approx(plain_iou(a, b))


def test_predicate_detection_answers_each_true_relation_from_its_own_pair():
    boxes = np.array([[0, 0, 9, 9], [1, 0, 10, 9], [50, 0, 59, 9]])
    truth = GraphArrays(
        boxes,
        np.array([0, 0, 1]),
        np.array([[0, 2], [0, 2], [0, 2], [2, 0]]),
        np.array([5, 5, 6, 7]),
    )
    # In reverse order; the best-scored relation starts from the true subject's near twin.
    predicted = GraphArrays(
        boxes[::-1], np.array([1, 0, 0]), np.array([[1, 0], [2, 0], [2, 0]]), np.array([7, 6, 5])
    )
    ranking, unanswered = rank_on_true_pairs(truth, predicted, np.array([0.9, 0.1, 0.2]))
    ranks = hit_ranks(triplets(*truth), ranking, "vrd")
    assert (ranks["R"] < 20).tolist() == [True, True, False, False]
    assert (ranks["ngR"] < 20).tolist() == [True, False, True, False]
    assert unanswered == 1


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    variables = {}
    exec(manual.split("```python")[1].split("```")[0], variables)
    assert variables["metrics"]["ngR@20"] == 100
