import numpy as np
import pytest
from helpers import marking, read_json, shape, write_json, write_sample

import roadmark
from roadmark.core.taxonomy import CEYMO
from roadmark.datasets.formats import labelme
from roadmark.tfrecord_tools.reading import find_shards, read_records


def line(label="lane_line", **fields):
    return {"label": label, "points": [[5, 45], [20, 20]], "shape_type": "linestrip", **fields}


@pytest.fixture
def labelled(tmp_path):
    write_sample(tmp_path / "in", "a", shape("DM", wear=0.7), line(pattern="dashed", colour="yellow", wear=0.25))
    write_sample(tmp_path / "in", "b", shape("DM"), flags={"no_lane_lines": True})
    write_sample(tmp_path / "in", "c", shape("DM"))
    return roadmark.load_dataset(tmp_path / "in")


def test_records_keep_lines_and_wear_and_tell_no_lines_from_no_labels(labelled, tmp_path):
    shards = find_shards([f"{roadmark.write_records(labelled, tmp_path / 'out').folder}/train.record*"])
    records = read_records(shards, dict(enumerate(CEYMO.names, 1)), True)
    first, bare, unknown = sorted((record.annotation for record in records), key=lambda each: each.image_path)
    assert (bare.lines, unknown.lines, unknown.markings[0].wear) == ([], None, None)
    assert first.markings[0].wear == pytest.approx(0.7) and first.lines[0].polygon.tolist() == [[5, 45], [20, 20]]
    assert first.lines[0].attributes == {"pattern": "dashed", "colour": "yellow", "wear": 0.25}


def test_check_counts_lines(labelled, tmp_path):
    rows = [row.split() for row in roadmark.check_dataset(labelled, tmp_path / "check").text().splitlines()]
    assert ["Lane", "and", "stop", "lines", "1"] in rows and ["images", "where", "they", "are", "labelled", "2"] in rows


@pytest.mark.parametrize("to", ["labelme", "coco", "voc", "mask"])
def test_convert_keeps_lines_or_says_that_it_cannot(labelled, to, tmp_path, caplog):
    roadmark.convert_dataset(labelled, to, tmp_path / "out")
    assert ("lane lines and stop lines" in caplog.text) == (to != "labelme")
    if to == "labelme":
        assert read_json(tmp_path / "out/train/polygon_annotations/a.json")["shapes"][1]["pattern"] == "dashed"


@pytest.mark.parametrize(
    "typed",
    [
        line("Lane line", pattern=" Double", color="Yellow"),
        line(flags={"double": True, "solid": False, "yellow": True}),
        line(shape_type="line", attributes={"pattern": "double", "colour": "yellow"}),
    ],
)
def test_a_line_as_people_type_it(typed):
    (read,) = labelme.parse({"shapes": [typed]}).lines
    assert (read.label, read.attributes["pattern"], read.attributes["colour"]) == ("lane_line", "double", "yellow")


def test_an_unknown_pattern_is_named(tmp_path):
    with pytest.raises(roadmark.RoadmarkError, match=r"a\.json: shape 1: its pattern is 'wavy'"):
        labelme.read(write_json(tmp_path / "a.json", {"shapes": [line(pattern="wavy")]}))


@pytest.mark.parametrize(
    ("attributes", "condition"),
    [
        ({"wear": 0.199}, "sound"),
        ({"wear": 0.2}, "worn"),
        ({"wear": 0.6}, "bad"),
        ({"condition": "Worn "}, "worn"),
        ({"bad": True, "sound": False}, "bad"),
        ({"wear": 0.1, "condition": "bad"}, "bad"),  # a result that someone corrected
        ({"wear": 3}, None),
        ({"wear": "some", "condition": "fair"}, None),
    ],
)
def test_wear_is_a_share_or_a_grade(attributes, condition):
    assert marking("SA", 0, 0, 9, 9, attributes=attributes).condition == condition


def test_eval_scores_further_kinds_only_where_the_truth_labels_them(tmp_path):
    found = [shape("DM", score=0.9), shape("word", 40, 40, 60, 60, score=0.9), line(score=0.9)]
    write_json(tmp_path / "found/a.json", {"shapes": found})
    for truth, f1 in [([shape("DM")], 1), ([shape("DM"), *[shape("word", 70, 70, 80, 80)] * 5], 0.25)]:
        write_json(tmp_path / "truth/a.json", {"shapes": truth})
        assert np.isclose(roadmark.evaluate(tmp_path / "truth", tmp_path / "found").overall.f1, f1)
