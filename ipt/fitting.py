"""Fits a bird's-eye view to labelled markings.

The best view keeps every marking, large enough to see, in a shape that an upright box describes well.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from roadmark.core.markings import Marking, Points, Size, box_around
from roadmark.core.polygons import area, subdivided
from roadmark.core.sampling import even_sample
from roadmark.ipt.view import View

_CEYMO_IOU = 0.3
_SIZE_SEEN = 0.04  # of the view's side: about one cell of SSD's finest map, below which it misses or misnames a box
_MAX_POLYGONS = 1200


@dataclass(frozen=True)
class BoxFit:
    """Shares of the markings."""

    kept: float  # at least partly inside the view
    boxable: float  # matched by a perfect box detector in the view


def measure_box_fit(view: View, labelled: Sequence[tuple[Marking, Size]]) -> BoxFit:
    kept = boxable = 0
    for marking, size in labelled:
        if parts := view.warp_markings([marking], size)[0]:
            box = box_around(np.concatenate([part.polygon for part in parts]))
            detection = view.unwarp_markings([Marking(marking.label, box)], size)[0]
            found, true = (shapely.polygons(each.polygon).buffer(0) for each in (detection, marking))
            kept += 1
            boxable += found.intersection(true).area > _CEYMO_IOU * found.union(true).area
    return BoxFit(kept / len(labelled), boxable / len(labelled))


def fit_road(polygons: Sequence[Points]) -> Points:
    """The corners of the best view for polygons with coordinates from 0 to 1."""
    from scipy.optimize import differential_evolution

    objective = _Objective(even_sample(polygons, _MAX_POLYGONS))
    top, bottom = objective.y.min(), objective.y.max()
    depth = max(bottom - top, 0.05)
    # The far edge, the depth, where the sides meet (x, and height above the far edge), and each side's reach.
    bounds = [(top - 0.02, top + depth / 2), (depth / 2, depth + 0.05), (0.2, 0.8), (0.02, 1), (0.05, 3), (0.05, 3)]
    best = differential_evolution(objective, bounds, popsize=8, maxiter=60, tol=1e-3, polish=False, rng=0).x
    return _unwarp(best, np.array([0.0, 1, 1, 0]), np.array([0.0, 0, 1, 1])).T


def _unwarp(parameters: Points, u: Points, v: Points) -> Points:
    far, depth, meet_x, above, left, right = parameters
    below_meeting = 1 / ((1 - v) / above + v / (above + depth))
    return np.array(
        [meet_x + (u * (left + right) - left) * below_meeting / (above + depth), far - above + below_meeting]
    )


class _Objective:
    """Minus the smoothed share of markings that a box detector could find, for all polygons at once."""

    def __init__(self, polygons: Sequence[Points]) -> None:
        # With short edges, clamping points to the view comes close to clipping the polygon.
        rings = [subdivided(polygon, 0.05) for polygon in polygons]
        lengths = np.array([len(ring) for ring in rings])
        self.x, self.y = np.concatenate(rings).T
        self._starts = np.cumsum(lengths) - lengths
        self._next = np.arange(1, lengths.sum() + 1)
        self._next[self._starts + lengths - 1] = self._starts
        self._areas = np.array([area(polygon) for polygon in polygons])

    def __call__(self, parameters: Points) -> float:
        far, depth, meet_x, above, left, right = parameters
        below_meeting = self.y.clip(far, far + depth) - far + above
        u = (((self.x - meet_x) * (above + depth) / below_meeting + left) / (left + right)).clip(0, 1)
        v = (1 / above - 1 / below_meeting) / (1 / above - 1 / (above + depth))
        x, y = _unwarp(parameters, u, v)
        kept = np.abs(np.add.reduceat(x * y[self._next] - y * x[self._next], self._starts)) / 2
        u0, v0, u1, v1 = (end.reduceat(values, self._starts) for end in (np.minimum, np.maximum) for values in (u, v))
        (x0, y0), (x1, _), (x2, y1), (x3, _) = (
            _unwarp(parameters, *c) for c in ((u0, v0), (u1, v0), (u1, v1), (u0, v1))
        )
        iou = kept / ((x1 - x0 + x2 - x3) / 2 * (y1 - y0) + self._areas - kept + 1e-12)
        # A real detector's boxes are a little off, so an IoU just above the threshold is worth little.
        matched = 1 / (1 + np.exp((_CEYMO_IOU + 0.03 - iou) / 0.04))
        seen = 1 - np.exp(-2 * np.sqrt((u1 - u0) * (v1 - v0)) / _SIZE_SEEN)
        return -float(np.mean(seen * (matched + 0.1 * iou)))
