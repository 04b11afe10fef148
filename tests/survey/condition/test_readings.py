"""Tables of readings that a spreadsheet has touched."""

import pytest

from roadmark import RoadmarkError
from roadmark.survey.condition.readings import open_table, readings_in
from roadmark.survey.condition.segments import Criteria


def read(tmp_path, header, *rows, notes=None, **criteria):
    delimiter = ";" if ";" in header else ","
    lines = [f"2024-05-17T09:30:0{n}Z{delimiter}{row}" for n, row in enumerate(rows)]
    (path := tmp_path / "r.csv").write_text("\n".join([f"time{delimiter}{header}", *lines]))
    return readings_in(open_table(path), "", [] if notes is None else notes, Criteria(**criteria))


def test_a_ratio_that_could_be_a_thousand_times_larger_is_not_guessed(tmp_path):
    for criteria in ({}, {"min_ratio": 100}):
        with pytest.raises(RoadmarkError, match="line 2: ratio is '1,141', which could be"):
            read(tmp_path, "ratio", '"1,141"', '"1,110"', **criteria)
    with pytest.raises(RoadmarkError, match="could be"):
        read(tmp_path, "ratio;side", "1,141;L", min_ratio=100)
    assert read(tmp_path, "ratio", '"1,141"', "987", min_ratio=100)[0].ratio == 1141
    assert read(tmp_path, "ratio", '"1,141"', min_ratio=1.1)[0].ratio == 1.141


def test_a_ratio_that_contradicts_its_luminances_is_refused(tmp_path):
    header, sound = "marking_luminance;plate_luminance;ratio", "1510.54;1523.4;0.991556"
    assert read(tmp_path, header, sound, "3209.67;1523.4;2.1")[1].ratio == 2.1
    with pytest.raises(RoadmarkError, match=r"line 3: the ratio is '210.691', which contradicts its luminances"):
        read(tmp_path, header, sound, "3209.67;1523.4;210.691")


def test_a_ratio_that_lost_its_point_is_refused_without_luminances_too(tmp_path):
    with pytest.raises(RoadmarkError, match=r"line 3: the ratio is '210.691', over a hundred times the minimum"):
        read(tmp_path, "ratio;side", "0.991556;L", "210.691;L", min_ratio=1.5)


def test_of_two_columns_of_rl_the_user_picks_one_if_it_matters(tmp_path):
    with pytest.raises(RoadmarkError, match=r"'RL \(dry\)' and 'RL \(wet\)'. Which is meant"):
        read(tmp_path, "ratio,RL (dry),RL (wet)", "2,300,50", min_rl=100)
    assert read(tmp_path, "ratio,rl,RL (wet)", "2,300,50", min_rl=100)[0].rl == 300
    assert read(tmp_path, "ratio,RL dry,RL wet", "2,300,50", notes=(notes := []), min_ratio=1)[0].ratio == 2
    assert notes == ["r.csv has several columns of RL, so none is shown."]


def test_a_side_in_merged_cells_holds_for_the_rows_below(tmp_path):
    readings = read(tmp_path, "ratio,side", "1,Left", "1,", "1,R", "1,")
    assert [reading.side for reading in readings] == ["left", "left", "right", "right"]


def test_a_side_that_was_left_out_once_joins_no_line(tmp_path):
    readings = read(tmp_path, "ratio,side", "1,left", "2,right", "1,", "2,right")
    assert [reading.side for reading in readings] == ["left", "right", "", "right"]
