"""When each frame was taken: from a table, from a start and a rate, or from the files' names."""

import logging
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.tables import TIME_TITLES, Table
from roadmark.io.times import parse_time, time_in_name
from roadmark.retroreflection.io.frames import TIMES_TABLE, drive_of

log = logging.getLogger(__name__)

_TITLES = {**TIME_TITLES, "frame": ["frame", "file_?(name)?", "(frame|image)(_?(name|file))?", "name|path"]}
_FASTEST_CAMERA = 0.002  # seconds a frame
_HIGHEST_COUNT = 10**8  # a higher number is a time


def frame_times(
    frames: Sequence[Path], table: Path | None, start: datetime | str | None, rate: float | None
) -> list[datetime | None]:
    """Without a `table` or a `start`, a drive's own `times.csv` is used, and then the names."""
    if (start is None) != (rate is None) or (table and rate):
        raise RoadmarkError("give the frames' times either with --times, or with both --start and --rate")
    if start is not None and rate is not None:
        return _evenly_spaced(frames, parse_time(start) if isinstance(start, str) else start, rate)
    if table:
        return _from_table(frames, table)
    drives: dict[Path, list[Path]] = {}
    for frame in frames:
        drives.setdefault(drive_of(frame), []).append(frame)
    times: dict[Path, datetime | None] = {}
    for drive, own in drives.items():
        found = _from_table(own, drive / TIMES_TABLE) if (drive / TIMES_TABLE).exists() else _from_names(own)
        times |= dict(zip(own, found, strict=True))
    return [times[frame] for frame in frames]


def _evenly_spaced(frames: Sequence[Path], start: datetime, rate: float) -> list[datetime | None]:
    """Numbered frames go by their numbers, so that a dropped frame or a stray file does not shift all later ones."""
    if len({drive_of(frame) for frame in frames}) > 1:
        raise RoadmarkError("--start and --rate describe one drive, but these frames lie in several folders")
    patterns = [re.sub(r"\d+", "0", frame.stem) for frame in frames]
    usual = Counter(patterns).most_common(1)[0][0]
    series = [frame for frame, pattern in zip(frames, patterns, strict=True) if pattern == usual]
    groups = zip(*(map(int, re.findall(r"\d+", frame.stem)) for frame in series), strict=True)
    counters = [numbers for numbers in groups if len(set(numbers)) > 1]
    if len(counters) == 1 and 2 * len(series) > len(frames) and max(counters[0]) < _HIGHEST_COUNT:
        numbers = {frame: number - counters[0][0] for frame, number in zip(series, counters[0], strict=True)}
        if (missing := max(numbers.values()) + 1 - len(numbers)) > 0:
            log.warning(
                "%d frame numbers are missing. They are taken for dropped frames, so their time passes", missing
            )
    else:
        log.warning("The files are not one numbered series, so their times hold only if no frame was dropped")
        numbers = {frame: index for index, frame in enumerate(frames)}
    return [start + timedelta(seconds=numbers[frame] / rate) if frame in numbers else None for frame in frames]


def _from_table(frames: Sequence[Path], table: Path) -> list[datetime | None]:
    """A row names a frame by its stem, its name, or its path from the folder above."""
    listed: dict[str, datetime | None] = {}
    rows = Table(table, ["frame", "time"], _TITLES)
    for row, (cell, time) in enumerate(zip(rows.text("frame"), rows.times(), strict=True)):
        if listed.setdefault(name := "/".join(PureWindowsPath(cell).parts[-2:]), time) != time:
            raise rows.error(row, f"{name} is listed twice, with different times")
    by_name = {name.rpartition("/")[2]: time for name, time in listed.items()}
    keys = by_name if len(by_name) == len(listed) else listed
    if keys is by_name and len({frame.name for frame in frames}) < len(frames):
        raise RoadmarkError(f"{table}: frames in different folders share a name, so it must give their folders too")
    times = [
        keys.get(f"{frame.parent.name}/{frame.name}") or keys.get(frame.name) or keys.get(frame.stem)
        for frame in frames
    ]
    if len(untimed := [frame.name for frame, time in zip(frames, times, strict=True) if time is None]) == len(frames):
        raise RoadmarkError(f"{table}: names none of the frames, such as {first_few(untimed)}")
    if untimed:
        log.warning("%s: gives no time for %s", table, first_few(untimed))
    return times


def _from_names(frames: Sequence[Path]) -> list[datetime | None]:
    times = [time_in_name(frame.stem) for frame in frames]
    known = sorted(time.replace(tzinfo=None) for time in times if time)
    # Names such as 20240517_143005_001 may hold the start of the drive and a counter.
    if len(known) > 2 and statistics.median_low((b - a).total_seconds() for a, b in pairwise(known)) < _FASTEST_CAMERA:
        return [None] * len(frames)
    return times
