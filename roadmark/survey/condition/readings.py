"""Reads `readings.csv`, or any table with its columns."""

import logging
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.cells import MISSING, Titles
from roadmark.io.numbers import ANY_SIZE
from roadmark.io.tables import TIME_TITLES, Table
from roadmark.io.times import DateHints
from roadmark.retroreflection.calibration import PLAUSIBLE_RATIOS, PLAUSIBLE_RLS, RL_TITLES
from roadmark.retroreflection.scene import Status
from roadmark.survey.condition.instruments import INSTRUMENT_TITLES
from roadmark.survey.condition.segments import Criteria
from roadmark.survey.gps.fixes import Values

log = logging.getLogger(__name__)

SIDES = ("left", "right")
_LUMINANCES = ("marking_luminance", "plate_luminance")
_LOST_POINT = "A spreadsheet may have dropped its decimal point; use the original file"
_TITLES: Titles = {
    **TIME_TITLES,
    **RL_TITLES,
    **INSTRUMENT_TITLES,
    **{name: [name] for name in ("ratio", "status", "side", *_LUMINANCES)},
}
_REQUIRED = {
    "time or latitude": ["time", "latitude", "start latitude"],
    "ratio or RL": ["ratio", "instrument's RL", "left RL", "right RL"],
}


@dataclass(frozen=True, slots=True)
class TimedReading:
    """A frame. Its numbers are NaN if it gave no reading."""

    time: datetime
    side: str  # empty if it is not stated
    ratio: float
    rl: float


def open_table(path: Path) -> Table:
    either = {name: [each for part in parts for each in _TITLES[part]] for name, parts in _REQUIRED.items()}
    return Table(path, list(_REQUIRED), {**_TITLES, **either})


def has_ratios(table: Table) -> bool:
    """Or else it is another instrument's, even with an empty column for them."""
    has_rl = any(cell.lower() not in MISSING for rank in table.candidates("rl") for cell in table.cells(rank[0]))
    return bool(table.candidates("ratio")) and (any(table.text("ratio")) or not has_rl)


def readings_in(
    table: Table, side: str, notes: list[str], criteria: Criteria | None = None, dates: DateHints | None = None
) -> list[TimedReading]:
    """A `side` column in the table goes before `side`."""
    path, criteria = table.path, criteria or Criteria()
    times, statuses = table.times(dates), table.text("status")
    is_timed = np.array([time is not None for time in times], bool)
    if not is_timed.any():
        advice = ". Run `roadmark retro estimate` with --times, or with --start and --rate" if times else ""
        raise RoadmarkError(f"{path}: has no rows with a time, so nothing can be placed on the track{advice}")
    is_ok = np.array([status.lower().rstrip(".") in (Status.OK, "") for status in statuses])
    ratios, rls = _measurements(table, is_ok & is_timed, criteria, notes)
    stated = zip(statuses, table.text("ratio"), is_timed & ~is_ok, strict=True)
    if passed_over := Counter(status for status, ratio, counts in stated if counts and ratio.lower() not in MISSING):
        notes.append(
            f"{passed_over.total():,} ratios in {path.name} are left out, as their status is not ok but "
            f"{first_few(list(passed_over))}."
        )
    if untimed := len(times) - is_timed.sum():
        log.warning("%s: left out %d rows without a time", path, untimed)
    rows = zip(times, sides_in(table, side), ratios.tolist(), rls.tolist(), strict=True)
    return [TimedReading(time, own_side, ratio, rl) for time, own_side, ratio, rl in rows if time]


def _measurements(table: Table, rows: Values, criteria: Criteria, notes: list[str]) -> tuple[Values, Values]:
    """Ratios and RL."""
    # A ratio may be another instrument's RL, so only the minimum or its luminances can tell what size it should have.
    plausible = PLAUSIBLE_RATIOS if criteria.min_rl or any(map(table.candidates, _LUMINANCES)) else ANY_SIZE
    if minimum := criteria.min_ratio:
        plausible = minimum / 10, minimum * 100
    ratios = table.numbers("ratio", plausible, rows)
    if table.has_several("rl") and not criteria.uses_rl_column:
        notes.append(f"{table.path.name} has several columns of RL, so none is shown.")
        rls = np.full(len(table), np.nan)
    else:
        rls = table.numbers("rl", PLAUSIBLE_RLS, rows)
    if (wrong := np.flatnonzero((ratios <= 0) | (np.isfinite(ratios) & (rls < 0)))).size:
        cause = "a ratio must be above 0, and RL cannot be negative. Leave the cell empty for no reading"
        raise table.error(wrong[0], cause)
    marking, plate = (table.numbers(name, rows=rows) for name in _LUMINANCES)
    # Rounding or a correction by hand changes a ratio a little. A spreadsheet that drops its point changes it tenfold.
    if (wrong := np.flatnonzero((ratios * plate > 2 * marking) | (ratios * plate < marking / 2))).size:
        row = wrong[0]
        raise table.error(
            row,
            f"the ratio is {table.text('ratio')[row]!r}, which contradicts its luminances, {marking[row]:g} over "
            f"{plate[row]:g}. {_LOST_POINT}",
        )
    if minimum and (wrong := np.flatnonzero(ratios > 100 * max(minimum, 1))).size:
        raise table.error(
            wrong[0],
            f"the ratio is {table.text('ratio')[wrong[0]]!r}, over a hundred times the minimum. {_LOST_POINT}",
        )
    return ratios, np.where(np.isnan(ratios), np.nan, rls)


def sides_in(table: Table, side: str) -> list[str]:
    # `side` is for the empty cells, unless the table names both sides itself.
    are_exceptions = side and len(set(table.text("side")) - {""}) < 2
    cells = [cell.lower() or side for cell in (table.text("side") if are_exceptions else table.labels("side"))]
    sides = {"": "", **{spelling: name for name in SIDES for spelling in (name, name[0])}}
    if wrong := [row for row, cell in enumerate(cells) if cell not in sides]:
        raise table.error(wrong[0], f"the side is {cells[wrong[0]]!r}, and must be left or right")
    return [sides[cell] for cell in cells]
