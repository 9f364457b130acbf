"""The metrics on records. A scorer reduces each prediction to a small row, then sums rows up."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..structures import InputError, SceneGraph
from .detection import Detections, average_precision
from .hits import Ranks, hit_ranks
from .matching import matching_bounds, matching_recalls
from .predicate_detection import rank_on_true_pairs
from .ranking import GraphArrays, rank_listed, triplets
from .recall import Recalls
from .statistics import Figures, GroupMeans, Statistic, point_estimates
from .truth import UNKNOWN, Truth, boxes_of


@dataclass
class Summary:
    metrics: dict[str, float] = field(default_factory=dict)
    statistic: Statistic | None = None  # for metrics that can be resampled
    details: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # reasons why the metrics mean nothing


class Scorer(ABC):
    def __init__(self, truth: Truth) -> None:
        self.truth = truth

    @abstractmethod
    def reduce(self, record: SceneGraph, prediction: SceneGraph) -> Any:
        """What the summary needs of one image: small, and fit to send to another process."""

    @abstractmethod
    def summarize(self, rows: list[Any]) -> Summary:
        """Sum up the rows of all the truth's images, in its order."""

    def finish(self, rows: Mapping[int, Any]) -> Summary:
        """Sum up rows keyed by image index. An image without one predicted nothing."""
        return self.summarize(
            [
                rows[index] if index in rows else self.reduce(record, SceneGraph())
                for index, record in enumerate(self.truth.graphs)
            ]
        )


class RecallRow(NamedTuple):
    true_labels: np.ndarray
    ranks: Ranks
    unanswered: int  # true relations whose pair has no prediction, in predicate detection


class RecallScorer(Scorer):
    """`training` holds the records whose triplets are not zero-shot."""

    def __init__(
        self, truth: Truth, protocol: str, mode: str, training: Iterable[SceneGraph] | None = None
    ) -> None:
        super().__init__(truth)
        _require_boxed_relations(truth)
        self.protocol = protocol
        self.predicate_detection = (protocol, mode) == ("vrd", "predcls")
        self.seen = None if training is None else self._triples(training)

    def _triples(self, graphs: Iterable[SceneGraph]) -> set[tuple[int, ...]]:
        label, predicate = self.truth.label_ids.get, self.truth.predicate_ids.get
        return {
            (label(s, UNKNOWN), predicate(p, UNKNOWN), label(o, UNKNOWN))
            for s, p, o in {triplet for graph in graphs for triplet in graph.triplets()}
        }

    def reduce(self, record: SceneGraph, prediction: SceneGraph) -> RecallRow:
        true, found = self.truth.arrays(record), self.truth.arrays(prediction)
        wanted = triplets(*true)
        scores = np.array([relation.score for relation in prediction.relations], float)
        ranks = hit_ranks(wanted, rank_listed(*found, scores), self.protocol)
        unanswered = 0
        if self.predicate_detection:
            ranking, unanswered = rank_on_true_pairs(true, found, scores)
            on_true_pairs = hit_ranks(wanted, ranking, self.protocol)
            ranks |= {f"predicate {kind}": on_true_pairs[kind] for kind in ("R", "ngR")}
        return RecallRow(wanted.labels, ranks, unanswered)

    def summarize(self, rows: list[RecallRow]) -> Summary:
        labels, ranks, unanswered = zip(*rows, strict=True)
        predicates, counts = self.truth.predicates, self.truth.predicate_counts
        recalls = Recalls(labels, ranks, len(predicates), self.protocol, self.seen)
        summary = Summary(recalls.metrics(), recalls)
        summary.details["images_with_relations"] = sum(len(each) > 0 for each in labels)
        summary.details["relations"] = counts.total()
        if self.seen is not None:
            summary.details["zero_shot_relations"] = recalls.unseen_count
            if recalls.unseen_count == 0:
                summary.warnings.append("every true triplet occurs in training, so there is no zR")
            if recalls.unseen_count == counts.total():
                summary.warnings.append(
                    "no true triplet occurs in training, so zR equals R: "
                    "does the training set have graphs, in the truth's vocabulary?"
                )
        if any(unanswered):
            summary.warnings.append(
                f"predicate detection needs a prediction for every related pair; {sum(unanswered)} "
                f"of the {counts.total()} true relations have none, and count as missed"
            )
        if unlisted := [name for name in counts if name not in predicates]:
            problems = summary.faults if len(unlisted) == len(counts) else summary.warnings
            problems.append(
                f"mean recall leaves out {len(unlisted)} of the {len(counts)} true predicates, "
                f"such as {unlisted[0]!r}, which its vocabulary lacks"
            )
        summary.details["per_predicate"] = dict(
            zip(predicates, recalls.per_predicate(), strict=True)
        )
        return summary


