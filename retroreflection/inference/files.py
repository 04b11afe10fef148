"""Turns a folder of frames into `readings.csv` and a plot, one frame at a time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.progress import parallel_map, progress
from roadmark.io.files import PathLike, local_path, unique_names, writing
from roadmark.io.images import encode_jpeg
from roadmark.io.outputs import OutputFolder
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
    output, table = OutputFolder(local_path(out), "retro-estimate"), None if times is None else local_path(times)
    frames = list_frames(source, [table.resolve()] if table else [])
    with naming("--start"):
        taken = frame_times(frames, table, start, rate)
    pictures = [f"overlays/{name}.jpg" for name in unique_names(frames)] if overlays else []
    summary, statuses, ratios = EstimationSummary(timed=any(taken)), [], []

    first_frames, usual_shape = {drive_of(path): path for path in reversed(frames)}, cache(_shape_of)

    def read(index: int) -> tuple[Reading, str | None]:
        try:
            luminance = read_luminance(path := frames[index])
            if path.suffix.lower() in TEXT_SUFFIXES:
                _require_all_rows(path, luminance, usual_shape(first_frames[drive_of(path)]))
        except RoadmarkError as error:
            return Reading(Status.UNREADABLE), str(error)
        reading = estimator.read(luminance, found := estimator.segment(luminance))
        if overlays:
            output.write(pictures[index], encode_jpeg(overlay(luminance, found, reading)))
        return reading, None

    with output.replacing([READINGS_TABLE, PLOT, *pictures]):
        results = progress(parallel_map(read, range(len(frames))), "Reading", total=len(frames), unit=" frames")
        with (
            writing(output.folder / READINGS_TABLE),
            output.staged_path(READINGS_TABLE).open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file,
        ):
            file.write(csv_line(COLUMNS))
            for name, time, (reading, problem) in zip(
                frame_names(frames, local_path(source)), taken, results, strict=True
            ):
                numbers = map(significant, (reading.marking_luminance, reading.plate_luminance, reading.ratio))
                file.write(csv_line([name, format_time(time), reading.status, *numbers, significant(reading.rl, 4)]))
                statuses.append(reading.status)
                ratios.append(reading.ratio or math.nan)
                summary.problems += [problem] if problem else []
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
