"""Box geometry on (..., 4) tensors that broadcast: x1, y1, x2, y2 as fractions of the photo."""

import torch
from torch import Tensor

BOX_GEOMETRY_SIZE = 9
PAIR_GEOMETRY_SIZE = 15


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The IoU, the share of `a` that lies inside `b`, and the share of `b` inside `a`."""
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a.unbind(-1), b.unbind(-1)
    width = (torch.minimum(ax2, bx2) - torch.maximum(ax1, bx1)).clamp(min=0)
    height = (torch.minimum(ay2, by2) - torch.maximum(ay1, by1)).clamp(min=0)
    shared = width * height
    area_a = ((ax2 - ax1) * (ay2 - ay1)).clamp(min=1e-9)
    area_b = ((bx2 - bx1) * (by2 - by1)).clamp(min=1e-9)
    return shared / (area_a + area_b - shared), shared / area_a, shared / area_b


def pairwise_iou(a: Tensor, b: Tensor) -> Tensor:
    """(..., M, 4), (..., N, 4) -> (..., M, N)."""
    return overlaps(a[..., :, None, :], b[..., None, :, :])[0]


def box_geometry(boxes: Tensor) -> Tensor:
    """Corners, centre, size and area."""
    low, high = boxes.split(2, dim=-1)
    return torch.cat([boxes, (low + high) / 2, high - low, (high - low).prod(-1, keepdim=True)], -1)


def pair_geometry(subject: Tensor, object: Tensor) -> Tensor:
    """Where the object lies from the subject, the same at any position and scale."""
    subject_size, object_size = (b[..., 2:] - b[..., :2] + 1e-3 for b in (subject, object))
    edges = object - subject
    gap = torch.maximum(object[..., :2] - subject[..., 2:], subject[..., :2] - object[..., 2:])
    return torch.cat(
        [
            (edges / subject_size.tile(2)).asinh(),
            (edges / object_size.tile(2)).asinh(),
            (object_size / subject_size).log(),
            (3 * gap / torch.minimum(subject_size, object_size)).asinh(),
            3 * torch.stack(overlaps(subject, object), -1),
        ],
        -1,
    )
