"""Fits a model's road band to a frame from a camera that nobody described."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Size
from roadmark.io.images import Frame, size_of
from roadmark.ipt.view import View

_FLAT = 4  # levels; a JPEG's bars are not quite even
_SMALLEST_PICTURE = 0.3  # of each side; less is a dark night, and no bar
_CUT_OFF = 0.01  # of the frame's height: a marking this near the band's top goes on above it
_ALIKE_IN_LIGHT, _ALIKE_IN_TINT = 0.4, 0.12  # as logarithms

Box = tuple[int, int, int, int]  # left, top, right, bottom


def detect_around_band(
    frame: Frame, band: View, detect: Callable[[Frame, View], list[Marking]], threshold: float
) -> list[Marking]:
    """Bars around the picture are left out, and where the road seems to go on above the band, that is searched too."""
    size, (left, top, right, bottom) = size_of(frame.pixels), picture_box(frame.pixels)
    # From the frame's top and not the picture's: a black sky is no bar.
    # A frame wider than 16:9 has lost sky, so its band is as tall as it was before.
    height = max(bottom, (right - left) * 9 / 16)
    first, last = (round(bottom - (1 - share) * height) for share in band.footprint[[0, 2], 1].tolist())
    first = min(max(first, top), bottom - 1)
    last = max(last, first + 1)
    found = detect(frame, _view_of((left, first, right, last), size, band.size))
    edge = (first / size[1] + _CUT_OFF) * frame.size[1]
    is_cut = any(marking.polygon[:, 1].min() <= edge for marking in found)
    if first <= top or not (is_cut or _road_goes_on(frame.pixels[top:bottom, left:right], first - top)):
        return found
    rows = min(bottom, top + max(last - first, round(1.3 * (first - top))))
    above = detect(frame, _view_of((left, top, right, rows), size, band.size))
    above = [_doubted(marking, edge) for marking in above if marking.polygon[:, 1].min() <= edge]
    above = [marking for marking in above if (marking.score or 0) >= threshold]
    found = [marking for marking in found if not any(_overlap(marking, other) for other in above)]
    return sorted(found + above, key=lambda marking: -(marking.score or 0))


def _doubted(marking: Marking, edge: float) -> Marking:
    """Wholly above the band, most frames show windows and signs, so a marking needs more evidence."""
    return replace(marking, score=(marking.score or 0) ** 2) if marking.polygon[:, 1].max() < edge else marking


def picture_box(pixels: Pixels) -> Box:
    """The part of a frame inside any bars of one colour."""
    (top, bottom), (left, right) = _between_bars(pixels), _between_bars(pixels.swapaxes(0, 1))
    return left, top, right, bottom


def _between_bars(lines: Pixels) -> tuple[int, int]:
    count, sample = len(lines), lines[:, :: 1 + lines.shape[1] // 160, 1]
    if np.ptp(sample[0]) > _FLAT and np.ptp(sample[-1]) > _FLAT:  # the usual case, in a few microseconds
        return 0, count
    busy = np.flatnonzero(np.ptp(sample, axis=1) > _FLAT)
    is_picture = len(busy) and busy[-1] - busy[0] >= _SMALLEST_PICTURE * count
    return (int(busy[0]), int(busy[-1]) + 1) if is_picture else (0, count)


def _road_goes_on(picture: Pixels, row: int) -> bool:
    """True if the picture's middle has the same colour at `row` as further down, where there is surely road."""
    height, width = picture.shape[:2]
    middle = picture[:, width * 3 // 10 : width * 7 // 10 + 1]
    strips = (middle[max(0, at - height // 20) : at + 1] for at in (row, (row + 2 * height) // 3))
    patches = np.array([cv2.resize(strip, (15, 5), interpolation=cv2.INTER_NEAREST) for strip in strips])
    upper, lower = np.sort(patches.reshape(2, -1, 3), axis=1)[:, 37] + 8.0
    ratios = np.log(upper / lower)
    return bool(abs(ratios[1]) < _ALIKE_IN_LIGHT and np.ptp(ratios) < _ALIKE_IN_TINT)


def _overlap(first: Marking, second: Marking) -> bool:
    outline = cv2.convexHull(second.polygon.astype(np.float32))
    return cv2.pointPolygonTest(outline, first.polygon.mean(axis=0).tolist(), measureDist=False) >= 0


@lru_cache(maxsize=16)
def _view_of(box: Box, frame_size: Size, size: Size) -> View:
    """On whole pixels, so that the warp is a plain resize."""
    left, top, right, bottom = np.divide(box, np.tile(frame_size, 2))
    to_frame = np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])
    return View(np.linalg.inv(to_frame), size)
