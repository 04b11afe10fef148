"""Surveys from geotagged photos."""

from datetime import timedelta

import numpy as np
import pytest
from geotagging import write_photo
from surveying import START, at, northward, place

from roadmark import RoadmarkError, survey_drive
from roadmark.simulation.drive import Drive
from roadmark.survey.footage.photos import read_photos, times_of

GREY = np.full((36, 64, 3), 90, np.uint8)
LOCAL = timedelta(hours=5, minutes=30)


@pytest.mark.parametrize("fractions", [True, False])
def test_photos_4_m_apart_give_each_marking_once(tmp_path, fractions):
    truth = Drive(150, (0, 0))
    truth.distance_at = lambda metres: metres
    for metres in range(0, 152, 4):
        pixels = truth.render(metres, (640, 360))
        write_photo(tmp_path / f"dcim/{metres}.jpg", pixels, at(metres / 11), place(metres), fractions=fractions)
    survey = survey_drive(video=tmp_path / "dcim", out=tmp_path / "out")
    assert not survey.problems
    assert sorted(m.label for m in survey.markings) == sorted(true.label for true in truth.markings)
    assert [m.distance for m in survey.markings] == pytest.approx([true.distance for true in truth.markings], abs=3)


def test_the_satellites_give_the_zone_and_the_camera_the_moment(tmp_path):
    for index, seconds in enumerate([0.2, 0.7, 1.4]):
        fix = at(-3) if index else None
        write_photo(tmp_path / f"{9 - index}.jpg", GREY, at(seconds) + LOCAL, (-70.5, -33.25), by_satellites=fix)
    photos = read_photos(tmp_path, [])
    assert photos[1].place == (-33.25, -70.5)
    assert times_of(photos) - START.timestamp() == pytest.approx([0.2, 0.7, 1.4], abs=1e-3)


def test_bad_photos_are_named_and_the_rest_are_surveyed(tmp_path):
    for second in range(12):
        write_photo(tmp_path / f"dcim/{second}.jpg", GREY, at(second), place(4 * second) if second else None)
    (tmp_path / "dcim/5.jpg").write_bytes((tmp_path / "dcim/5.jpg").read_bytes()[:-30])
    (tmp_path / "dcim/empty.jpg").touch()
    survey = survey_drive(video=tmp_path / "dcim", out=tmp_path / "out")
    assert survey.route.length == pytest.approx(40, abs=0.1)
    problems = "\n".join(survey.problems)
    assert all(each in problems for each in ("empty.jpg: damaged", "0.jpg: no position", "5.jpg: cut off"))


def test_photos_without_positions_need_a_track(tmp_path):
    for tick in range(40):
        write_photo(tmp_path / f"dcim/{tick}.jpg", GREY, at(20 + tick / 2) + LOCAL)
    with pytest.raises(RoadmarkError, match=r"no positions.*--gps"):
        survey_drive(video=tmp_path / "dcim", out=tmp_path / "out")
    survey = survey_drive(northward(tmp_path / "t.gpx"), tmp_path / "out", video=tmp_path / "dcim", timezone="+05:30")
    assert survey.notes[-1] == "There is no video, and so no inventory, from 0 m to 200 m, 400 m to 1,000 m."