def _require_boxed_relations(truth: Truth) -> None:
    if not truth.predicate_counts:
        raise InputError(f"{truth.name}: the truth has no relations, so there is no recall")
    for graph in truth.graphs:
        for relation in graph.relations:
            for end in (graph.objects[relation.subject], graph.objects[relation.object]):
                if end.box is None:
                    raise InputError(
                        f"{truth.name}: {end.label!r} in {graph.name} has a relation but no box; "
                        "recall needs the truth's boxes"
                    )


class DetectionScorer(Scorer):
    def reduce(self, record: SceneGraph, prediction: SceneGraph) -> Detections:
        boxes, labels = boxes_of(prediction), self.truth.labels_of(prediction)
        scores = np.array([each.score for each in prediction.objects], float)
        kept = np.isfinite(boxes).all(axis=1) & (labels != UNKNOWN)
        return Detections(boxes[kept], labels[kept], scores[kept])

    def summarize(self, rows: list[Detections]) -> Summary:
        return Summary(average_precision([self.reduce(g, g) for g in self.truth.graphs], rows))


class MatchingScorer(Scorer):
    """A prediction holds the truth's objects in the truth's order, with the matcher's boxes."""

    names = ("R_inst", "R_obj", "R_prd")

    def reduce(self, record: SceneGraph, prediction: SceneGraph) -> np.ndarray:
        true, boxed = self._boxed_part(record)
        matched = np.full((len(boxed), 4), np.nan)
        if prediction.objects:
            if [o.label for o in prediction.objects] != [o.label for o in record.objects]:
                raise InputError(
                    f"{record.name}: to score matching, a record must hold the truth's objects "
                    "in the truth's order"
                )
            matched = boxes_of(prediction)
        return matching_recalls(true.boxes, true.labels, true.pairs, matched[boxed])

    def _boxed_part(self, record: SceneGraph) -> tuple[GraphArrays, np.ndarray]:
        """A node with no true box can be neither right nor wrong."""
        boxes, labels, pairs, predicates = self.truth.arrays(record)
        boxed = ~np.isnan(boxes[:, 0])
        kept = boxed[pairs].all(axis=1)
        pairs = (boxed.cumsum() - 1)[pairs[kept]]
        return GraphArrays(boxes[boxed], labels[boxed], pairs, predicates[kept]), boxed

    def finish(self, rows: Mapping[int, Any]) -> Summary:
        summary = super().finish(rows)
        if absent := len(self.truth) - len(rows):
            summary.warnings.append(
                f"{absent} of {len(self.truth)} images have no record, and count as 0 in matching"
            )
        return summary

    def summarize(self, rows: list[np.ndarray]) -> Summary:
        means = {}
        for name, column in zip(self.names, np.stack(rows, axis=1), strict=True):
            images = np.flatnonzero(~np.isnan(column))
            if len(images):
                one_group = np.zeros_like(images)
                means[name] = GroupMeans(
                    column[images, None], images, len(rows), one_group, 1, True
                )

        def statistic(counts: np.ndarray) -> Figures:
            return {name: mean(counts)[0, 0] for name, mean in means.items()}

        return Summary(point_estimates(statistic, len(rows)), statistic)


class MatchingBoundScorer(MatchingScorer):
    """A prediction's objects are all the regions that the matcher could choose from."""

    names = ("R_inst bound", "R_obj bound", "R_prd bound")

    def reduce(self, record: SceneGraph, prediction: SceneGraph) -> np.ndarray:
        true, _ = self._boxed_part(record)
        return matching_bounds(true.boxes, true.pairs, boxes_of(prediction))
