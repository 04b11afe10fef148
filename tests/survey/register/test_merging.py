"""Passes become one register."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from painting import YEAR, Road, written
from surveying import northward, read_csv

from roadmark import RoadmarkError, merge_surveys, survey_drive, write_register, write_survey
from roadmark.survey.register.history import History, Visit

ARROWS = [("SA", 100, 1, 0.05), ("LA", 200, 1, 0.7), ("DM", 300, 1, 0.05), ("PC", 500, 0.5, 0.4)]
BEFORE = Road(wear={(2, 100, 200): 0.7}, markings=ARROWS)
AFTER = Road(
    wear={(1, 300, 400): 0.8},
    markings=[("SA", 100, 1, 0.7), ("LA", 200, 1, 0.05), ("RA", 400, 1, 0.05), ARROWS[-1]],
)


def metres(register):
    lengths = Counter()
    for line in register.lines:
        lengths.update({(line.pattern, line.history.change): line.length})
    return lengths


def changes(register):
    return {each.label: each.history.change for each in register.markings}


def test_each_change_is_found_in_any_order(tmp_path):
    folders = [
        written(tmp_path / "old", BEFORE, gps_error=(3, -2)),
        written(tmp_path / "new", AFTER, day=YEAR, gps_error=(-3, 2), chainage="5km", decreasing=True),
        written(tmp_path / "again", AFTER, day=YEAR + 3),
    ]
    registers = [merge_surveys(order) for order in permutations(folders)]
    assert changes(registers[0]) == {"SA": "worse", "LA": "repainted", "DM": "gone", "RA": "new", "PC": "same"}
    expected = {("solid", "repainted"): 100, ("dashed", "worse"): 100, ("solid", "same"): 500, ("dashed", "same"): 500}
    assert metres(registers[0]) == pytest.approx(expected, abs=20)
    files = {(write_register(each, tmp_path / "out").parent / "lines.csv").read_text() for each in registers}
    assert len(files) == 1


@pytest.mark.parametrize("gps_error", [(0, 0), (6, 4), (-6, -4)])
@pytest.mark.parametrize("traffic_side", [0, 1])
def test_two_directions_share_their_centre_line_and_crossing(tmp_path, gps_error, traffic_side):
    road = replace(BEFORE, markings=ARROWS[-1:])
    there = written(tmp_path / "there", road, lane=traffic_side)
    back = written(tmp_path / "back", road, day=YEAR, lane=1 - traffic_side, southward=True, gps_error=gps_error)
    register = merge_surveys([there, back])
    assert metres(register) == pytest.approx({("solid", "same"): 1200, ("dashed", "same"): 600}, abs=30)
    assert [each.history.sightings for each in register.markings] == [2]


def test_passes_in_other_lanes_and_with_lane_changes_list_each_line_once(tmp_path):
    road = Road(("solid", "dashed", "dashed", "solid"), {(2, 0, 600): 0.7}, [("SA", 450, 1, 0.05), ("SA", 450, 2, 0.7)])
    first = written(tmp_path / "a", road, lane=lambda north: np.interp(north, [280, 320], [1, 2]))
    second = written(tmp_path / "b", road, day=YEAR, lane=1, gps_error=(2, 3))
    register = merge_surveys([first, second])
    assert metres(register) == pytest.approx({("dashed", "same"): 1200, ("solid", "same"): 300}, abs=30)
    assert sorted((each.history.wear, each.history.change) for each in register.markings) == [
        (0.05, "same"),
        (0.7, "same"),
    ]


@pytest.mark.parametrize("later", [{"hidden": [(1.5, 0, 600)]}, {"night": True}, {"lane": 0, "southward": True}])
def test_nothing_is_gone_without_a_clear_view(tmp_path, later):
    old = written(tmp_path / "old", Road(markings=ARROWS[:3]))
    register = merge_surveys([old, written(tmp_path / "new", Road(), day=YEAR, **later)])
    assert set(changes(register).values()) == {"same"} and {change for _, change in metres(register)} == {"same"}
    assert [job.kind for job in register.work] == ["left arrow"]


def test_a_line_is_gone_or_new_where_bare_road_was_seen(tmp_path):
    old = written(tmp_path / "old", Road(wear={(1, 0, 200): None}))
    new = written(tmp_path / "new", Road(wear={(2, 400, 700): None}), day=YEAR)
    lengths = metres(merge_surveys([old, new]))
    assert (lengths["dashed", "new"], lengths["solid", "gone"]) == pytest.approx((200, 200), abs=15)


def test_a_survey_that_is_given_twice_counts_once(tmp_path):
    copy = shutil.copytree(old := written(tmp_path / "old", BEFORE), tmp_path / "copy")
    assert {each.history.sightings for each in merge_surveys([old, copy, old]).markings} == {1}


def test_a_survey_of_the_first_release_gives_its_markings_a_history(tmp_path):
    old = written(tmp_path / "old", BEFORE)
    for name in ("coverage", "line_stretches", "lines"):
        (old / f"{name}.geojson").unlink()
    markings = json.loads((old / "markings.geojson").read_text())
    for feature in markings["features"]:
        feature["properties"] = dict(list(feature["properties"].items())[:14])
    (old / "markings.geojson").write_text(json.dumps(markings))
    register = merge_surveys([old, written(tmp_path / "new", AFTER, day=YEAR)])
    assert changes(register) == {"SA": "same", "LA": "same", "DM": "gone", "RA": "same", "PC": "same"}
    assert len(read_csv(write_register(register, tmp_path / "out").parent / "markings.csv")) == 5


def test_what_is_no_survey_is_named(tmp_path):
    old, blind = written(tmp_path / "old", BEFORE), tmp_path / "blind"
    write_survey(survey_drive(northward(tmp_path / "t.gpx"), blind), blind)
    assert "blind" in merge_surveys([old, blind]).notes[0]
    for folders, cause in (([blind], "needs a survey with --video"), ([old, tmp_path], "not the results of")):
        with pytest.raises(RoadmarkError, match=cause):
            merge_surveys(folders)
    with pytest.raises(RoadmarkError, match="is one of the surveys"):
        write_register(merge_surveys(old), old)
    (old / "line_stretches.geojson").write_text((old / "line_stretches.geojson").read_text().replace("0.7", '"much"'))
    with pytest.raises(RoadmarkError, match=r"line_stretches\.geojson: .*wear"):
        merge_surveys(old)


@pytest.mark.parametrize(
    ("wears", "change"),
    [
        ({0: 0.17, 365: 0.23}, "same"),
        ({0: 0.3, 365: 0.5}, "same"),
        ({0: 0.1, 365: 0.4, 370: 0.42}, "worse"),
        ({0: 0.1, 365: 0.4, 730: 0.42}, "same"),
        ({0: 0.7, 10: 0.05}, "repainted"),
        ({0: 0.7, 365: 0.5}, "same"),
        ({0: 0.1, 365: 0.7, 400: None}, "worse"),
        ({0: 0.5, 365: 0.7}, "same"),
        ({0: 0.21, 365: 0.42}, "same"),
        ({0: 0.21, 365: 0.48}, "worse"),
        ({0: 0.1, 7: 0.4}, "same"),
        ({0: 0.1, 7: 0.6}, "worse"),
        ({0: 0.4, 7: 0.15}, "same"),
        ({0: 0.4, 7: 0.05}, "repainted"),
        ({0: 0.4, 365: 0.15}, "repainted"),
    ],
)
def test_a_change_must_be_larger_than_noise_and_outlasts_a_repeated_drive(wears, change):
    assert History(Visit(86400 * day, True, wear) for day, wear in wears.items()).change == change


def test_faint_paint_is_gone_only_after_two_passes_without_it():
    visits = [Visit(0, True, 0.7), Visit(1e7, False), Visit(2e7, False)]
    assert (History(visits[:2]).change, History(visits).change) == ("same", "gone")
