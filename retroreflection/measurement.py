"""From a frame and its masks to a reading, or to the reason why there is none."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from roadmark.core.side_view import Plane, Status, rows_of

Mask = NDArray[np.bool_]

_RIVAL_SHARE = 0.35  # a second piece of this size cannot be passed over
_LEVEL_SHARE = 0.6  # of the plate's rows, which the line must reach
_BULGE = 1.6  # how much wider than usual a line may get. An arrow's head or a crossing bar is wider
_TWIN_DIFFERENCE = 0.05  # between the two halves of a double line
_UNEVEN = 1.25  # a plate whose parts differ by more lies partly in shadow
_EDGE = 5 / 640  # of the frame's width: how far blur and a mask's error reach in from an edge
_MIN_PIXELS = 40
_MAX_NOISE = 0.02  # the standard error of a mean, relative to it
_FULL_16_BITS = 65535


@dataclass(frozen=True)
class Reading:
    """Only a reading whose status is `ok` has numbers. Luminances are in the frame's own unit."""

    status: Status
    marking_luminance: float | None = None
    plate_luminance: float | None = None
    ratio: float | None = None
    rl: float | None = None  # in mcd/m²/lx; only with a calibration, and within its range


class _Refusal(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def measure(luminance: Plane, plate: Mask, line: Mask, crop: slice, saturation: float | None = None) -> Reading:
    """The ratio of the means inside the masks, away from their edges. The line counts only within the crop.

    The checks here need no network, so they catch what a network gets wrong on an unfamiliar frame.
    """
    try:
        plate = _single_plate(plate)
        lines = _lines_beside(line[crop], plate[crop])
        clipping = _Clipping(luminance, saturation)
        on_plate = _inner_values(luminance, plate, clipping, must_be_even=True)
        on_lines = [_inner_values(luminance[crop], piece, clipping) for piece in lines]
        if np.ptp(means := [_mean(values) for values in on_lines]) > _TWIN_DIFFERENCE * max(means):
            raise _Refusal(Status.TWO_LINES)
        marking_mean, plate_mean = _mean(np.concatenate(on_lines)), _mean(on_plate)
    except _Refusal as refusal:
        return Reading(refusal.status)
    return Reading(Status.OK, marking_mean, plate_mean, marking_mean / plate_mean)


def main_pieces(mask: Mask) -> list[Mask]:
    """The largest connected piece, and any that rival it."""
    pieces = _pieces(mask)
    return [piece for area, piece in pieces if area >= _RIVAL_SHARE * pieces[0][0]]


def _pieces(mask: Mask, at_most: int = 6) -> list[tuple[int, Mask]]:
    """With their areas, largest first."""
    count, labels = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8), ltype=cv2.CV_32S)
    if count <= 2:
        return [(int(np.count_nonzero(mask)), mask)] * (count - 1)
    areas = np.bincount(labels[mask])
    return [(int(areas[label]), labels == label) for label in np.argsort(-areas)[: min(at_most, count - 1)]]


def _single_plate(mask: Mask) -> Mask:
    """A second plate is usually the first one's reflection in the vehicle, and the mean of both is wrong."""
    if len(pieces := main_pieces(mask)) != 1:
        raise _Refusal(Status.TWO_PLATES if pieces else Status.NO_PLATE)
    return pieces[0]


def _lines_beside(line: Mask, plate: Mask) -> list[Mask]:
    if not (pieces := _pieces(line)):
        raise _Refusal(Status.NO_LINE)
    rows = rows_of(plate)
    if rows.stop == rows.start or line[rows].any(axis=1).mean() < _LEVEL_SHARE:
        raise _Refusal(Status.NOT_LEVEL)
    beside = [(area, piece) for area, piece in pieces if piece[rows].any()]
    if not beside:
        raise _Refusal(Status.NOT_LEVEL)
    lines = [piece for area, piece in beside if area >= _RIVAL_SHARE * beside[0][0]]
    for piece in lines:
        widths = np.count_nonzero(piece[rows_of(piece)], axis=1)
        if np.percentile(widths, 95) > _BULGE * np.median(widths) + 2:
            raise _Refusal(Status.OTHER_MARKING)
    return lines


class _Clipping:
    """Tells whether values reached the top of the camera's range, which float files do not state."""

    def __init__(self, luminance: Plane, level: float | None) -> None:
        self._level = level
        self._peak = float(np.fmax.reduce(luminance, axis=None))

    def affects(self, values: Plane) -> bool:
        if self._level is not None and values.max() >= self._level:
            return True
        if values.max() < self._peak:
            return False
        # Unclipped values thin out towards their highest; clipped ones pile up on it.
        at_peak, below = np.count_nonzero(values == self._peak), values[values < self._peak]
        next_below = np.count_nonzero(below == below.max()) if len(below) else 0
        return self._peak == _FULL_16_BITS or bool(at_peak > 4 + 2 * next_below)


def _inner_values(luminance: Plane, mask: Mask, clipping: _Clipping, must_be_even: bool = False) -> Plane:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    window = np.s_[max(0, top - 3) : top + height + 3, max(0, left - 3) : left + width + 3]
    values, inside = luminance[window], mask[window].astype(np.uint8)
    # A little wider than the mask, because a network may outline around bad pixels.
    around = values[cv2.dilate(inside, np.ones((5, 5), np.uint8)) > 0]
    if not np.isfinite(around).all():
        raise _Refusal(Status.NON_FINITE)
    if clipping.affects(around):
        raise _Refusal(Status.SATURATED)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    inner = depth > max(2, min(0.5 * depth.max(), _EDGE * luminance.shape[1]))
    if np.count_nonzero(inner) < _MIN_PIXELS:
        raise _Refusal(Status.TOO_FEW_PIXELS)
    if must_be_even:
        darker, lighter = np.percentile(cv2.blur(np.nan_to_num(values, posinf=0, neginf=0), (5, 5))[inner], [10, 90])
        if lighter > _UNEVEN * darker > 0:
            raise _Refusal(Status.SHADOW)
    return values[inner]


def _mean(values: Plane) -> float:
    mean = float(values.mean(dtype=np.float64))
    if values.std(dtype=np.float64) / np.sqrt(len(values)) >= _MAX_NOISE * mean:
        raise _Refusal(Status.TOO_DARK)
    return mean
