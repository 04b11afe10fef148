"""Places readings along the route."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.io.tables import Table
from roadmark.survey.condition import instruments
from roadmark.survey.condition.readings import has_ratios, open_table, readings_in, sides_in
from roadmark.survey.condition.segments import Criteria, PlacedReadings
from roadmark.survey.gps.timed_track import TimedTrack

Row = tuple[str, float, float, float]  # the side, the distance, the ratio and RL


def place_readings(
    track: TimedTrack, paths: Sequence[Path], sides: Sequence[str], criteria: Criteria, notes: list[str]
) -> list[PlacedReadings]:
    if sides and len(sides) != len(paths):
        raise RoadmarkError("give one --side for each --readings")
    by_side: dict[str, list[tuple[float, float, float]]] = {}
    for path, side in zip(paths, sides or [""] * len(paths), strict=True):
        read = _with_ratios if has_ratios(table := open_table(path)) else _of_instrument
        rows = read(table, side, track, criteria, notes)
        if len(paths) > 1 and not all(row[0] for row in rows):
            raise RoadmarkError(
                f"{path}: with several files of readings, each needs its --side, so that lines do not mix"
            )
        for row in rows:
            by_side.setdefault(row[0], []).append(row[1:])
    lines = []
    for side, own in sorted(by_side.items()):
        placed = np.array(own)
        placed = placed[np.isfinite(placed[:, 0])]
        lines.append(PlacedReadings(side, *placed[np.argsort(placed[:, 0], kind="stable")].T))
    return lines


def _with_ratios(table: Table, side: str, track: TimedTrack, criteria: Criteria, notes: list[str]) -> list[Row]:
    readings = readings_in(table, side, notes, criteria, track.date_hints)
    distances = track.route.distance_at(track.on_track([reading.time for reading in readings], table.path))
    _note_unplaced(distances, f"frames in {table.path.name}", notes)
    return [(each.side, at, each.ratio, each.rl) for each, at in zip(readings, distances.tolist(), strict=True)]


def _of_instrument(table: Table, side: str, track: TimedTrack, criteria: Criteria, notes: list[str]) -> list[Row]:
    """By position where it has any, since it was most likely measured on another drive."""
    if criteria.min_ratio or criteria.fit:
        raise RoadmarkError(f"{table.path}: has RL and no ratios, so judge it by --min_rl, without a --calibration")
    columns = instruments.rl_columns(table, sides_in(table, side), notes)
    if (places := instruments.places_in(table)) is not None:
        has_sides = len(columns) > 1 or (not side and any(columns[0][1]))
        rows, distances = instruments.along_route(table, *places, track.route, has_sides, notes)
    else:
        times = table.times(track.date_hints)
        if not (rows := np.flatnonzero([time is not None for time in times])).size:
            raise RoadmarkError(f"{table.path}: has no rows with a time or a position")
        distances = track.route.distance_at(track.on_track(list(filter(None, times)), table.path))
        _note_unplaced(np.append(distances, [np.nan] * (len(times) - len(rows))), f"rows in {table.path.name}", notes)
    placed = list(zip(rows.tolist(), distances.tolist(), strict=True))
    return [(sides[row], at, np.nan, rls[row]) for rls, sides in columns for row, at in placed]


def _note_unplaced(distances: np.ndarray, what: str, notes: list[str]) -> None:
    if unplaced := int(np.isnan(distances).sum()):
        notes.append(f"{unplaced:,} of the {len(distances):,} {what} lie outside the track or in a gap.")
