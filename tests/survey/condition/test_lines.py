"""From sightings of lane lines to their stretches, rows and the repaint list."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from painting import Road, surveyed, written
from surveying import read_csv, write_readings

from roadmark.survey.condition.runs import runs_of, without_short_runs


def on_side(survey, side):
    return [(s.start, s.end, s.pattern, s.condition, s.view) for s in survey.lines if s.side == side]


def near(*stretches):
    return [(pytest.approx(a, abs=10), pytest.approx(b, abs=10), *rest) for a, b, *rest in stretches]


@pytest.mark.parametrize("interval", [20, 100, 1000])
def test_a_repaint_stretch_ends_where_the_wear_does(tmp_path, interval):
    out = written(tmp_path, Road(wear={(2, 230, 345): 0.8, (1, 400, 500): 0.4}), interval=interval)
    (job,) = read_csv(out / "repaint.csv")
    assert (float(job["start_m"]), float(job["end_m"])) == pytest.approx((230, 345), abs=6)
    assert (job["side"], job["pattern"], job["reason"], job["mean_ratio"]) == ("right", "solid", "visible wear", "")
    assert sum(float(row["bad_m"]) for row in read_csv(out / "lines.csv")) == float(job["length_m"])


def test_each_segment_has_a_row_for_each_line_with_the_grade_of_most_of_it(tmp_path):
    rows = read_csv(written(tmp_path, Road(wear={(2, 230, 345): 0.8})) / "lines.csv")
    assert [(row["side"], row["pattern"]) for row in rows] == [("left", "dashed"), ("right", "solid")] * 6
    assert [row["condition"] for row in rows[1::2]] == ["sound", "sound", "bad", "sound", "sound", "sound"]
    assert [float(row["start_m"]) for row in rows[::2]] == list(range(0, 600, 100))


def test_a_line_that_fades_to_nothing_is_bad_and_one_behind_traffic_is_unknown(tmp_path):
    survey = surveyed(tmp_path, Road(wear={(2, 100, 200): None}), hidden=[(2, 300, 400)])
    assert on_side(survey, "right") == near(
        (0, 100, "solid", "sound", "seen"),
        (100, 200, "solid", "bad", "faded"),
        (200, 300, "solid", "sound", "seen"),
        (300, 400, "solid", None, "hidden"),
        (400, 600, "solid", "sound", "seen"),
    )


@pytest.mark.parametrize(
    "gaps", [{(2, 200, 230): None}, {(1, 200, 270): None, (2, 200, 270): None}, {(2, 400, 600): None}]
)
def test_a_junction_or_the_end_of_a_line_is_no_defect(tmp_path, gaps):
    survey = surveyed(tmp_path, Road(wear=gaps))
    missing = sum(end - start for _, start, end in gaps)
    assert not survey.repaint and sum(each.length for each in survey.lines) == pytest.approx(1200 - missing, abs=30)


def test_a_short_gap_that_the_line_wears_down_to_is_bad(tmp_path):
    (job,) = surveyed(tmp_path, Road(wear={(2, 200, 230): None, (2, 180, 250): 0.7})).repaint
    assert (job.start, job.end) == pytest.approx((180, 250), abs=6)


def test_at_night_nothing_is_bad(tmp_path):
    survey = surveyed(tmp_path, Road(wear={(2, 100, 200): None, (1, 300, 400): 0.9}), night=True)
    assert {each.condition for each in survey.lines} == {None} and not survey.repaint
    assert "Night, rain or glare" in survey.notes[-1]


def test_a_lane_change_swaps_no_lines(tmp_path):
    road = Road(("double", "dashed", "solid"), {(1, 0, 600): 0.4})
    survey = surveyed(tmp_path, road, lane=lambda north: np.interp(north, [220, 280], [1, 0]))
    assert on_side(survey, "left") == near((0, 250, "dashed", "worn", "seen"), (250, 600, "double", "sound", "seen"))
    assert on_side(survey, "right") == near((0, 250, "solid", "sound", "seen"), (250, 600, "dashed", "worn", "seen"))


def test_driving_on_a_line_changes_no_lane(tmp_path):
    survey = surveyed(tmp_path, Road(), lane=lambda north: 1 - 0.53 * np.sin(north / 40) ** 2)
    assert {each.lane for each in survey.lines} == {0}


def test_readings_and_wear_stand_side_by_side_and_are_judged_apart(tmp_path):
    readings = write_readings(tmp_path / "r.csv", [(s + 0.5, 0.5 if s < 10 else 1.5) for s in range(60)])
    out = written(tmp_path, Road(wear={(2, 200, 300): 0.8}), readings=readings, sides=["right"], min_ratio=1)
    segments, lines = read_csv(out / "segments.csv"), read_csv(out / "lines.csv")
    assert [(row["result"], row["right_wear"]) for row in segments[0:3:2]] == [("fail", "0.05"), ("pass", "0.8")]
    assert [row["mean_ratio"] for row in lines[:2]] == ["", "0.5"]
    assert [row["reason"] for row in read_csv(out / "repaint.csv")] == ["readings", "visible wear"]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(1, 6))
def test_no_short_run_is_left_and_long_ones_keep_their_values(values, least):
    smooth = without_short_runs(values := np.array(values), least)
    assert all(end - start >= min(least, len(values)) for start, end in runs_of(smooth))
    assert all((smooth[a:b] == values[a]).all() for a, b in runs_of(values) if b - a >= least)
