"""Recall, mean recall, zero-shot recall and F1 of a test set, from each image's hit ranks."""

from collections.abc import Container, Sequence

import numpy as np

from .hits import Ranks
from .ranking import CUTOFFS
from .statistics import Figures, GroupMeans, point_estimates

CONSTRAINTS = ("", "ng")


class Recalls:
    """Every recall of I images, in percent. Calling it with counts of the images resamples them.

    Args:
        true_labels: each image's (G, 3) `Triplets.labels`; G may be 0.
        ranks: each image's `hit_ranks`.
        predicate_count: mean recall averages over the predicates below this number.
        protocol: "vg" averages in each image first; "vrd" pools the relations.
        seen: the label triples of the training set, for zero-shot recall.
    """

    def __init__(
        self,
        true_labels: Sequence[np.ndarray],
        ranks: Sequence[Ranks],
        predicate_count: int,
        protocol: str = "vg",
        seen: Container[tuple[int, ...]] | None = None,
    ) -> None:
        self.image_count = len(true_labels)
        labels = np.concatenate(true_labels)
        images = np.repeat(np.arange(self.image_count), [len(each) for each in true_labels])
        joined = {kind: np.concatenate([each[kind] for each in ranks]) for kind in ranks[0]}
        hits = {f"{kind}@{k}": joined[kind] < k for kind in joined for k in CUTOFFS}
        pooled = {"vg": False, "vrd": True}[protocol]

        def means(names: list[str], rows: np.ndarray, groups: np.ndarray, count: int) -> GroupMeans:
            values = np.column_stack([hits[name][rows] for name in names])
            return GroupMeans(values, images[rows], self.image_count, groups[rows], count, pooled)

        predicates, one_group = labels[:, 1], np.zeros(len(labels), int)
        listed = predicates < predicate_count
        unseen = np.zeros(len(labels), bool)
        if seen is not None:
            unseen[:] = [triple not in seen for triple in zip(*labels.T.tolist(), strict=True)]
        self.unseen_count = int(unseen.sum())
        self._predicate_counts = np.bincount(predicates[listed], minlength=predicate_count)
        self._main, self._all = _names("R"), list(hits)
        self._recall = means(self._all, np.ones(len(labels), bool), one_group, 1)
        self._by_predicate = means(self._main, listed, predicates, predicate_count)
        self._zero_shot = means(self._all, unseen, one_group, 1)

    def __call__(self, counts: np.ndarray) -> Figures:
        recall = dict(zip(self._all, self._recall(counts)[:, 0], strict=True))
        figures = {name: recall[name] for name in self._main}
        figures.update(zip(_names("mR"), self._by_predicate(counts).mean(axis=1), strict=True))
        for name, plain, mean in zip(_names("F1"), self._main, _names("mR"), strict=True):
            figures[name] = _harmonic_mean(figures[plain], figures[mean])
        if self.unseen_count:
            for name, values in zip(self._all, self._zero_shot(counts)[:, 0], strict=True):
                recall[name.replace("R@", "zR@")] = values
        # Each task's figures together: relations first, then phrases, then predicates.
        return figures | {name: recall[name] for name in sorted(recall, key=_task)}

    def metrics(self) -> dict[str, float]:
        return point_estimates(self, self.image_count)

    def per_predicate(self) -> list[dict[str, float]]:
        """Each predicate's number of true relations, and the recalls that mean recall averages."""
        rows = self._by_predicate(np.ones((self.image_count, 1)))[:, :, 0].T.tolist()
        return [
            {"relations": count, **dict(zip(self._main, row, strict=True))}
            for count, row in zip(self._predicate_counts.tolist(), rows, strict=True)
        ]


def _names(metric: str) -> list[str]:
    return [f"{constraint}{metric}@{k}" for constraint in CONSTRAINTS for k in CUTOFFS]


def _task(name: str) -> str:
    return name.rpartition(" ")[0]


def _harmonic_mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.divide(2 * a * b, a + b, out=np.zeros_like(a), where=a + b > 0)
