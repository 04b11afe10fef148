import pytest
from helpers import (
    write_image,
    write_json,
    write_sample,
)

from roadmark import load_dataset
from roadmark.datasets.splits import split_named_within


def splits(root):
    dataset = load_dataset(root)
    assert dataset.problems == []
    return {split: sorted(sample.source.stem for sample in samples) for split, samples in dataset.splits.items()}


def write_coco(path, *names):
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    write_json(path, {"categories": [], "annotations": [], "images": images})


@pytest.mark.parametrize(
    ("split", "names"),
    [
        ("test", ["test_v2", "TestSet", "testA", "test-dev2017", "night_test", "held out", "Holdout (2)", "测试集"]),
        ("test", ["prueba", "val_test", "testing_images", "train_test_split", "testv2", "TESTDRIVE"]),
        ("val", ["dev", "Eval", "valid2", "validación", "val_from_train", "minival2014", "valv2"]),
        ("train", ["train_batch2", "Training Data", "trainval", "train_val", "extra_train", "Entraînement"]),
        ("train", ["trainv2", "trainaug", "trainvalv2"]),
        (None, ["contest", "latest", "constraint", "valley", "VOCdevkit", "device", "images"]),
    ],
)
def test_names(split, names):
    assert [split_named_within(name) for name in names] == [split] * len(names)


@pytest.mark.parametrize(
    "layout",
    [
        {"train": "train", "train_batch2": "train"},
        {"train_v2": "train", "test_v2": "test"},
        {"data/train": "train", "data/exam": "exam"},
        {"train/monday": "train", "train/monday_holdout": "test"},
        {"road_test/train": "train", "road_test/valid": "val"},
        {"test/train": "test", "dev/train": "train"},
        {"highway": "train", "train_station": "train"},
        {"city_train": "train", "city_exam": "city_exam"},
        {"monday": "train", "friday_test": "test"},
    ],
)
def test_folders(tmp_path, layout):
    expected = {}
    for number, (folder, split) in enumerate(layout.items()):
        write_sample(tmp_path / folder, str(number))
        expected.setdefault(split, []).append(str(number))
    assert splits(tmp_path) == expected


def test_only_a_plain_name_makes_the_root_a_test_set(tmp_path):
    for name in ("test_v2", "test_drive"):
        write_sample(tmp_path / name, "a")
    assert [*splits(tmp_path / "test_v2"), *splits(tmp_path / "test_drive")] == ["test", "train"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ImageSets/Main/test.txt", "b 1.v2.jpg\r\n"),
        ("ImageSets/Main/test_v2.txt", " b 1.v2 \n\n"),
        ("ImageSets/Main/zebra_test.txt", "b 1.v2 -1"),
        ("test.txt", "/home/me/data/JPEGImages/b 1.v2.JPG"),
        ("splits/holdout.lst", "..\\JPEGImages\\b 1.v2.png masks/b.png"),
        ("test_labels.csv", ',filename,class\n0,"b 1.v2.jpg",zebra'),
    ],
)
def test_lists(tmp_path, name, text):
    for stem in ("0", "b 1.v2"):
        write_sample(tmp_path / "JPEGImages", stem)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(text)
    assert splits(tmp_path) == {"train": ["0"], "test": ["b 1.v2"]}


def test_of_several_lists_the_furthest_from_training_wins(tmp_path):
    for stem in "abcd":
        write_sample(tmp_path, stem)
    for name, text in {"val": "b", "trainval": "a\nb\nc", "test": "c", "final_exam": "d"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    assert splits(tmp_path) == {"train": ["a"], "val": ["b"], "test": ["c"], "unlisted": ["d"]}


def test_a_list_takes_images_out_of_a_training_folder_but_not_their_namesakes(tmp_path):
    for folder, stem in [("train", "1"), ("train", "2"), ("test", "1")]:
        write_sample(tmp_path / folder, stem)
    (tmp_path / "test.txt").write_text("1")
    (tmp_path / "val.txt").write_text("2")
    assert splits(tmp_path) == {"train": ["1"], "val": ["2"], "test": ["1"]}


def test_an_image_in_a_test_folder_stays_there_whichever_file_labels_it(tmp_path):
    for name in ("train/a.jpg", "test/b.jpg"):
        write_image(tmp_path / "images" / name)
    write_coco(tmp_path / "train.json", "images/train/a.jpg", "images/test/b.jpg")
    assert splits(tmp_path) == {"train": ["a"], "test": ["b"]}


def test_coco_files_name_their_splits(tmp_path):
    for stem in "abc":
        write_image(tmp_path / f"images/{stem}.jpg")
    for name, stems in {"train": "ab", "instances_test_v2": "b", "exam": "c"}.items():
        write_coco(tmp_path / f"annotations/{name}.json", *(f"{stem}.jpg" for stem in stems))
    assert splits(tmp_path) == {"train": ["a"], "test": ["b"], "exam": ["c"]}
