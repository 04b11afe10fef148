"""From video to markings that are each listed once."""

import shutil

import numpy as np
import pytest
from filming import film
from surveying import EARTH, START, at, northward

from roadmark import Detector, RoadmarkError, survey_drive
from roadmark.simulation.drive import Drive
from roadmark.survey.footage.timeline import find_clips
from roadmark.survey.inventory.sightings import Sighting
from roadmark.survey.inventory.tracking import follow
from roadmark.survey.simulated import write_drive


def seen(label, near, middle=0.0, width=0.8, length=4.0, score=0.9):
    return Sighting(label, score, near, near + length, middle - width / 2, middle + width / 2, True, "")


def followed(sightings_at):
    return list(follow(((metres, metres, sightings_at(metres)) for metres in np.arange(0, 80, 1.25)), ["PC", "JB"]))


def painted(*markings):
    return lambda metres: [seen(label, at - metres, *rest) for label, at, *rest in markings if 4 < at - metres < 22]


def test_neighbours_stay_apart_and_each_is_listed_once():
    markings = ("SA", 30, 0, 3), ("SA", 30, 3.3, 3), ("SA", 38), ("JB", 56, 0, 9, 8), ("RA", 58)
    assert sorted(trail.label for trail in followed(painted(*markings))) == ["JB", "RA", "SA", "SA", "SA"]


def test_the_class_is_voted_on_and_a_few_missed_frames_do_not_split_a_marking():
    def sightings(metres):
        return [] if 15 < metres < 20 else painted(("SLA" if metres < 11 else "SA", 30))(metres)

    (trail,) = followed(sightings)
    assert trail.label == "SA"
    assert 0.5 < trail.confidence < 0.8


def test_a_marking_that_is_hard_to_name_is_still_listed():
    labels = iter(["SL", "BL", "SL", "CL"])
    (trail,) = followed(lambda metres: [seen(next(labels), 30 - metres, score=0.6)] if 20 <= metres < 25 else [])
    assert trail.label == "SL"


def test_a_crossing_in_pieces_is_one_marking():
    assert (
        len(followed(lambda m: painted(*[("PC", 30, 0, 9)] if m < 14 else [("PC", 30, -3, 3), ("PC", 30, 3, 3)])(m)))
        == 1
    )


def test_flicker_and_what_travels_with_the_vehicle_are_dropped():
    assert not followed(lambda metres: painted(("SA", 30))(metres) if metres % 5 == 0 else [])
    assert not followed(lambda _: [seen("SA", 6)])


def starts(folder, start=None):
    return [
        (clip.start.replace(tzinfo=START.tzinfo) - START).total_seconds() for clip in find_clips(folder, start, [], [])
    ]


def test_clips_follow_each_other_in_natural_order(tmp_path):
    for name, frames in (("clip10", 10), ("clip2", 25), ("clip1", 30)):
        film(tmp_path / f"{name}.mp4", frames)
    assert starts(tmp_path, at(1)) == [1, 4, 6.5]
    with pytest.raises(RoadmarkError, match="--start"):
        starts(tmp_path)
    (tmp_path / "clip2.mp4").write_bytes(b"")
    with pytest.raises(RoadmarkError, match=r"clip2.*later clips have no time"):
        starts(tmp_path, START)


def test_names_show_breaks_between_clips_and_a_second_camera(tmp_path):
    for name in ("2024_0517_093000_F", "2024_0517_093002_F", "2024_0517_093500_F"):
        film(tmp_path / f"{name}.mp4", 25)
    assert starts(tmp_path) == [0, 2.5, 300]
    film(tmp_path / "2024_0517_093500_R.mp4", 25)
    with pytest.raises(RoadmarkError, match="cover the same time"):
        starts(tmp_path)


def test_a_steady_overlap_is_found_and_a_file_counter_is_not_a_fraction(tmp_path):
    for second in (0, 3, 6):
        film(tmp_path / f"240517_09300{second}_98{second}_FH.mp4", 40)
    assert starts(tmp_path) == [0, 3, 6]


@pytest.mark.parametrize("names", [("20240517_093000", "trimmed"), ("GH010123", "GH010124"), ("1F", "1R", "2F")])
def test_clips_that_are_not_one_series_are_refused(tmp_path, names):
    for name in names:
        film(tmp_path / f"{name}.mp4", 5)
    with pytest.raises(RoadmarkError, match="cannot be put in order"):
        starts(tmp_path, START)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """It stops before a crossing."""
    truth = Drive(150, (0, 0))
    return truth, write_drive(tmp_path_factory.mktemp("drive"), truth, None, (640, 360), 12)


class Counting(Detector):
    """Counts its frames, and is interrupted at one."""

    frames, interrupt_at = 0, None

    def detect_frame(self, frame, camera):
        self.frames += 1
        if self.frames == self.interrupt_at:
            raise KeyboardInterrupt
        return super().detect_frame(frame, camera)


def test_a_simulated_drive_is_mapped_and_an_interrupted_survey_resumes(drive, tmp_path):
    (truth, files), (whole, resumed) = drive, (Counting.load(), Counting.load())
    markings = survey_drive(files.track, tmp_path / "a", video=files.video, detector=whole).markings
    assert len(markings) == len(truth.markings)
    for true in truth.markings:
        assert min(EARTH.inv(*truth.place_of(true), m.longitude, m.latitude)[2] for m in markings) < 5
    assert [m.side for m in markings if m.label == "PC"] == ["across"]
    assert whole.frames < truth.length / 1.1  # none while it stands

    resumed.interrupt_at = whole.frames - 15
    with pytest.raises(KeyboardInterrupt):
        survey_drive(files.track, tmp_path / "b", video=files.video, detector=resumed)
    with next((tmp_path / "b").glob(".*/*.jsonl")).open("ab") as journal:
        journal.write(b'{"seconds": 9')
    assert survey_drive(files.track, tmp_path / "b", video=files.video, detector=resumed).markings == markings
    assert resumed.frames < whole.frames + 10


def test_a_damaged_last_clip_is_reported_and_the_rest_is_kept(drive, tmp_path, cli):
    shutil.copy(drive[1].video, tmp_path / "1.mp4")
    (tmp_path / "2.mp4").write_bytes(drive[1].video.read_bytes()[:5000])
    error, printed = cli(
        "survey", "--gps", drive[1].track, "--video", tmp_path, "--start", START, "--out", tmp_path / "out"
    )
    assert "2.mp4" in error
    assert f"{len(drive[0].markings)} markings" in printed
    assert (tmp_path / "out/pictures/1.jpg").exists()


def test_the_road_that_was_not_filmed_is_named(tmp_path):
    film(tmp_path / "clip.mp4", 20, rate=2, size=(320, 180))
    survey = survey_drive(northward(tmp_path / "t.gpx"), tmp_path, video=tmp_path / "clip.mp4", start=at(20))
    assert survey.notes == ["There is no video, and so no inventory, from 0 m to 200 m, 300 m to 1,000 m."]
