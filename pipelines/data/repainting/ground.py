"""The flat road under one training image, in metres."""

from functools import cached_property

import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Pixels, Points
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import Matrix, View, scaling, transform_points

NEAREST, FURTHEST = 2.3, 70.0


class Ground:
    """As a usual dashcam would see it. x runs to the right from the road's own bend, and y ahead."""

    def __init__(self, view: View, vanishing_point: Points, rng: Generator) -> None:
        to_frame = Mounting.from_vanishing_point(vanishing_point, 16 / 9).ground_to_frame()
        self._to_view: Matrix = scaling(*view.size) @ view.frame_to_view @ to_frame
        if np.linalg.det(view.frame_to_view) < 0:  # so that left stays left in a mirrored image
            self._to_view = self._to_view @ scaling(-1, 1)
        self._size = view.size
        self._bend = rng.normal(0, 0.002) if rng.random() < 0.5 else 0.0

    def in_view(self, points: Points) -> Points:
        x, y = points[:, 0], points[:, 1].clip(NEAREST)
        return transform_points(self._to_view, np.stack([x + self._bend * y**2, y], axis=1)).clip(-1e4, 1e4)

    def on_ground(self, points: Points) -> Points:
        """Points above the horizon come out very far away."""
        x, y, scale = (points @ (to_ground := np.linalg.inv(self._to_view))[:, :2].T + to_ground[:, 2]).T
        x, y = x / scale.clip(1 / 200), y / scale.clip(1 / 200)
        return np.stack([x - self._bend * y**2, y], axis=1)

    def strip(self, left: float, right: float, near: float = NEAREST, far: float = FURTHEST) -> Points:
        """The outline in the view of a strip along the road."""
        ahead = np.geomspace(near, far, 2 + int(6 * np.log(far / near))).tolist()
        return self.in_view(np.array([(left, y) for y in ahead] + [(right, y) for y in ahead[::-1]]))

    @cached_property
    def across(self) -> Pixels:
        """Each pixel's x, as if the road were straight."""
        columns, rows = (np.arange(side, dtype=np.float32) for side in self._size)
        x, _, scale = (a * columns + (b * rows[:, None] + c) for a, b, c in np.linalg.inv(self._to_view).tolist())
        return x / scale.clip(1 / 200)
