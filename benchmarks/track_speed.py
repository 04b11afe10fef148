"""Times `survey` on ten hours of track at 10 Hz, in each format, and measures a noisy track's length.

python benchmarks/track_speed.py
"""

import os
import tempfile
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import xor
from pathlib import Path

import numpy as np
from common import finish, report, roadmark_command

from roadmark.survey.gps.fixes import EARTH
from roadmark.survey.gps.route import Route

START, FIXES, SPEED = datetime(2024, 5, 17, 6, tzinfo=UTC), 360_000, 20


def fixes():
    """A winding road, with a little jitter."""
    metres = np.arange(FIXES) * SPEED / 10
    plane = np.cumsum(SPEED / 10 * np.exp(1j * np.sin(metres / 900))) + np.random.default_rng(0).normal(0, 0.1, FIXES)
    times = (START + timedelta(seconds=n / 10) for n in range(FIXES))
    return zip(times, *(values.tolist() for values in places(plane)[::-1]), strict=True)


def places(plane):
    """Longitudes and latitudes, from metres north and east as complex numbers."""
    return EARTH.fwd(np.full(len(plane), 13.0), np.full(len(plane), 45.0), np.degrees(np.angle(plane)), abs(plane))[:2]


def gpx():
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>\n'
    for time, latitude, longitude in fixes():
        fields = f"<ele>81.2</ele><time>{time:%FT%T.%f}Z</time><sat>11</sat><hdop>0.8</hdop>"
        yield f'<trkpt lat="{latitude:.7f}" lon="{longitude:.7f}">{fields}</trkpt>\n'
    yield "</trkseg></trk></gpx>\n"


def nmea():
    for time, latitude, longitude in fixes():
        clock = f"{time:%H%M%S.%f}"[:9]
        place = f"{latitude // 1:02.0f}{latitude % 1 * 60:08.5f},N,{longitude // 1:03.0f}{longitude % 1 * 60:08.5f},E"
        for body in (
            f"GNRMC,{clock},A,{place},38.9,45,{time:%d%m%y},,,A,V",
            f"GNGGA,{clock},{place},1,11,0.8,81,M,,M,,",
        ):
            yield f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def logger_csv():
    yield "time,lat,lon,elevation,accuracy,bearing,speed,satellites,provider,hdop,vdop,pdop\n"
    for time, latitude, longitude in fixes():
        yield f"{time:%FT%T.%f}Z,{latitude:.7f},{longitude:.7f},81.2,3.9,45.0,20.0,11,gps,0.8,1.1,1.4\n"


def spreadsheet_csv():
    yield "Time;Latitude;Longitude\r\n"
    for time, latitude, longitude in fixes():
        numbers = f"{time:%S.%f};{latitude:.7f};{longitude:.7f}".replace(".", ",")
        yield f"{time:%d.%m.%Y %H:%M}:{numbers}\r\n"


def length_error(jitter, speed, rng):
    """In per cent, over ten minutes at 1 Hz with a right-angled bend every 400 m."""
    metres = np.arange(0, 600 * speed, 0.1)
    radius = max(15, speed**2 / 2.5)
    bends = (
        np.clip(metres % 400 / radius, 0, np.pi / 2) * np.where(metres // 400 % 2, -1, 1)
        + metres // 400 % 2 * np.pi / 2
    )
    plane = np.cumsum(0.1 * np.exp(1j * bends))[:: 10 * speed]
    plane = plane + rng.normal(0, jitter, (len(plane), 2)) @ [1, 1j]
    return 100 * (Route.from_fixes(np.arange(600.0), *places(plane)).length / (599 * speed) - 1)


if __name__ == "__main__":
    for jitter in (1, 3):
        for speed in (5, 14, 25):
            errors = [length_error(jitter, speed, np.random.default_rng(seed)) for seed in range(10)]
            title = f"Error in length at {speed} m/s and 1 Hz, with {jitter} m of jitter"
            report(title, abs(np.mean(errors)), "%", at_most=1)
    with tempfile.TemporaryDirectory() as name:
        writers = {"a.gpx": gpx, "a.nmea": nmea, "logger.csv": logger_csv, "spreadsheet.csv": spreadsheet_csv}
        for file, lines in writers.items():
            with (track := Path(name, file)).open("w", newline="") as output:
                output.writelines(lines())
            for interval in (100, 4):
                before = sum(os.times()[2:4])
                _, seconds, peak = roadmark_command(
                    "survey", "--gps", track, "--interval", interval, "--out", f"{name}/out"
                )
                title = (
                    f"survey of {file}, {track.stat().st_size / 1e6:.0f} MB, with --interval {interval}, from launch"
                )
                report(title, seconds, "s", at_most=5)
                report("  processor time", sum(os.times()[2:4]) - before, "s")
                report("  peak memory", peak, "MB", at_most=300)
    finish()
