"""Reads the table of a retroreflectometer, which has RL and no ratios, and places its rows on the route."""

import re

import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.cells import Titles
from roadmark.io.tables import Table
from roadmark.retroreflection.calibration import PLAUSIBLE_RLS
from roadmark.survey.gps.coordinates import COORDINATE_TITLES, read_coordinates
from roadmark.survey.gps.fixes import Values, steps
from roadmark.survey.gps.matching import REACH, passes_by
from roadmark.survey.gps.route import Route

_RL, _DETAIL = "(r_?l|retro_?(reflect(ivity|ion|ance))?)", "(_(mcd.*|dry|mean|avg|average|value|reading))*"
_MEAN, _LINE = "((mean|avg|average|dry)_)?", "(_(line|edge|head|stripe))?"
_ENDS = {"start": "(start|begin|from)", "end": "(end|stop|to)"}
INSTRUMENT_TITLES: Titles = {
    "instrument's RL": [_RL, f"{_MEAN}{_RL}{_DETAIL}|mcd.*", f"{_RL}_(wet|rain)|wet_{_RL}"],
    **{
        f"{side} RL": [f"{_MEAN}({letters}{_LINE}_{_MEAN}{_RL}{_DETAIL}|{_RL}{_DETAIL}_{letters}{_LINE}{_DETAIL})"]
        for side, letters in (("left", "(left|l|lh)"), ("right", "(right|r|rh)"))
    },
    "line": ["(line|stripe)(_(side|position|name))?|position"],
    **COORDINATE_TITLES,
    **{
        f"{end} {axis}": [f"{words}_?({COORDINATE_TITLES[axis][1]})|({COORDINATE_TITLES[axis][0]})_?{words}"]
        for end, words in _ENDS.items()
        for axis in ("latitude", "longitude")
    },
}
_ROWS_IN_A_RUN = 1000  # metres. Rows that lie further apart say nothing of the direction driven
_LEAST_MOVE = 3.0
_STEP, _MOST_STEPS = 25.0, 400  # metres between the places of a row that covers a stretch
_MOST_LINES = 8  # a column with more values than this numbers the rows
_SIDE_WORDS = {"left": r"(left|l|lhs?)(?![a-z])", "right": r"(right|r|rhs?)(?![a-z])"}
_INVALID = re.compile(r"invalid|not valid|err(or)?|void|reject(ed)?|no (reading|data)", re.IGNORECASE)


def rl_columns(table: Table, sides: list[str], notes: list[str]) -> list[tuple[Values, list[str]]]:
    """The RL of each row and its side, once for each of the instrument's heads."""
    heads = [(f"{side} RL", [side] * len(table)) for side in ("left", "right") if table.candidates(f"{side} RL")]
    named = heads or [("instrument's RL", _sides_of_lines(table, sides))]
    # Any other status, such as "fail", may be a verdict on the line.
    is_valid = np.array([not _INVALID.fullmatch(status) for status in table.text("status")], bool)
    if not is_valid.all():
        notes.append(
            f"{(~is_valid).sum():,} rows in {table.path.name} are left out, as their status says that they are invalid."
        )
    columns = [(table.numbers(name, PLAUSIBLE_RLS, is_valid), own_sides) for name, own_sides in named]
    for rls, _ in columns:
        if (wrong := np.flatnonzero(rls < 0)).size:
            raise table.error(wrong[0], "RL cannot be negative. Leave the cell empty for no reading")
    return columns


def _sides_of_lines(table: Table, sides: list[str]) -> list[str]:
    """From a column that names each row's line. A mean over several lines would let a bad one pass."""
    names = table.labels("line") if table.candidates("line") and not table.candidates("side") else []
    distinct = sorted(set(names) - {""})
    numbers_rows = len(distinct) == len(names) and all(re.fullmatch(r"[\d.,+]+", name) for name in distinct)
    if not 1 < len(distinct) <= _MOST_LINES or numbers_rows:
        return sides
    side_of = {name: side for name in distinct for side, word in _SIDE_WORDS.items() if re.match(word, name.lower())}
    if len(distinct) > 2 or len(set(side_of.values())) < 2:
        raise RoadmarkError(
            f"{table.path}: it has several lines ({first_few(distinct)}). Call those of the lane that was driven "
            "left and right, and remove the rows of any other"
        )
    return [side_of.get(name, side) for name, side in zip(names, sides, strict=True)]


def places_in(table: Table) -> tuple[Values, Values] | None:
    """Longitudes and latitudes, and the row of each. A row that covers a stretch has several, in a straight line."""
    prefixes = [prefix for prefix in ("", "start ", "end ") if table.candidates(f"{prefix}latitude")]
    read = [
        np.column_stack(read_coordinates(table, prefix)[::-1])
        for prefix in (prefixes[:1] if "" in prefixes else prefixes)
    ]
    if not read:
        return None
    starts, ends = read[0], read[-1]
    lengths = np.abs(steps(np.stack([starts, ends], axis=1).reshape(-1, 2))[::2])
    counts = np.nan_to_num(lengths / _STEP).round().astype(int)
    counts[(counts < 1) | (counts > _MOST_STEPS)] = 1
    rows = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(rows)) - (counts.cumsum() - counts)[rows] + 0.5) / counts[rows]
    return starts[rows] + shares[:, None] * (ends - starts)[rows], rows


def along_route(
    table: Table, places: Values, row_of: Values, route: Route, has_sides: bool, notes: list[str]
) -> tuple[Values, Values]:
    """Rows, and their distances along the route. A row counts for each pass that goes its way."""
    passes = passes_by(route, places)
    if not len(passes.places):
        raise RoadmarkError(
            f"{table.path}: none of its positions lies within {REACH:g} m of the route. Are latitude and longitude "
            "swapped, or is it of another road?"
        )
    moves = steps(places)
    moves[~((np.abs(moves) > _LEAST_MOVE) & (np.abs(moves) < _ROWS_IN_A_RUN))] = 0
    ways = np.append(moves, 0) + np.append(0, moves)
    is_along = (ways[passes.places] / passes.headings).real >= 0
    passed = row_of[passes.places]
    rows, along = np.unique(passed), np.unique(passed[is_along])
    if not has_sides and len(along) < len(rows) / 4:  # one line, listed from its other end
        is_along, along = ~is_along, np.unique(passed[~is_along])
    causes = {
        f"lie over {REACH:g} m from the route, or have no position": len(table) - len(rows),
        "run against the drive, and so are the other direction's lines": len(rows) - len(along),
    }
    if not len(along):
        raise RoadmarkError(f"{table.path}: its rows {list(causes)[1]}")
    notes += [
        f"{count:,} of the {len(table):,} rows in {table.path.name} {why}." for why, count in causes.items() if count
    ]
    return passed[is_along], passes.distances[is_along]
