"""Random paint that spans lanes or runs along them, in metres: x to the right, y ahead from the near end."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from shapely import affinity

from roadmark.core.markings import Points
from roadmark.simulation.paint import Stencil

# The lengths of a dash and of a gap, in Europe, Britain and the US. The last is a row of studs.
_DASHES = (
    *((3, 6), (3, 6), (3, 9), (6, 12), (3, 1.5), (3, 1.5), (1.5, 1.5), (3, 3), (0.5, 0.5), (1, 1)),
    *((2, 4), (4, 2), (1, 3), (6, 3), (0.15, 1)),
)


@dataclass(frozen=True)
class Hatching:
    stencil: Stencil
    borders: list[Points]  # from near to far; they are lane lines too


def crossing(rng: Generator) -> Stencil:
    """A zebra, continental or ladder crossing, of three bars or more."""
    bar, depth = rng.uniform(0.3, 0.65), rng.uniform(2.4, 4.5)
    period = bar * (2 if rng.random() < 0.5 else rng.uniform(1.8, 3))
    count = rng.integers(3, 6) if rng.random() < 0.3 else rng.integers(6, 13)
    middles = (np.arange(count) - (count - 1) / 2) * period
    bars = list(shapely.box(middles - bar / 2, 0, middles + bar / 2, depth))
    if rng.random() < 0.2:
        rail = rng.uniform(0.15, 0.3)
        bars += [shapely.box(middles[0], y, middles[-1], y + rail) for y in (0, depth - rail)]
    paint = affinity.skew(shapely.union_all(bars), ys=rng.normal(0, 8))
    return Stencil(paint, paint.convex_hull)


def stop_line(rng: Generator) -> Stencil:
    half = rng.choice([1, 1, 2, 3]) * rng.uniform(1.4, 1.85)
    paint = shapely.box(-half, 0, half, rng.uniform(0.3, 0.7))
    return Stencil(paint, paint)


def give_way(rng: Generator) -> Stencil:
    """A row of shark's teeth, Britain's two rows of dashes, or the triangle that announces either."""
    half, kind = rng.uniform(1.4, 3.2), rng.random()
    if kind < 0.5:
        base, height = rng.uniform(0.35, 0.6), rng.uniform(0.55, 1)
        parts = [
            shapely.Polygon([(x, height), (x + base, height), (x + base / 2, 0)])
            for x in np.arange(-half, half, base * rng.uniform(1.15, 1.7))
        ]
    elif kind < 0.7:
        parts = [shapely.box(x, y, x + 0.6, y + 0.22) for x in np.arange(-half, half, 0.9) for y in (0, 0.55)]
    else:
        half, length = rng.uniform(0.55, 1), rng.uniform(2.5, 6)
        outer = shapely.Polygon([(0, 0), (half, length), (-half, length)])
        parts = [outer - affinity.scale(outer, 0.62, 0.62, origin="centroid")]
    paint = shapely.union_all(parts)
    return Stencil(paint, paint.convex_hull)


def hatching(rng: Generator) -> Hatching:
    """Stripes or chevrons between two lines. Its left side is at x = 0, and it tapers to one end or both."""
    length, width, along = rng.uniform(7, 30), rng.uniform(0.9, 4), np.linspace(0, 1, 12)
    tapers = [along, 1 - along, np.sin(np.pi * along) ** 0.7, 0.5 + along / 2, 1 - along / 2, np.ones(12)]
    widths, share_left = width * tapers[rng.integers(len(tapers))].clip(0.04), rng.choice([0, 0, 0.5, 1])
    left = np.stack([share_left * (width - widths), along * length], axis=1)
    right = left + widths[:, None] * [1, 0]
    outline = shapely.Polygon([*left, *right[::-1]])
    stripe, rise = rng.uniform(0.25, 1), rng.choice([-1, 1]) * rng.uniform(0.35, 1.5) * width
    is_chevron, period = rng.random() < 0.3, stripe * rng.uniform(1.8, 2.5 if stripe > 0.45 else 7)
    edge = np.array([[0, 0], [width / 2, rise / 2], [width, 0 if is_chevron else rise]])
    stripes = shapely.MultiPolygon(
        [
            shapely.Polygon(np.vstack([edge, edge[::-1] + np.array([0, stripe])]) + np.array([0, y]))
            for y in np.arange(-6, length + 6, period)
        ]
    )
    border = outline.exterior.buffer(rng.uniform(0.06, 0.13), join_style="bevel")
    return Hatching(Stencil((stripes & outline) | border, outline), [left, right])


def zigzag(rng: Generator) -> Stencil:
    """As at a bus stop, or where nobody may park."""
    width, step = rng.uniform(1.5, 2.8), rng.uniform(1.2, 2.8)
    points = [(width * (index % 2 - 0.5), step * index) for index in range(rng.integers(4, 9))]
    paint = shapely.LineString(points).buffer(0.07, join_style="bevel")
    if rng.random() < 0.3:  # only the strokes that lean one way
        paint = shapely.MultiLineString(list(zip(points[::2], points[1::2], strict=False))).buffer(0.07, 1)
    if paint.geom_type != "Polygon" or rng.random() < 0.6:
        paint |= paint.envelope.exterior.buffer(0.07, join_style="mitre")
    return Stencil(paint, paint.convex_hull)


def line_strips(pattern: str, near: float, far: float, rng: Generator) -> list[tuple[float, float, float, float]]:
    """The left, right, near and far edge of each strip of a lane line."""
    width = rng.uniform(0.1, 0.18) if pattern == "double" or rng.random() < 0.7 else rng.uniform(0.18, 0.3)
    dash, gap = np.array(_DASHES[rng.integers(len(_DASHES))]) * rng.uniform(0.8, 1.25)
    starts = np.arange(near - rng.uniform(0, dash + gap), min(far, 45 * (dash + gap)), dash + gap)
    dashes = [(max(start, near), min(start + dash, far)) for start in starts.tolist() if start + dash > near]
    if pattern != "double":
        return [(-width / 2, width / 2, *span) for span in (dashes if pattern == "dashed" else [(near, far)])]
    inner, side = rng.uniform(0.05, 0.16), rng.choice([-1, 1])
    second = dashes if rng.random() < 0.25 else [(near, far)]
    return [(side * inner, side * (inner + width), near, far)] + [
        (-side * inner, -side * (inner + width), *span) for span in second
    ]
