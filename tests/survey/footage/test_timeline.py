"""From a card's files to recordings."""

import shutil
from pathlib import Path

import pytest
from filming import film
from surveying import START, at

from roadmark import RoadmarkError, detect_files
from roadmark.survey.footage.names import faces_forward
from roadmark.survey.footage.timeline import Card, by_camera_clock, in_recordings


def card(folder, *names, frames=20):
    for number, name in enumerate(names):
        film(folder / name, frames, size=(32, 32), metadata={"title": str(number)})
    return folder


def timeline(folder, start=START):
    """Each recording's clips with their seconds, and the problems."""
    recordings = in_recordings(by_camera_clock(Card.find(folder, problems := [], []), start, problems, []))
    return [
        [(clip.path.stem, round((clip.start.replace(tzinfo=START.tzinfo) - START).total_seconds(), 2)) for clip in each]
        for each in recordings
    ], problems


@pytest.mark.parametrize(
    "names",
    [
        ("clip9.mp4", "clip10.mp4", "clip11.mp4"),
        ("GOPR1234.MP4", "GP011234.MP4", "GP021234.MP4"),
        ("GH010007.MP4", "GH020007.MP4", "GH030007.MP4"),
        ("104UNSVD/GRMN0001.MP4", "100EVENT/GRMN0002.MP4", "104UNSVD/GRMN0003.MP4"),
        ("FILE9998.MP4", "FILE9999.MP4", "FILE0001.MP4"),
        ("1.m2ts", "2.3gp", "3.flv"),
        ("trip_20240517_01.mp4", "trip_20240517_02.mp4", "trip_20240517_03.mp4"),
    ],
)
def test_numbered_clips_follow_each_other(tmp_path, names):
    assert timeline(card(tmp_path, *names)) == ([[(Path(name).stem, 2 * n) for n, name in enumerate(names)]], [])
    with pytest.raises(RoadmarkError, match="--start"):
        timeline(tmp_path, None)


@pytest.mark.parametrize("names", [("GRMN0001", "GRMN0002", "GRMN0004"), ("GH010123", "GH020123", "GH010124")])
def test_a_missing_number_is_never_closed_up(tmp_path, names):
    recordings, (problem,) = timeline(card(tmp_path, *(f"{name}.mp4" for name in names)))
    assert recordings == [[(names[0], 0), (names[1], 2)]]
    assert f"{names[2]}.mp4" in problem and "gap of unknown length" in problem


def test_a_clip_without_a_length_leaves_the_later_ones_without_a_time(tmp_path):
    (card(tmp_path, "1.mp4", "3.mp4") / "2.mp4").write_bytes(b"")
    recordings, problems = timeline(tmp_path)
    assert recordings == [[("1", 0)]]
    assert "2.mp4: not a video" in problems[0] and "3.mp4: the length of 2.mp4 is unknown" in problems[1]


@pytest.mark.parametrize("stamps", [(0, 6, 300), (6, 18, 312)])
def test_stamps_in_the_files_show_a_break_whether_they_are_of_starts_or_ends(tmp_path, stamps):
    for number, stamp, frames in zip((1, 2, 3), stamps, (60, 120, 120), strict=True):
        film(tmp_path / f"{number}.mp4", frames, size=(32, 32), metadata={"creation_time": at(stamp).isoformat()})
    assert timeline(tmp_path) == ([[("1", 0), ("2", 6)], [("3", 300)]], [])


def test_an_editors_stamps_are_not_believed(tmp_path):
    for number in (1, 2):
        film(tmp_path / f"{number}.mp4", 60, size=(32, 32), metadata={"creation_time": at(number).isoformat()})
    assert timeline(tmp_path) == ([[("1", 0), ("2", 6)]], [])


@pytest.mark.parametrize(
    "form",
    ["2024_0517_0930{}_F", "17-05-2024_09-30-{}", "05.17.2024 09.30.{}", "17052024_0930{}", "FILE240517-0930{}F"],
)
def test_times_in_names_keep_a_break(tmp_path, form):
    first, second = form.format("00"), form.format("24")
    assert timeline(card(tmp_path, f"{first}.mp4", f"{second}.mp4"), None) == ([[(first, 0)], [(second, 24)]], [])


