import hashlib
import io
import shutil

import numpy as np
import pytest
from helpers import iou, marking, rectangle, shape, visible_files, write_json, write_sample
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from roadmark import RoadmarkError, load_dataset, write_records
from roadmark.core.classes import CEYMO_CLASSES
from roadmark.core.markings import Annotation
from roadmark.ipt.camera import Camera
from roadmark.nets.tensorflow import tf
from roadmark.tfrecord_tools import writing
from roadmark.tfrecord_tools.label_maps import classes_by_id, encode_label_map, read_label_map
from roadmark.tfrecord_tools.reading import find_shards, read_records
from roadmark.tfrecord_tools.record_files import read_record_file, write_record_file
from roadmark.tfrecord_tools.splitting import choose_validation, scene_of

LABEL_MAP = dict(enumerate(CEYMO_CLASSES, 1))


def read_back(folder, split="train", needs_outlines=True):
    return read_records(
        find_shards([f"{folder}/{split}.record*"]), read_label_map(folder / "label_map.pbtxt"), needs_outlines
    )


@pytest.fixture
def serialized(tmp_path):
    shapes = [
        shape("DM", 16, 12, 32, 24),
        shape("PC", -9, 40, 8, 60, group_id=0),
        shape("PC", 56, 40, 64, 44, group_id=0),
        shape("SA", 70, 0, 80, 9),
    ]
    write_sample(tmp_path / "data", "a", *shapes, category="rain", camera=2, vehicle="van")
    assert write_records(load_dataset(tmp_path / "data"), tmp_path / "out").dropped_shapes == 1
    return next(iter(tf.data.TFRecordDataset(str(tmp_path / "out/train.record-00000-of-00001")))).numpy()


def test_model_gardens_decoder_reads_the_records(serialized, tmp_path):
    from official.vision.dataloaders.tf_example_decoder import TfExampleDecoder

    decoded = {key: value.numpy() for key, value in TfExampleDecoder(include_mask=True).decode(serialized).items()}
    assert decoded["image"].shape == (48, 64, 3) and int(decoded["source_id"]) == 1
    assert decoded["groundtruth_classes"].tolist() == [6, 7]
    assert decoded["groundtruth_boxes"] == pytest.approx(np.array([[0.25, 0.25, 0.5, 0.5], [40 / 48, 0, 1, 1]]))
    expected = np.zeros((2, 48, 64))
    expected[0, 12:24, 16:32] = expected[1, 40:, :8] = expected[1, 40:44, 56:] = 1
    assert np.array_equal(decoded["groundtruth_instance_masks"], expected)
    features = tf.train.Example.FromString(serialized).features.feature
    digest = hashlib.sha256((tmp_path / "data/a.jpg").read_bytes()).hexdigest()
    assert features["image/key/sha256"].bytes_list.value[0].decode() == digest
    assert np.array_equal(Image.open(io.BytesIO(features["image/object/mask"].bytes_list.value[0])), expected[0])


@given(st.lists(st.binary(max_size=300), min_size=1, max_size=4))
def test_record_files_are_tensorflows_byte_for_byte(tmp_path_factory, contents):
    ours, theirs = (tmp_path_factory.getbasetemp() / name for name in ("ours.record", "theirs.record"))
    write_record_file(ours, contents)
    with tf.io.TFRecordWriter(str(theirs)) as writer:
        for content in contents:
            writer.write(content)
    whole = theirs.read_bytes()
    assert ours.read_bytes() == whole
    assert [whole[start : start + len(content)] for start, content in read_record_file(theirs)] == contents


