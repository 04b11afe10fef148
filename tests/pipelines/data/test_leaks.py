import shutil
from pathlib import Path

import cv2
import pytest
from helpers import marking, shape, write_json, write_sample
from hypothesis import given
from hypothesis import strategies as st
from pictures import fingerprint, landscape, video

from roadmark import RoadmarkError, load_dataset, write_records
from roadmark.core.markings import Annotation
from roadmark.datasets.copies import Fingerprint, find_copies, scene_of
from roadmark.ipt.camera import Camera
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.data.dataset_or_records import DataSource
from roadmark.pipelines.data.leaks import fingerprints
from roadmark.pipelines.data.validation_split import split_off_validation
from roadmark.tfrecord_tools.reading import Record


def record(picture, label="SA"):
    return Record(Annotation([marking(label, 0, 0, 1, 1)]), Path(), bytes, (9, 9), picture)


def names(records):
    return [each.fingerprint.name for each in records]


@given(st.lists(st.tuples(st.sampled_from(["SA", "LA", "RA", "DM"]), st.integers(1, 3)), min_size=1, max_size=60))
def test_validation_takes_whole_scenes_and_every_class(scenes):
    records = [
        record(Fingerprint(f"{number}{letter}.jpg", bytes([number] * 1024)), label)
        for number, (label, frames) in enumerate(scenes)
        for letter in ["", "a", "b"][:frames]
    ]
    training, validation = split_off_validation(records, 0.1)
    labels = [label for label, _ in scenes]
    assert not set(map(scene_of, names(validation))) & set(map(scene_of, names(training)))
    assert {each.labels[0] for each in training} == set(labels) and len(training + validation) == len(records)
    assert {each.labels[0] for each in validation} == {label for label in labels if labels.count(label) > 1}


@pytest.mark.parametrize("videos", ["ab", "abcde"])
def test_the_frames_of_one_video_never_land_on_both_sides(videos):
    records = [
        record(fingerprint(f"{name}_{number}.jpg", frame))
        for seed, name in enumerate(videos)
        for number, frame in enumerate(video(seed, 20, step=2))
    ]
    training, validation = ({name[0] for name in names(side)} for side in split_off_validation(records, 0.1))
    assert len(validation) == 1 and training == set(videos) - validation


def test_one_long_video_gives_stretches_with_a_gap_around_them():
    records = [record(fingerprint(f"{number}.jpg", frame)) for number, frame in enumerate(video(0, 200))]
    training, validation = split_off_validation(records, 0.1)
    numbers = [[int(name[:-4]) for name in names(side)] for side in (training, validation)]
    assert len(training) > 120 and len(validation) == 20
    assert min(abs(one - other) for one in numbers[0] for other in numbers[1]) > 5
    assert not find_copies(fingerprints(validation), fingerprints(training), by_name=False)


def write_roads(root, **splits):
    for split, seeds in splits.items():
        for seed in seeds:
            write_json(root / split / f"{split}-{seed}.json", {"shapes": [shape("LA", 40, 80, 60, 100)]})
            size = (320, 240) if split == "train" else (160, 120)
            cv2.imwrite(root / split / f"{split}-{seed}.jpg", cv2.resize(landscape(seed), size))
    return root


def read(data, scratch, override=""):
    source = DataSource(load_config("paint_net", override), data)
    source.write_missing_records(scratch, [Camera(((0, 0.3), (1, 0.3), (1, 1), (0, 1)))] if "IPT" in override else ())
    return DataSource(source.config).records  # as the config that a run stores gives them


