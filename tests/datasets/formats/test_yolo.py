import numpy as np
import pytest
import yaml
from helpers import labels_of, rectangle, shape, visible_files, write_image, write_sample
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from roadmark import RoadmarkError, convert_dataset, load_dataset
from roadmark.core.markings import Annotation, Marking
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import yolo
from roadmark.datasets.formats.yolo_settings import Settings

BOX = "1 0.5 0.25 0.25 0.25\n"  # in an image of 64x48, from (24, 6) to (40, 18)
NAMES = "names: [zebra, arrow]\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            write_image(root / name)
        else:
            (root / name).write_text(text)
    return root


def labelled(*folders):
    return {
        name: text
        for folder in folders
        for name, text in [(f"{folder}.jpg", None), (f"{folder.replace('images', 'labels')}.txt", BOX)]
    }


def splits_of(path):
    return {split: [sample.name for sample in samples] for split, samples in load_dataset(path).splits.items()}


@pytest.mark.parametrize(
    "names",
    [
        {"data.yaml": NAMES},
        {"data.yaml": "nc: 2\nnames:\n  1: arrow  # of any kind\n  0: zebra\n"},
        {"roads.yml": "names:\n\t- zebra\n\t- arrow\n"},
        {"obj.names": "zebra\r\narrow\r\n\r\n"},
        {"labels/classes.txt": "zebra\narrow"},
    ],
)
def test_names_in_each_usual_form_keep_their_order(tmp_path, names):
    dataset = load_dataset(write(tmp_path, labelled("images/a") | names))
    (marking,) = dataset.samples()[0].annotation.markings
    assert (dataset.classes, marking.label, dataset.problems) == (("zebra", "arrow"), "arrow", [])
    assert marking.polygon == pytest.approx(rectangle(24, 6, 40, 18))


def test_names_that_yaml_would_take_for_flags_and_numbers(tmp_path):
    assert load_dataset(write(tmp_path, labelled("a") | {"data.yaml": "names: [no, 050]"})).classes == ("no", "050")


def test_without_names_a_label_map_gives_them(tmp_path):
    write(tmp_path, labelled("deep/in/set/a"))
    assert labels_of(load_dataset(tmp_path / "deep/in/set")) == {"a": ["1"]}
    assert labels_of(load_dataset(tmp_path / "deep/in/set", ["zebra", "arrow"])) == {"a": ["arrow"]}


@pytest.mark.parametrize(
    "places",
    [
        "path: /content/drive/MyDrive/roads\ntrain: images/day\nval: images/dusk",
        "path: C:\\Users\\me\\roads\ntrain: [images\\day]\nval: images\\dusk\ntest:",
        "train: ../images/day\nval: /home/me/roads/images/dusk/",
        "path: ../datasets/roads\ntrain: first.txt\nval: second.txt",
    ],
)
def test_splits_follow_a_data_yaml_from_another_machine(tmp_path, places):
    lists = {"first.txt": "./images/day/a.jpg\n", "second.txt": "/data/images/dusk/b.jpg\n"}
    files = labelled("images/day/a", "images/day/c", "images/dusk/b") | lists | {"data.yaml": f"{NAMES}{places}"}
    expected = {"train": ["a"], "unlisted": ["c"]} if "first" in places else {"train": ["a", "c"]}
    assert splits_of(write(tmp_path, files)) == splits_of(tmp_path / "data.yaml") == expected | {"val": ["b"]}


def test_a_data_yaml_apart_from_its_dataset(tmp_path):
    settings = {"cfg/data.yaml": f"{NAMES}path: ../roads\ntrain: images/x\nval: images/x"}
    assert splits_of(write(tmp_path, labelled("roads/images/x/a") | settings) / "cfg/data.yaml") == {"train": ["a"]}


def test_one_split_finds_the_names_above_it(tmp_path):
    write(tmp_path, labelled("test/images/a") | {"data.yaml": NAMES})
    assert labels_of(load_dataset(tmp_path / "test")) == {"a": ["arrow"]}