def test_any_changed_or_missing_byte_of_a_record_file_is_noticed(tmp_path):
    write_record_file(path := tmp_path / "a.record", [b"paint"])
    whole = path.read_bytes()
    for at in range(1, len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(RoadmarkError, match="corrupt or cut off at record 1"):
                list(read_record_file(path))


def test_records_keep_polygons_and_tags(serialized, tmp_path):
    (record,) = read_back(tmp_path / "out")
    assert [(each.label, each.group) for each in record.annotation.markings] == [("DM", 0), ("PC", 1), ("PC", 1)]
    assert record.annotation.markings[0].polygon == pytest.approx(rectangle(16, 12, 32, 24))
    assert (record.annotation.scenario, record.annotation.camera, record.annotation.vehicle) == ("rain", "2", "van")


def as_others_write(serialized, path, without=(), scale=1):
    example = tf.train.Example.FromString(serialized)
    features = example.features.feature
    for key in [key for key in features if key.startswith(("roadmark", "image/polygon", *without))]:
        del features[key]
    values = features["image/object/bbox/xmax"].float_list.value
    values[:] = [value * scale for value in values]
    with tf.io.TFRecordWriter(str(path)) as writer:
        writer.write(example.SerializeToString())
    return [path]


def test_others_records_give_outlines_from_masks_or_boxes(serialized, tmp_path):
    path = tmp_path / "other.record"
    (record,) = read_records(as_others_write(serialized, path, ["image/object/class/text"]), LABEL_MAP, True)
    assert [each.label for each in record.annotation.markings] == ["DM", "PC", "PC"]
    assert iou(record.annotation.markings[0].polygon, rectangle(16, 12, 32, 24)) == 1
    (record,) = read_records(as_others_write(serialized, path, ["image/object/mask"]), LABEL_MAP, False)
    assert record.annotation.markings[1].polygon == pytest.approx(rectangle(0, 40, 64, 48))
    with pytest.raises(RoadmarkError, match=r"other\.record: record 1: it lacks a PNG"):
        read_records([path], LABEL_MAP, True)
    with pytest.raises(RoadmarkError, match="not in pixels"):
        read_records(as_others_write(serialized, path, scale=64), LABEL_MAP, False)
    with pytest.raises(RoadmarkError, match="unknown label 'DM'"):
        read_records(as_others_write(serialized, path), {1: "cat"}, False)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:-3], "cut off"),
        (lambda data: data[:999] + b"??" + data[1001:], "corrupt"),
    ],
)
def test_damaged_records_are_refused(records, tmp_path, damage, cause):
    shard = shutil.copytree(records, tmp_path / "copy") / "train.record-00000-of-00001"
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(RoadmarkError, match=rf"train\.record-00000-of-00001: .*{cause}"):
        read_back(shard.parent)


def test_old_shards_never_mix_with_new_ones(roads, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(writing, "IMAGES_PER_SHARD", 20)
        assert write_records(load_dataset(roads), tmp_path).images == {"test": 11, "train": 33}
    assert len(read_back(tmp_path)) == 33
    (tmp_path / "train.record-00001-of-00002").unlink()
    with pytest.raises(RoadmarkError, match=r"missing train\.record-00001-of-00002"):
        read_back(tmp_path)
    write_records(load_dataset(roads / "train"), tmp_path)
    assert visible_files(tmp_path) == ["label_map.pbtxt", "train.record-00000-of-00001"]
    (tmp_path / "train.record").write_bytes(b"the user's")
    with pytest.raises(RoadmarkError, match=r"holds train\.record,"):
        write_records(load_dataset(roads), tmp_path)


def test_a_bad_image_is_named_and_the_rest_are_written(cli, split, tmp_path):
    (split / "images/2.jpg").write_bytes(b"")
    error, _ = cli("records", split, "--out", tmp_path / "out")
    assert "2.jpg: the file is empty" in error and len(read_back(tmp_path / "out")) == 10


def test_a_rotated_image_is_stored_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (48, 64)).save(tmp_path / "a.jpg", exif=exif)
    write_json(tmp_path / "a.json", {"shapes": [shape("SA")], "imageWidth": 64, "imageHeight": 48})
    write_records(load_dataset(tmp_path), tmp_path / "out")
    example = tf.train.Example.FromString(
        next(iter(tf.data.TFRecordDataset(find_shards([f"{tmp_path}/out/*.record*"])))).numpy()
    )
    assert tf.io.decode_jpeg(example.features.feature["image/encoded"].bytes_list.value[0]).shape == (48, 64, 3)


