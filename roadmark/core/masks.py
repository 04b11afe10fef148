"""Polygons to pixels and back."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from roadmark.core.markings import Pixels, Points, Size
from roadmark.core.polygons import outlines_of

Window = tuple[slice, slice]  # rows, columns

_FRACTION_BITS = 4


def _fill_finely(polygons: Sequence[Points], size: Size, fineness: int) -> tuple[Window, Pixels]:
    """Fills only the polygons' own window, on a finer grid because OpenCV always fills the edge too."""
    points = np.concatenate(polygons)
    left, top = corner = np.clip(np.floor(points.min(axis=0)), 0, np.subtract(size, 1)).astype(int)
    right, bottom = np.clip(np.ceil(points.max(axis=0)), corner + 1, size).astype(int)
    fine = np.zeros(((bottom - top) * fineness, (right - left) * fineness), np.uint8)
    for polygon in polygons:
        fixed_point = ((polygon - corner) * fineness - 0.5) * (1 << _FRACTION_BITS)
        cv2.fillPoly(fine, [fixed_point.round().astype(np.int32)], (255,), shift=_FRACTION_BITS)
    return (slice(top, bottom), slice(left, right)), fine


def fill(polygons: Sequence[Points], size: Size) -> tuple[Window, Pixels]:
    """A window of an image of `size`, and in it the pixels whose centres the polygons cover."""
    window, fine = _fill_finely(polygons, size, 3)
    return window, fine[1::3, 1::3] > 0


def coverage(polygons: Sequence[Points], size: Size) -> tuple[Window, Pixels]:
    """A window of an image of `size`, and in it the share of each pixel that the polygons cover."""
    window, fine = _fill_finely(polygons, size, 8)
    shares = cv2.resize(fine, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return window, shares.astype(np.float32) / 255


def trace(mask: Pixels, tolerance: float = 0.7, oversampled: bool = False) -> list[Points]:
    """The outline of each connected piece of a mask, true to within `tolerance` pixels.

    In an `oversampled` mask half a pixel does not matter, which saves most of the time.
    """
    contours, _ = cv2.findContours((mask > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in reversed(contours):
        centres = cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0] + 0.5
        if oversampled and len(centres) >= 3 and shapely.is_valid(shapely.polygons(centres)):
            outlines.append(centres)
            continue
        # Contours run through the centres of the edge pixels; the mask ends half a pixel further out.
        if len(centres) < 3:
            grown = shapely.linestrings([centres[0], centres[-1]]).buffer(0.5, cap_style="square")
        else:
            ring = shapely.linearrings(centres)
            grown = ring.buffer(0.5, join_style="mitre", mitre_limit=1.5)
        outlines += outlines_of(grown)
    return outlines
