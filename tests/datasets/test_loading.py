import base64

import pytest
from helpers import (
    labels_of,
    read_json,
    shape,
    visible_files,
    write_image,
    write_json,
    write_sample,
)

from roadmark import RoadmarkError, convert_dataset, load_dataset
from roadmark.core.taxonomy import CEYMO


def counts(dataset):
    return {split: len(samples) for split, samples in dataset.splits.items()}


def test_layouts(roads, split, tmp_path):
    assert counts(load_dataset(roads)) == {"test": 11, "train": 33}
    assert counts(load_dataset(roads / "test")) == {"test": 11}
    assert counts(load_dataset(split)) == {"train": 11}
    for name in ("Valid", "train", "night"):
        write_sample(tmp_path / "own" / name, "a", shape("SA"))
    write_json(tmp_path / "own/notes.json", {"about": "no annotation"})
    dataset = load_dataset(tmp_path / "own")
    assert (counts(dataset), dataset.problems) == ({"val": 1, "night": 1, "train": 1}, [])


def test_cocos_own_layout(tmp_path):
    for name, label in (("train2017", "a"), ("val2017", "b")):
        write_image(tmp_path / name / "1.jpg")
        document = {
            "categories": [{"id": 1, "name": label}],
            "images": [{"id": 1, "file_name": "1.jpg"}],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}],
        }
        write_json(tmp_path / f"annotations/instances_{name}.json", document)
    found = {split: samples[0].image_file.parent.name for split, samples in load_dataset(tmp_path).splits.items()}
    assert found == {"train": "train2017", "val": "val2017"}


def test_litter_changes_nothing(roads, split):
    for name in (".DS_Store", "images/._1.jpg", "__MACOSX/images/1.jpg", "polygon_annotations/._1.json"):
        (split / name).parent.mkdir(parents=True, exist_ok=True)
        (split / name).write_bytes(b"\0\5\26\7")
    (split / "loop").symlink_to(split)
    dataset = load_dataset(split)
    assert labels_of(dataset) == labels_of(load_dataset(roads / "test"))
    assert dataset.problems == dataset.unlabelled_images == []


def test_spellings_of_ceymos_classes(tmp_path):
    write_sample(tmp_path, "a", *map(shape, ["sa", " SA ", "Straight Arrow", "straight_left_arrow", "BUS LANE"]))
    dataset = load_dataset(tmp_path)
    assert (dataset.classes, labels_of(dataset)) == (CEYMO.names, {"a": ["SA", "SA", "SA", "SLA", "BL"]})


def test_a_stray_label_is_an_error_until_it_is_renamed_or_declared(tmp_path):
    write_sample(tmp_path, "a", shape("SA"), shape("SAA"))
    with pytest.raises(RoadmarkError, match=r"a\.json: unknown label 'SAA'; the known ones are SA, LA"):
        load_dataset(tmp_path)
    assert labels_of(load_dataset(tmp_path, renames={"saa": "LA"})) == {"a": ["SA", "LA"]}
    assert labels_of(load_dataset(tmp_path, renames={"SAA": ""})) == {"a": ["SA"]}
    assert load_dataset(tmp_path, ["SAA", "SA"]).classes == ("SAA", "SA")
    with pytest.raises(RoadmarkError, match=r"unknown label 'SA'; the known ones are SAA, x"):
        load_dataset(tmp_path, ["SAA", "x"])


def test_other_classes_in_any_script(tmp_path):
    write_sample(tmp_path, "a", *map(shape, ["停止", "Ромб", "ромб", "Ромб", "slow"]))
    assert load_dataset(tmp_path).classes == ("slow", "Ромб", "停止")


def test_the_image_is_found_by_stem_then_path_then_embedded(tmp_path):
    embedded = base64.b64encode(write_image(tmp_path / "elsewhere.png", (8, 8)).read_bytes()).decode()
    root = tmp_path / "data"
    write_image(root / "images/a.jpg", (10, 10))
    write_image(root / "images/other.jpg", (20, 20))
    write_json(root / "labels/a.json", {"shapes": [], "imagePath": "../images/other.jpg"})
    write_json(root / "labels/b.json", {"shapes": [], "imagePath": "..\\images\\other.jpg"})
    write_json(root / "labels/c.json", {"shapes": [], "imagePath": "gone.jpg", "imageData": embedded})
    write_json(root / "labels/d.json", {"shapes": [], "imagePath": "gone.jpg"})
    dataset = load_dataset(root)
    assert [sample.read_image()[1].size for sample in dataset.samples()] == [(10, 10), (20, 20), (8, 8)]
    assert len(dataset.problems) == 1 and "d.json: its image was not found" in dataset.problems[0]


