"""Reads the table of a retroreflectometer, which has RL and no ratios, and places its rows on the route."""

import numpy as np

from roadmark.core.errors import RoadmarkError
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
    **COORDINATE_TITLES,
    **{
        f"{end} {axis}": [f"{words}_?({COORDINATE_TITLES[axis][1]})|({COORDINATE_TITLES[axis][0]})_?{words}"]
        for end, words in _ENDS.items()
        for axis in ("latitude", "longitude")
    },
}
_ROWS_IN_A_RUN = 1000  # metres. Rows that lie further apart say nothing of the direction driven
_LEAST_MOVE = 3.0


def rl_columns(table: Table, sides: list[str]) -> list[tuple[Values, list[str]]]:
    """The RL of each row and its side, once for each of the instrument's heads."""
    heads = [side for side in ("left", "right") if table.candidates(f"{side} RL")]
    named = [(f"{side} RL", [side] * len(table)) for side in heads] or [("instrument's RL", sides)]
    columns = [(table.numbers(name, PLAUSIBLE_RLS), own_sides) for name, own_sides in named]
    for rls, _ in columns:
        if (wrong := np.flatnonzero(rls < 0)).size:
            raise table.error(wrong[0], "RL cannot be negative. Leave the cell empty for no reading")
    return columns


def places_in(table: Table) -> Values | None:
    """Longitude and latitude: of each row, or of the middle of its stretch."""
    prefixes = [prefix for prefix in ("", "start ", "end ") if table.candidates(f"{prefix}latitude")]
    read = [read_coordinates(table, prefix)[::-1] for prefix in (prefixes[:1] if "" in prefixes else prefixes)]
    return np.mean(read, axis=0).T if read else None


def along_route(table: Table, places: Values, route: Route, has_sides: bool, notes: list[str]) -> tuple[Values, Values]:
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
    rows, along = np.unique(passes.places), np.unique(passes.places[is_along])
    if not has_sides and len(along) < len(rows) / 4:  # one line, listed from its other end
        is_along, along = ~is_along, np.unique(passes.places[~is_along])
    causes = {
        f"lie over {REACH:g} m from the route, or have no position": len(places) - len(rows),
        "run against the drive, and so are the other direction's lines": len(rows) - len(along),
    }
    if not len(along):
        raise RoadmarkError(f"{table.path}: its rows {list(causes)[1]}")
    notes += [
        f"{count:,} of the {len(places):,} rows in {table.path.name} {why}." for why, count in causes.items() if count
    ]
    return passes.places[is_along], passes.distances[is_along]
