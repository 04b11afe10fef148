"""An agency's road network: its roads' ids and chainages."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import Proj

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.cells import CellError, title_words
from roadmark.io.files import require_present
from roadmark.io.numbers import parse_numbers
from roadmark.survey.gps.chainage import MILE
from roadmark.survey.gps.fixes import EARTH, Values
from roadmark.survey.register.network_files import Network, read_network

_IDS = (
    "(road|route|rd|rte)_?(id|no|nr|num|number|code|ref)",
    "(section|link|segment)_?(id|code|label|ref)",
    "ref|road|route",
    "id",
    "(road_?|route_?|street_?)?name",
)
_ENDS = "(start|from|begin|beg)", "(end|to)"
_UNITS = {"m": 1.0, "km": 1000.0, "mi": MILE, "mp": MILE, "mile": MILE}
_MEASURE = r"ch(ai[a-z]*)?|meas[a-z]*|sta(tion)?"  # a Shapefile cuts titles short
_LIKELY_UNITS = (0.3048, 1.0, 1000.0, MILE)
_STRETCH = 1.2  # by how much chainage and true length may differ
_GAP = 1e-5  # degrees, or about a metre, by which two pieces may fail to touch


@dataclass(frozen=True)
class Road:
    id: str
    line: shapely.LineString  # on the overlay's plane, as north and east
    along: Values  # of its corners, on that plane
    chainages: Values

    def chainage_at(self, point: complex) -> float:
        return float(np.interp(self.line.project(shapely.Point(point.real, point.imag)), self.along, self.chainages))


def read_roads(path: Path, plane: Proj, field: str | None, layer: str | None, notes: list[str]) -> list[Road]:
    """A feature's chainage is in its columns, or counts from the start of the first with the same id."""
    network = read_network(require_present(path), layer)
    columns = network.columns
    ids = [_text(value) for value in columns[_id_column(path, columns, field)].tolist()]
    starts, ends = _stated_chainages(path, network)
    unmeasured: dict[str, list[shapely.LineString]] = defaultdict(list)
    roads = []
    for name, shape, start, end in zip(ids, network.shapes, starts, ends, strict=True):
        if np.isnan(start):
            unmeasured[name] += list(shapely.get_parts(shape))
        else:
            roads += _measured(name, list(shapely.get_parts(shape)), plane, start, end)
    for name, parts in unmeasured.items():
        roads += _measured(name, parts, plane, 0, np.nan)
    if unmeasured:
        which = "" if len(unmeasured) == len(set(ids)) else f" for {first_few(list(unmeasured))}"
        notes.append(f"{path.name} has no column with the chainage{which}, so it counts from each road's start.")
    return roads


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


def _stated_chainages(path: Path, network: Network) -> tuple[Values, Values]:
    """In metres, at each feature's start and end. NaN where no column gives it."""
    (title, starts, unit), (_, ends, end_unit) = (_measures(path, network, pattern) for pattern in _ENDS)
    if title and not unit:
        has_both = np.isfinite(ends - starts)
        true = sum(map(EARTH.geometry_length, network.shapes[has_both]))
        if not (unit := _unit_of(float(np.abs(ends - starts)[has_both].sum()), true)):
            raise RoadmarkError(f"{path}: the unit of {title} is unclear. Call it start_m, start_km or start_mi")
    return starts * (unit or 1), ends * (end_unit or unit or 1)


def _measures(path: Path, network: Network, end: str) -> tuple[str | None, Values, float | None]:
    """The title of the column for that end, its numbers, and their unit if the title has one."""
    for name, column in network.columns.items():
        pattern = f"{end}_?(?P<word>{_MEASURE})?_?(?P<unit>{'|'.join(_UNITS)})?"
        if (match := re.fullmatch(pattern, title_words(name))) and (match["word"] or match["unit"]):
            cells = [_text(value).strip() for value in column.tolist()]
            try:
                numbers = column.astype(float) if column.dtype.kind in "iuf" else parse_numbers(cells, ".")
            except CellError as error:
                raise RoadmarkError(f"{path}: {name} holds {cells[error.index]!r}, {error}") from error
            if np.isfinite(numbers).any():
                return name, numbers, _UNITS.get(match["unit"])
    return None, np.full(len(network.shapes), np.nan), None


def _unit_of(counted: float, metres: float) -> float | None:
    """In metres: the one in which roads of that length have that count."""
    return next((unit for unit in _LIKELY_UNITS if metres / _STRETCH < counted * unit < metres * _STRETCH), None)


def _closed_up(parts: list[shapely.LineString]) -> list[shapely.LineString]:
    """Ends that nearly touch are moved onto the first of them."""
    corners = [shapely.get_coordinates(part) for part in parts]
    ends = np.concatenate([each[[0, -1]] for each in corners])
    end, near = shapely.STRtree(points := shapely.points(ends)).query(points, "dwithin", _GAP)
    np.minimum.at(first := np.arange(len(ends)), end, near)
    for each, own in zip(corners, ends[first].reshape(-1, 2, 2), strict=True):
        each[[0, -1]] = own
    return list(map(shapely.linestrings, corners))


def _measured(name: str, parts: list[shapely.LineString], plane: Proj, start: float, end: float) -> list[Road]:
    """Parts that touch are joined, and run as the first does. The others follow in the file's order."""
    lines = parts
    if len(parts) > 1 and (merged := shapely.line_merge(shapely.MultiLineString(_closed_up(parts)))):
        lines = list(shapely.get_parts(merged))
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
        points = np.column_stack(plane(*own.T)[::-1])
        on_plane = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        roads.append(Road(name, shapely.linestrings(points), on_plane, start + scale * along))
        start += scale * along[-1]
    return roads
