import io

import pytest
from helpers import labels_of, rectangle
from PIL import Image

from roadmark import RoadmarkError, evaluate, load_dataset, write_records
from roadmark.tfrecord_tools import example_pb2
from roadmark.tfrecord_tools.record_files import write_record_file


def api_example(name, orientation=1, text=b""):
    """As a script for the API writes it: a box, and no mask."""
    (exif := Image.Exif())[0x0112] = orientation
    Image.new("RGB", (64, 48)).save(encoded := io.BytesIO(), "JPEG", exif=exif)
    features = (example := example_pb2.Example()).features.feature
    for key, value in {"encoded": encoded.getvalue(), "filename": name.encode(), "object/class/text": text}.items():
        features[f"image/{key}"].bytes_list.value.append(value)
    features["image/object/class/label"].int64_list.value.append(2)
    for edge, value in {"xmin": 0.25, "ymin": 0.5, "xmax": 0.5, "ymax": 1}.items():
        features[f"image/object/bbox/{edge}"].float_list.value.append(value)
    return example.SerializeToString()


def test_own_records_give_back_their_dataset(roads, records):
    original, back = load_dataset(roads), load_dataset(records)
    assert (labels_of(back), back.classes, set(back.splits)) == (
        labels_of(original),
        original.classes,
        {"train", "test"},
    )
    assert back.splits["test"][3].read_image()[0] == original.splits["test"][3].read_image()[0]
    assert evaluate(records, roads / "test/polygon_annotations", iou_threshold=0.95).overall.f1 == 1


def test_roboflows_layout_with_ids_and_a_turned_image(tmp_path, cli):
    for split in ("train", "valid"):
        (folder := tmp_path / "in" / split).mkdir(parents=True)
        write_record_file(folder / "paint.tfrecord", [api_example(f"C:\\roads\\{split}.jpg", orientation=6)])
        (folder / "paint_label_map.pbtxt").write_text('item { id: 1 name: "zebra" } item { id: 2 name: "arrow" }')
    assert cli("convert", tmp_path / "in", "--to", "voc", "--out", tmp_path / "out")[0] is None
    dataset = load_dataset(tmp_path / "out")
    assert labels_of(dataset) == {"train": ["arrow"], "valid": ["arrow"]}
    sample = dataset.splits["val"][0]
    assert sample.read_image()[1].size == (64, 48)
    assert sample.annotation.markings[0].polygon == pytest.approx(rectangle(16, 24, 32, 48))


def test_one_file_without_a_label_map_and_cut_off(tmp_path):
    write_record_file(path := tmp_path / "all.record", [api_example("a.jpg", text=b"arrow")] * 3)
    path.write_bytes(path.read_bytes()[:-9])
    dataset = load_dataset(path)
    assert list(labels_of(dataset).values()) == [["arrow"]] * 2 and "cut off at record 3" in dataset.problems[0]


def test_birds_eye_records_never_pass_for_frames(roads, tmp_path):
    write_records(load_dataset(roads / "test"), tmp_path / "ipt", view="ipt")
    with pytest.raises(RoadmarkError, match="bird's-eye view already"):
        write_records(load_dataset(tmp_path / "ipt"), tmp_path / "again")
    assert evaluate(tmp_path / "ipt", roads / "test/polygon_annotations").overall.f1 == 1