def test_darknets_layout_with_an_empty_file(tmp_path):
    files = labelled("obj/a", "obj/b") | {"obj/b.txt": "", "obj.names": "zebra\narrow\n", "README.txt": "Hello"}
    dataset = load_dataset(write(tmp_path, files | {"train.txt": "data/obj/a.jpg", "valid.txt": "data/obj/b.jpg"}))
    assert (list(dataset.splits), labels_of(dataset)) == (["train", "val"], {"a": ["arrow"], "b": []})


def test_an_image_without_a_file_is_background_only_among_labelled_ones(tmp_path):
    files = labelled("images/train/a", "images/train/b") | dict.fromkeys(["images/train/c.jpg", "images/test/d.jpg"])
    dataset = load_dataset(write(tmp_path, files | {"data.yaml": f"{NAMES}train: images/train"}))
    assert (labels_of(dataset)["c"], [path.name for path in dataset.unlabelled_images]) == ([], ["d.jpg"])


def test_labels_are_for_the_upright_image(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    write_image(write(tmp_path, labelled("a") | {"data.yaml": NAMES}) / "a.jpg", exif=exif)
    assert load_dataset(tmp_path).samples()[0].annotation.markings[0].polygon[0] == pytest.approx([18, 8])


@pytest.mark.parametrize("row", ["1.0\t0.5 .25 2.5e-1 0.25  ", "1 0,5 0,25 0,25 0,25", "1,0.5,0.25,0.25,0.25"])
def test_rows_as_other_programs_write_them(row):
    (marking,) = yolo.parse(f"\n{row}\n\n", Settings()).in_pixels((64, 48)).markings
    assert marking.polygon == pytest.approx(rectangle(24, 6, 40, 18))


def test_scores_polygons_and_keypoints():
    box, polygon = yolo.parse("0 .5 .5 .2 .2 .9\n1 0 0 1 0 1 1 .8", Settings()).markings
    assert (box.score, box.is_box, polygon.score, polygon.polygon.tolist()) == (
        0.9,
        True,
        0.8,
        [[0, 0], [1, 0], [1, 1]],
    )
    assert yolo.parse("0 .5 .5 .2 .2 .4 .4 2 .6 .6 2", Settings(has_keypoints=True)).markings[0].is_box


def test_a_prediction_with_an_empty_mask_is_skipped():
    annotation = yolo.parse("1 0.31\n0 0 0 1 0 1 1 0.8\n", Settings())
    assert ([each.score for each in annotation.markings], annotation.skipped_shapes) == ([0.8], ["empty mask"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 32 12 16 12", "not be pixels"),
        ("0 0.5 nan 0.1 0.1", "from 0 to 1"),
        ("arrow 0.5 0.5 0.1 0.1", "not a YOLO row"),
        ("0 0.5 0.5", "not a YOLO row"),
        ("0 0.5", "not a YOLO row"),
        ("2 0.5 0.5 0.1 0.1", "class 2 is not among the 2"),
    ],
)
def test_a_bad_file_is_named_and_is_no_background(tmp_path, row, cause):
    files = labelled("images/a", "images/b") | {"labels/b.txt": BOX + row, "data.yaml": f"{NAMES}train: images"}
    dataset = load_dataset(write(tmp_path, files))
    assert list(labels_of(dataset)) == ["a"]
    assert "b.txt: line 2" in dataset.problems[0] and cause in dataset.problems[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"data.yaml": "names: [a"}, "not valid YAML"),
        ({"data.yaml": "names: {x: a}"}, "must be a list"),
        ({"data.yaml": NAMES, "other.yaml": "names: [x, y]"}, "different classes"),
    ],
)
def test_bad_names_are_refused(tmp_path, files, cause):
    with pytest.raises(RoadmarkError, match=rf"data\.yaml.*{cause}"):
        load_dataset(write(tmp_path, labelled("a") | files))


