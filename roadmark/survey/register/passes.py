"""Reads surveys back from their GeoJSON files."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import LINE_COLOURS, PATTERNS
from roadmark.io.files import existing_folder, read_bytes
from roadmark.io.outputs import UNFINISHED
from roadmark.survey.condition.corrections import Place, Time
from roadmark.survey.gps.chainage import Chainage
from roadmark.survey.gps.fixes import Values, on_plane
from roadmark.survey.gps.route import MAX_LENGTH
from roadmark.survey.inventory.lanes import CELL, NONE, PARTS, SIDES, Cells

_MAX_BYTES = 2_000_000_000
Row = dict[str, Any]  # all columns of a feature
Wear = Annotated[float, msgspec.Meta(ge=0, le=1)] | None
Metres = Annotated[float, msgspec.Meta(ge=-1e8, le=1e8)]
Columns = TypeVar("Columns")


class _Stretch(msgspec.Struct):
    start_m: Metres
    end_m: Metres


class _Coverage(_Stretch):
    start_time: Time | None = None
    end_time: Time | None = None
    lane: Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)] = 0
    clear: str | None = None
    beyond_left: str | None = None
    beyond_right: str | None = None


class _Line(_Stretch):
    side: str
    pattern: str
    colour: str
    wear: Wear


class Sighted(msgspec.Struct):
    """What the register needs of a marking's columns."""

    label: str
    chainage_m: Metres
    side: str
    offset_m: Metres
    confidence: float
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)]
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)]
    time: Time
    wear: Wear = None
    lane: Metres | None = None


class _LineString(msgspec.Struct, tag="LineString"):
    coordinates: Annotated[list[Place], msgspec.Meta(min_length=2)]


class _MultiLineString(msgspec.Struct, tag="MultiLineString"):
    coordinates: Annotated[list[Annotated[list[Place], msgspec.Meta(min_length=2)]], msgspec.Meta(min_length=1)]


class _Point(msgspec.Struct, tag="Point"):
    pass


class _Feature(msgspec.Struct, Generic[Columns]):
    properties: Columns
    geometry: _LineString | _MultiLineString | _Point | None

    @property
    def course(self) -> list[tuple[float, float]]:
        if isinstance(self.geometry, _MultiLineString):
            return [place for line in self.geometry.coordinates for place in line]
        return self.geometry.coordinates if isinstance(self.geometry, _LineString) else []


class _Collection(msgspec.Struct, Generic[Columns]):
    features: list[_Feature[Columns]]


@dataclass(frozen=True)
class Pass:
    """One survey. The distances of its cells count from its first metre, whichever way its chainage runs."""

    folder: Path
    cells: Cells
    chainage: Chainage
    stretches: list[Row]
    stretch_of: Values  # by cell and side: an index into them, or NONE
    markings: list[tuple[Sighted, Row, float]]  # each with its distance

    @property
    def start(self) -> float:
        return float(self.cells.times[0])


def read_pass(path: Path) -> Pass | None:
    """None for a survey that had no video. One of release 0.1.0 has markings only, and no clear view of anything."""
    if not ((folder := existing_folder(path)) / "segments.geojson").exists():
        raise RoadmarkError(f"{folder}: not the results of `roadmark survey`, as it has no segments.geojson")
    if (folder / UNFINISHED).exists():
        raise RoadmarkError(f"{folder}: its survey was cut off; run the same command again")
    markings = _rows(folder / "markings.geojson", Sighted)
    has_lines = any((folder / name).exists() for name in ("coverage.geojson", "line_stretches.geojson"))
    file = folder / ("coverage.geojson" if has_lines else "segments.geojson")
    coverage = [each for each in _features(file, _Coverage) if each.course]
    if not coverage or not (markings or coverage[0].properties.start_time):
        return None
    origin, first_end = coverage[0].properties.start_m, coverage[0].properties.end_m
    way = -1 if first_end < origin else 1
    placed = [(sighted, row, way * (sighted.chainage_m - origin)) for sighted, row in markings]
    with naming(file):
        cells = _cells_along(coverage, origin, way, sorted((at, each.time) for each, _, at in placed))
    lines = _rows(folder / "line_stretches.geojson", _Line) if has_lines else []
    stretch_of = np.full((len(cells), 2), NONE)
    with naming(folder / "line_stretches.geojson"):
        for number, (line, _) in enumerate(lines):
            own = slice(*cells.distances.searchsorted([way * (line.start_m - origin), way * (line.end_m - origin)]))
            side = _index(line.side, SIDES)
            stretch_of[own, side], cells.wear[own, 1 + side] = number, line.wear
            cells.patterns[own, 1 + side] = _index(line.pattern, PATTERNS)
            cells.colours[own, 1 + side] = _index(line.colour, LINE_COLOURS)
    chainage = Chainage(origin, decreasing=way < 0)
    return Pass(folder, cells, chainage, [row for _, row in lines], stretch_of, placed) if len(cells) else None


