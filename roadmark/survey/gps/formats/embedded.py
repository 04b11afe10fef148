"""The track inside a video file: GoPro's, CAMM and BlackVue's, and other dashcams' through the `exiftool` program."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from roadmark.survey.gps.clocks import clock_seconds
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.formats import nmea
from roadmark.survey.gps.formats.log import Log, is_diluted, is_inaccurate

_GPS_EPOCH = 315_964_800 - 18  # in Unix seconds, less the leap seconds since
_BLACKVUE_STAMP = re.compile(rb"\[(\d{13})\]")  # the camera's own clock, in milliseconds
_BLACKVUE_FIX = re.compile(_BLACKVUE_STAMP.pattern + rb"\s*(\$..RMC,[\d.]+,A,.*)")
_EXIFTOOL_TAGS = ("GPSDateTime", "GPSLatitude", "GPSLongitude", "GPSMeasureMode", "GPSStatus", "SampleTime")
_MOST_DRIFT = 1.5  # times as fast as the video, beyond which the satellites' clock shows a time-lapse


@dataclass(frozen=True)
class ClipTrack:
    log: Log
    start: float | None = None  # of the clip's first frame on the log's clock, where the file says


def has_exiftool() -> bool:
    return shutil.which("exiftool") is not None


def read(path: Path, stamped: datetime | None) -> ClipTrack | None:
    """None if the file holds no track. `stamped` is about when it was made."""
    with path.open("rb") as file:
        for parser in (_gopro, _camm, _blackvue):
            file.seek(0)
            if found := parser(file, clock_seconds([stamped])[0]):
                return found
    return _through_exiftool(path) if has_exiftool() else None


def _parsed(parse: Any, *arguments: Any) -> Any:
    with suppress(Exception):  # these parsers have no one error for a file that is not theirs
        return parse(*arguments)
    return None


def _gopro(file: BinaryIO, _stamped: float) -> ClipTrack | None:
    from mapillary_tools.gpmf.gpmf_parser import extract_gopro_info

    if not (info := _parsed(extract_gopro_info, file)) or not info.gps:
        return None
    rows = [(p.time, p.epoch_time, p.lat, p.lon, p.fix and p.fix.value, p.precision) for p in info.gps]
    seconds, clock, latitudes, longitudes, dimensions, dilutions = np.array(rows, float).T
    poor = dimensions == 0
    poor[~poor] = is_diluted(dilutions[~poor] / 100)
    return _on_video_clock(seconds, clock, latitudes, longitudes, poor)


def _camm(file: BinaryIO, stamped: float) -> ClipTrack | None:
    from mapillary_tools.camm.camm_parser import extract_camm_info

    if not (info := _parsed(extract_camm_info, file)) or not (points := info.gps or info.mini_gps):
        return None
    fields = ("time", "time_gps_epoch", "lat", "lon", "gps_fix_type", "horizontal_accuracy")
    rows = [[getattr(point, field, None) for field in fields] for point in points]
    seconds, clock, latitudes, longitudes, dimensions, errors = np.array(rows, float).T
    if (clock > 0).any():
        # The format counts from GPS's epoch, but many cameras count from Unix's.
        about = stamped if stamped > _GPS_EPOCH else datetime.now(UTC).timestamp()
        clock = np.where(clock > 0, clock, np.nan)
        clock += _GPS_EPOCH * (about - np.nanmax(clock) > _GPS_EPOCH / 2)
    else:
        clock = stamped + seconds
    return _on_video_clock(seconds, clock, latitudes, longitudes, (dimensions == 0) | is_inaccurate(errors))


def _blackvue(file: BinaryIO, _stamped: float) -> ClipTrack | None:
    from mapillary_tools.mp4.simple_mp4_parser import parse_path

    boxes = (stream.read(header.maxsize) for header, stream in parse_path(file, [b"free", b"gps "]))
    if (content := _parsed(next, boxes)) is None:
        return None
    log = nmea.parse(content, file.name)
    # Sentences start with the clip, and the fix may come later.
    first, fix = _BLACKVUE_STAMP.search(content), _BLACKVUE_FIX.search(content)
    if first and fix and len(times := nmea.parse(fix[2], file.name).times):
        return ClipTrack(log, times[0] - (int(fix[1]) - int(first[1])) / 1000)
    return ClipTrack(log)


def _through_exiftool(path: Path) -> ClipTrack | None:
    options = ["-ee3", "-n", "-json", "-G3", "-api", "LargeFileSupport=1", *(f"-{tag}" for tag in _EXIFTOOL_TAGS)]
    done = subprocess.run(["exiftool", *options, path.absolute()], capture_output=True, stdin=subprocess.DEVNULL)
    samples: dict[str, dict[str, Any]] = {}
    for name, value in json.loads(done.stdout.decode(errors="replace") or "[{}]")[0].items():
        if name.startswith("Doc"):
            samples.setdefault(name.partition(":")[0], {})[name.partition(":")[2]] = value
    if not (rows := [row for sample in samples.values() if (row := _exiftool_row(sample))]):
        return None
    seconds, clock, latitudes, longitudes, poor = np.array(rows).T
    if np.isfinite(seconds).all() and np.ptp(seconds) > 0:
        return _on_video_clock(seconds, clock, latitudes, longitudes, poor > 0)
    return ClipTrack(Log(clock, latitudes, longitudes, poor > 0))


def _exiftool_row(sample: dict[str, Any]) -> tuple[float, ...] | None:
    with suppress(KeyError, ValueError):
        time = datetime.fromisoformat(str(sample["GPSDateTime"]).replace(":", "-", 2))
        is_poor = sample.get("GPSMeasureMode") in (0, 1) or sample.get("GPSStatus") == "V"
        place = float(sample["GPSLatitude"]), float(sample["GPSLongitude"])
        return float(sample.get("SampleTime", np.nan)), clock_seconds([time])[0], *place, is_poor
    return None


def _on_video_clock(seconds: Values, clock: Values, latitudes: Values, longitudes: Values, poor: Values) -> ClipTrack:
    """The video's clock ties fixes to frames. That of the satellites, which may tick once a second, dates the clip."""
    ticks = np.flatnonzero(~poor & np.isfinite(clock) & (np.diff(clock, prepend=np.nan) != 0))
    if not ticks.size:
        return ClipTrack(Log(clock, latitudes, longitudes, poor))
    if np.median(np.diff(clock[ticks]) - _MOST_DRIFT * np.diff(seconds[ticks])) > 0 if len(ticks) > 3 else False:
        raise ValueError("its GPS clock runs faster than its video, so it is a time-lapse, which cannot be surveyed")
    start = float(np.median(clock[ticks] - seconds[ticks]))
    return ClipTrack(Log(start + seconds, latitudes, longitudes, poor), start)
