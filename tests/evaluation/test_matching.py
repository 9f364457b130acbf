import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wssgg_d2.evaluation import matching_bounds, matching_recalls

# Two men, a bat and a cap: the first man holds the bat, which touches the cap.
BOXES = np.array([[x, 0, x + 9, 9] for x in (0, 20, 40, 60)], float)
LABELS, PAIRS = np.array([0, 0, 1, 2]), np.array([[0, 2], [2, 3]])


def test_swapping_two_men_is_right_by_class_but_not_by_instance():
    assert matching_recalls(BOXES, LABELS, PAIRS, BOXES[[1, 0, 2, 3]]).tolist() == [0.5, 1, 0.5]


def test_two_nodes_on_one_man_find_one_man():
    assert matching_recalls(BOXES, LABELS, PAIRS, BOXES[[0, 0, 2, 3]]).tolist() == [0.75, 0.75, 1]


def test_the_bound_counts_the_boxes_that_some_region_covers():
    assert matching_bounds(BOXES, PAIRS, BOXES[[2, 1, 0]] + 1).tolist() == [0.75, 0.75, 0.5]


def test_an_image_without_relations_has_no_predicate_recall():
    assert matching_recalls(BOXES, LABELS, PAIRS[:0], BOXES) == pytest.approx(
        [1, 1, np.nan], nan_ok=True
    )


@given(st.lists(st.integers(0, 65), min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_no_matching_beats_the_bound(places, random):
    regions = np.array([[x, 0, x + 9, 9] for x in places], float)
    matched = np.array(random.choices([*regions, [np.nan] * 4], k=4))
    recalls = matching_recalls(BOXES, LABELS, PAIRS, matched)
    assert recalls[0] <= recalls[1]
    assert (recalls <= matching_bounds(BOXES, PAIRS, regions)).all()
