"""How fast the road moves in the picture, which with the vehicle's speed gives the camera's scale.

A point of a flat road that lies `drop` below the horizon is `scale / drop` metres ahead, whatever the lens and the
height. So in a picture whose rows are even steps of `1 / drop`, driving only slides the road, by `metres / scale`.
Lengths in the frame are shares of its longer side.
"""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points
from roadmark.ipt.lens import Lens

# The scales that are tried. A negative one means that the road moves away.
SCALES = np.concatenate([-np.geomspace(8, 0.03, 280), np.geomspace(0.03, 8, 280)])

_ROWS = 256
_ACROSS = np.linspace(-2.2, 2.2, 64)  # in heights of the camera: the own lane with its lines, and little traffic
_LEAST_LINE = 0.15  # the share of a strip's length that a dashed line covers
_LEAST_DROP, _DEPTH = 0.04, 7.0  # the strip ends there, or so many times as far ahead as it begins
_STRONG_EDGE = 0.25  # as a logarithm; a vehicle's outline counts no more than paint's


def road_strip(pictures: Sequence[Pixels], vanishing_point: Points, lens: Lens | None) -> tuple[Pixels, float]:
    """The road's log brightness, as (picture, near to far, left to right), and a row's step of `1 / drop`."""
    size = np.array(pictures[0].shape[1::-1])
    sides = size / size.max()
    nearest = 1 / max((1 - vanishing_point[1]) * sides[1], 2 * _LEAST_DROP)
    depths = np.linspace(nearest, min(1 / _LEAST_DROP, _DEPTH * nearest), _ROWS)
    rays = np.stack(np.broadcast_arrays(_ACROSS, np.ones((_ROWS, 1))), axis=-1) / depths[:, None, None]
    points = (vanishing_point + rays / sides).reshape(-1, 2)
    points = (lens.distort(points) if lens else points).reshape(_ROWS, len(_ACROSS), 2)
    x, y = np.moveaxis(points * size - 0.5, -1, 0).astype(np.float32, order="C")
    greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) for pixels in pictures)
    blurred = (cv2.GaussianBlur(grey, (0, 0), size.max() / 500) for grey in greys)
    strips = np.log(8 + np.array([cv2.remap(grey, x, y, cv2.INTER_LINEAR) for grey in blurred]))
    return np.where(((points > 0.01) & (points < 0.99)).all(axis=-1), strips, np.nan), float(depths[1] - depths[0])


def lane_width(strips: Pixels) -> float:
    """Between the nearest lines to the left and to the right, in heights of the camera. NaN if either is missing."""
    ridges = np.minimum(*(strips - np.roll(strips, side, axis=2) for side in (-3, 3)))
    shares = (ridges > _STRONG_EDGE).mean(axis=(0, 1))
    shares = np.convolve(shares, [1, 1, 1], "same")
    lines = _ACROSS[(shares > _LEAST_LINE) & (shares >= np.roll(shares, 1)) & (shares > np.roll(shares, -1))]
    return float(lines[lines > 0].min() - lines[lines < 0].max()) if len(set(np.sign(lines))) == 2 else np.nan


def scale_evidence(strips: Pixels, row_step: float, travelled: Points) -> Points:
    """How well each of `SCALES` explains strips that were seen after so many metres: up to 1, or about 0 if not."""
    across = np.array([cv2.Sobel(cv2.GaussianBlur(strip, (7, 7), 1), cv2.CV_32F, 0, 1, scale=0.5) for strip in strips])
    edges = np.nan_to_num(np.tanh(across / _STRONG_EDGE))
    # What stands still in the picture says nothing: the bonnet, reflections, a solid line, the car ahead.
    moving = edges - np.median(edges, axis=0)
    spectra = np.fft.rfft(moving, 2 * _ROWS, axis=1)
    energy, evidence = float(np.mean(np.square(moving).sum(axis=(1, 2)))), np.zeros(len(SCALES))
    pairs, overlapping = list(combinations(range(len(strips)), 2)), np.zeros(len(SCALES))
    for earlier, later in pairs:
        by_shift = np.fft.fftshift(np.fft.irfft((spectra[earlier] * spectra[later].conj()).sum(axis=1)))
        rows = (travelled[later] - travelled[earlier]) / SCALES / row_step
        evidence += np.interp(rows, np.arange(-_ROWS, _ROWS), by_shift, 0, 0)
        overlapping += np.abs(rows) < _ROWS / 2
    # A fast picture leaves few pairs that show the same road. They count for more, but stay less sure.
    return evidence / np.maximum(energy * np.sqrt(len(pairs) * overlapping.clip(1)), 1e-9)