def has_failed_readings(folder: Path) -> bool:
    path = folder / "repaint.geojson"
    stretches = _features(path, Row) if path.exists() else []
    return any(each.properties.get("reason", "readings") == "readings" for each in stretches)


def _features(path: Path, columns: type[Columns]) -> list[_Feature[Columns]]:
    try:
        return msgspec.json.decode(read_bytes(path, _MAX_BYTES), type=_Collection[columns]).features  # type: ignore[valid-type]
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RoadmarkError(f"{path}: not as `survey` wrote it: {error}") from error


def _rows(path: Path, columns: type[Columns]) -> list[tuple[Columns, Row]]:
    checked, whole = _features(path, columns), _features(path, Row)
    return [(one.properties, other.properties) for one, other in zip(checked, whole, strict=True)]


def _index(value: str, values: Sequence[str]) -> int:
    if value not in values:
        raise ValueError(f"{value!r} is none of {', '.join(values)}")
    return values.index(value)


def _cells_along(
    coverage: list[_Feature[_Coverage]], origin: float, way: int, moments: list[tuple[float, datetime]]
) -> Cells:
    """`moments` are the times at some distances, for rows that have none."""
    coverage = list({each.properties.start_m: each for each in coverage}.values())  # segments are there for each side
    coverage.sort(key=lambda each: way * each.properties.start_m)
    rows, courses = [each.properties for each in coverage], [each.course for each in coverage]
    starts, ends = way * (np.array([(row.start_m, row.end_m) for row in rows]).T - origin)
    if ends.max() > MAX_LENGTH:
        raise ValueError(f"it is longer than the limit of {MAX_LENGTH // 1000:,} km")
    corners = np.array([place for course in courses for place in course])
    corners[:, 0] = np.unwrap(corners[:, 0], period=360)
    # Each row's metres are spread over its corners.
    walked, counts = np.append(0, np.abs(np.diff(on_plane(corners))).cumsum()), [len(each) for each in courses]
    owner, last = np.repeat(np.arange(len(rows)), counts), np.cumsum(counts) - 1
    before = walked[last - counts + 1]
    along = starts[owner] + (ends - starts)[owner] * (walked - before[owner]) / (walked[last] - before + 1e-9)[owner]
    distances = np.arange(CELL / 2, ends.max(), CELL)
    row_of = starts.searchsorted(distances, "right") - 1
    distances, row_of = distances[distances < ends[row_of]], row_of[distances < ends[row_of]]
    timed = [
        (at, time)
        for row, start, end in zip(rows, starts, ends, strict=True)
        for at, time in ((start, row.start_time), (end, row.end_time))
        if time
    ] or moments
    patterns = np.full((len(distances), 4), NONE, np.int8)
    beyond = [[_index(p, PATTERNS) if p else NONE for p in (row.beyond_left, row.beyond_right)] for row in rows]
    patterns[:, [0, 3]] = np.array(beyond)[row_of]
    longitudes, latitudes = (np.interp(distances, along, values) for values in corners.T)
    return Cells(
        distances,
        np.interp(distances, [at for at, _ in timed], [time.timestamp() for _, time in timed]),
        np.column_stack([(longitudes + 180) % 360 - 180, latitudes]),
        np.array([row.lane for row in rows])[row_of],
        np.zeros(len(distances), bool),
        np.array([[part in (row.clear or "") for part in PARTS] for row in rows])[row_of],
        patterns,
        np.full((len(distances), 4), NONE, np.int8),
        np.full((len(distances), 4), np.nan),
    )
