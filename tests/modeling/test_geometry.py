import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou, nms

from wssgg_d2.modeling.geometry import box_geometry, overlaps, pair_geometry, pairwise_iou
from wssgg_d2.modeling.regions.selection import relative_scores, survivors

corner, side = st.integers(0, 30), st.integers(4, 30)
box = st.builds(lambda x, y, w, h: [x, y, x + w, y + h], corner, corner, side, side)
boxes = st.lists(box, min_size=1, max_size=12).map(lambda rows: torch.tensor(rows) / 64)


@given(boxes, boxes)
def test_iou_equals_torchvisions(a, b):
    torch.testing.assert_close(pairwise_iou(a, b), box_iou(a, b))


def test_a_box_in_the_corner_of_another():
    shares = overlaps(torch.tensor([0, 0, 0.5, 0.5]), torch.tensor([0, 0, 1.0, 1.0]))
    assert [share.item() for share in shares] == [0.25, 1, 0.25]


def test_the_nine_numbers_of_a_box():
    numbers = box_geometry(torch.tensor([0.1, 0.2, 0.5, 0.8]))
    assert numbers.tolist() == pytest.approx([0.1, 0.2, 0.5, 0.8, 0.3, 0.5, 0.4, 0.6, 0.24])


@given(boxes, st.sampled_from([0.0, 0.25]), st.sampled_from([1.0, 2.0]))
def test_pair_geometry_ignores_position_and_scale(rows, shift, scale):
    moved = rows * scale + shift
    here, there = (pair_geometry(b[:, None], b) for b in (rows, moved))
    torch.testing.assert_close(here, there, atol=0.02, rtol=0)


def test_boxes_without_area_have_finite_geometry():
    point = torch.zeros(4)
    assert pair_geometry(point, point).isfinite().all()


@given(boxes)
def test_batched_suppression_is_the_greedy_one(rows):
    greedy = nms(rows, -torch.arange(len(rows)).float(), 0.31)
    assert (
        survivors(pairwise_iou(rows, rows) > 0.31).nonzero().flatten().tolist() == greedy.tolist()
    )


def test_relative_scores_level_photos_but_do_not_lift_a_blank_one():
    scores = torch.tensor([0.8, 0.6, 0.2])
    torch.testing.assert_close(relative_scores(scores / 3), relative_scores(scores))
    assert relative_scores(scores / 40).max() < 0.2
