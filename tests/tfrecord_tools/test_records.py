import gzip
import hashlib
import io
import os
import shutil
import sys

import cv2
import numpy as np
import pytest
import shapely
from helpers import iou, marking, rectangle, shape, visible_files, write_json, write_sample
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from roadmark import RoadmarkError, load_dataset, write_records
from roadmark.core.markings import ANY_CLASS, Marking
from roadmark.core.polygons import area, outlines_of
from roadmark.core.taxonomy import CEYMO, Taxonomy
from roadmark.datasets.copies import scene_of
from roadmark.ipt.camera import Camera
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.data.dataset_or_records import DataSource
from roadmark.tfrecord_tools import writing
from roadmark.tfrecord_tools.label_maps import classes_by_id, encode_label_map, read_label_map
from roadmark.tfrecord_tools.reading import find_shards, read_records, shards_by_split
from roadmark.tfrecord_tools.record_files import read_record_files, write_record_file

LABEL_MAP = dict(enumerate(CEYMO.names, 1))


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
    assert [reread() for *_, reread in read_record_files([theirs])] == contents


def test_any_changed_or_missing_byte_of_a_record_file_is_noticed(tmp_path):
    write_record_file(path := tmp_path / "a.record", [b"paint"])
    whole = path.read_bytes()
    for at in range(1, len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(RoadmarkError, match="corrupt or cut off at record 1"):
                list(read_record_files([path]))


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


def foreign_record(path, image=None, **features):
    """One zebra in a picture of 200 by 100, as a script for the API writes it."""
    boxes = {f"object/bbox/{axis}{end}": [value] for axis in "xy" for end, value in (("min", 0.1), ("max", 0.3))}
    features = {"encoded": [image or picture()], "object/class/text": [b"zebra"], **boxes, **features}
    example = tf.train.Example()
    for key, values in features.items():
        kind = {bytes: "bytes_list", int: "int64_list", float: "float_list"}[type(values[0])]
        getattr(example.features.feature[f"image/{key}"], kind).value.extend(values)
    write_record_file(path, [example.SerializeToString()])
    return [path]


def picture(image_format="JPEG", orientation=1):
    exif, pixels, encoded = Image.Exif(), np.zeros((100, 200, 3), np.uint8), io.BytesIO()
    exif[0x0112], pixels[10:30, 20:60] = orientation, 255
    Image.fromarray(pixels).save(encoded, image_format, exif=exif)
    return encoded.getvalue()


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_a_records_exif_turn_is_ignored_as_tensorflow_does(image_format, orientation, tmp_path):
    (record,) = read_records(foreign_record(tmp_path / "a", picture(image_format, orientation)), {1: "zebra"}, False)
    assert record.size == (200, 100) and record.read_frame().pixels[12:28, 22:58].min() > 200
    assert record.annotation.markings[0].polygon == pytest.approx(rectangle(20, 10, 60, 30))


@pytest.mark.parametrize(
    ("key", "values", "ignored"),
    [
        ("is_crowd", [1], True),
        ("difficult", [1], True),
        ("group_of", [1], True),
        ("weight", [0.0], True),
        ("weight", [1.0], False),
        ("difficult", [0, 0, 0], False),
        ("truncated", [1], False),
    ],
)
def test_the_apis_flags_make_ignored_regions(key, values, ignored, tmp_path):
    (record,) = read_records(foreign_record(tmp_path / "a", **{f"object/{key}": values}), {1: "zebra"}, False)
    assert [each.ignored for each in record.annotation.markings] == [ignored] and bool(record.labels) != ignored


@pytest.mark.parametrize(
    ("key", "values", "cause"), [("weight", [-0.5], "weight of -0.5"), ("is_crowd", [0, 1], "one number for each")]
)
def test_flags_that_cannot_be_followed_are_refused(key, values, cause, tmp_path):
    with pytest.raises(RoadmarkError, match=f"a: record 1: .*{cause}"):
        read_records(foreign_record(tmp_path / "a", **{f"object/{key}": values}), {1: "zebra"}, False)


def test_another_weight_stays_with_its_object(tmp_path):
    (record,) = read_records(foreign_record(tmp_path / "a", **{"object/weight": [0.5]}), {1: "zebra"}, False)
    assert [(each.ignored, each.attributes) for each in record.annotation.markings] == [(False, {"weight": 0.5})]


@pytest.mark.parametrize("text", [b"c01", b"zebra"])
def test_a_record_may_use_a_name_or_a_display_name(text, tmp_path):
    (tmp_path / "map.pbtxt").write_text("item { id: 1 name: 'c00' } item { id: 2 name: 'c01' display_name: 'zebra' }")
    shards = foreign_record(tmp_path / "a", **{"object/class/text": [text], "object/class/label": [1]})
    assert read_records(shards, read_label_map(tmp_path / "map.pbtxt"), False)[0].labels == ["c01"]


def test_masks_of_both_kinds_keep_their_holes_and_an_empty_one_is_no_background(tmp_path):
    def read(mask):
        (record,) = read_records(foreign_record(tmp_path / "a", **{"object/mask": mask}), {1: "zebra"}, True)
        return [(round(area(each.polygon)), each.ignored) for each in record.annotation.markings]

    ring = np.zeros((100, 200), np.uint8)
    ring[10:30, 20:60], ring[15:25, 30:50] = 1, 0
    for mask in ([cv2.imencode(".png", ring)[1].tobytes()], ring.ravel().astype(float).tolist()):
        assert read(mask) == [(pytest.approx(600, abs=8), False)]
    assert read([0.0] * ring.size) == [(800, True)]


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_compressed_records(compression, tmp_path):
    contents = [np.random.default_rng(size).bytes(size) for size in (200_000, 0, 5)]
    with tf.io.TFRecordWriter(str(path := tmp_path / "train.record.gz"), compression) as writer:
        for content in contents:
            writer.write(content)
    path.write_bytes(whole := 2 * path.read_bytes())
    found = list(read_record_files(shards_by_split(tmp_path)["train"]))
    assert [reread() for *_, reread in reversed(found)] == 2 * contents[::-1]
    for damaged in (whole[:-3], whole[:999], gzip.compress(bytes(10**7)), gzip.compress(b"")):
        path.write_bytes(damaged)
        with pytest.raises(RoadmarkError, match="corrupt or cut off"):
            list(read_record_files([path]))


@pytest.mark.parametrize("cameras", [[], [Camera(((0, 0), (1, 0), (1, 1), (0, 1)))]])
def test_ignored_regions_and_holes_survive_views_and_mirrors(cameras, tmp_path):
    write_sample(tmp_path / "data", "a", shape("LA"))
    dataset, ring = load_dataset(tmp_path / "data"), shapely.box(32, 8, 56, 40) - shapely.box(40, 16, 48, 32)
    dataset.samples()[0].annotation.markings.extend(
        [
            Marking("DM", outlines_of(ring, holes=True)[0]),
            marking("SL", 0, 30, 9, 40, ignored=True),
            marking(ANY_CLASS, 0, 0, 9, 9, ignored=True),
        ]
    )
    write_records(dataset, tmp_path / "out", cameras=cameras, mirror=True)
    for record, arrow in zip(read_back(tmp_path / "out"), ["LA", "RA"], strict=True):
        markings = record.annotation.markings
        assert [(m.label, m.ignored) for m in markings] == [(arrow, 0), ("DM", 0), ("SL", 1), (ANY_CLASS, 1)]
        assert area(markings[1].polygon / record.size) == pytest.approx(ring.area / (64 * 48))
        assert [m.ignored for m in record.frame_annotation.markings] == [False, False, True, True]
        features = tf.train.Example.FromString(record.reread()).features.feature
        assert features["image/object/is_crowd"].int64_list.value == [0, 0, 1, 1]
        assert features["image/object/weight"].float_list.value == [1, 1, 0, 0]
        mask = np.array(Image.open(io.BytesIO(features["image/object/mask"].bytes_list.value[1])))
        assert mask.mean() == pytest.approx(ring.area / (64 * 48), rel=0.02)


def test_records_carry_their_taxonomy_and_a_twelfth_class_stops_no_mirroring(tmp_path):
    write_sample(tmp_path / "data", "a", shape("LA"))
    write_sample(tmp_path / "data", "b", shape("LA"), shape("box"))
    taxonomy = Taxonomy.declared([*CEYMO.names, "box"]).changed("box", kind="area")
    assert write_records(load_dataset(tmp_path / "data", taxonomy), tmp_path / "out", mirror=True).images == {
        "train": 3
    }
    assert DataSource(load_config("paint_net"), tmp_path / "out").taxonomy == taxonomy


def test_a_failure_leaves_the_earlier_records(split, tmp_path):
    write_records(dataset := load_dataset(split), tmp_path / "out")
    (split / "images/2.jpg").write_bytes(b"")
    with pytest.raises(RoadmarkError, match=r"2\.jpg: the file is empty"):
        write_records(dataset, tmp_path / "out", strict=True)
    assert len(read_back(tmp_path / "out")) == 11


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_utf8(tmp_path):
    write_sample(tmp_path / "data", os.fsdecode(b"stra\xdfe"), shape("SA"))
    write_records(load_dataset(tmp_path / "data"), tmp_path / "out", cameras=[Camera(((0, 0), (1, 0), (1, 1), (0, 1)))])
    assert read_back(tmp_path / "out")[0].annotation.image_path == "stra?e.jpg"
