"""Times `register` on two simulated surveys of one long road, and its page's opening. Needs Chromium.

python benchmarks/register_speed.py [--km 2000]
"""

import argparse
import base64
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely
from common import finish, opening_seconds, report, roadmark_command, seconds_of

import roadmark
from roadmark.io.files import json_bytes
from roadmark.io.images import encode_jpeg
from roadmark.simulation.drive import Drive
from roadmark.survey.drive import add_paint
from roadmark.survey.inventory.lanes import CELL, Cells
from roadmark.survey.inventory.markings import SurveyedMarking
from roadmark.survey.inventory.surveyor import Inventory
from roadmark.survey.simulated import gpx_of

GRADE_LENGTH, MARKINGS_APART, HIDDEN_LENGTH = 250, 100, 100  # metres


def write_survey(folder, length, year):
    """What the camera would have seen is made up, since no video of that length is at hand."""
    folder.mkdir()
    drive, rng = Drive(length, (0, 0), year, markings=[], road=0), np.random.default_rng(year)
    (track := folder / "track.gpx").write_bytes(gpx_of(drive, start=datetime(year, 5, 17, tzinfo=UTC)))
    route = (survey := roadmark.survey_drive(track, folder)).route
    distances = np.arange(CELL / 2, route.length, CELL)
    times, count = np.interp(distances, route.distances, route.times), len(distances)
    wear = rng.choice([0.05, 0.4, 0.8], (count, 4), p=[0.7, 0.2, 0.1])[(distances // GRADE_LENGTH).astype(int)]
    is_clear = (rng.random((count, 5)) < 0.9)[(distances // HIDDEN_LENGTH).astype(int)]
    looks = np.tile([0, 1, 0, -1], (count, 1)), np.zeros((count, 4), int), wear
    cells = Cells(distances, times, route.place_at(distances), np.zeros(count, int), times < 0, is_clear, *looks)
    picture = base64.b64encode(encode_jpeg(rng.integers(90, 110, (150, 200, 3), np.uint8), 75)).decode()
    markings = [
        SurveyedMarking(
            *("SA", *cells.places[index].tolist(), distances[index], 0, "own lane", 0.9, 5, 8),
            *(datetime.fromtimestamp(times[index], UTC), picture, None, float(wear[index, 0]), 1.2, 0.8),
        )
        for index in range(5, count, int(MARKINGS_APART / CELL))
    ]
    add_paint(survey, Inventory(markings, cells=[cells]))
    survey.sources["video"] = ["simulated"]
    roadmark.write_survey(survey, folder)
    return route


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--km", type=float, default=2000)
    kilometres = parser.parse_args().km
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        surveys, out = [scratch / "2023", scratch / "2024"], scratch / "register"
        for survey in surveys:
            corners = write_survey(survey, 1000 * kilometres, int(survey.name)).corners
        links = [shapely.LineString(corners[first : first + 301 : 4]) for first in range(0, len(corners) - 9, 300)]
        roads = [
            {"type": "Feature", "properties": {"id": n}, "geometry": e.__geo_interface__} for n, e in enumerate(links)
        ]
        (network := scratch / "roads.geojson").write_bytes(json_bytes({"type": "FeatureCollection", "features": roads}))
        (rates := scratch / "rates.csv").write_text("kind,unit,rate\nline,m,2\nmarking,each,40\n")
        printed, seconds, peak = roadmark_command(
            "register", *surveys, "--roads", network, "--rates", rates, "--out", out
        )
        print(printed)
        report(f"register of two passes over {kilometres:,.0f} km, from launch", seconds, "s", at_most=60)
        report("  peak memory", peak, "MB")
        report("merge_surveys(), without roads", seconds_of(lambda: roadmark.merge_surveys(surveys)), "s")
        size = (out / "report.html").stat().st_size / 1e6
        report(
            f"Its page of {size:.0f} MB is drawn after", opening_seconds(out / "report.html", scratch), "s", at_most=3
        )
    finish()
