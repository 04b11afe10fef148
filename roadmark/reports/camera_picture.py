"""Saves a calibration: the camera file, and a picture to judge it by."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from roadmark.core.drawing import contact_sheet, draw_markings, draw_tag
from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Marking, Pixels
from roadmark.core.polygons import subdivided
from roadmark.core.taxonomy import Taxonomy
from roadmark.io.files import PathLike, local_path
from roadmark.io.images import Frame, encode_png
from roadmark.io.outputs import OutputFolder
from roadmark.ipt.calibration import Calibration
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.ipt.view import UNIT_SQUARE

_HEIGHT = 360
_GUIDE = (0, 255, 120)


def save_calibration(calibrations: Sequence[Calibration], out: PathLike) -> Path:
    """Writes the camera file `out`, and returns the path of the picture beside it."""
    path = local_path(out)
    if path.is_dir():
        raise RoadmarkError(f"{path}: is a folder; name the camera file, as in camera.json")
    picture_name = f"{path.stem}-view.png"
    rows = [_row(result.camera, *example) for result in calibrations for example in result.examples]
    with OutputFolder(path.parent, f"calibrate-{path.name}").replacing([path.name, picture_name]) as output:
        output.write(path.name, encode_cameras([result.camera for result in calibrations]))
        output.write(picture_name, encode_png(contact_sheet(rows, columns=1 if len(calibrations) == 1 else 3)))
    return path.with_name(picture_name)


def _row(camera: Camera, frame: Frame, markings: list[Marking]) -> Pixels:
    """The frame with the view's outline and the vanishing point, and the view beside it."""
    size = round(_HEIGHT * frame.size[0] / frame.size[1]), _HEIGHT
    view, colours = camera.birds_eye((_HEIGHT, _HEIGHT)), Taxonomy.inferred(m.label for m in markings).colours
    scaled = [replace(marking, polygon=marking.polygon / frame.size * size) for marking in markings]
    original = draw_markings(cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA), scaled, colours)
    outline = view.unwarp_points(subdivided(UNIT_SQUARE * _HEIGHT, 10), size)
    cv2.polylines(original, [outline.round().astype(np.int32)], True, _GUIDE, 1, cv2.LINE_AA)
    if camera.mounting:
        point = camera.mounting.vanishing_point()[None]
        x, y = (camera.lens.distort(point) if camera.lens else point)[0] * size
        cv2.drawMarker(original, (round(x), round(y)), _GUIDE, cv2.MARKER_CROSS, 20, 2)
    draw_tag(original, camera.name, (0, 0), (32, 32, 32), 0.5)
    warped = draw_markings(view.warp_image(frame.pixels), view.warp_markings(markings, frame.size)[0], colours)
    return np.hstack([original, warped])
