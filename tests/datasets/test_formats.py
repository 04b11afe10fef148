import base64
import io
import math

import numpy as np
import pytest
from helpers import iou, marking, rectangle, shape, write_json
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as run_lengths

from roadmark import RoadmarkError
from roadmark.core.markings import Annotation, Marking, group_objects
from roadmark.core.polygons import area
from roadmark.core.taxonomy import CEYMO
from roadmark.datasets.formats import coco, colour_mask, labelme, voc

COORDINATES = st.integers(-50_000, 2_000_000).map(lambda value: value / 1000)
POLYGONS = st.lists(st.tuples(COORDINATES, COORDINATES), min_size=3, max_size=8).map(np.array)
MARKINGS = st.lists(st.builds(Marking, st.sampled_from(["SA", "стоп", "<b>&"]), POLYGONS), max_size=4)


def summary(markings):
    return [(each.label, each.polygon.tolist()) for each in markings]


@given(MARKINGS)
def test_labelme_and_coco_keep_everything(markings):
    annotation = Annotation(markings, (1920, 1080), "a.jpg", "dazzle light", "2", "van")
    (from_coco,) = coco.parse(coco.document_of([annotation], ["SA", "стоп", "<b>&"]))
    for read in (labelme.parse(labelme.document_of(annotation)), from_coco):
        assert summary(read.markings) == summary(markings)
        assert (read.size, read.scenario, read.camera, read.vehicle) == ((1920, 1080), "dazzle light", "2", "van")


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


def test_a_byte_order_mark_is_read_and_other_encodings_are_refused(tmp_path):
    text = '{"shapes":\r\n[{"label": "é", "points": []}]}'
    (tmp_path / "a.json").write_text(text, encoding="utf-8-sig")
    assert labelme.read(tmp_path / "a.json").markings[0].label == "é"
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "a.json").write_text(text, encoding=encoding)
        with pytest.raises(RoadmarkError, match=r"a\.json: not UTF-8"):
            labelme.read(tmp_path / "a.json")


def test_voc_is_read_by_tag(tmp_path):
    (tmp_path / "a.xml").write_text(
        "<annotation><object><bndbox><ymax>8.5</ymax><xmin> 5 </xmin><xmax>1</xmax><ymin>2</ymin></bndbox>"
        "<part><name>tip</name></part><name>SA</name></object><size><width>0</width></size></annotation>"
    )
    annotation = voc.read(tmp_path / "a.xml")
    assert summary(annotation.markings) == [("SA", rectangle(1, 2, 5, 8.5).tolist())]
    assert annotation.size is None


def test_voc_writes_one_whole_pixel_box_for_an_object(tmp_path):
    parts = [marking("<a&b>", 1.5, 2, 4, 5, group=0), marking("<a&b>", 8, 3, 9.2, 7, group=0)]
    (tmp_path / "a.xml").write_bytes(voc.encode(Annotation(parts, (20, 10))))
    assert summary(voc.read(tmp_path / "a.xml").markings) == [("<a&b>", rectangle(1, 2, 10, 7).tolist())]


def test_xml_entities_are_never_resolved(tmp_path):
    (tmp_path / "secret.txt").write_text("SECRET")
    (tmp_path / "a.xml").write_text(
        f'<!DOCTYPE annotation [<!ENTITY x SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>'
        "<annotation><object><name>&x;</name></object></annotation>"
    )
    with pytest.raises(RoadmarkError, match="entities") as error:
        voc.read(tmp_path / "a.xml")
    assert "SECRET" not in str(error.value)


def test_coco_boxes_and_run_lengths():
    mask = np.zeros((20, 30), np.uint8, order="F")
    mask[5:10, 10:20] = 1
    packed = {"size": [20, 30], "counts": run_lengths.encode(mask)["counts"].decode()}
    plain = {"size": [20, 30], "counts": [205, *[5, 15] * 9, 5, 210]}
    entries = [{"segmentation": packed}, {"segmentation": plain}, {"segmentation": [], "bbox": [10, 5, 10, 5]}]
    document = {
        "categories": [{"id": 0, "name": "unused"}, {"id": 7, "name": "a"}],
        "images": [{"id": 3, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 3, "category_id": 7, **entry} for entry in entries],
    }
    (annotation,) = coco.parse(document)
    assert [(each.label, iou(each.polygon, rectangle(10, 5, 20, 10))) for each in annotation.markings] == [("a", 1)] * 3
    document["annotations"][0]["category_id"] = 8
    with pytest.raises(ValueError, match="category_id 8"):
        coco.parse(document)


def test_colour_masks_use_ceymos_colours_and_keep_an_arrow_inside_a_box(tmp_path):
    palette = CEYMO.colours
    markings = [marking("SA", 20, 20, 25, 30), marking("JB", 10, 10, 50, 40)]
    (tmp_path / "a.png").write_bytes(colour_mask.encode(markings, (64, 48), palette))
    pixels = np.array(Image.open(tmp_path / "a.png"))
    assert (pixels[25, 22].tolist(), pixels[12, 12].tolist()) == ([255, 0, 255], [255, 255, 51])
    read = colour_mask.read(tmp_path / "a.png", palette).markings
    assert [(new.label, iou(new.polygon, old.polygon)) for new, old in zip(read, markings, strict=True)] == [
        ("SA", 1),
        ("JB", 1),
    ]


def test_a_strange_mask_colour_is_named(tmp_path):
    Image.new("RGB", (4, 4), (1, 2, 3)).save(tmp_path / "a.png")
    with pytest.raises(RoadmarkError, match=r"a.png: the colour \(1, 2, 3\)"):
        colour_mask.read(tmp_path / "a.png", CEYMO.colours)
