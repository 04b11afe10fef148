import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import (
    iou,
    labels_of,
    read_json,
    shape,
    visible_files,
    write_image,
    write_json,
    write_sample,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as run_lengths

from roadmark import convert_dataset, load_dataset
from roadmark.core.markings import Annotation, Marking
from roadmark.core.taxonomy import CEYMO
from roadmark.datasets.formats import coco, labelme, voc
from roadmark.io.images import read_image


@pytest.mark.parametrize(("to", "least_iou"), [("labelme", 0.999), ("coco", 0.999), ("mask", 0.55), ("voc", 0.05)])
@pytest.mark.parametrize("renames", [{}, {code: f"класс {code}" for code in CEYMO.names}])
def test_converted_datasets_load_again(roads, tmp_path, to, least_iou, renames):
    original = load_dataset(roads / "test", renames=renames)
    assert convert_dataset(original, to, tmp_path) == []
    converted = load_dataset(tmp_path)
    assert converted.classes == original.classes and list(converted.splits) == ["test"]
    for old, new in zip(original.samples(), converted.samples(), strict=True):
        assert new.read_image()[0] == old.read_image()[0]
        for true in old.annotation.markings:
            assert (
                max(iou(true.polygon, m.polygon) for m in new.annotation.markings if m.label == true.label) > least_iou
            )


def test_converting_into_the_dataset_overwrites_nothing(cli, roads, tmp_path):
    copy = shutil.copytree(roads / "test", tmp_path / "test")
    before = read_json(copy / "polygon_annotations/1.json")
    error, _ = cli("convert", tmp_path, "--from", "voc", "--to", "labelme", "--out", tmp_path)
    assert "Nothing was overwritten" in error
    assert read_json(copy / "polygon_annotations/1.json") == before


def test_formats_can_be_added_to_one_folder_and_none_replaces_its_own_input(cli, split, tmp_path):
    out = tmp_path / "out"
    for source, to in [(split, "labelme"), (out, "voc"), (split, "mask"), (split, "labelme")]:
        assert cli("convert", source, "--to", to, "--out", out)[0] is None
    assert len(visible_files(out)) == 4 * 11 + 1
    assert "replace the files that it reads" in cli("convert", out, "--to", "labelme", "--out", out)[0]


COORDINATES = st.integers(-50_000, 2_000_000).map(lambda value: value / 1000)
MARKINGS = st.builds(
    Marking,
    st.sampled_from(["SA", "стоп", "<b>&"]),
    st.lists(st.tuples(COORDINATES, COORDINATES), min_size=3, max_size=8).map(np.array),
    score=st.sampled_from([None, 0.25, 1.0]),
    group=st.sampled_from([None, 0, 7]),
    ignored=st.booleans(),
    attributes=st.dictionaries(
        st.sampled_from(["worn", "description", "label"]), st.sampled_from([True, False, "x", 2])
    ),
)


def meaning(annotation):
    markings = [(m.label, m.score, m.group, m.ignored, m.attributes) for m in annotation.markings]
    return replace(annotation, markings=[]), markings


@given(st.lists(MARKINGS, max_size=4, unique_by=lambda m: (m.label, m.group)), st.sampled_from([None, 0, 42, "x1"]))
def test_labelme_coco_and_voc_keep_the_meaning(tmp_path_factory, markings, image_id):
    annotation = Annotation(markings, (1920, 1080), "a.jpg", "rain", "2", "van", image_id=image_id, flags={"wet": True})
    (from_coco,) = coco.parse(coco.document_of([annotation], ["SA", "стоп", "<b>&"]))
    for read in (labelme.parse(labelme.document_of(annotation)), from_coco):
        assert meaning(read) == meaning(annotation)
        assert [m.polygon.tolist() for m in read.markings] == [m.polygon.tolist() for m in markings]
    (path := tmp_path_factory.getbasetemp() / "meaning.xml").write_bytes(voc.encode(annotation))
    assert meaning(voc.read(path)) == meaning(annotation)


def test_cocos_ids_and_crowds_come_back_through_other_formats(tmp_path):
    write_image(tmp_path / "0/a.jpg")
    entries = [{"id": 900, "iscrowd": 1, "category_id": 5}, {"id": 31, "iscrowd": 0, "category_id": 5}]
    entries += [{"id": 2, "iscrowd": 1, "category_id": 6}]
    document = {
        "categories": [{"id": 5, "name": "zebra"}, {"id": 6, "name": "ignore"}],
        "images": [{"id": 77, "file_name": "a.jpg"}],
        "annotations": [entry | {"image_id": 77, "bbox": [1, 1, 9, 9]} for entry in entries],
    }
    write_json(tmp_path / "0/all.json", document)
    for step, to in enumerate(["labelme", "voc", "coco"]):
        dataset = load_dataset(tmp_path / str(step))
        assert dataset.classes == ("zebra",)
        convert_dataset(dataset, to, tmp_path / str(step + 1))
    found = read_json(tmp_path / "3/train/annotations.json")["annotations"]
    assert [(e["id"], e["image_id"], e["iscrowd"]) for e in found] == [(900, 77, 1), (31, 77, 0), (2, 77, 1)]


@pytest.mark.parametrize("to", ["labelme", "coco", "mask"])
def test_a_hole_and_an_ignored_region_come_back_pixel_for_pixel(tmp_path, to):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[5:35, 5:35], pixels[15:25, 15:25], pixels[10:20, 45:60] = CEYMO["DM"].colour, 0, (224, 224, 192)
    write_image(tmp_path / "0/images/a.jpg")
    Image.fromarray(pixels).save(write_image(tmp_path / "0/masks/a.png"))
    convert_dataset(load_dataset(tmp_path / "0"), to, tmp_path / "1")
    convert_dataset(load_dataset(tmp_path / "1"), "mask", tmp_path / "2")
    assert (read_image(tmp_path / "2/train/mask_annotations/a.png") == pixels).all()


def test_cocos_own_code_sees_the_hole(tmp_path):
    write_sample(tmp_path / "in", "a", shape("DM", 5, 5, 35, 35), shape("_background_", 15, 15, 25, 25))
    convert_dataset(load_dataset(tmp_path / "in"), "coco", tmp_path / "out")
    (entry,) = read_json(tmp_path / "out/train/annotations.json")["annotations"]
    assert entry["area"] == run_lengths.area(run_lengths.frPyObjects(entry["segmentation"], 48, 64))[0] == 800


@pytest.mark.parametrize(
    ("to", "lost"),
    [("labelme", []), ("coco", []), ("voc", ["outlines", "holes"]), ("mask", ["classes of ignored", "ids", "flags"])],
)
def test_what_a_format_cannot_hold_is_said(tmp_path, caplog, to, lost):
    ring = [shape("DM", 5, 5, 35, 35, group_id=3, flags={"worn": True}), shape("_background_", 15, 15, 25, 25)]
    write_sample(tmp_path / "in", "a", *ring, shape("SA", 40, 5, 50, 15, flags={"ignore": True}))
    convert_dataset(load_dataset(tmp_path / "in"), to, tmp_path / "out")
    assert caplog.text.count("(1 of 1 images)") == len(lost) and all(detail in caplog.text for detail in lost)


def test_another_dataset_leaves_the_images_that_another_format_needs(tmp_path):
    for name in "ab":
        write_sample(tmp_path / name, name, shape("SA"))
    for name, to in [("a", "labelme"), ("a", "voc"), ("b", "labelme")]:
        convert_dataset(load_dataset(tmp_path / name), to, tmp_path / "out")
    assert labels_of(load_dataset(tmp_path / "out", annotation_format="voc")) == {"a": ["SA"]}


@pytest.mark.parametrize("damaged", ["a.jpg", "a.json"])
def test_a_file_that_fails_keeps_its_earlier_result(tmp_path, damaged):
    for name in "ab":
        write_sample(tmp_path / "in", name, shape("SA"))
    convert_dataset(load_dataset(tmp_path / "in"), "mask", tmp_path / "out")
    (tmp_path / "in" / damaged).write_text("{")
    assert len(convert_dataset(load_dataset(tmp_path / "in"), "mask", tmp_path / "out")) == 1
    assert labels_of(load_dataset(tmp_path / "out")) == {"a": ["SA"], "b": ["SA"]}


@pytest.mark.parametrize("to", ["labelme", "coco", "mask", "voc"])
def test_any_file_name(tmp_path, to):
    stems = [os.fsdecode(b"caf\xe9"), "two\nlines", "x" * 250, "\x1b[2J", "%d {0} [1]*", "a.b"]
    for stem in stems:
        write_sample(tmp_path / "in", stem, shape("SA"))
    assert convert_dataset(load_dataset(tmp_path / "in"), to, tmp_path / "out") == []
    assert list(labels_of(load_dataset(tmp_path / "out")).values()) == [["SA"]] * len(stems)
