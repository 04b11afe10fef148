"""Reads a GPS track, whatever its format."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadmark.core.errors import naming
from roadmark.io.files import read_bytes
from roadmark.survey.gps.formats import gpx, nmea, table
from roadmark.survey.gps.formats.log import Log

log = logging.getLogger(__name__)

MAX_TRACK_BYTES = 200_000_000
_FORMATS = (gpx, nmea)  # any other file is a table
_NOT_READ = (".fit", ".kml", ".kmz", ".json", ".geojson", ".zip", ".gz")


def read_track(path: Path, date_order: str | None = None) -> Log:
    """The fixes that have a place and a time, and do not say that they are poor."""
    content = read_bytes(path, MAX_TRACK_BYTES)
    module = next((module for module in _FORMATS if module.recognises(path, content)), None)
    del content
    with naming(path):
        if path.suffix.lower() in _NOT_READ and not module:
            raise ValueError("a track must be GPX, TCX, NMEA or CSV; export or unpack it as one of those")
        points: Log = module.read(path) if module else table.read(path, date_order)
        return usable(points, path)


def usable(points: Log, path: Path) -> Log:
    latitudes, longitudes = points.latitudes, points.longitudes
    if (wrong := np.flatnonzero((abs(latitudes) > 90) | (abs(longitudes) > 180))).size:
        raise ValueError(f"{latitudes[wrong[0]]}, {longitudes[wrong[0]]} is not a latitude and longitude in degrees")
    placed = abs(latitudes) + abs(longitudes) > 0  # receivers without a fix write 0, 0
    sound = placed & ~points.poor
    timed = sound & np.isfinite(points.times)
    if not placed.any():
        raise ValueError("it holds no track points")
    if (poor := placed.sum() - sound.sum()) and sound.sum() < 2:
        raise ValueError(
            f"{poor} of its {placed.sum()} points say that they are poor: no fix, not from satellites, "
            "or with a large accuracy or HDOP"
        )
    if timed.sum() < max(2, sound.sum() / 2):
        raise ValueError(
            f"{timed.sum()} of its {sound.sum()} points have a time, and without times a recording cannot be placed "
            "on it. Export the logged track, not a planned route"
        )
    left_out = {"without a place": ~placed, "that say they are poor": placed & ~sound, "without a time": sound & ~timed}
    for cause, which in left_out.items():
        if which.any():
            log.warning("%s: left out %d of %d points %s", path, which.sum(), len(which), cause)
    usable = points.only(timed)
    _refuse_rounded(usable)
    return replace(usable, dropped_times=points.times[placed & points.poor])


def _refuse_rounded(points: Log) -> None:
    """A spreadsheet saves the decimals that it shows. With three, the vehicle seems to stand and leap by turns."""
    thousandths = 1000 * np.column_stack([points.latitudes, points.longitudes])
    if abs(thousandths - thousandths.round()).max() < 1e-6:
        moves = np.flatnonzero(np.diff(thousandths, axis=0).any(axis=1))
        if len(moves) > 2 and np.median(np.diff(moves)) > 1:
            raise ValueError(
                "its coordinates are rounded to three decimals or fewer, which is 100 m or more. "
                "Use the logger's own file, or have the spreadsheet show six decimals before it saves"
            )
