"""Surveys of a straight road that runs north, made from known sightings in place of video."""

import base64
from dataclasses import dataclass, field

import numpy as np
from surveying import at, place, write_track

from roadmark import survey_drive, write_survey
from roadmark.core.taxonomy import KNOWN
from roadmark.io.images import encode_jpeg
from roadmark.survey.drive import add_paint
from roadmark.survey.inventory.free_space import OFFSETS
from roadmark.survey.inventory.lanes import LaneFollower
from roadmark.survey.inventory.markings import SurveyedMarking
from roadmark.survey.inventory.pictures import Source
from roadmark.survey.inventory.sightings import LineSighting, Look
from roadmark.survey.inventory.surveyor import Inventory

LANE, AHEAD, YEAR = 3.4, (4, 12), 365
PICTURE = base64.b64encode(encode_jpeg(np.full((30, 40, 3), 99, np.uint8))).decode()


@dataclass
class Road:
    """Lines are numbered from the west, and a lane by its western line. Stretches are (line, from, to)."""

    patterns: tuple = ("solid", "dashed", "solid")
    wear: dict = field(default_factory=dict)  # by stretch; None where nothing is painted
    markings: list = field(default_factory=list)  # label, metres north, lane and wear
    length: int = 600

    def wear_at(self, line, north):
        return next((w for (n, start, end), w in self.wear.items() if n == line and start <= north < end), 0.05)


def surveyed(folder, road, *, day=0, lane=1, southward=False, gps_error=(0, 0), hidden=(), night=False, **options):
    """`lane` may be a function of the metres north. In a `hidden` stretch, the line and the lanes beside it are."""
    way, lane_at = -1 if southward else 1, lane if callable(lane) else lambda _: lane

    def north_at(metres):
        return road.length - metres if southward else metres

    def is_hidden(line, north):
        return any(abs(number - line) < 0.7 and start <= north < end for number, start, end in hidden)

    def look_at(metres):
        north, middle = north_at(metres + 7), lane_at(north_at(metres)) + 0.5
        lines = [
            LineSighting(way * LANE * (number - middle), *AHEAD, pattern, "white", None if night else wear)
            for number, pattern in enumerate(road.patterns)
            if (wear := road.wear_at(number, north)) is not None and not is_hidden(number, north)
        ]
        bare = [(0, 0) if is_hidden(middle + way * offset / LANE, north) else AHEAD for offset in OFFSETS]
        return Look(metres / 10, [], lines, AHEAD, bare, night)

    folder.mkdir(parents=True, exist_ok=True)
    fixes = [
        (86400 * day + metres / 10, north_at(metres) + gps_error[0], LANE * lane_at(north_at(metres)) + gps_error[1])
        for metres in range(0, road.length + 1, 10)
    ]
    survey = survey_drive(write_track(folder / "t.gpx", fixes), folder, **options)
    follower, inventory = LaneFollower(survey.route), Inventory()
    for metres in np.arange(0, road.length, 1.25).tolist():
        follower.add(metres, look_at(metres))
    inventory.cells.append(follower.cells())
    for label, north, own, wear in sorted(road.markings, key=lambda each: way * each[1]):
        offset = way * LANE * (own - lane_at(north))
        side = "across" if label == "PC" else "own lane" if abs(offset) < 1.7 else "left" if offset < 0 else "right"
        where, time = place(north + gps_error[0], LANE * own + gps_error[1]), at(86400 * day + north_at(north) / 10)
        seen = north_at(north), offset, side, 0.9, 5, 8, time, PICTURE, Source("a.mp4", 3), wear, 2.5, 0.8
        if not is_hidden(own + 0.5, north):
            inventory.markings.append(SurveyedMarking(label, *where, *seen))
    add_paint(survey, inventory)
    survey.sources["video"], survey.taxonomy = ["card"], KNOWN
    return survey


def written(folder, road, **options):
    return write_survey(surveyed(folder, road, **options), folder).parent