def test_birds_eye_records_carry_their_view_and_count_what_it_loses(tmp_path):
    upper, lower = (
        Camera(((0, y), (1, y), (1, y + 0.5), (0, y + 0.5)), camera=name) for y, name in ((0, "1"), (0.5, "2"))
    )
    for name in "12":
        write_sample(tmp_path / "data", name, shape("SA", 0, 0, 32, 12), shape("DM", 0, 36, 32, 48), camera=int(name))
    summary = write_records(load_dataset(tmp_path / "data"), tmp_path / "out", cameras=[upper, lower])
    first, second = read_back(tmp_path / "out")
    assert (summary.dropped_shapes, first.origin.camera, second.origin.camera) == (2, upper, lower)
    assert iou(second.annotation.markings[0].polygon, rectangle(0, 320, 320, 640)) == pytest.approx(1)
    assert [each.label for each in second.frame_annotation.markings] == ["SA", "DM"]


def test_mirrored_copies_are_of_training_images_with_arrows_and_no_text(tmp_path):
    for split in ("train", "test"):
        for stem, labels in {"arrow": ["LA", "DM"], "text": ["LA", "SL"], "plain": ["DM"]}.items():
            write_sample(tmp_path / split, stem, *map(shape, labels))
    assert write_records(load_dataset(tmp_path), tmp_path / "out", mirror=True).images == {"test": 3, "train": 4}
    (copy,) = [record.annotation for record in read_back(tmp_path / "out") if record.is_mirrored_copy]
    assert [each.label for each in copy.markings] == ["RA", "DM"]
    assert iou(copy.markings[0].polygon, rectangle(34, 10, 54, 20)) == pytest.approx(1)
    assert scene_of(copy.image_path) == scene_of("arrow.jpg")


def test_label_maps(tmp_path):
    path = tmp_path / "map.pbtxt"
    path.write_text(
        "item { id: 5 name: 'b' }\r\nitem{name:'background' id:0} item { id: 2 name: '/m/1' display_name: 'é' }",
        "utf-8-sig",
    )
    assert read_label_map(path) == {2: "é", 5: "b"}
    assert classes_by_id(read_label_map(path)) == ("1", "é", "3", "4", "b")
    path.write_bytes(encode_label_map(["it's", '停"止']))
    assert read_label_map(path) == {1: "it's", 2: '停"止'}
    path.write_text("item { id: 1 name: 'a' } item { id: 1 name: 'b' }")
    with pytest.raises(RoadmarkError, match="both have id 1"):
        read_label_map(path)


def test_frames_of_a_scene():
    assert {scene_of(name) for name in ["141.jpg", "141a.jpg", "141b_jpg.rf.05f3.jpg"]} == {"141"}
    assert scene_of("road.jpg") != scene_of("roam.jpg")


@given(st.lists(st.tuples(st.sampled_from(CEYMO_CLASSES[:4]), st.integers(1, 3)), min_size=1, max_size=60))
def test_validation_takes_whole_scenes_and_every_class(scenes):
    annotations = [
        Annotation([marking(label, 0, 0, 1, 1)], image_path=f"{number}{letter}.jpg")
        for number, (label, frames) in enumerate(scenes)
        for letter in ["", "a", "b"][:frames]
    ]
    held = choose_validation(annotations, 0.1)
    validation, training = ([a for i, a in enumerate(annotations) if (i in held) == side] for side in (True, False))
    labels = [label for label, _ in scenes]
    assert not {scene_of(a.image_path) for a in validation} & {scene_of(a.image_path) for a in training}
    assert {a.markings[0].label for a in training} == set(labels)
    assert {a.markings[0].label for a in validation} == {label for label in labels if labels.count(label) > 1}