def test_names_with_a_doubtful_date_or_none_need_a_start(tmp_path):
    card(tmp_path / "a", "05-06-2024_09-30-00.mp4", "05-06-2024_09-30-24.mp4")
    with pytest.raises(RoadmarkError, match="6 May 2024 or 5 June 2024"):
        timeline(tmp_path / "a", None)
    card(tmp_path / "b", "23-59-50.mp4", "00-00-14.mp4")
    assert [[seconds for _, seconds in each] for name in "ab" for each in timeline(tmp_path / name)[0]] == [
        [0],
        [24],
    ] * 2


def test_lengths_refine_whole_seconds_and_a_steady_overlap_is_found(tmp_path):
    card(tmp_path / "a", "2024_0517_093000.mp4", "2024_0517_093002.mp4", frames=25)
    assert [seconds for _, seconds in timeline(tmp_path / "a", None)[0][0]] == [0, 2.5]
    card(tmp_path / "b", *(f"240517_09300{second}_98{second}_FH.mp4" for second in (0, 3, 6)), frames=40)
    assert [seconds for _, seconds in timeline(tmp_path / "b", None)[0][0]] == [0, 3, 6]


@pytest.mark.parametrize(
    ("front", "other"),
    [
        ("Front/FILE0001.MP4", "Rear/FILE0001.MP4"),
        ("20240517_093000_NF.mp4", "20240517_093000_NR.mp4"),
        ("2024_0517_093000_001F.MP4", "2024_0517_093000_002I.MP4"),
        ("2024-05-17_09-30-00-front.mp4", "2024-05-17_09-30-00-left_repeater.mp4"),
        ("20240517_093000_0001_N_A.MP4", "20240517_093000_0001_N_B.MP4"),
        ("240517_093000_001_FH.MP4", "240517_093000_001_FL.MP4"),
        ("MOVA0001.avi", "MOVB0001.avi"),
        ("20240517_093000_BFS.mp4", "20240517_093000_BRS.mp4"),
        ("20240517_093000_F_Nor.avi", "20240517_093000_R_Nor.avi"),
        ("Movie_F/20240517093000.MP4", "Movie_R/20240517093000.MP4"),
        ("FrontCam/1.mp4", "RearCam/1.mp4"),
        ("2024-05-17_09-30-00-front.mp4", "2024-05-17_09-30-00-back.mp4"),
    ],
)
def test_only_the_front_camera_is_taken(tmp_path, front, other):
    assert timeline(card(tmp_path, front, other)) == ([[(Path(front).stem, 0)]], [])
    assert faces_forward(Path(front))


@pytest.mark.parametrize("name", ["way back/1.mp4", "20240517_093000_back_lane.mp4", "R1_093000.mp4", "site_B/1.mp4"])
def test_a_roads_name_is_no_cameras(name):
    assert faces_forward(Path(name)) is None


def test_two_cameras_may_share_a_counter(tmp_path):
    assert timeline(card(tmp_path, "1F.mp4", "2R.mp4", "3F.mp4", "4R.mp4")) == ([[("1F", 0), ("3F", 2)]], [])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("20240517_093000.mp4", "trimmed.mp4"), "cannot be put in order"),
        (("CH1/0001.mp4", "CH2/0001.mp4"), "have the same number"),
        (("20240517_093000_x.mp4", "20240517_093000_y.mp4"), "cover the same time"),
    ],
)
def test_clips_that_are_not_one_cameras_series_are_refused(tmp_path, names, cause):
    with pytest.raises(RoadmarkError, match=cause):
        timeline(card(tmp_path, *names))


def test_copies_excerpts_and_overlays_are_no_further_clips(tmp_path):
    card(tmp_path, "20240517_093000.mp4", frames=100)
    shutil.copy(tmp_path / "20240517_093000.mp4", card(tmp_path / "event", "20240517_093004.mp4"))
    detect_files(tmp_path / "event/20240517_093004.mp4", tmp_path / "found", overlay=True)
    assert timeline(tmp_path, None) == ([[("20240517_093000", 0)]], [])
