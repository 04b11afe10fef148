"""How a camera sees a flat road. Ground coordinates are metres: x to the right, y ahead of the camera."""

import math
from dataclasses import dataclass

import numpy as np

from roadmark.core.markings import Points
from roadmark.ipt.view import Matrix, transform_points

# What is assumed of a dashcam that nobody measured.
USUAL_HEIGHT = 1.4
USUAL_FIELD_OF_VIEW = 90.0

_HALF_WIDTH, _DEPTH = 6.0, 25.0  # of the usual stretch of road in a bird's-eye view


@dataclass(frozen=True)
class Mounting:
    pitch: float  # degrees below the horizontal
    yaw: float  # degrees to the right of the direction of travel
    aspect: float  # the frame's width over its height
    height: float = USUAL_HEIGHT  # metres above the road
    field_of_view: float = USUAL_FIELD_OF_VIEW  # degrees across the frame's width

    def __post_init__(self) -> None:
        angles_fit = abs(self.pitch) < 90 and abs(self.yaw) < 90 and 0 < self.field_of_view < 180
        if not (angles_fit and 0 < self.height < math.inf and 0 < self.aspect < math.inf):
            raise ValueError("a camera needs a height above 0, a field of view below 180 and a pitch and yaw below 90")

    @classmethod
    def from_vanishing_point(
        cls, point: Points, aspect: float, height: float = USUAL_HEIGHT, field_of_view: float = USUAL_FIELD_OF_VIEW
    ) -> "Mounting":
        """`point` is where the lanes of a straight road meet, from 0 to 1 across the frame."""
        focal = _focal(field_of_view)
        pitch = math.atan((0.5 - point[1]) / (focal * aspect))
        yaw = math.atan((0.5 - point[0]) / focal * math.cos(pitch))
        return cls(math.degrees(pitch), math.degrees(yaw), aspect, height, field_of_view)

    def ground_to_frame(self) -> Matrix:
        """The homography from the road to frame coordinates from 0 to 1."""
        focal, down, right = _focal(self.field_of_view), math.radians(self.pitch), math.radians(self.yaw)
        turn = [[math.cos(right), -math.sin(right), 0], [math.sin(right), math.cos(right), 0], [0, 0, 1]]
        tilt = [
            [1, 0, 0],
            [0, -math.sin(down), self.height * math.cos(down)],
            [0, math.cos(down), self.height * math.sin(down)],
        ]
        return np.array([[focal, 0, 0.5], [0, focal * self.aspect, 0.5], [0, 0, 1]]) @ tilt @ turn

    def vanishing_point(self) -> Points:
        ahead = self.ground_to_frame()[:, 1]
        return ahead[:2] / ahead[2]

    @property
    def scale(self) -> float:
        """A point's distance in metres, times its drop below the horizon as a share of the frame's longer side."""
        return self.height * _focal(self.field_of_view) * min(1, self.aspect) / math.cos(math.radians(self.pitch)) ** 2

    def with_scale(self, scale: float) -> "Mounting":
        """The same vanishing point and height, through the lens that gives this scale."""
        point, reach = self.vanishing_point(), scale / self.height / min(1, self.aspect)
        # reach = focal + off_centre² / focal
        focal = (reach + math.sqrt(max(0, reach**2 - 4 * ((point[1] - 0.5) / self.aspect) ** 2))) / 2
        return self.from_vanishing_point(point, self.aspect, self.height, math.degrees(2 * math.atan(0.5 / focal)))

    def usual_road(self) -> Points:
        """The corners in the frame of three lanes, from the frame's bottom edge onwards."""
        if self.vanishing_point()[1] > 0.95:
            raise ValueError("with this pitch the camera sees no road")
        near = transform_points(np.linalg.inv(self.ground_to_frame()), np.array([[0.5, 1.0]]))[0, 1]
        near = max(near, 2 * _HALF_WIDTH * abs(math.tan(math.radians(self.yaw))))  # or a corner is behind the camera
        corners = np.array([[-1, 1], [1, 1], [1, 0], [-1, 0]]) * [_HALF_WIDTH, _DEPTH] + [0, near]
        return transform_points(self.ground_to_frame(), corners)


def _focal(field_of_view: float) -> float:
    return 0.5 / math.tan(math.radians(field_of_view) / 2)
