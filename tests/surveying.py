"""Small tracks and readings whose answers are known."""

import csv
from datetime import UTC, datetime, timedelta

import numpy as np
from pyproj import Geod

START = datetime(2024, 5, 17, 9, 30, tzinfo=UTC)
EARTH = Geod(ellps="WGS84")


def at(seconds):
    return START + timedelta(seconds=float(seconds))


def place(north, east=0.0, origin=(13.0, 45.0)):
    """Longitude and latitude."""
    return EARTH.fwd(*origin, np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]


def write_track(path, fixes):
    """From seconds, metres north, and perhaps metres east."""
    points = [(at(seconds).isoformat(), *place(*metres)) for seconds, *metres in fixes]
    body = "".join(f'<trkpt lat="{lat:.8f}" lon="{lon:.8f}"><time>{time}</time></trkpt>' for time, lon, lat in points)
    path.write_text(
        f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{body}</trkseg></trk></gpx>'
    )
    return path


def northward(path, seconds=100):
    """At 10 m/s."""
    return write_track(path, [(second, 10 * second) for second in range(seconds + 1)])


def write_readings(path, rows, time=lambda seconds: at(seconds).isoformat()):
    """From seconds, a ratio or None, and perhaps RL."""
    lines = [
        f"f.csv,{time(s)},{'ok' if ratio else 'no_line'},,,{ratio or ''},{rl[0] if rl else ''}"
        for s, ratio, *rl in rows
    ]
    path.write_text("\n".join(["frame,time,status,marking_luminance,plate_luminance,ratio,rl", *lines]))
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
