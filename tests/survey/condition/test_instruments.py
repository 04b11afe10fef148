"""A contractor's table of RL."""

import pytest
from surveying import at, northward, place, read_csv, write_track

from roadmark import RoadmarkError, survey_drive, write_survey


def position(north, east=3):
    return "{1:.7f},{0:.7f}".format(*place(north, east))


def survey(folder, header, rows, track=None, **options):
    (table := folder / "contractor.csv").write_text("\n".join(["RL survey", header, *rows]) + "\n")
    return survey_drive(track or northward(folder / "t.gpx"), folder, readings=table, **{"min_rl": 100, **options})


def rl_at(north):
    return 40 if 300 <= north < 500 else 250


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Latitude,Longitude,RL (mcd/m²/lx)", lambda north: position(north)),
        ("Date/Time,Lat,Lon,Avg RL", lambda north: f"{at(9e6):%F %T},{position(north)}"),
        ("Start Lat,Start Lon,End Lat,End Lon,Retroreflectivity", lambda n: f"{position(n - 50)},{position(n + 50)}"),
        ("Time,RL", lambda north: at(north / 10).isoformat()),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_mean_for_each_segment_is_judged_under_its_own_titles(tmp_path, header, row, order):
    result = survey(tmp_path, header, [f"{row(north)},{rl_at(north)}" for north in range(50, 1000, 100)][::order])
    write_survey(result, tmp_path / "out")
    (stretch,) = read_csv(tmp_path / "out/repaint.csv")
    assert [stretch[name] for name in ("start_m", "end_m", "mean_rl", "mean_ratio")] == ["300.0", "500.0", "40.0", ""]
    assert [segment.result for segment in result.segments].count("pass") == 8


def test_each_direction_gets_its_own_lines(tmp_path):
    track = write_track(tmp_path / "t.gpx", [(s, 10 * min(s, 100 - s), -4 * (s > 50)) for s in range(101)])
    out, back = range(10, 480, 10), range(470, 0, -10)
    rows = [f"{position(north)},200,{rl_at(north)}" for north in out] + [f"{position(n)},150,300" for n in back]
    result = survey(tmp_path, "Lat,Lon,RL Left,RL Right", rows, track)
    assert [(each.side, round(each.start), round(each.end, -1)) for each in result.repaint] == [("right", 300, 500)]
    assert {round(each.mean_rl) for each in result.segments if each.side == "left" and each.start > 590} == {150}


def test_rows_off_the_route_or_of_the_other_direction_are_never_placed(tmp_path):
    rows = [f"{position(north, 3 if north < 500 else 60)},200,200" for north in range(50, 1000, 100)]
    result = survey(tmp_path, header := "Lat,Lon,Left RL,Right RL", rows)
    assert "5 of the 10 rows in contractor.csv lie over 25 m" in result.notes[0]
    with pytest.raises(RoadmarkError, match="other direction"):
        survey(tmp_path, header, rows[::-1])
    with pytest.raises(RoadmarkError, match="swapped"):
        survey(tmp_path, "Lon,Lat,Left RL,Right RL", rows)


def test_lines_that_a_column_names_are_never_averaged(tmp_path):
    def rows(one, other):
        return [f"{position(n)},{line},{rl}" for n in range(50, 1000, 100) for line, rl in ((one, 300), (other, 60))]

    for names in (("Left", "Right"), ("LH edge", "RH edge")):
        assert [each.side for each in survey(tmp_path, "Lat,Lon,Line,RL", rows(*names)).repaint] == ["right"]
    with pytest.raises(RoadmarkError, match=r"several lines \(Centre, Edge\)"):
        survey(tmp_path, "Lat,Lon,Line,RL", rows("Centre", "Edge"))
    numbered = [f"{position(100 * n + 50)},{n},200" for n in range(5)]
    assert survey(tmp_path, "Lat,Lon,Line,RL", numbered).segments[0].result == "pass"


def test_an_invalid_row_is_no_reading_but_a_failed_one_is(tmp_path):
    result = survey(tmp_path, "Lat,Lon,Status,RL", [f"{position(50)},Invalid,0", f"{position(150)},Fail,40"])
    assert [segment.result for segment in result.segments[:2]] == ["no data", "fail"]


def test_a_row_counts_for_every_segment_that_its_stretch_covers(tmp_path):
    rows = [f"{position(0)},{position(300)},250", f"{position(300)},{position(700)},40"]
    (stretch,) = survey(tmp_path, "Start Lat,Start Lon,End Lat,End Lon,RL", rows).repaint
    assert (stretch.start, stretch.end) == (300, 700)


def test_rl_is_not_judged_as_a_ratio(tmp_path):
    with pytest.raises(RoadmarkError, match="--min_rl"):
        survey(tmp_path, "Lat,Lon,RL", [f"{position(50)},200"], min_rl=None, min_ratio=1)
