import numpy as np
import pytest
from helpers import (
    iou,
    rectangle,
)
from pycocotools import mask as run_lengths

from roadmark.core.markings import group_objects
from roadmark.core.masks import fill
from roadmark.datasets.formats import coco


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


def parse(*entries):
    document = {"categories": [{"id": 1, "name": "a"}], "images": [{"id": 1, "file_name": "a.jpg"}]}
    return coco.parse(document | {"annotations": [{"image_id": 1, "category_id": 1} | e for e in entries]})[0].markings


@pytest.mark.parametrize("seed", range(30))
def test_packed_runs_are_read_as_cocos_own_code_packs_them(seed):
    rng = np.random.default_rng(seed)
    mask = np.kron(rng.random((5, 6)) < [0, 0.1, 0.5, 0.9, 1][seed % 5], np.ones((40, 30))).astype(np.uint8)
    runs = run_lengths.encode(np.asfortranarray(mask))
    read = np.zeros_like(mask)
    for part in parse({"segmentation": runs | {"counts": runs["counts"].decode()}}):
        window, inside = fill([part.polygon], (180, 200))
        read[window] |= inside
    assert (read != mask).sum() <= 0.01 * mask.sum()


@pytest.mark.parametrize("counts", ["5", "é", "o" * 99, [3, -1, 22], [], [2.5, 21.5]])
def test_damaged_runs_are_named(counts):
    with pytest.raises(ValueError, match=r"run lengths|laid out"):
        parse({"segmentation": {"size": [4, 6], "counts": counts}})


def test_a_crowd_is_ignored_but_a_mask_from_cvat_is_no_crowd():
    crowd = {"iscrowd": 1, "segmentation": {"size": [4, 6], "counts": [4, 16, 4]}}
    entries = [crowd, crowd | {"attributes": {"occluded": False}}, crowd | {"iscrowd": 0}]
    entries += [crowd | {"attributes": {"occluded": False, "is_crowd": True}}, {"bbox": [0, 0, 5, 5], "ignore": 1}]
    assert [each.ignored for each in parse(*entries)] == [True, False, False, True, True]


def test_a_repeated_id_does_not_join_objects():
    assert len(group_objects(parse(*[{"id": 1, "bbox": [x, 0, 5, 5]} for x in (0, 9)]))) == 2


def test_ids_as_a_data_frame_writes_them():
    entries = [{"id": 5.0, "image_id": 1.0}, {"id": "6", "category_id": "1"}]
    assert [each.group for each in parse(*[entry | {"bbox": [0, 0, 5, 5]} for entry in entries])] == [5, 6]
