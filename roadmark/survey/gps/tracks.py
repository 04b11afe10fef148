"""Reads GPS tracks from GPX, NMEA and CSV."""

import logging
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import gpxpy
import gpxpy.gpx
import pynmea2

from roadmark.core.errors import naming
from roadmark.io.files import read_bytes
from roadmark.io.tables import read_table
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

MAX_TRACK_BYTES = 200_000_000
_COLUMN_NAMES = {
    **dict.fromkeys(
        ["timestamp", "datetime", "date_time", "time_utc", "utc", "utc_time", "timestamp_utc", "gps_time"], "time"
    ),
    **dict.fromkeys(["lon", "lng", "long"], "longitude"),
    "lat": "latitude",
}
_SENTENCE = re.compile(rb"\$G[A-Z](?:RMC|GGA),[ -#%-~]*")


class Fix(NamedTuple):
    time: datetime | None
    latitude: float
    longitude: float


def read_track(path: Path) -> list[Fix]:
    """The points that have a time, in the file's order."""
    content = read_bytes(path, MAX_TRACK_BYTES)
    with naming(path):
        if path.suffix.lower() == ".gpx" or b"<gpx" in content[:2000]:
            fixes = list(_gpx_fixes(read_text(path)))
        elif path.suffix.lower() in (".nmea", ".nma") or _SENTENCE.search(content):
            fixes = list(_nmea_fixes(content, path))
        else:
            fixes = list(_csv_fixes(path))
        if wrong := next((fix for fix in fixes if not (abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180)), None):
            raise ValueError(f"{wrong.latitude}, {wrong.longitude} is not a latitude and longitude in degrees")
        # Receivers without a fix write 0, 0.
        if not (fixes := [fix for fix in fixes if fix.latitude or fix.longitude]):
            raise ValueError("it holds no track points")
        if len(timed := [fix for fix in fixes if fix.time]) < max(2, len(fixes) / 2):
            raise ValueError(
                f"{len(timed)} of its {len(fixes)} points have a time, and without times "
                "a recording cannot be placed on it. Export the logged track, not a planned route"
            )
    if len(timed) < len(fixes):
        log.warning("%s: left out %d points without a time", path, len(fixes) - len(timed))
    return timed


def _gpx_fixes(text: str) -> Iterator[Fix]:
    if re.search("<!(DOCTYPE|ENTITY)", text):
        raise ValueError("it has a DTD, which GPX never needs and which is not read")
    try:
        document = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, RecursionError) as error:
        raise ValueError(f"cut off, or not valid GPX ({error})") from error
    points: list[Any] = [point for track in document.tracks for part in track.segments for point in part.points]
    for point in points or [point for route in document.routes for point in route.points]:
        time = point.time
        yield Fix(time and time.replace(tzinfo=time.tzinfo or UTC), point.latitude, point.longitude)  # GPX is in UTC


def _nmea_fixes(content: bytes, path: Path) -> Iterator[Fix]:
    """Logs are read as bytes, since receivers mix binary messages in. Only RMC has the date; GGA borrows it."""
    latest, damaged, undated = None, 0, 0
    for text in _SENTENCE.findall(content):
        try:
            sentence = pynmea2.parse(text.decode().partition(" ")[0].rstrip('",;'), check=b"*" in content[:5000])
            if not sentence.is_valid:
                continue
            if sentence.sentence_type == "RMC":
                time = latest = sentence.datetime
            elif latest:
                time = datetime.combine(latest.date(), sentence.timestamp)
                time += timedelta(days=round((latest - time) / timedelta(days=1)))  # past midnight
            else:
                undated += 1
                continue
            yield Fix(time, sentence.latitude, sentence.longitude)
        except (ValueError, TypeError, AttributeError):
            damaged += 1
    if undated and not latest:
        raise ValueError("it has no valid RMC sentences, and the others do not give the date")
    if damaged:
        log.warning("%s: left out %d damaged sentences", path, damaged)


def _csv_fixes(path: Path) -> Iterator[Fix]:
    for row in read_table(path, ["latitude", "longitude"], _COLUMN_NAMES):
        latitude, longitude = row.number("latitude"), row.number("longitude")
        if latitude is not None and longitude is not None:
            # Some loggers give the hemisphere a column of its own.
            latitude = math.copysign(latitude, -1) if row.text("n/s").upper() == "S" else latitude
            longitude = math.copysign(longitude, -1) if row.text("e/w").upper() == "W" else longitude
            yield Fix(row.time("time"), latitude, longitude)
