import cv2
import numpy as np
import pytest
from helpers import iou, rectangle

import roadmark
from roadmark.core.markings import box_around
from roadmark.pipelines.data.box_outlines import outline_in_box, with_boxes_outlined
from roadmark.tfrecord_tools.examples import Outlines
from roadmark.tfrecord_tools.label_maps import read_label_map
from roadmark.tfrecord_tools.reading import read_records

ARROW = np.array([[60, 180], [72, 180], [128, 92], [140, 100], [136, 60], [104, 78], [117, 86]], float)


def road(*paint):
    """Its light falls off to one side."""
    image = np.tile(np.linspace(60, 110, 240)[:, None], (240, 1, 3))
    painted = cv2.fillPoly(np.zeros((240, 240), np.uint8), [polygon.astype(np.int32) for polygon in paint], 1)
    return (image * (1 + painted[..., None])).astype(np.uint8)


def test_an_arrow_is_outlined_without_the_lane_line_in_its_box():
    line = np.array([[0, 150], [0, 144], [144, 0], [150, 0]])
    outline = outline_in_box(road(ARROW, line), box_around(ARROW), is_symbol=True)
    assert iou(outline, ARROW) > 0.75 > 2 * iou(box_around(ARROW), ARROW)
    assert box_around(outline) == pytest.approx(box_around(ARROW))


def test_a_crossing_is_one_area_with_its_gaps():
    stripes = [np.array([[x, 150], [x + 12, 150], [x + 52, 100], [x + 40, 100]]) for x in range(10, 170, 25)]
    whole = np.array([[10, 150], [172, 150], [212, 100], [50, 100]], float)
    assert iou(outline_in_box(road(*stripes), box_around(whole), is_symbol=False), whole) > 0.9


def test_a_box_without_visible_paint_stays():
    assert outline_in_box(road(), box := rectangle(50, 50, 90, 90), is_symbol=True) is box


def test_among_polygons_only_boxes_change(roads, tmp_path):
    dataset = roadmark.load_dataset(roads / "test")
    truth = [list(sample.annotation.markings) for sample in dataset.samples()]
    for sample in dataset.samples()[::2]:
        sample.annotation.markings[:] = [marking.boxed() for marking in sample.annotation.markings]
    roadmark.write_records(dataset, tmp_path)
    records = read_records([*tmp_path.glob("test.*")], read_label_map(tmp_path / "label_map.pbtxt"), Outlines.WANTED)
    outlined = with_boxes_outlined(records, dataset.taxonomy)
    assert all(after is before for after, before in zip(outlined[1::2], records[1::2], strict=True))
    pairs = (zip(r.annotation.markings, own, strict=True) for r, own in zip(outlined[::2], truth[::2], strict=True))
    assert np.mean([iou(found.polygon, true.polygon) for own in pairs for found, true in own]) > 0.7