def test_the_same_stem_in_two_folders(tmp_path):
    write_sample(tmp_path / "monday", "a", shape("SA"))
    write_sample(tmp_path / "friday", "a", shape("DM"))
    assert labels_of(load_dataset(tmp_path)) == {"monday/a": ["SA"], "friday/a": ["DM"]}


def test_check_counts_and_names_every_problem(cli, split, tmp_path):
    (split / "images/2.jpg").write_bytes((split / "images/2.jpg").read_bytes()[:2000])
    write_image(split / "images/3.jpg", (100, 50))
    write_image(split / "images/unlabelled.jpg")
    (split / "polygon_annotations/4.json").write_text("{")
    outside = [shape("SA", -5, 5, 5, 15), shape("SA", -9, -9, -1, -1), shape("SA", 5, 5, 5, 9)]
    write_json(split / "polygon_annotations/5.json", {"shapes": outside})
    error, printed = cli("check", split, "--out", tmp_path / "check")
    assert "2.jpg: the image is cut off" in error
    assert "3.json: states a size of 640x360, but 3.jpg is 100x50" in error
    assert "4.json: not valid JSON" in error
    assert "training clips: 1 (5.json)" in printed and "training drops: 2 (5.json)" in printed
    assert "unlabelled.jpg" in printed
    assert visible_files(tmp_path / "check") == ["preview.jpg"]


def test_results_written_into_a_dataset_are_not_its_truth(cli, split):
    before = labels_of(load_dataset(split))
    assert cli("detect", split / "images", "--out", split / "found", "--overlay")[0] is None
    assert cli("convert", split, "--to", "voc", "--out", split / "voc")[0] is None
    dataset = load_dataset(split)
    assert (labels_of(dataset), dataset.problems, dataset.unlabelled_images) == (before, [], [])


def test_the_voc_kit_layout_with_a_stray_file_of_another_format(split):
    for old, new in [
        ("images", "JPEGImages"),
        ("bbox_annotations", "Annotations"),
        ("mask_annotations", "SegmentationObject"),
    ]:
        (split / old).rename(split / new)
    for path in sorted((split / "polygon_annotations").iterdir())[1:]:
        path.unlink()
    (split / "ImageSets/Main").mkdir(parents=True)
    (split / "ImageSets/Main/test.txt").write_text("2\r\n3\r\n")
    (split / "C0001M01.XML").write_text("<NonRealTimeMeta/>")
    dataset = load_dataset(split)
    assert (counts(dataset), dataset.problems) == ({"train": 9, "test": 2}, [])


def test_a_missing_image_is_not_borrowed_from_another_drive(tmp_path):
    write_sample(tmp_path / "friday", "2")
    write_image(tmp_path / "monday/1.jpg")
    write_json(tmp_path / "friday/1.json", {"shapes": [], "imagePath": "1.jpg"})
    assert "1.json: its image was not found" in load_dataset(tmp_path).problems[0]


def write_voc(path, name, extra=""):
    box = "<bndbox><xmin>10</xmin><ymin>10</ymin><xmax>30</xmax><ymax>20</ymax></bndbox>"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<annotation><object><name>{name}</name>{box}{extra}</object></annotation>")


def only_polygon(folder):
    (found,) = load_dataset(folder).samples()[0].annotation.markings
    return found.polygon.round(6).tolist()


