"""Surveys from the camera alone."""

import json
import sys
from functools import partial

import numpy as np
import pytest
from filming import film
from geotagging import as_blackvue, as_camm, as_gopro, nmea_beside
from surveying import START, at, northward, place, read_csv, write_track

from roadmark import RoadmarkError, survey_drive
from roadmark.survey.footage.sources import Footage
from roadmark.survey.gps.clocks import Clock
from roadmark.survey.gps.timed_track import TimedTrack

DAY = 86400


def gpx_beside(path, fixes):
    write_track(path.with_suffix(".gpx"), [(time, north) for _, time, north in fixes if north is not None])


def clip(path, tag, begins, fixed=range(10), north=None, speed=1):
    """Ten seconds at 10 m/s, with a fix in some of them."""
    film(path, 20, rate=2, size=(32, 32), metadata={"creation_time": at(begins + 7200).isoformat()})
    north = 10 * begins if north is None else north
    tag(path, [(s, begins + speed * s, north + 10 * s if s in fixed else None) for s in range(10)])
    return path


def placed(source, track=None):
    """The seconds at which each recording's clips begin, the route, and the problems."""
    footage = Footage(source, Clock(), problems := [], [])
    track = track or footage.track(15)
    recordings = footage.recordings(track, None)
    return [[round(clip.start - START.timestamp(), 1) for clip in each] for each in recordings], track.route, problems


@pytest.fixture(autouse=True)
def without_exiftool(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


WRITERS = [as_gopro, as_camm, partial(as_camm, epoch=315_964_782), as_blackvue, nmea_beside, gpx_beside]


@pytest.mark.parametrize("tag", WRITERS)
def test_the_track_and_the_clock_come_from_the_clips(tmp_path, tag):
    for name, begins in {"c.mp4": 0, "a.mp4": 10, "b.mp4": 60}.items():
        clip(tmp_path / name, tag, begins)
    starts, route, problems = placed(tmp_path)
    assert (starts, problems) == ([[0, 10], [60]], [])
    assert route.distance_at(at(15).timestamp()) == pytest.approx(150, abs=0.5)
    assert route.place_at(150) == pytest.approx(place(150), abs=1e-5)
    assert np.isnan(route.distance_at(at(40).timestamp()))


@pytest.mark.parametrize("tag", WRITERS)
def test_a_fix_that_comes_late_does_not_shift_its_clip_and_a_clip_without_one_is_named(tmp_path, tag):
    clip(tmp_path / "20240517_112950.mp4", tag, -10, fixed=())
    clip(tmp_path / "20240517_113000.mp4", tag, 0, fixed=range(6, 10))
    clip(tmp_path / "20240517_113010.mp4", tag, 10)
    starts, route, (problem,) = placed(tmp_path)
    assert starts == [[0, 10]]
    assert route.times[0] == at(6).timestamp()
    assert "20240517_112950" in problem


def test_a_late_fix_that_nothing_ties_to_a_frame_is_not_guessed(tmp_path):
    clip(tmp_path / "1.mp4", gpx_beside, 0, fixed=range(6, 10)), clip(tmp_path / "2.mp4", gpx_beside, 10)
    starts, _, (problem,) = placed(tmp_path)
    assert starts == [[10]] and "1.mp4: its fixes span only part" in problem
    with pytest.raises(RoadmarkError, match="--start"):
        placed(tmp_path / "1.mp4")


def test_a_time_lapse_shows_by_its_gps_clock(tmp_path):
    with pytest.raises(RoadmarkError, match="time-lapse"):
        placed(clip(tmp_path / "GX010001.MP4", as_gopro, 0, speed=2))


def test_clips_without_times_in_their_names_bring_their_clock_to_a_separate_track(tmp_path):
    track = TimedTrack(northward(tmp_path / "logger.gpx"), Clock(), 15)
    assert placed(clip(tmp_path / "GX010001.MP4", as_gopro, 20), track)[0] == [[20]]


def test_other_dashcams_are_read_through_exiftool(tmp_path):
    video = film(tmp_path / "card/-a.ts", 20, rate=2, size=(32, 32))
    with pytest.raises(RoadmarkError, match=r"(?s)--gps.*-a\.ts: holds no GPS.*exiftool"):
        placed(video)
    tags = {"Main:GPSLatitude": 1}
    for second in range(10):
        values = f"{at(second):%Y:%m:%d %H:%M:%S}Z", *place(10 * second)
        names = (f"Doc{second + 1}:GPS{name}" for name in ("DateTime", "Longitude", "Latitude"))
        tags |= dict(zip(names, values, strict=True))
    (mock := tmp_path / "bin/exiftool").parent.mkdir()
    mock.write_text(f"#!{sys.executable}\nimport sys\nopen(sys.argv[-1])\nprint({json.dumps([tags])!r})")
    mock.chmod(0o755)
    starts, route, _ = placed(video)
    assert (starts, route.length) == ([[0]], pytest.approx(90, abs=0.1))


def test_each_days_drive_is_a_leg(tmp_path, cli):
    for day in range(3):
        clip(tmp_path / f"card/{day}.mp4", as_camm, day * DAY, north=95 * day)
    error, _ = cli("survey", "--video", tmp_path / "card", "--out", tmp_path / "out", "--interval", 1000)
    assert not error
    legs = [(row["leg"], round(float(row["start_m"]))) for row in read_csv(tmp_path / "out/segments.csv")]
    assert legs == [("1", 0), ("2", 95), ("3", 190)]


def test_a_survey_needs_a_track_from_somewhere(tmp_path):
    with pytest.raises(RoadmarkError, match="--gps"):
        survey_drive(out=tmp_path)