@pytest.mark.parametrize("given_as", ["dataset", "records", "birds_eye"])
def test_copies_stay_out_of_validation_and_test_images_out_of_both(given_as, tmp_path, caplog):
    data = write_roads(tmp_path / "data", train=[1, 2, 3], val=[2, 4, 5], test=[3, 5, 6])
    if given_as == "records":
        data = write_records(load_dataset(data), tmp_path / "records", mirror=True).folder
    view = "view: IPT" * (given_as == "birds_eye")
    records = read(data, tmp_path / "out", f"train_input_reader {{ mirrored_copies: true {view} }}")
    found = records.read(True)
    assert names(found.training) == [f"train-{n}{copy}.jpg" for n in (1, 2) for copy in ("", ".mirrored")]
    assert names(found.validation) == ["val-4.jpg"] and "val-2.jpg" not in names(records.read_validation(True))
    assert "train-3.jpg is a copy of test-3.jpg" in caplog.text and "val-2.jpg is a copy of train-2.jpg" in caplog.text


def test_a_validation_split_that_is_all_copies_is_replaced_and_a_test_split_refused(tmp_path):
    data = write_roads(tmp_path / "data", train=range(4), val=[0, 1])
    found = read(data, tmp_path / "out").read(True)
    assert (len(found.training), len(found.validation)) == (3, 1) and names(found.validation)[0].startswith("train")
    shutil.copytree(data / "train", data / "test", ignore=shutil.ignore_patterns("*.json"))
    with pytest.raises(RoadmarkError, match="every training image is a copy"):
        read(data, tmp_path / "out").read(True)


def test_a_split_of_another_name_is_named_and_treated_as_a_test(tmp_path, caplog):
    found = read(write_roads(tmp_path / "data", train=[1, 2], val=[3], night=[2, 4]), tmp_path / "out").read(True)
    assert names(found.training) == ["train-1.jpg"] and "Not used, as it may be a test set: night (2" in caplog.text


def test_check_names_copies_across_splits(cli, tmp_path):
    data = write_roads(tmp_path / "data", train=[1, 2, 3], val=[2, 4], test=[3, 6])
    error, printed = cli("check", data, "--out", tmp_path / "out")
    expected = ["val/val-2.jpg (val) is a copy of train/train-2.jpg (train)"]
    expected += ["train/train-3.jpg (train) is a copy of test/test-3.jpg (test)"]
    assert error is None and all(line in printed for line in expected)
    assert (tmp_path / "out/copies.txt").read_text().splitlines() == expected


def test_check_names_placeholders_but_training_keeps_them(cli, tmp_path):
    for name in ("train/a", "train/b", "test/c"):
        write_sample(tmp_path / "data", name, shape("SA"))
    printed = cli("check", tmp_path / "data", "--out", tmp_path / "out")[1]
    assert "placeholders: 2 (train/a.jpg = test/c.jpg, train/b.jpg = test/c.jpg)" in printed
    assert "No problems" not in printed
    found = read(tmp_path / "data", tmp_path / "records").read(True)
    assert len(found.training + found.validation) == 2


@pytest.mark.parametrize("files", [["train/a", "test/c"], ["train/1", "train/2", "test/1", "test/2"]])
def test_a_dataset_of_one_plain_picture_is_not_refused(files, tmp_path):
    for name in files:
        write_sample(tmp_path / "data", name, shape("SA"))
    found = read(tmp_path / "data", tmp_path / "records").read(True)
    assert len(found.training + found.validation) == len(files) / 2


def test_a_run_keeps_the_validation_images_that_it_began_with(tmp_path):
    for number, frame in enumerate(video(0, 40)):
        write_json(tmp_path / f"data/{number}.json", {"shapes": [shape("LA", 40, 80, 60, 100)]})
        cv2.imwrite(tmp_path / f"data/{number}.jpg", frame)
    records = read(tmp_path / "data", tmp_path / "records")
    first = records.read(True, {})
    as_released = ["13.jpg", "29.jpg", "39.jpg", "8.jpg", "9.jpg"]
    assert sorted(names(first.validation)) == as_released != sorted(names(records.read(True).validation))
    stored = {side: [(record.image_checksum, 0) for record in own] for side, own in vars(first).items()}
    again = records.read(True, stored)
    assert (names(again.training), names(again.validation)) == (names(first.training), names(first.validation))
