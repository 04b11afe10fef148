"""Finds where a road's lines meet, from frames alone."""

from collections.abc import Iterable

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points
from roadmark.ipt.lens import Lens

WORKING_SIZE = (640, 360)

_MIN_LENGTH = 18  # pixels at the working size
_SLOPES = (0.15, 4.0)  # flatter edges are horizons and bumpers; steeper ones are poles and walls
_GRID = 160
_MIN_SHARE_ON_EACH_SIDE = 0.02
_MIN_SHARE = 0.15


def line_segments(pixels: Pixels, lens: Lens | None = None) -> Points:
    """The slanted straight edges of a frame, as (n, 2 ends, 2) from 0 to 1, with the upper end first."""
    size = WORKING_SIZE[::-1] if pixels.shape[0] > pixels.shape[1] else WORKING_SIZE
    grey = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) + 0.5
    dx, dy = np.abs(ends[:, 1] - ends[:, 0]).T
    ends = ends[(np.hypot(dx, dy) > _MIN_LENGTH) & (dy > _SLOPES[0] * dx) & (dy < _SLOPES[1] * dx)] / size
    if lens is not None:
        ends = lens.undistort(ends.reshape(-1, 2)).reshape(-1, 2, 2)
    return np.where(ends[:, :1, 1:] > ends[:, 1:, 1:], ends[:, ::-1], ends)


def find_vanishing_point(segments_by_frame: Iterable[Points]) -> Points | None:
    """The point that most edges lead up to from both sides, or None if they agree on none."""
    segments = np.concatenate([np.zeros((0, 2, 2)), *segments_by_frame])
    tops, directions = segments[:, 0], segments[:, 0] - segments[:, 1]
    lengths = np.linalg.norm(directions, axis=1)
    directions, from_left = directions / lengths[:, None], directions[:, 0] > 0
    if from_left.all() or not from_left.any():
        return None
    left, right = (_ray_votes(tops[side], directions[side], lengths[side]) for side in (from_left, ~from_left))
    point = (np.array(np.unravel_index((left * right).argmax(), left.shape))[::-1] + 0.5) / _GRID
    normals = directions[:, ::-1] * [1, -1]
    offsets = (normals * tops).sum(axis=1)
    for spread in (0.02, 0.015, 0.01, 0.01):  # least squares, trusting lines less the further they pass by
        weights = lengths * (tops[:, 1] > point[1]) * np.exp(-0.5 * ((normals @ point - offsets) / spread) ** 2)
        if min(weights[from_left].sum(), weights[~from_left].sum()) <= _MIN_SHARE_ON_EACH_SIDE * weights.sum():
            return None
        point = np.linalg.lstsq(normals * weights[:, None] ** 0.5, offsets * weights**0.5)[0]
    agreed = weights.sum() >= _MIN_SHARE * lengths[tops[:, 1] > point[1]].sum()
    return point if agreed and ((point > 0.05) & (point < 0.95)).all() else None


def _ray_votes(starts: Points, directions: Points, lengths: Points) -> Pixels:
    points = (starts[:, None] + directions[:, None] * np.linspace(0, 1, _GRID)[:, None]).reshape(-1, 2)
    votes = np.histogram2d(points[:, 1], points[:, 0], _GRID, [[0, 1], [0, 1]], weights=lengths.repeat(_GRID))[0]
    return cv2.GaussianBlur(votes, (0, 0), 1.5)
