"""Polygon geometry."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from roadmark.core.markings import Marking, Points, Size


def area(polygon: Points) -> float:
    x, y = polygon.T
    before = np.arange(-1, len(polygon) - 1)
    return abs(float(x @ y[before] - y @ x[before])) / 2


def outlines_of(geometry: shapely.Geometry) -> list[Points]:
    """The outer ring of each polygon in any Shapely geometry."""
    return [
        shapely.get_coordinates(part.exterior)[:-1]
        for part in shapely.get_parts(geometry)
        if isinstance(part, shapely.Polygon) and part.area > 0
    ]


def clip(polygon: Points, region: shapely.Geometry) -> list[Points]:
    """The pieces of `polygon` inside `region`. An outline that crosses itself keeps all its lobes."""
    if len(polygon) < 3:
        return []
    shape = shapely.polygons(polygon)
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    elif region.covers(shape):
        return [polygon]
    return outlines_of(shape.intersection(region))


def clip_markings(markings: Iterable[Marking], region: shapely.Geometry) -> tuple[list[Marking], int]:
    """The markings cut to `region`, and the number of which nothing was left."""
    kept, lost = [], 0
    for index, marking in enumerate(markings):
        pieces = clip(marking.polygon, region)
        group = f"pieces of {index}" if marking.group is None and len(pieces) > 1 else marking.group
        kept += [replace(marking, polygon=piece, group=group) for piece in pieces]
        lost += not pieces
    return kept, lost


def frame_region(size: Size) -> shapely.Polygon:
    return shapely.box(0, 0, *size)


def subdivided(polygon: Points, longest_edge: float) -> Points:
    """The same outline with more points, for mappings that bend straight lines."""
    return shapely.get_coordinates(shapely.linearrings(polygon).segmentize(longest_edge))[:-1]
