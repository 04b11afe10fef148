"""From video to markings that are each listed once."""

import copy
import re
import shutil

import numpy as np
import pytest
from filming import film
from surveying import EARTH, START, at, northward

from roadmark import Detector, RoadmarkError, survey_drive
from roadmark.io.video.reading import Video
from roadmark.simulation.drive import Dashcam, Drive
from roadmark.simulation.paintwork import PaintedMarking
from roadmark.survey.simulated import gpx_of, write_drive


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """It stops before a crossing."""
    truth = Drive(150, (0, 0))
    return truth, write_drive(tmp_path_factory.mktemp("drive"), truth, None, (640, 360), 12)


class Counting(Detector):
    """Counts its frames, and is interrupted at one."""

    frames, interrupt_at = 0, None

    def look_at(self, frame, camera):
        self.frames += 1
        if self.frames == self.interrupt_at:
            raise KeyboardInterrupt
        return super().look_at(frame, camera)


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
    assert survey.notes[-1] == "There is no video, and so no inventory, from 0 m to 200 m, 300 m to 1,000 m."


def refilmed(drive, folder, change, rate=12):
    """A survey of the drive's frames after a change, on a track without noise."""
    truth, files = drive
    frames = change([frame.pixels for frame in Video(files.video).frames()])
    (track := folder / "exact.gpx").write_bytes(gpx_of(truth, noise=0))
    return survey_drive(track, folder / "out", video=film(folder / "clip.mp4", frames, rate), start=START)


def require_each_once(truth, markings):
    assert sorted(m.label for m in markings) == sorted(true.label for true in truth.markings)
    for true in truth.markings:
        nearest = min(markings, key=lambda m, true=true: abs(m.distance - true.distance) + abs(m.offset - true.offset))
        assert nearest.distance == pytest.approx(true.distance, abs=2)
        assert nearest.offset == pytest.approx(true.offset, abs=1)
        assert EARTH.inv(*truth.place_of(true), nearest.longitude, nearest.latitude)[2] < nearest.accuracy


@pytest.mark.parametrize(
    ("dashcam", "size"),
    [
        (Dashcam(45, pitch=0), (640, 360)),
        (Dashcam(120, bumps=0.4), (800, 450)),
        (Dashcam(45, pitch=2), (450, 800)),
        (Dashcam(70, height=2.5, pitch=8), (640, 360)),
    ],
)
def test_any_lens_and_height_gives_each_marking_once_and_in_place(dashcam, size, tmp_path):
    files = write_drive(tmp_path, truth := Drive(72, (0, 0), 0, dashcam), None, size, 10)
    (track := tmp_path / "exact.gpx").write_bytes(gpx_of(truth, noise=0))
    survey = survey_drive(track, tmp_path / "out", video=files.video)
    require_each_once(truth, survey.markings)
    assert not survey.problems


def test_a_rear_camera_is_refused(drive, tmp_path):
    steady = northward(tmp_path / "t.gpx")
    frames = [frame.pixels for frame in Video(drive[1].video).frames(lambda begin, _: begin < 6)]
    with pytest.raises(RoadmarkError, match=r"rear\.mp4: .*faces backwards"):
        survey_drive(steady, tmp_path, video=film(tmp_path / "rear.mp4", frames[::-1], 12), start=START)


@pytest.mark.parametrize(("every", "rate"), [(2, 30), (4, 30)])
def test_a_time_lapse_is_refused(drive, tmp_path, every, rate):
    with pytest.raises(RoadmarkError, match="time-lapse"):
        refilmed(drive, tmp_path, lambda frames: frames[::every], rate)


def test_a_time_lapse_at_a_steady_speed_shows_by_its_short_arrows(tmp_path):
    truth = Drive(200, (0, 0), 0, Dashcam(45, pitch=0))
    truth.markings, truth.distance_at = (
        [PaintedMarking("SA", at, 0) for at in (30, 50, 70, 90)],
        lambda seconds: seconds,
    )
    video = film(tmp_path / "clip.mp4", [truth.render(metres, (480, 270)) for metres in np.arange(0, 92, 1.2)], 33)
    with pytest.raises(RoadmarkError, match="time-lapse"):
        survey_drive(northward(tmp_path / "t.gpx"), tmp_path, video=video, start=START)


@pytest.mark.parametrize("change", [lambda frames: frames[::-1], lambda frames: frames[::3]])
def test_one_clip_that_is_backwards_or_a_time_lapse_is_named(tmp_path, change):
    truth = Drive(200, (0, 0))
    truth.markings = [PaintedMarking("SA", at, 0) for at in (30, 60, 90, 130, 142, 154, 166)]
    truth.distance_at = lambda seconds: seconds
    frames = [truth.render(metres, (480, 270)) for metres in range(168)]
    film(tmp_path / "card/1.mp4", frames[:118]), film(tmp_path / "card/2.mp4", change(frames[118:]))
    with pytest.raises(RoadmarkError, match=r"in 2\.mp4 race past or recede"):
        survey_drive(northward(tmp_path / "t.gpx"), tmp_path, video=tmp_path / "card", start=START)


def test_a_wrong_clock_is_put_right(drive, tmp_path):
    (track := tmp_path / "exact.gpx").write_bytes(gpx_of(drive[0], noise=0))
    survey = survey_drive(track, tmp_path, video=drive[1].video, start=at(3))
    assert re.search(r"is (2\.75|3|3\.25) s ahead of the track's", " ".join(survey.notes))
    assert [m.distance for m in survey.markings] == pytest.approx([m.distance for m in drive[0].markings], abs=5)


def test_a_wrong_offset_is_refused_with_the_one_that_fits(drive, tmp_path):
    with pytest.raises(RoadmarkError, match=r"a clock is wrong.* --offset -(2\.75|3|3\.25),"):
        survey_drive(drive[1].track, tmp_path, video=drive[1].video, offset=3)


def test_a_speed_that_is_too_high_and_too_low_by_turns_leaves_markings_where_the_track_passes_them(drive, tmp_path):
    truth, reported = drive[0], copy.copy(drive[0])
    times = np.arange(0, truth.seconds + 2, 0.1)
    true = np.array([truth.distance_at(time) for time in times])
    wrong = np.cumsum(np.diff(true, prepend=0) * np.where(true % 80 < 45, 0.67, 1.33))
    reported.distance_at = lambda seconds: np.interp(seconds, times, wrong)
    (track := tmp_path / "t.gpx").write_bytes(gpx_of(reported, noise=0))
    markings = survey_drive(track, tmp_path, video=drive[1].video).markings
    expected = np.interp([marking.distance for marking in truth.markings], true, wrong)
    assert [marking.distance for marking in markings] == pytest.approx(expected, abs=4)


def test_frames_too_far_apart_give_what_they_show_and_say_so(drive, tmp_path):
    survey = refilmed(drive, tmp_path, lambda frames: frames[::12], rate=1)
    assert "clip.mp4: its frames are too far apart" in survey.problems[0]
    assert len(drive[0].markings) / 2 < len(survey.markings) <= len(drive[0].markings)


def test_the_horizon_is_found_from_motion_where_lines_do_not_show_it(drive, tmp_path, monkeypatch):
    monkeypatch.setattr("roadmark.survey.footage.measuring.find_vanishing_point", lambda _: None)
    require_each_once(drive[0], refilmed(drive, tmp_path, list).markings)