def test_cvats_rotated_boxes_and_roboflows_polygons_keep_their_shape(tmp_path):
    turned = [[25, 5], [25, 25], [15, 25], [15, 5]]
    for name in "abc":
        write_image(tmp_path / name / "1.jpg")
    rotation = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    write_voc(tmp_path / "a/1.xml", "zebra", rotation)
    write_voc(
        tmp_path / "b/1.xml",
        "zebra",
        "<polygon><x1>10</x1><y1>10</y1><x2>30</x2><y2>10</y2><x3>9</x3><y3>20</y3></polygon>",
    )
    entry = {"image_id": 1, "category_id": 1, "bbox": [10, 10, 20, 10], "attributes": {"rotation": 90}}
    document = {"categories": [{"id": 1, "name": "zebra"}], "images": [{"id": 1, "file_name": "1.jpg"}]}
    write_json(tmp_path / "c/all.json", document | {"annotations": [entry]})
    assert [only_polygon(tmp_path / name) for name in "abc"] == [turned, [[10, 10], [30, 10], [9, 20]], turned]


def test_a_class_that_cvat_left_out_of_the_masks_is_kept(tmp_path):
    write_sample(tmp_path / "drawn", "1", shape("zebra"))
    convert_dataset(load_dataset(tmp_path / "drawn"), "mask", tmp_path / "both")
    for boxed, labels in (("zebra", ["zebra"]), ("manhole", ["zebra", "manhole"])):
        write_voc(tmp_path / "both/train/Annotations/1.xml", boxed)
        assert [each.label for each in load_dataset(tmp_path / "both").samples()[0].annotation.markings] == labels


def test_a_plain_list_declares_the_classes(tmp_path, cli):
    write_sample(tmp_path / "own", "1", shape("left arrow"), shape("right arrow"), shape("zebra"))
    (names := tmp_path / "labelmap.txt").write_text(
        "# label\nbackground:0,0,0::\nzebra:1,2,3::\nleft arrow\nright arrow\n"
    )
    assert cli("convert", tmp_path / "own", "--label_map", names, "--to", "coco", "--out", tmp_path / "out")[0] is None
    categories = read_json(tmp_path / "out/train/annotations.json")["categories"]
    assert [each["name"] for each in categories] == ["zebra", "left arrow", "right arrow"]
    error, printed = cli("eval", "--gt_dir", tmp_path / "out", "--pred_dir", tmp_path / "own", "--label_map", names)
    assert error is None and "Overall F1-Score  : 1.0" in printed


def test_a_users_own_codes_stay_their_own(tmp_path):
    write_sample(tmp_path, "a", shape("SL"), shape("CL"), shape("sl"))
    dataset = load_dataset(tmp_path)
    assert [each.description for each in dataset.taxonomy] == ["CL", "SL"]
    assert load_dataset(tmp_path, renames={"slow": "x"}).classes == ("CL", "SL")


def test_ignored_regions_are_no_class_and_a_label_can_be_renamed_to_one(tmp_path):
    write_sample(tmp_path, "a", shape("SA"), shape("__ignore__"), shape("unsure"))
    dataset = load_dataset(tmp_path, ["SA"], renames={"unsure": "__ignore__"})
    assert (dataset.classes, [m.ignored for m in dataset.samples()[0].annotation.markings]) == (("SA",), [0, 1, 1])


def test_a_result_is_used_once_the_user_has_corrected_it(cli, tmp_path):
    write_sample(tmp_path / "hand", "h", shape("SA"))
    for stem in ("edited", "untouched"):
        write_image(tmp_path / f"new/{stem}.jpg")
    assert cli("detect", tmp_path / "new", "--out", tmp_path / "new")[0] is None
    path = tmp_path / "new/edited.json"
    write_json(path, read_json(path) | {"shapes": [shape("DM")]})
    assert labels_of(load_dataset(tmp_path)) == {"h": ["SA"], "edited": ["DM"]}
    assert labels_of(load_dataset(tmp_path / "new")) == {"edited": ["DM"], "untouched": []}


@pytest.mark.parametrize("stated", ["/data/upload/1/my%20road.jpg", "https://host.invalid/a/my%20road.jpg?key=1"])
def test_an_image_that_is_stated_by_its_address(tmp_path, stated):
    image = write_image(tmp_path / "images/my road.jpg")
    write_json(
        tmp_path / "result.json", {"images": [{"id": 0, "file_name": stated}], "annotations": [], "categories": []}
    )
    assert [sample.image_file for sample in load_dataset(tmp_path).samples()] == [image]
