"""Reads `readings.csv`, or any table with its columns."""

import logging
import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.tables import read_table
from roadmark.retroreflection.scene import Status

log = logging.getLogger(__name__)

SIDES = ("left", "right")


@dataclass(frozen=True, slots=True)
class TimedReading:
    """A frame. Its numbers are NaN if it gave no reading."""

    time: datetime
    side: str  # empty if it is not stated
    ratio: float
    rl: float


def read_readings(path: Path, side: str, notes: list[str]) -> list[TimedReading]:
    """A `side` column in the table goes before `side`."""
    readings, untimed, has_rl, passed_over = [], 0, False, Counter[str]()
    for row in read_table(path, ["time", "ratio"]):
        if (time := row.time("time")) is None:
            untimed += 1
            continue
        is_usable = row.text("status").lower() in (Status.OK, "")
        ratio, rl = (row.number("ratio"), row.number("rl")) if is_usable else (None, None)
        if not is_usable and row.text("ratio"):
            passed_over[row.text("status")] += 1
        has_rl |= rl is not None
        if ratio is not None and (ratio <= 0 or (rl or 0) < 0):
            raise row.error("a ratio must be above 0, and RL cannot be negative. Leave the cell empty for no reading")
        stated = row.text("side").lower() or side
        if (own_side := next((name for name in SIDES if stated in (name, name[0])), "")) == "" and stated:
            raise row.error(f"the side is {stated!r}, and must be left or right")
        readings.append(TimedReading(time, own_side, ratio or math.nan, math.nan if rl is None or not ratio else rl))
    if not readings:
        advice = ". Run `roadmark retro estimate` with --times, or with --start and --rate" if untimed else ""
        raise RoadmarkError(f"{path}: has no rows with a time, so nothing can be placed on the track{advice}")
    if has_rl and all(math.isnan(reading.ratio) for reading in readings):
        raise RoadmarkError(f"{path}: has RL but no ratios. For another instrument's RL, name its column ratio")
    if passed_over:
        notes.append(
            f"{passed_over.total():,} ratios in {path.name} are left out, as their status is not ok but "
            f"{first_few(list(passed_over))}."
        )
    if untimed:
        log.warning("%s: left out %d rows without a time", path, untimed)
    return readings
