"""Pictures of paint from above. All else is blank, since it may show faces and number plates."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points, Size
from roadmark.io.images import encode_jpeg
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import View, transform_points
from roadmark.survey.inventory.free_space import FreeSpace

_SIZE, _LINE_SIZE = (400, 300), (240, 300)
_MOST_SQUASH = 3.0  # along the road, where paint is stretched for drivers to read
_MARGIN = 0.12  # metres around a marking
_STRIP = 0.6  # metres to each side of a line
_COARSE = 4  # pixels in a cell of a line's mask
_BLANK, _QUALITY = 48, 75


@dataclass(frozen=True)
class Source:
    """Where a picture is from."""

    clip: str
    seconds: float  # in the clip


def of_marking(pixels: Pixels, camera: Camera, outline: Points) -> str:
    """A JPEG in base64. The outline is on the ground."""
    (left, near), (right, far) = outline.min(axis=0) - 2 * _MARGIN, outline.max(axis=0) + 2 * _MARGIN
    width, length = right - left, far - near
    squash = np.clip(length / width * _SIZE[0] / _SIZE[1], 1, _MOST_SQUASH)
    scale = min(_SIZE[0] / width, _SIZE[1] * squash / length)
    size = max(8, round(width * scale)), max(round(length * scale / squash), _SIZE[1] // 2)
    view = from_above(camera, (left, near, right, far), size)
    hull = cv2.convexHull(((outline - [left, far]) / [width, -length] * size).astype(np.int32))
    is_blank = cv2.fillPoly(np.ones(size[::-1], np.uint8), [hull], (0,))
    cv2.polylines(is_blank, [hull], True, (0,), max(1, round(2 * _MARGIN * scale)))
    return _encoded(view.warp_image(pixels), is_blank.view(bool))


def of_line(pixels: Pixels, camera: Camera, offset: float, ahead: tuple[float, float], free: FreeSpace) -> str:
    """A JPEG in base64, of the strip in which a line lies or would lie; empty if most of that is hidden."""
    box = offset - _STRIP, ahead[0], offset + _STRIP, ahead[1]
    view = from_above(camera, box, _LINE_SIZE)
    cells = np.stack(np.meshgrid(*(np.arange(_COARSE / 2, side, _COARSE) / side for side in _LINE_SIZE)), axis=-1)
    is_hidden = free.hides(transform_points(view.view_to_frame, cells.reshape(-1, 2)).reshape(cells.shape), margin=2)
    if is_hidden.mean() > 0.7:
        return ""
    return _encoded(view.warp_image(pixels), is_hidden.repeat(_COARSE, 0).repeat(_COARSE, 1))


def from_above(camera: Camera, box: tuple[float, float, float, float], size: Size) -> View:
    assert camera.mounting
    left, near, right, far = box
    to_frame = camera.mounting.ground_to_frame() @ [[right - left, 0, left], [0, near - far, far], [0, 0, 1]]
    return View(np.linalg.inv(to_frame), size, camera.lens)


def _encoded(picture: Pixels, is_blank: Pixels) -> str:
    cv2.copyTo(np.full_like(picture, _BLANK), is_blank.view(np.uint8), picture)
    return base64.b64encode(encode_jpeg(picture, _QUALITY)).decode()
