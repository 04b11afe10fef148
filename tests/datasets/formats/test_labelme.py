import base64
import io
import math

import pytest
from helpers import (
    iou,
    rectangle,
    shape,
    write_json,
)
from PIL import Image

from roadmark import RoadmarkError
from roadmark.core.markings import ANY_CLASS, group_objects
from roadmark.core.polygons import area
from roadmark.datasets.formats import labelme


@pytest.mark.parametrize("points", [[[1, 2], [5, 8]], [[5, 2], [1, 8]], [[5, 8], [1, 8], [1, 2], [5, 2]]])
def test_a_rectangle_is_the_same_however_it_was_dragged(points):
    (box,) = labelme.parse({"shapes": [{"label": "DM", "shape_type": "rectangle", "points": points}]}).markings
    assert box.polygon.tolist() == rectangle(1, 2, 5, 8).tolist()


def test_labelme_shapes_with_area_are_converted_and_the_rest_counted():
    file = io.BytesIO()
    Image.new("L", (10, 6), 1).save(file, "PNG")
    shapes = [
        {"label": "a", "shape_type": "circle", "points": [[50, 50], [53, 54]]},
        {
            "label": "b",
            "shape_type": "mask",
            "points": [[20, 30], [29, 35]],
            "mask": base64.b64encode(file.getvalue()).decode(),
        },
        {"label": "c", "shape_type": "line", "points": [[0, 0], [5, 5]]},
        {"label": "c", "shape_type": "point", "points": [[0, 0]]},
    ]
    annotation = labelme.parse({"shapes": shapes})
    circle, mask = annotation.markings
    assert area(circle.polygon) == pytest.approx(25 * math.pi, rel=0.01)
    assert iou(mask.polygon, rectangle(20, 30, 30, 36)) > 0.99
    assert annotation.skipped_shapes == ["line", "point"]


def test_group_zero_joins_parts():
    shapes = [shape("PC", group_id=0), shape("PC"), shape("PC", group_id=0), shape("SA", group_id=0), shape("PC")]
    assert [len(parts) for parts in group_objects(labelme.parse({"shapes": shapes}).markings)] == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"points": [[0, 0]]}, "no label"),
        ({"label": "SA"}, "no points"),
        ({"label": "SA", "points": [[0, "x"]]}, "not pairs of numbers"),
        ({"label": "SA", "points": [[0, None]]}, "not finite"),
        ({"label": "SA", "points": [[0, 0]] * 100_001}, "limit"),
        (shape("SA", shape_type="blob"), "unknown shape_type"),
        (shape("SA", score="high"), "not a number"),
    ],
)
def test_a_bad_shape_is_named(tmp_path, bad, cause):
    with pytest.raises(RoadmarkError, match=f"a.json: shape 2: .*{cause}"):
        labelme.read(write_json(tmp_path / "a.json", {"shapes": [shape("SA"), bad]}))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.json").write_text('{"shapes":\r\n[{"label": "flèche", "points": []}]}', encoding=encoding)
    assert labelme.read(tmp_path / "a.json").markings[0].label == "flèche"


def test_ways_to_ignore_a_region():
    shapes = [shape("__ignore__"), shape("DontCare"), shape("a", flags={"Difficult": True}), shape("a", difficult=True)]
    shapes += [shape("a", flags={"ignore": False, "worn": True}, description="")]
    found = [(m.label, m.ignored, m.attributes) for m in labelme.parse({"shapes": shapes}).markings]
    assert found == [(ANY_CLASS, True, {})] * 2 + [("a", True, {})] * 2 + [("a", False, {"worn": True})]


def test_background_cuts_a_hole_in_what_was_drawn_before_it():
    shapes = [shape("a", 0, 0, 30, 30), shape("_background_", 10, 10, 20, 20), shape("b", 12, 12, 14, 14)]
    assert [(m.label, area(m.polygon)) for m in labelme.parse({"shapes": shapes}).markings] == [("a", 800), ("b", 4)]
