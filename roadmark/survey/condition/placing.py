"""Places readings along the route."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.survey.condition.readings import read_readings
from roadmark.survey.condition.segments import Criteria, PlacedReadings
from roadmark.survey.gps.timed_track import TimedTrack


def place_readings(
    track: TimedTrack, tables: Sequence[Path], sides: Sequence[str], criteria: Criteria, notes: list[str]
) -> list[PlacedReadings]:
    if sides and len(sides) != len(tables):
        raise RoadmarkError("give one --side for each --readings")
    by_side: dict[str, list[tuple[float, float, float]]] = {}
    for table, side in zip(tables, sides or [""] * len(tables), strict=True):
        readings = read_readings(table, side, notes, criteria, track.date_hints)
        if len(tables) > 1 and not all(reading.side for reading in readings):
            raise RoadmarkError(
                f"{table}: with several files of readings, each needs its --side, so that lines do not mix"
            )
        distances = track.route.distance_at(track.on_track([reading.time for reading in readings], table))
        if unplaced := int(np.isnan(distances).sum()):
            notes.append(
                f"{unplaced:,} of the {len(readings):,} frames in {table.name} lie outside the track or in a gap."
            )
        for reading, distance in zip(readings, distances.tolist(), strict=True):
            by_side.setdefault(reading.side, []).append((distance, reading.ratio, reading.rl))
    lines = []
    for side, rows in sorted(by_side.items()):
        placed = np.array(rows)
        placed = placed[np.isfinite(placed[:, 0])]
        lines.append(PlacedReadings(side, *placed[np.argsort(placed[:, 0], kind="stable")].T))
    return lines
