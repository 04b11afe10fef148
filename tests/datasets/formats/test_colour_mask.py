import numpy as np
import pytest
from helpers import (
    iou,
    marking,
    write_image,
)
from PIL import Image

from roadmark import RoadmarkError, load_dataset
from roadmark.core.markings import ANY_CLASS, group_objects
from roadmark.core.polygons import area
from roadmark.core.taxonomy import CEYMO
from roadmark.datasets.formats import colour_mask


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


RED, GREEN, BLACK, VOID = (200, 0, 0), (0, 128, 0), (0, 0, 0), (224, 224, 192)


def paint(path, background, *boxes):
    pixels = np.full((48, 64, 3), background, np.uint8)
    for colour, left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = colour
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def load(root, palette, background, *boxes):
    write_image(root / "JPEGImages/a.jpg")
    paint(root / "SegmentationClass/a.png", background, *boxes)
    (root / "labelmap.txt").write_text("".join(f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in palette.items()))
    dataset = load_dataset(root)
    return dataset, [(m.label, m.ignored, round(area(m.polygon), -1)) for m in dataset.samples()[0].annotation.markings]


@pytest.mark.parametrize(
    ("palette", "background", "colour"),
    [
        ({"background": GREEN, "ring": RED}, GREEN, RED),
        ({"_Background_": GREEN, "ring": BLACK}, GREEN, BLACK),
        ({"Void": BLACK, "ring": RED}, BLACK, RED),
    ],
)
def test_background_of_any_colour_is_no_marking_and_a_hole_stays(tmp_path, palette, background, colour):
    dataset, found = load(tmp_path, palette, background, (colour, 10, 10, 40, 40), (background, 20, 20, 30, 30))
    assert (dataset.classes, found) == (("ring",), [("ring", False, 800)])


@pytest.mark.parametrize(("palette", "void"), [({}, VOID), ({"void": GREEN}, GREEN), ({"ignored": GREEN}, GREEN)])
def test_a_void_border_is_ignored_for_every_class(tmp_path, palette, void):
    dataset, found = load(tmp_path, palette | {"a": RED}, BLACK, (void, 10, 10, 40, 40), (RED, 20, 20, 30, 30))
    assert (dataset.classes, sorted(found)) == (("a",), [(ANY_CLASS, True, 800), ("a", False, 100)])


def test_specks_are_counted_and_are_no_markings(tmp_path, caplog):
    boxes = [
        (RED, 10, 10, 40, 40),
        (RED, 42, 10, 43, 11),
        (RED, 50, 20, 53, 23),
        (GREEN, 0, 0, 3, 3),
        (GREEN, 9, 0, 10, 2),
    ]
    assert load(tmp_path, {"a": RED, "far": GREEN}, BLACK, *boxes)[1] == [("far", False, 10), ("a", False, 900)]
    assert "3 speck" in caplog.text


def test_an_instance_mask_parts_and_joins(tmp_path):
    pieces = [(RED, 0, 0, 10, 10), (GREEN, 10, 0, 20, 10), (GREEN, 30, 0, 40, 20)]
    paint(tmp_path / "SegmentationObject/a.png", BLACK, *pieces)
    dataset, _ = load(tmp_path, {"a": RED}, BLACK, *[(RED, *edges) for _, *edges in pieces])
    objects = group_objects(dataset.samples()[0].annotation.markings)
    assert sorted(sorted(area(part.polygon) for part in parts) for parts in objects) == [[100], [100, 200]]


def test_one_colour_for_two_classes_is_refused(tmp_path):
    with pytest.raises(RoadmarkError, match=r"a\.png: .* stands for both a and b"):
        load(tmp_path, {"a": RED, "b": RED}, BLACK, (RED, 0, 0, 9, 9))
