"""Shapes as the share of each pixel that they cover. Coordinates run from 0 to 1 across the frame."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from roadmark.core.markings import Points, Size
from roadmark.retroreflection.scene import Plane
from roadmark.simulation.paint import stencil


@lru_cache(maxsize=8)
def grid(size: Size) -> tuple[Plane, Plane]:
    """The pixels' centres: x as a row, and y as a column."""
    x, y = (((np.arange(length) + 0.5) / length).astype(np.float32) for length in size)
    return x[None], y[:, None]


def blend(under: Plane, over: Plane | float, share: Plane) -> Plane:
    return under + (over - under) * share


def stripe(centre: Plane | float, width: Plane | float, size: Size) -> Plane:
    """A stripe down the frame, whose centre and width may change from row to row."""
    x, y = grid(size)
    return ((width / 2 - np.abs(x - centre + 0 * y)) * size[0] + 0.5).clip(0, 1).astype(np.float32, copy=False)


def polygons(rings: Iterable[Points], size: Size) -> Plane:
    """Rings inside other rings are holes."""
    fixed_point = [((ring * size - 0.5) * 16).round().astype(np.int32) for ring in rings]
    drawn = cv2.fillPoly(np.zeros(size[::-1], np.uint8), fixed_point, (255,), cv2.LINE_AA, shift=4)
    return drawn.astype(np.float32) / 255


def turned(points: Points, angle: float) -> Points:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def rounded_box(squareness: float, corners: int = 32) -> Points:
    """From -1 to 1: a diamond at 1, a circle at 2, and nearly a square at 20."""
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(circle) * np.abs(circle) ** (2 / squareness)


def lump(centre: Points, radii: Points, rng: Generator) -> Points:
    """The outline of some object: a box, an oval or something ragged."""
    ring = rounded_box(rng.choice([2, 2, 4, 30]), 16) * (1 + rng.choice([0, 0, 0.12, 0.25]) * rng.normal(size=(16, 1)))
    return turned(ring * radii, rng.normal(0, rng.choice([0.02, 0.6]))) + centre


def other_marking(centre: Points, line_width: float, size: Size, rng: Generator) -> Plane:
    """Paint that is not a lane line, around the place where the line would be level with the plate."""
    x, y = grid(size)
    kind = rng.choice(["symbol", "symbol", "text", "bar", "crossing", "hatching", "turn", "slab"])
    if kind in ("symbol", "text"):
        label = str(rng.choice(["SL", "BL", "CL"] if kind == "text" else ["SA", "SA", "LA", "RA", "SLA", "SRA", "DM"]))
        rings = _stencil_rings(label)
        extent = np.array([rng.uniform(0.14, 0.45), rng.uniform(0.35, 0.95)]) * rng.choice([-1, 1], 2)
        # The part that tells an arrow from a line stays in the frame.
        middle = np.array([centre[0], np.clip(centre[1] + rng.normal(0, 0.06), abs(extent[1]) / 2.6, None)])
        middle[1] = min(middle[1], 1 - abs(extent[1]) / 2.6)
        angle = rng.normal(0, 0.12) + (np.pi / 2 if kind == "text" and rng.random() < 0.3 else 0)
        return polygons([turned(ring * extent, angle) + middle for ring in rings], size)
    # The rest are bands, at an angle from the lane line's direction.
    angle, width, period = {
        "bar": (np.pi / 2 + rng.normal(0, 0.15), rng.uniform(0.06, 0.35), 9.0),
        "turn": (rng.choice([-1, 1]) * rng.uniform(0.7, 1.3), line_width * rng.uniform(0.8, 1.5), 9.0),
        "slab": (rng.normal(0, 0.15), max(0.2, 2.6 * line_width) * rng.uniform(1, 1.6), 9.0),
        "hatching": (rng.choice([-1, 1]) * rng.uniform(0.6, 1.2), (w := rng.uniform(0.03, 0.1)), w * rng.uniform(2, 4)),
        "crossing": (
            rng.choice([0, np.pi / 2]) + rng.normal(0, 0.1),
            (w := rng.uniform(0.07, 0.14)),
            w * rng.uniform(1.6, 2.2),
        ),
    }[str(kind)]
    sideways = x - float(centre[0])
    if kind == "hatching" and rng.random() < 0.5:
        sideways = np.abs(sideways)  # chevrons
    across = sideways * float(np.cos(angle)) + (y - float(centre[1])) * float(np.sin(angle))
    bands = ((width / 2 - np.abs((across + period / 2) % period - period / 2)) * size[0] + 0.5).clip(0, 1)
    if kind != "turn" and kind != "slab" and abs(angle) > 0.5 and rng.random() < 0.5:
        bands = bands * stripe(float(centre[0]), rng.uniform(0.25, 0.7), size)
    return bands.astype(np.float32, copy=False)


@lru_cache(maxsize=16)
def _stencil_rings(label: str) -> list[Points]:
    """A symbol's rings, fitted to a unit square around the origin."""
    paint = stencil(label).paint.simplify(0.01)
    low, high = np.reshape(paint.bounds, (2, 2))
    rings = shapely.get_rings(shapely.get_parts(paint))
    return [(shapely.get_coordinates(ring) - low) / (high - low) - 0.5 for ring in rings]
