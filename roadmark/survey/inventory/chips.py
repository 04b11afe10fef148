"""Measures the paint that has broken off a line.

The network sees how faded paint is. But it takes a line whose remains are bright for sound, and a solid one with many
holes for dashes. With the camera's scale known, holes can be measured, and told from a dashed line's gaps.
"""

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points
from roadmark.io.images import size_of
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import transform_points
from roadmark.survey.inventory.free_space import FreeSpace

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
