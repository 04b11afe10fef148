"""Polygons to pixels and back."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from roadmark.core.markings import MAX_POINTS, Pixels, Points, Size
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


def coverage(polygons: Sequence[Points], size: Size, fineness: int = 8) -> tuple[Window, Pixels]:
    """A window of an image of `size`, and in it the share of each pixel that the polygons cover."""
    window, fine = _fill_finely(polygons, size, fineness)
    shares = cv2.resize(fine, None, fx=1 / fineness, fy=1 / fineness, interpolation=cv2.INTER_AREA)
    return window, shares.astype(np.float32) / 255


def trace(mask: Pixels, tolerance: float = 0.7, oversampled: bool = False, holes: bool = False) -> list[Points]:
    """The outline of each connected piece of a mask, true to within `tolerance` pixels.

    In an `oversampled` mask half a pixel does not matter, which saves most of the time. Labels need their `holes`;
    without them, a piece covers all that it encloses.
    """
    retrieval = cv2.RETR_CCOMP if holes else cv2.RETR_EXTERNAL
    contours, hierarchy = cv2.findContours((mask > 0).view(np.uint8), retrieval, cv2.CHAIN_APPROX_SIMPLE)
    holes_in = defaultdict(list)
    for index in range(len(contours)):
        holes_in[hierarchy[0, index, 3]].append(index)
    outlines = []
    for index in reversed(holes_in[-1]):
        if holes_in[index]:
            shape = _with_holes([contours[each] for each in (index, *holes_in[index])])
            outlines += outlines_of(shape.simplify(tolerance / 2), holes=True)
            continue
        centres = cv2.approxPolyDP(contours[index], tolerance, closed=True)[:, 0] + 0.5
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


def _with_holes(contours: list[Pixels]) -> shapely.Polygon:
    """One piece, traced again on a grid of its pixels' corners and edges, where no two contours can touch."""
    if sum(map(len, contours)) > MAX_POINTS:
        raise ValueError(f"a piece of its mask has an edge of more than the limit of {MAX_POINTS:,} points")
    left, top, width, height = cv2.boundingRect(contours[0])
    grid = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    grid[1::2, 1::2] = cv2.fillPoly(np.zeros((height, width), np.uint8), contours, (1,), offset=(-left, -top))
    rings, _ = cv2.findContours(cv2.dilate(grid, np.ones((3, 3), np.uint8)), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer, *inner = (ring[:, 0] / 2 + [left, top] for ring in rings)
    return shapely.Polygon(outer, inner)
