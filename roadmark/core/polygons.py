"""Polygon geometry.

A shape with holes is still one ring of points: each hole hangs on the outline by a bridge of no width, and runs the
other way round. So its area, its pixels and its image in any view are right with no special case.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from roadmark.core.markings import Marking, Points, Size

_SLIVER = 1e-9


def area(polygon: Points) -> float:
    x, y = polygon.T
    before = np.arange(-1, len(polygon) - 1)
    return abs(float(x @ y[before] - y @ x[before])) / 2


def outlines_of(geometry: shapely.Geometry, holes: bool = False) -> list[Points]:
    """The outer ring of each polygon in any Shapely geometry, on request with its holes."""
    return [
        _bridged(part) if holes and part.interiors else shapely.get_coordinates(part.exterior)[:-1]
        for part in shapely.get_parts(geometry)
        if isinstance(part, shapely.Polygon) and part.area > 0
    ]


def _bridged(shape: shapely.Polygon) -> Points:
    """Joins each hole, from left to right, to the first edge on its left, so that no bridge crosses another hole."""
    ring, *holes = map(shapely.get_coordinates, shapely.get_rings(orient(shape)))
    for hole in sorted(holes, key=lambda hole: hole[:, 0].min()):
        x, y = hole[first := hole[:, 0].argmin()]
        is_below = ring[:, 1] > y
        edges = np.flatnonzero(is_below[:-1] != is_below[1:])
        if not len(edges):  # the repair of a scribble can leave a hole outside its outline
            continue
        (x0, y0), (x1, y1) = ring[edges].T, ring[edges + 1].T
        crossings = x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        nearest = np.where(crossings <= x + 1e-9, crossings, -np.inf).argmax()
        foot, after = [[crossings[nearest], y]], edges[nearest] + 1
        ring = np.concatenate([ring[:after], foot, hole[first:-1], hole[: first + 1], foot, ring[after:]])
    return ring[:-1]


def without_bridges(polygon: Points) -> list[Points]:
    """The outline and then each hole: the loops between points that come twice, as both ends of a bridge do."""
    points = list(map(tuple, polygon.tolist()))
    if len(set(points)) > len(points) - 2:
        return [polygon]
    way: dict[tuple[float, ...], None] = {}
    loops = []
    for point in [*points, points[0]]:
        if point in way:
            loop = [way.popitem()[0]]
            while loop[-1] != point:
                loop.append(way.popitem()[0])
            loops.append(np.array(loop[::-1]))
        way[point] = None
    return sorted((loop for loop in loops if area(loop - loop[0]) > _SLIVER), key=area, reverse=True) or [polygon]


def shape_of(polygon: Points) -> shapely.Geometry:
    """What the points enclose, as a valid geometry. An outline that crosses itself keeps all its lobes."""
    if len(polygon) < 3:
        return shapely.Polygon()
    # Shapely's own repair of a bridge fails now and then, once rounding has bent it.
    outline, *loops = without_bridges(polygon)
    if (shape := shapely.Polygon(outline, loops)).is_valid:
        return shape
    # Holes that touch each other cut the outline into loops, which run the same way round as it does.
    shape, is_ccw = _repaired(outline), shapely.linearrings(outline).is_ccw
    for loop in loops:
        join = shapely.union if shapely.linearrings(loop).is_ccw == is_ccw else shapely.symmetric_difference
        shape = join(shape, _repaired(loop))
    return shape


def _repaired(ring: Points) -> shapely.Geometry:
    return shapely.make_valid(shapely.polygons(ring), method="structure", keep_collapsed=False)


def clip(polygon: Points, region: shapely.Geometry) -> list[Points]:
    """The pieces of `polygon` inside `region`."""
    if len(polygon) < 3:
        return []
    if not (shape := shapely.polygons(polygon)).is_valid:
        shape = shape_of(polygon)
    elif region.covers(shape):
        return [polygon]
    return outlines_of(shape.intersection(region), holes=True)


def _clip_line(line: Points, region: shapely.Geometry) -> list[Points]:
    if region.covers(whole := shapely.linestrings(line)):
        return [line]
    return [shapely.get_coordinates(part) for part in shapely.get_parts(whole.intersection(region)) if part.length]


def clip_markings(markings: Iterable[Marking], region: shapely.Geometry) -> tuple[list[Marking], int]:
    """The markings cut to `region`, and the number of which nothing was left."""
    kept, lost = [], 0
    for index, marking in enumerate(markings):
        pieces = (_clip_line if marking.is_line else clip)(marking.polygon, region)
        group = f"pieces of {index}" if marking.group is None and len(pieces) > 1 else marking.group
        kept += [replace(marking, polygon=piece, group=group) for piece in pieces]
        lost += not pieces
    return kept, lost


def frame_region(size: Size) -> shapely.Polygon:
    return shapely.box(0, 0, *size)


def subdivided(polygon: Points, longest_edge: float) -> Points:
    """The same outline with more points, for mappings that bend straight lines."""
    return shapely.get_coordinates(shapely.linearrings(polygon).segmentize(longest_edge))[:-1]
