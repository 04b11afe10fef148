"""An agency's road network: which road a place is on, and at what chainage."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import Proj

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.cells import title_words
from roadmark.io.files import require_present
from roadmark.survey.condition.runs import runs_of, without_short_runs
from roadmark.survey.gps.chainage import MILE
from roadmark.survey.gps.fixes import EARTH, Values
from roadmark.survey.gps.matching import REACH
from roadmark.survey.inventory.lanes import NONE
from roadmark.survey.register.network_files import Network, read_network
from roadmark.survey.register.overlay import Overlay

_IDS = (
    "(road|route|rd|rte)_?(id|no|nr|num|number|code|ref)",
    "(section|link|segment)_?(id|code|label|ref)",
    "ref|road|route",
    "id",
    "(road_?|route_?|street_?)?name",
)
_ENDS = "(start|from|begin|beg)", "(end|to)"
_UNITS = {"m": 1.0, "km": 1000.0, "mi": MILE, "mp": MILE, "mile": MILE}
_M_UNITS = np.array([0.3048, 1.0, 1000.0, MILE])  # metres
_M_STRETCH = 1.2  # by how much M values and true lengths may differ
_PARALLEL = 0.8  # a cosine
_SHORTEST = 6  # cells on a road


@dataclass(frozen=True)
class Road:
    id: str
    line: shapely.LineString  # on the overlay's plane, as north and east
    along: Values  # of its corners, on that plane
    chainages: Values

    def chainage_at(self, point: complex) -> float:
        return float(np.interp(self.line.project(shapely.Point(point.real, point.imag)), self.along, self.chainages))


def read_roads(path: Path, plane: Proj, field: str | None, layer: str | None) -> list[Road]:
    """A feature's chainage is in its columns or M values, or counts from the start of the first with the same id."""
    network = read_network(require_present(path), layer)
    columns = network.columns
    ids = [_text(value) for value in columns[_id_column(path, columns, field)].tolist()]
    starts, ends = (_measures(columns, pattern, len(ids)) for pattern in _ENDS)
    unmeasured: dict[str, list[shapely.LineString]] = defaultdict(list)
    roads = []
    for name, shape, start, end, m in zip(ids, network.shapes, starts, ends, _m_in_metres(network), strict=True):
        if np.isnan(start) and m:
            courses = map(shapely.get_coordinates, shapely.get_parts(shape))
            roads += [_road(name, corners, plane, own) for corners, own in zip(courses, m, strict=True)]
        elif np.isnan(start):
            unmeasured[name] += list(shapely.get_parts(shape))
        else:
            roads += _measured(name, list(shapely.get_parts(shape)), plane, start, end)
    for name, parts in unmeasured.items():
        roads += _measured(name, parts, plane, 0, np.nan)
    return roads


def roads_under(overlay: Overlay, roads: list[Road]) -> Values:
    """For each cell the nearest road that runs its way, or NONE. A crossing road does not take a few cells."""
    corners, owners = shapely.get_coordinates([road.line for road in roads], return_index=True)
    chords = np.flatnonzero((np.diff(owners) == 0) & np.diff(corners, axis=0).any(axis=1))
    begins, steps = corners[chords] @ [1, 1j], (corners[chords + 1] - corners[chords]) @ [1, 1j]
    tree = shapely.STRtree(shapely.linestrings(np.stack([corners[chords], corners[chords + 1]], axis=1)))
    x, y = overlay.points.real, overlay.points.imag
    cell, chord = tree.query(shapely.box(x - REACH, y - REACH, x + REACH, y + REACH))
    share = (overlay.points[cell] - begins[chord]) / steps[chord]
    apart = np.abs((share - share.real.clip(0, 1)) * steps[chord])
    fits = (apart < REACH) & (np.abs((steps[chord] / overlay.headings[cell]).real) > _PARALLEL * np.abs(steps[chord]))
    order = np.flatnonzero(fits)[np.argsort(apart[fits], kind="stable")]
    found, nearest = np.unique(cell[order], return_index=True)
    road_of = np.full(len(x), NONE)
    road_of[found] = owners[chords[chord[order[nearest]]]]
    return np.concatenate([without_short_runs(road_of[a:b], _SHORTEST) for a, b in runs_of(overlay.drive_of)])


def _id_column(path: Path, columns: dict[str, Values], field: str | None) -> str:
    for pattern in [re.escape(title_words(field))] if field else _IDS:
        if len(names := [name for name in columns if re.fullmatch(pattern, title_words(name))]) == 1:
            return names[0]
        if names:
            break
    listed = first_few(list(columns), 20) or "none"
    raise RoadmarkError(f"{path}: which column is the road's id? Name it with --road_id. It has {listed}")


def _text(value: Any) -> str:
    """GDAL gives whole numbers as floats where one is missing."""
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value)


def _measures(columns: dict[str, Values], end: str, count: int) -> Values:
    for name, column in columns.items():
        match = re.fullmatch(f"{end}_?(chainage_?)?({'|'.join(_UNITS)})", title_words(name))
        if match and column.dtype.kind in "iuf":
            return column * _UNITS[match[3]]
    return np.full(count, np.nan)


def _m_in_metres(network: Network) -> list[list[Values]]:
    """For each feature, those of each part, or none. No file states their unit, so the roads' lengths must show it."""
    features, counted, true = [], 0.0, 0.0
    for shape, stored in zip(network.shapes, network.with_m, strict=True):
        lines = shapely.get_parts(stored) if stored else []
        parts = [shapely.get_coordinates(line, include_m=True)[:, 2] for line in lines]
        span = sum(abs(m[-1] - m[0]) for m in parts)
        # A Shapefile's "no value" is any number below -1e38.
        is_measured = span > 0 and all((np.abs(m) < 1e38).all() for m in parts)
        features.append(parts if is_measured else [])
        if is_measured:
            counted, true = counted + span, true + EARTH.geometry_length(shape)
    units = _M_UNITS[(counted * _M_UNITS < _M_STRETCH * true) & (true < _M_STRETCH * counted * _M_UNITS)]
    return [[m * units[0] for m in parts] if len(units) else [] for parts in features]


def _road(name: str, corners: Values, plane: Proj, chainages: Values) -> Road:
    points = np.column_stack(plane(*corners.T)[::-1])
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    return Road(name, shapely.linestrings(points), along, chainages)


def _measured(name: str, parts: list[shapely.LineString], plane: Proj, start: float, end: float) -> list[Road]:
    """Parts that touch are joined, and run as the first does. The others follow in the file's order."""
    lines = parts if len(parts) == 1 else list(shapely.get_parts(shapely.line_merge(shapely.MultiLineString(parts))))
    if len(parts) > 1 and lines:
        tree, ordered = shapely.STRtree(lines), dict[int, shapely.LineString]()
        for part in parts:
            near, far = (part.interpolate(share, normalized=True) for share in (0.4, 0.6))
            line = lines[index := int(tree.nearest(near))]
            ordered.setdefault(index, line if line.project(near) <= line.project(far) else line.reverse())
        lines = list(ordered.values())
    corners = [shapely.get_coordinates(line) for line in lines]
    lengths = [np.append(0, np.cumsum(EARTH.line_lengths(*each.T))) for each in corners]
    scale, roads = 1 if np.isnan(end) else (end - start) / max(1e-9, sum(each[-1] for each in lengths)), []
    for own, along in zip(corners, lengths, strict=True):
        roads.append(_road(name, own, plane, start + scale * along))
        start += scale * along[-1]
    return roads
