import numpy as np
import pytest

from wssgg_d2.evaluation import Recalls, bootstrap, centred_interval
from wssgg_d2.evaluation.statistics import interval, p_value


def recalls_of(images, predicate_count, protocol="vg"):
    """Each image is a list of (predicate, whether it was found)."""
    labels = [np.array([[0, p, 0] for p, _ in image]) for image in images]
    ranks = [np.array([0 if hit else 100 for _, hit in image]) for image in images]
    return Recalls(labels, [{"R": r, "ngR": r} for r in ranks], predicate_count, protocol)


@pytest.mark.parametrize("protocol", ["vg", "vrd"])
def test_counting_an_image_twice_equals_listing_it_twice(protocol):
    a, b, c = [(0, True), (0, False), (1, True)], [(1, False), (0, True)], [(0, False)]
    figures = recalls_of([a, b, c], 2, protocol)(np.array([[2.0], [1.0], [0.0]]))
    expected = recalls_of([a, a, b], 2, protocol).metrics()
    assert {name: value.item() for name, value in figures.items()} == pytest.approx(expected)


def test_the_interval_of_a_proportion_is_the_textbook_one():
    recalls = recalls_of([[(0, index < 120)] for index in range(400)], 1)
    margin = 196 * (0.3 * 0.7 / 400) ** 0.5
    samples = bootstrap(recalls, 400, 2020)["R@20"]
    assert len(samples) == 2020
    assert interval(samples) == pytest.approx([30 - margin, 30 + margin], abs=0.4)


def test_rare_predicates_do_not_drag_the_interval_of_mean_recall_down():
    recalls = recalls_of([[(predicate, predicate < 80)] for predicate in range(100)], 100)
    low, high = centred_interval(bootstrap(recalls, 100, 200)["mR@20"], 80)
    assert 70 < low < 77 < 83 < high < 90


def test_p_is_one_for_no_difference_and_never_zero():
    assert p_value(np.full(999, 1e-14)) == 1
    assert p_value(np.full(999, -1.0)) == 0.002
    assert p_value(np.arange(-48.5, 950)) == pytest.approx(0.1)
