"""Measures the paint that has broken off a line or a marking.

The network sees how faded paint is. But it takes paint whose remains are bright for sound, and a solid line with
many holes for dashes. With the camera's scale known, holes can be measured, and told from a dashed line's gaps.
"""

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points
from roadmark.io.images import size_of
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import transform_points
from roadmark.survey.inventory.free_space import FreeSpace
from roadmark.survey.inventory.pictures import from_above

_STEP = 0.1  # metres along the line
_ACROSS, _SHOULDER = np.linspace(-0.42, 0.42, 29), 4  # metres, and how many at each side are road
_BRIGHT = 0.45  # the least contrast at which holes stand out from the asphalt's grain
_FAINT = 0.3  # of a line's brightest paint: less is no paint
_OTHER_LIGHT = 0.3  # by which the road's brightness may differ, as a logarithm
_BARE = 0.2  # of the most paint across the line
_EVEN = 0.82  # how even sound paint measures on real roads
_FADING = 0.3  # of the network's wear, which counts beside the holes. Beyond it, it sees those too
# In steps.
_FEWEST, _DASH_END, _WIDEST_HOLE, _SURE_GAP, _LEAST_GAP = 14, 2, 13, 27, 2
_REGULAR = 0.3  # by which the gaps of a dashed line may differ, and so its dashes
# Of markings. Their letters and spokes leave gaps across the road, but few short ones along it.
_CELL, _AROUND = np.array([0.03, 0.06]), 0.3  # metres
_SHORT_GAP, _WIDER_THAN_PAINT = np.ones((5, 1), np.uint8), np.ones((9, 31), np.uint8)  # in cells
_COARSEST = 0.14  # metres of road in a row of pixels, beyond which holes blur
_USUAL_GAPS, _WEAR_PER_GAP, _MOST_BY_GAPS = 0.065, 3.0, 0.45


def with_holes_counted(wear: float, outline: Points, pixels: Pixels, camera: Camera) -> float:
    """A marking's wear by the network, raised where its paint is full of holes. The outline is on the ground."""
    assert camera.mounting
    (left, near), (right, far) = low, high = outline.min(axis=0) - _AROUND, outline.max(axis=0) + _AROUND
    if wear >= _MOST_BY_GAPS or ((near + far) / 2) ** 2 / (camera.mounting.scale * max(size_of(pixels))) > _COARSEST:
        return wear
    width, height = ((high - low) / _CELL).astype(int).tolist()
    red = from_above(camera, (left, near, right, far), (width, height)).warp_image(pixels)[..., 0] + np.float32(1)
    corners = (outline - [left, far]) / (high - low) * [width, -height]
    inside = cv2.fillPoly(np.zeros(red.shape, np.uint8), [corners.round().astype(np.int32)], (1,)).view(bool)
    inside &= cv2.erode(red, np.ones((5, 5), np.uint8)) > 1
    contrast = red / cv2.morphologyEx(cv2.blur(red, (3, 3)), cv2.MORPH_OPEN, _WIDER_THAN_PAINT) - 1
    if not inside.any() or (brightest := np.quantile(contrast[inside], 0.95)) < _BRIGHT:
        return wear
    paint = (contrast / brightest).clip(0, 1)
    gaps = 1 - paint[inside].sum() / cv2.morphologyEx(paint, cv2.MORPH_CLOSE, _SHORT_GAP)[inside].sum()
    return round(min(_MOST_BY_GAPS, wear + _WEAR_PER_GAP * max(0, float(gaps) - _USUAL_GAPS)), 3)


def examined(paint: Points, pattern: str, wear: float | None) -> tuple[str, float | None]:
    """The network's pattern and wear, put right by the `paint_along` its line."""
    if len(paint) < _FEWEST:
        return pattern, wear
    edges = np.flatnonzero(np.diff(paint < _BARE * np.quantile(paint, 0.95), prepend=False, append=False))
    gaps = edges.reshape(-1, 2)[edges[1::2] - edges[::2] >= _LEAST_GAP]
    if pattern == "dashed" and _are_holes(gaps, len(paint)):
        pattern = "solid"
    lengths, is_meant = gaps[:, 1] - gaps[:, 0], np.ones(len(paint), bool)
    widest = min(_WIDEST_HOLE, 0.5 * lengths.max(initial=0)) if pattern == "dashed" else _SURE_GAP
    ends = [[0, 0], [len(paint)] * 2, *gaps[(lengths > widest) | (gaps[:, 0] == 0) | (gaps[:, 1] == len(paint))]]
    for start, end in ends:
        is_meant[max(0, start - _DASH_END) : end + _DASH_END] = False
    if wear is None or is_meant.sum() < _FEWEST:
        return pattern, wear
    evenness = float(paint[is_meant].mean() / max(1e-6, np.quantile(paint[is_meant], 0.92)))
    return pattern, round(max(wear, 1 - (1 - min(wear, _FADING)) * min(1, evenness / _EVEN)), 3)


def _are_holes(gaps: Pixels, count: int) -> bool:
    """A dashed line's gaps are long, or else as regular as its dashes."""
    inner = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < count)]
    if len(inner) < 3 or (gaps[:, 1] - gaps[:, 0]).max() >= _SURE_GAP:
        return False
    lengths = inner[:, 1] - inner[:, 0], inner[1:, 0] - inner[:-1, 1]
    return any(each.std() > _REGULAR * each.mean() + 0.5 for each in lengths)


def paint_along(course: Points, pixels: Pixels, camera: Camera, ahead: tuple[float, float], free: FreeSpace) -> Points:
    """At each step, the contrast summed across a line whose course is given on the ground.

    It is the longest part that is in view and in one light, and empty if the paint is faint.
    """
    assert camera.mounting
    x, y = course.T
    if len(along := np.arange(max(ahead[0], y[0]), min(ahead[1], y[-1]), _STEP)) < _FEWEST:
        return along[:0]
    middles = np.interp(along, y, x)
    ground = np.stack(np.broadcast_arrays(middles[:, None] + _ACROSS, along[:, None]), axis=-1).reshape(-1, 2)
    ideal = transform_points(camera.mounting.ground_to_frame(), ground)
    places = (camera.lens.distort(ideal) if camera.lens else ideal) * size_of(pixels) - 0.5
    strip = cv2.remap(pixels, places.astype(np.float32).reshape(len(along), -1, 2), None, cv2.INTER_LINEAR)
    red = strip[..., 0] + np.float32(1)  # in which yellow is as bright as white
    shoulders = cv2.blur(red, (_SHOULDER + 1, 5), borderType=cv2.BORDER_REFLECT)[:, [1, -2]]
    road = shoulders.max(axis=1)
    is_shown = ~free.hides(ideal.reshape(len(along), -1, 2)[:, [_SHOULDER, len(_ACROSS) // 2, -_SHOULDER]]).all(axis=1)
    is_shown &= red.min(axis=1) > 1
    is_shown &= np.abs(np.log(road / np.median(road))) < _OTHER_LIGHT
    parts = np.flatnonzero(np.diff(is_shown, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, end = max(parts, key=lambda part: part[1] - part[0], default=(0, 1))
    contrast = (red / road[:, None] - 1)[start:end, _SHOULDER:-_SHOULDER]
    if (brightest := np.quantile(contrast.max(axis=1), 0.9)) < _BRIGHT:
        return along[:0]
    return np.asarray(np.where(contrast > _FAINT * brightest, contrast, 0).sum(axis=1))
