"""Times `survey` on H.264 video and on 500 km of readings, and the report's opening. Needs ffmpeg and Chromium.

python benchmarks/survey_speed.py [--minutes 60]      the length of the long video
"""

import argparse
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
from common import finish, opening_seconds, report, roadmark_command, run, seconds_of

import roadmark
from roadmark.io.tables import csv_bytes
from roadmark.retroreflection.simulation.drives import START
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import gpx_of, write_drive

CLIP_SECONDS, SPEED = 20, 70 / 3.6


def dashcam_clip(scratch):
    """Simulated, with noise, as 1080p at 30 frames a second and the 16 Mbit/s that dashcams write."""
    small = write_drive(scratch / "drive", Drive(200, (0, 0)), None, (640, 360), 10).video
    filters = "scale=1920:1080,fps=30,noise=alls=12:allf=t"
    encoding = "-c:v", "libx264", "-preset", "veryfast", "-profile:v", "high", "-b:v", "16M", "-g", 30
    run("ffmpeg", "-i", small, "-t", CLIP_SECONDS, "-vf", filters, *encoding, scratch / "clip.mp4")
    return scratch / "clip.mp4"


def survey_video(scratch, clip, minutes):
    """With a track that never slows down, so that the most frames are looked at."""
    (folder := scratch / f"{minutes} minutes").mkdir()
    for number in range(round(60 * minutes / CLIP_SECONDS)):
        (folder / f"{number}.mp4").symlink_to(clip)
    rows = [[START + timedelta(seconds=s), 45 + SPEED * s / 111_132, 13] for s in range(round(60 * minutes) + 1)]
    (folder / "track.csv").write_bytes(csv_bytes([["time", "lat", "lon"], *rows]))
    options = "--gps", folder / "track.csv", "--video", folder, "--start", START, "--out", folder / "out"
    _, seconds, peak = roadmark_command("survey", *options)
    report(f"survey of {minutes:g} minutes of 1080p, from launch", 60 * minutes / seconds, "x real time", at_least=4.5)
    report("  again, from what it kept", roadmark_command("survey", *options)[1], "s")
    return peak


def long_survey(scratch, markings):
    """500 km with five frames a second, and a marking every 50 m."""
    drive, rng = Drive(500_000, (0, 0)), np.random.default_rng(0)
    (track := scratch / "long.gpx").write_bytes(gpx_of(drive))
    rows = [["frame", "time", "status", "ratio"]]
    for seconds in np.arange(0, drive.seconds, 0.2).tolist():
        metres = drive.distance_at(seconds)
        ratio = round(1.3 + 0.3 * np.sin(metres / 9000) + 0.2 * np.sin(metres / 700) + rng.normal(0, 0.04), 4)
        rows.append(
            ["", START + timedelta(seconds=seconds), *(("ok", ratio) if rng.random() < 0.2 else ("shadow", ""))]
        )
    (readings := scratch / "long.csv").write_bytes(csv_bytes(rows))
    _, seconds, peak = roadmark_command(
        "survey", "--gps", track, "--readings", readings, "--min_ratio", 1, "--out", scratch / "long"
    )
    report(f"survey of 500 km and {len(rows) - 1:,} frames' readings, from launch", seconds, "s")
    report("  peak memory", peak, "MB")
    survey = roadmark.survey_drive(track, scratch / "long", readings=readings, min_ratio=1)
    survey.sources["video"] = ["simulated"]
    for number, metres in enumerate(range(50, int(survey.route.length), 50)):
        longitude, latitude = survey.route.place_at(metres).tolist()
        survey.markings.append(
            replace(markings[number % len(markings)], distance=metres, longitude=longitude, latitude=latitude)
        )
    report(
        f"write_survey() with {len(survey.markings):,} markings",
        seconds_of(lambda: roadmark.write_survey(survey, scratch / "long")),
        "s",
    )
    return scratch / "long/report.html"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float, default=60)
    length = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = dashcam_clip(folder)
        report("  peak memory", short := survey_video(folder, video, 1), "MB")
        report("  peak memory", survey_video(folder, video, length), "MB", at_most=round(1.15 * short))
        found = roadmark.survey_drive(folder / "drive/track.gpx", folder / "short", video=video, start=START).markings
        html = long_survey(folder, found)
        report(
            f"Its report of {html.stat().st_size / 1e6:.0f} MB is drawn after",
            opening_seconds(html, folder),
            "s",
            at_most=3,
        )
    finish()
