"""Turns a folder of frames into `readings.csv` and a plot, one frame at a time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.files import PathLike, local_path, unique_names, writing
from roadmark.io.images import encode_jpeg
from roadmark.io.jobs import FileJob
from roadmark.io.tables import csv_line, significant
from roadmark.io.times import format_time
from roadmark.retroreflection.inference.estimator import Estimator
from roadmark.retroreflection.inference.pictures import overlay, plot_readings
from roadmark.retroreflection.io.frames import READINGS_TABLE, drive_of, frame_names, list_frames
from roadmark.retroreflection.io.luminance import TEXT_SUFFIXES, read_luminance
from roadmark.retroreflection.io.times import frame_times
from roadmark.retroreflection.measurement import Reading
from roadmark.retroreflection.scene import Plane, Status

COLUMNS = ("frame", "time", "status", "marking_luminance", "plate_luminance", "ratio", "rl")
PLOT = "readings.png"


@dataclass
class EstimationSummary:
    statuses: Counter[Status] = field(default_factory=Counter)
    outside_calibration: int = 0  # readings without RL, although there is a calibration
    timed: bool = False
    problems: list[str] = field(default_factory=list)  # files that could not be read, with the cause


def estimate_files(
    source: PathLike,
    out: PathLike,
    estimator: Estimator,
    *,
    times: PathLike | None = None,
    start: datetime | str | None = None,
    rate: float | None = None,
    overlays: bool = False,
) -> EstimationSummary:
    """Writes a row for every frame in a folder.

    Args:
        times: A table with the columns `frame` and `time`.
        start: The time of the first frame, with the `rate` in frames a second.
        overlays: Also draw each frame with its masks.
    """
    summary, table = EstimationSummary(), None if times is None else local_path(times)
    job = FileJob(out, "retro-estimate", summary.problems)
    frames = list_frames(source, [table.resolve()] if table else [], summary.problems)
    with naming("--start"):
        taken = frame_times(frames, table, start, rate)
    pictures = {path: f"overlays/{name}.jpg" for path, name in zip(frames, unique_names(frames), strict=True)}
    summary.timed, output, statuses, ratios = any(taken), job.output, [], []
    first_frames, usual_shape = {drive_of(path): path for path in reversed(frames)}, cache(_shape_of)

    def read(path: Path) -> Reading:
        luminance = read_luminance(path)
        if path.suffix.lower() in TEXT_SUFFIXES:
            _require_all_rows(path, luminance, usual_shape(first_frames[drive_of(path)]))
        reading = estimator.read(luminance, found := estimator.segment(luminance))
        if overlays:
            output.write(pictures[path], encode_jpeg(overlay(luminance, found, reading)))
        return reading

    claimed = [READINGS_TABLE, PLOT, *(pictures.values() if overlays else ())]
    with job.running({path: [] for path in frames}, claimed, is_joint=True):
        readings = (each or Reading(Status.UNREADABLE) for each in job.map(read, frames, "Reading", " frames"))
        with (
            writing(output.folder / READINGS_TABLE),
            output.staged_path(READINGS_TABLE).open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file,
        ):
            file.write(csv_line(COLUMNS))
            for name, time, reading in zip(frame_names(frames, local_path(source)), taken, readings, strict=True):
                numbers = map(significant, (reading.marking_luminance, reading.plate_luminance, reading.ratio))
                file.write(csv_line([name, format_time(time), reading.status, *numbers, significant(reading.rl, 4)]))
                statuses.append(reading.status)
                ratios.append(reading.ratio or math.nan)
                summary.outside_calibration += bool(estimator.fit and reading.ratio and reading.rl is None)
        output.write(PLOT, plot_readings(*_time_axis(taken), statuses, ratios))
    summary.statuses.update(statuses)
    return summary


def _shape_of(path: Path) -> tuple[int, ...]:
    try:
        return read_luminance(path).shape
    except RoadmarkError:
        return 0, 0


def _require_all_rows(path: Path, luminance: Plane, usual: tuple[int, ...]) -> None:
    """Text that is cut off at the end of a row shows it in no other way."""
    if luminance.shape[1] == usual[1] and len(luminance) < usual[0]:
        raise RoadmarkError(
            f"{path}: has {len(luminance)} rows, but its drive's first frame {usual[0]}; is it cut off?"
        )


def _time_axis(times: Sequence[datetime | None]) -> tuple[list[float], str]:
    known = [time for time in times if time]
    if len(known) < len(times):
        return list(range(1, len(times) + 1)), "Frame"
    first = min(known, key=datetime.timestamp)
    seconds = [time.timestamp() - first.timestamp() for time in known]
    unit, length = ("Minutes", 60) if max(seconds) > 300 else ("Seconds", 1)
    return [value / length for value in seconds], f"{unit} from {first.isoformat(' ', 'seconds')}"
