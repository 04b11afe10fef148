"""How a camera sees a flat road. Ground coordinates are metres: x to the right, y ahead of the camera."""

import math

import numpy as np

from roadmark.ipt.view import Matrix


def ground_to_frame(height: float, pitch: float, field_of_view: float, aspect: float, yaw: float = 0.0) -> Matrix:
    """The homography from the road to frame coordinates from 0 to 1.

    Args:
        height: Of the camera above the road, in metres.
        pitch: Degrees below the horizontal.
        field_of_view: Degrees across the frame's width.
        aspect: The frame's width over its height.
        yaw: Degrees to the right of the direction of travel.
    """
    focal = 0.5 / math.tan(math.radians(field_of_view) / 2)
    down, right = math.radians(pitch), math.radians(yaw)
    turn = np.array([[math.cos(right), -math.sin(right), 0], [math.sin(right), math.cos(right), 0], [0, 0, 1]])
    ground_to_camera = np.array(
        [
            [1, 0, 0],
            [0, -math.sin(down), height * math.cos(down)],
            [0, math.cos(down), height * math.sin(down)],
        ]
    )
    return np.array([[focal, 0, 0.5], [0, focal * aspect, 0.5], [0, 0, 1]]) @ ground_to_camera @ turn