def test_what_is_written_suits_ultralytics(tmp_path, caplog):
    triangle = {"label": "zebra", "points": [[0, 0], [32, 0], [0, 24]]}
    write_sample(tmp_path / "in/train", "a", shape("stop", 48, 0, 80, 12, score=0.5), shape("ignore"))
    write_sample(tmp_path / "in/test", "b")
    convert_dataset(load_dataset(tmp_path / "in"), "yolo", tmp_path / "out")
    assert (tmp_path / "out/train/labels/a.txt").read_text() == "0 0.875000 0.125000 0.250000 0.250000\n"
    settings = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert settings == {"train": "train/images", "test": "test/images", "val": "train/images", "names": {0: "stop"}}
    assert "test/labels/b.txt" in visible_files(tmp_path / "out")
    assert "ignored regions (1 of 2 images); scores" in caplog.text
    assert splits_of(tmp_path / "out") == {"test": ["b"], "train": ["a"]}
    # It takes no boxes among polygons.
    write_sample(tmp_path / "in/test", "b", triangle)
    convert_dataset(load_dataset(tmp_path / "in"), "yolo", tmp_path / "out")
    assert len((tmp_path / "out/train/labels/a.txt").read_text().split()) == 9


@given(st.integers(3, 12), st.integers(0, 1000), st.tuples(st.integers(50, 4000), st.integers(50, 4000)))
def test_a_polygon_comes_back_within_a_hundredth_of_a_pixel(count, seed, size):
    angles = (np.arange(count) + np.random.default_rng(seed).random(count) / 2) * 2 * np.pi / count
    polygon = (0.5 + 0.4 * np.column_stack([np.cos(angles), np.sin(angles)])) * size
    text = yolo.FORMAT.encode([Annotation([Marking("a", polygon)], size)], Taxonomy.own("a")).decode()
    assert yolo.parse(text, Settings()).in_pixels(size).markings[0].polygon == pytest.approx(polygon, abs=0.01)


def test_predictions_that_ultralytics_left_are_no_labels(tmp_path):
    runs = labelled("runs/detect/predict/images/x") | {"runs/detect/val/labels/a.txt": "0 .5 .5 .1 .1 .01"}
    dataset = load_dataset(write(tmp_path, labelled("valid/images/a") | runs | {"data.yaml": NAMES}))
    assert (labels_of(dataset), dataset.problems) == ({"a": ["arrow"]}, [])


def test_a_data_yaml_that_is_named_leads_where_it_says_and_names_what_is_missing(tmp_path, caplog):
    settings = {"v1/v2.yaml": f"{NAMES}path: {tmp_path}/v2\ntrain: splits/a.txt\nval: gone.txt"}
    lists = {"v1/splits/a.txt": "images/old.jpg", "v2/splits/a.txt": "images/new.jpg"}
    write(tmp_path, labelled("v1/images/old", "v2/images/new") | lists | settings)
    assert splits_of(tmp_path / "v1/v2.yaml") == {"train": ["new"]} and "not found: gone.txt" in caplog.text


def test_names_above_another_kind_of_folder_are_not_taken(tmp_path):
    write(tmp_path, labelled("found/a") | {"classes.txt": "x\ny"})
    assert labels_of(load_dataset(tmp_path / "found", ["zebra", "arrow"])) == {"a": ["arrow"]}


def test_a_tracked_box_is_no_triangle():
    assert [(m.is_box, m.score) for m in yolo.parse("0 .5 .5 .2 .2 .9 1\n0 .1 .1 .9 .1 .5 1", Settings()).markings] == [
        (True, 0.9),
        (False, None),
    ]


def test_the_classes_numbers_survive_cvat(tmp_path):
    convert_dataset(
        load_dataset(write(tmp_path / "in", labelled("a") | {"data.yaml": NAMES})), "cvat", tmp_path / "xml"
    )
    assert load_dataset(tmp_path / "xml").classes == ("zebra", "arrow")
