"""From a frame and its masks to a reading, or to the reason why there is none."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from roadmark.retroreflection.scene import Plane, Status, rows_of

Mask = NDArray[np.bool_]

_RIVAL_SHARE = 0.35  # a second piece of this size cannot be passed over
_LEVEL_SHARE = 0.6  # of the plate's rows, which the line must reach
_BULGE = 1.6  # how much wider than usual a line may get. An arrow's head or a crossing bar is wider
_TWIN_DIFFERENCE = 0.05  # between the two halves of a double line
_UNEVEN = 1.25  # parts that differ by more are not in the same light
_EDGE = 5 / 640  # of the frame's width: how far blur and a mask's error reach in from an edge
_MIN_PIXELS = 40
_MAX_NOISE = 0.02  # the standard error of a mean, relative to it
_FULL_16_BITS = 65535
_HOT_PIXELS, _DEAD_PIXELS = 0.001, 0.005  # the shares that a sound sensor may have
_BANDS = 6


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
        on_plate = _inner_values(luminance, plate, saturation, must_be_even=True)
        on_lines = [_inner_values(luminance[crop], piece, saturation) for piece in lines]
        _require_even_light(luminance[crop], lines[0])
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


def _is_clipped(values: Plane, frame: Plane, level: float | None) -> bool:
    """Float files do not state the camera's range. But clipped values pile up at the top, where others thin out."""
    if (peak := values.max()) == _FULL_16_BITS or (level is not None and peak >= level):
        return True
    if (at_peak := np.count_nonzero(values == peak)) <= 4:
        return False
    below = values[values < peak]
    next_below = np.count_nonzero(below == below.max()) if len(below) else 0
    return bool(at_peak > 4 + 2 * next_below and np.mean(frame > peak) < _HOT_PIXELS)


def _require_even_light(luminance: Plane, line: Mask) -> None:
    """Wear darkens part of the line. A shadow darkens the road beside that part too."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(line).view(np.uint8))
    reach = max(2, round(_EDGE * line.shape[1]))
    window = np.s_[top : top + height : 2, max(0, left - 3 * reach) : left + width + 3 * reach]
    values, inside = luminance[window], line[window]
    near, far = (cv2.dilate(inside.astype(np.uint8), np.ones((1, 2 * n * reach + 1), np.uint8)) > 0 for n in (1, 3))
    bands = [
        [_middle(values[rows][mask[rows]]) for mask in (inside, far & ~near)]
        for rows in (slice(n * len(values) // _BANDS, (n + 1) * len(values) // _BANDS) for n in range(_BANDS))
    ]
    if any(
        min(lighter[0] - _UNEVEN * darker[0], lighter[1] - _UNEVEN * darker[1]) > 0 < min(darker)
        for lighter in bands
        for darker in bands
    ):
        raise _Refusal(Status.SHADOW)


def _middle(values: Plane) -> float:
    """Near the median, at a tenth of its cost; 0 for none."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0


def _inner_values(luminance: Plane, mask: Mask, saturation: float | None, must_be_even: bool = False) -> Plane:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    window = np.s_[max(0, top - 3) : top + height + 3, max(0, left - 3) : left + width + 3]
    values, inside = luminance[window], mask[window].astype(np.uint8)
    # A little wider than the mask, because a network may outline around bad pixels.
    around = values[cv2.dilate(inside, np.ones((5, 5), np.uint8)) > 0]
    if not np.isfinite(around).all():
        raise _Refusal(Status.NON_FINITE)
    if _is_clipped(around, luminance, saturation):
        raise _Refusal(Status.SATURATED)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    inner = depth > max(2, min(0.5 * depth.max(), _EDGE * luminance.shape[1]))
    if np.count_nonzero(inner) < _MIN_PIXELS:
        raise _Refusal(Status.TOO_FEW_PIXELS)
    # Some cameras write 0 where a pixel overflowed.
    if (
        np.mean(values[inner] <= 0) > _DEAD_PIXELS
        and np.percentile(values[inner], 25) > 0.5 * _middle(values[inner]) > 0
    ):
        raise _Refusal(Status.NON_FINITE)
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
