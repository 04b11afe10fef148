"""A reader's corrections, where several passes or several corrections meet."""

import json
import re

from painting import YEAR, Road, surveyed, written
from surveying import at, place

from roadmark import merge_surveys

ROAD = Road(wear={(1, 200, 300): 0.7}, markings=[("LA", 100, 1, 0.4)])
ARROW = {"of": "marking", "side": "own lane", "time": at(10).isoformat(), "place": place(100, 3.4), "was": "LA"}
LINE = {
    **{"of": "line", "side": "left", "time": at(20).isoformat()},
    **{"start": place(200, 3.4), "end": place(300, 3.4), "length_m": 100},
}


def saved(folder, *corrections):
    (file := folder / "saved.json").write_text(json.dumps({"format_version": 1, "corrections": corrections}))
    return file


def test_a_marking_can_be_corrected_again_under_its_new_class(tmp_path):
    file = saved(tmp_path, ARROW | {"label": "RA"}, ARROW | {"was": "RA", "condition": "bad"})
    (arrow,) = surveyed(tmp_path / "a", ROAD, corrections=file).markings
    assert (arrow.label, arrow.condition) == ("RA", "bad")


def test_a_correction_that_matches_nothing_is_named(tmp_path):
    far = {"place": place(100, 90), "was": "DM"}, {"start": place(200, 90), "end": place(300, 90), "side": "right"}
    fitting = ARROW | {"label": "RA"}, LINE | {"pattern": "solid"}, ARROW | {"was": "PC", "rejected": True}
    file = saved(tmp_path, *fitting, ARROW | far[0] | {"label": "RA"}, LINE | far[1] | {"pattern": "solid"})
    register = merge_surveys(written(tmp_path / "b", ROAD), corrections=file)
    for notes in (surveyed(tmp_path / "a", ROAD, corrections=file).notes, register.notes):
        (note,) = (each for each in notes if "correction" in each)
        assert re.fullmatch(r"Nothing .* correction of DM at [\d., -]+ the right line from [\d., -]+", note)


def test_a_grade_overrules_the_drive_back_on_the_same_day(tmp_path):
    surveys = written(tmp_path / "out", ROAD), written(tmp_path / "back", ROAD, day=0.02, lane=0, southward=True)
    assert [job.kind for job in merge_surveys(surveys).work] == ["dashed white line"]
    file = saved(tmp_path, ARROW | {"condition": "bad"}, LINE | {"condition": "sound"})
    register = merge_surveys(surveys, corrections=file)
    assert [job.kind for job in register.work] == ["left arrow"]
    assert max(line.history.wear for line in register.lines) < 0.2


def test_what_a_survey_was_given_holds_in_the_register(tmp_path):
    file = saved(tmp_path, ARROW | {"label": "RA"}, LINE | {"rejected": True})
    surveys = written(tmp_path / "old", ROAD, day=-YEAR), written(tmp_path / "new", ROAD, corrections=file)
    register = merge_surveys(surveys)
    assert ([each.label for each in register.markings], register.work) == (["RA"], [])
    written(tmp_path / "new", ROAD)
    assert len(merge_surveys(surveys).work) == 1
