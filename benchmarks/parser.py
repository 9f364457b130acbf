"""The caption parser's tuple F1 on FACTUAL, and its speed.

python benchmarks/parser.py FACTUAL.csv [MORE_CAPTIONS ...]
"""

import argparse
import time
from collections.abc import Iterable
from functools import cache
from statistics import mean

from nltk.stem import PorterStemmer

from wssgg_d2.data.catalog import load_dataset
from wssgg_d2.structures import Relation, SceneGraph, SceneObject
from wssgg_d2.text import CaptionParser

stem = cache(PorterStemmer().stem)


def tuples(graph: SceneGraph) -> set[tuple[str, ...]]:
    """Objects, (object, attribute) pairs and triplets, with every word stemmed."""
    facts: list[tuple[str, ...]] = [*graph.triplets()]
    for item in graph.objects:
        facts += [(item.label,), *((item.label, attribute) for attribute in item.attributes)]
    return {tuple(" ".join(map(stem, part.split())) for part in fact) for fact in facts}


def f1(predicted: SceneGraph, truth: SceneGraph) -> float:
    ours, theirs = tuples(predicted), tuples(truth)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def mean_f1(predictions: Iterable[SceneGraph], truth: list[SceneGraph]) -> float:
    return 100 * mean(f1(*pair) for pair in zip(predictions, truth, strict=True))


def first_and_last_word(caption: str) -> SceneGraph:
    """The trivial baseline: without articles, the two ends are objects and the rest joins them."""
    words = [w for w in caption.lower().split() if w not in {"a", "an", "the", "is", "are", "."}]
    objects = [SceneObject(word) for word in words[:1] + words[-1:]]
    relations = [Relation(0, " ".join(words[1:-1]), 1)] if len(words) > 2 else []
    return SceneGraph(objects=objects, relations=relations)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("factual", help="captions with their true graphs")
    arguments.add_argument("others", nargs="*", help="more captions to time")
    args = arguments.parse_args()
    parser = CaptionParser()

    truth = load_dataset(args.factual).graphs
    captions = [graph.captions[0] for graph in truth]
    print(f"tuple F1, parser: {mean_f1(parser.parse(captions), truth):.1f}")
    print(
        f"tuple F1, first and last word: {mean_f1(map(first_and_last_word, captions), truth):.1f}"
    )

    for source in [args.factual, *args.others]:
        captions = [caption for graph in load_dataset(source).graphs for caption in graph.captions]
        wall, cpu = time.perf_counter(), time.process_time()
        related = sum(bool(graph.relations) for graph in parser.parse(captions))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(
            f"{source}: {len(captions)} captions, {related / len(captions):.1%} with a relation, "
            f"{len(captions) / wall:.0f} a second ({len(captions) / cpu:.0f} a CPU second)"
        )


if __name__ == "__main__":
    main()
