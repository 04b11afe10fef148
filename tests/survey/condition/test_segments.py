"""From readings to judged segments and the list to repaint."""

import numpy as np
import pytest
from scipy.special import stdtrit
from surveying import at, northward, read_csv, write_readings, write_track

from roadmark import RoadmarkError, survey_drive
from roadmark.retroreflection.calibration import Fit
from roadmark.survey.condition.segments import student_t

FIT = Fit("", "", slope=200, intercept=-50, lowest_ratio=0.6, highest_ratio=2, error=5, explained=0.9, sites=9)


@pytest.fixture
def survey(tmp_path):
    """Along 1,000 m, with a frame every 10 m from a function of the distance."""

    def run(ratio_at, track=None, **options):
        rows = [(second + 0.5, ratio_at(10 * second + 5)) for second in range(100)]
        readings = write_readings(tmp_path / "r.csv", options.pop("rows", rows), *options.pop("time", ()))
        return survey_drive(track or northward(tmp_path / "t.gpx"), tmp_path, readings=readings, **options)

    return run


def steps(*ratios):
    return lambda metres: ratios[int(metres // 100)]


def test_segments_are_judged_and_neighbouring_failures_merge_worst_first(survey):
    result = survey(steps(1.5, 0.9, 0.8, 1.5, None, 1.01, 0.5, 1.5, 1.5, 1.5), min_ratio=1)
    expected = ["pass", "fail", "fail", "pass", "no data", "inconclusive", "fail", "pass", "pass", "pass"]
    assert [segment.result for segment in result.segments] == expected
    stretches = [(stretch.start, stretch.end, stretch.mean_ratio) for stretch in result.repaint]
    np.testing.assert_allclose(stretches, [(600, 700, 0.5), (100, 300, 0.85)])


def test_the_table_has_counts_and_leaves_no_data_empty(tmp_path, cli):
    rows = [(second + 0.5, 1 + second / 100 if second % 2 and second < 14 else None) for second in range(30)]
    track, readings = northward(tmp_path / "t.gpx", 30), write_readings(tmp_path / "r.csv", rows)
    assert cli("survey", "--gps", track, "--readings", readings, "--out", tmp_path / "out")[0] is None
    table = read_csv(tmp_path / "out/segments.csv")
    assert [
        [row[name] for name in ("start_m", "end_m", "n", "mean_ratio", "usable_share", "result")] for row in table
    ] == [
        ["0.0", "100.0", "5", "1.05", "0.5", "measured"],
        ["100.0", "200.0", "2", "", "0.2", "no data"],
        ["200.0", "300.0", "0", "", "0.0", "no data"],
    ]


def test_standing_does_not_outweigh_the_rest_of_a_segment(survey, tmp_path):
    track = write_track(tmp_path / "s.gpx", [(s, 10 * min(s, 5) + 10 * max(0, s - 305)) for s in range(311)])
    rows = [(s, 0.5 if 5 <= s <= 305 else 1.5) for s in range(310)]
    (segment,) = survey(lambda _: 1, track, rows=rows).segments
    assert (segment.readings, segment.mean_ratio) == (310, pytest.approx(1.4))


def test_scattered_readings_are_inconclusive_where_steady_ones_pass(survey):
    result = survey(lambda metres: 1.1 + (0.3 * (-1) ** (metres // 10) if metres < 100 else 0), min_ratio=1)
    assert [segment.result for segment in result.segments[:2]] == ["inconclusive", "pass"]


def test_a_badly_worn_patch_fails_its_segment_and_a_doubtful_one_is_named(survey):
    result = survey(lambda metres: 0.5 if 130 < metres < 200 else 1.09 if 300 < metres < 400 else 1.5, min_ratio=1.1)
    assert [(stretch.start, stretch.end) for stretch in result.repaint] == [(100, 200)]
    assert result.notes == ["Also measure the inconclusive segments whose mean is below the minimum, from 300 m."]


def test_a_table_from_a_german_spreadsheet_with_a_status_of_its_own(tmp_path):
    rows = [f"17.05.2024;9:30:{second:02};{'worn' if second == 3 else ''};1,25" for second in range(10)]
    (table := tmp_path / "r.csv").write_text("\n".join(["Date;Time;Status;Ratio", *rows]))
    result = survey_drive(northward(tmp_path / "t.gpx"), tmp_path, readings=table, timezone="UTC", chainage="12+400")
    assert (result.segments[0].readings, result.segments[0].mean_ratio, result.chainage.start) == (9, 1.25, 12400)
    assert "1 ratios in r.csv are left out, as their status is not ok but worn." in result.notes


def test_the_offset_that_a_refusal_names_is_the_one_that_fits(survey):
    rows = [(7200.5 + second, 1.5) for second in range(100)]
    with pytest.raises(RoadmarkError, match="would fit with --offset -7200,"):
        survey(lambda _: 1, rows=rows, offset=3600)
    assert survey(lambda _: 1, rows=rows, offset=-7200).segments[0].readings == 10


def test_rl_is_judged_through_the_calibration_and_never_shown_beyond_it(survey):
    segments = survey(steps(0.4, 0.78, 1.0, *[3] * 7), min_rl=100, fit=FIT).segments[:4]
    assert [(segment.result, segment.mean_rl) for segment in segments] == [
        ("fail", None),
        ("inconclusive", pytest.approx(106)),
        ("pass", pytest.approx(150)),
        ("pass", None),
    ]
    with pytest.raises(RoadmarkError, match="covers RL from 70 to 350"):
        survey(lambda _: 1, min_rl=50, fit=FIT)
    with pytest.raises(RoadmarkError, match="no RL"):
        survey(lambda _: 1, min_rl=50)


def test_a_segment_cannot_pass_on_the_readings_that_happen_to_have_rl(survey):
    rows = [(s + 0.5, 0.2) if s in (3, 4) else (s + 0.5, 1.5, 250) for s in range(20)]
    assert [s.result for s in survey(lambda _: 1, rows=rows, min_rl=100).segments[:2]] == ["inconclusive", "pass"]


def test_sparse_readings_get_a_longer_interval_suggested(survey):
    assert "--interval 250" in survey(lambda metres: 1 if metres % 80 == 5 else None).notes[-1]
    assert not survey(lambda _: 1).notes


def test_chainage_in_miles_and_counting_down(tmp_path, cli):
    options = "--interval", "0.25mi", "--chainage", "10.1 mi", "--decreasing"
    assert cli("survey", "--gps", northward(tmp_path / "t.gpx"), "--out", tmp_path / "out", *options)[0] is None
    assert [float(row["end_mi"]) for row in read_csv(tmp_path / "out/segments.csv")] == [10, 9.75, 9.5, 9.4786]


def test_sides_and_directions_stay_apart(tmp_path):
    track = write_track(tmp_path / "t.gpx", [(s, 240 - abs(240 - 12 * s)) for s in range(41)])
    tables = [
        write_readings(tmp_path / f"{n}.csv", [(s / 2, ratio) for s in range(80)]) for n, ratio in enumerate((0.5, 2))
    ]
    result = survey_drive(track, tmp_path, readings=tables, sides=["left", "right"], min_ratio=1)
    assert sorted((round(s.start), round(s.end), s.side) for s in result.repaint) == [
        (0, 240, "left"),
        (240, 480, "left"),
    ]
    with pytest.raises(RoadmarkError, match="each needs its --side"):
        survey_drive(track, tmp_path, readings=tables)


def test_a_gap_in_the_track_has_no_data(survey, tmp_path):
    track = write_track(tmp_path / "g.gpx", [(s, 10 * s) for s in range(101) if not 30 < s < 60])
    result = survey(lambda _: 1, track)
    assert [segment.readings for segment in result.segments] == [10, 10, 10, 0, 0, 0, 10, 10, 10, 10]
    assert "1 gap" in result.notes[0]


def local(hours):
    return [lambda seconds: at(seconds + 3600 * hours).replace(tzinfo=None).isoformat()]


def test_another_time_zone_is_refused_with_both_spans_until_it_is_named(survey):
    with pytest.raises(
        RoadmarkError, match=r"r\.csv runs from 2024-05-17 11:30:00.*t\.gpx from 2024-05-17 09:30:00.*-2 hours"
    ):
        survey(lambda _: 1, time=local(2))
    for options in ({"timezone": "Europe/Berlin"}, {"timezone": "+2"}, {"offset": -7200}):
        assert survey(lambda _: 1, time=local(2), **options).segments[0].readings == 10


def test_times_without_a_zone_are_utc_only_where_no_other_zone_fits(survey, tmp_path):
    assert survey(lambda _: 1, time=local(0)).segments[0].readings == 10
    all_day = write_track(tmp_path / "d.gpx", [(s, 10 * s) for s in range(0, 9000, 10)])
    with pytest.raises(RoadmarkError, match="not certain"):
        survey(lambda _: 1, all_day, time=local(2), offset=0.4)


def test_readings_bunched_at_one_end_do_not_judge_a_segment(survey):
    (segment,) = survey(lambda metres: 1.5 if metres < 50 else None, interval=1000, min_ratio=1).segments
    assert (segment.result, segment.mean_ratio) == ("inconclusive", 1.5)


@pytest.mark.parametrize("degrees", [1, 2, 3, 6, 8, 14, 40, 1000])
def test_the_table_of_students_t_is_scipys(degrees):
    assert student_t(degrees) == pytest.approx(stdtrit(degrees, 0.975), rel=0.003)


def test_a_long_run_with_no_data_is_one_segment_and_a_short_one_is_not(survey):
    rows = [(s / 10, 1.5 if 50 <= s / 10 < 52 or 60 <= s / 10 < 61 else None) for s in np.arange(0.5, 1000)]
    segments = survey(lambda _: 1, rows=rows, interval=4).segments
    assert (segments[0].start, segments[0].end, segments[0].frames, segments[0].result) == (0, 500, 500, "no data")
    assert [segment.end for segment in segments[1:]] == pytest.approx(range(504, 1001, 4))
    assert sum(segment.readings for segment in segments) == 30


def test_on_a_route_of_very_many_segments_every_run_with_no_data_is_one(survey, tmp_path):
    track = write_track(tmp_path / "long.gpx", [(s, 25 * s) for s in range(0, 1001, 10)])
    segments = survey(lambda _: 1, track, rows=[(s + 0.5, 1) for s in range(3)], interval=1, min_readings=1).segments
    assert [round(segment.end) for segment in segments] == [12, 13, 37, 38, 62, 63, 25_000]
