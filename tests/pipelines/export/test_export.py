import os
import shutil
import sys

import numpy as np
import pytest
from helpers import iou, read_json, visible_files, write_json

import roadmark
from roadmark import Detector, RoadmarkError
from roadmark.nets.tensorflow import tf


def test_an_export_carries_all_it_needs_and_no_path(exported, tuned):
    names = [
        "checkpoint/weights.safetensors",
        "label_map.pbtxt",
        "model_int8.tflite",
        "pipeline.config",
        "saved_model/saved_model.pb",
    ]
    assert set(names) <= set(visible_files(exported))
    check = read_json(exported / "metadata.json")["int8_check"]
    assert check["agreement"] > 0.9 and check["int8_f1"] > 0.7
    assert not any(str(tuned).encode() in (exported / name).read_bytes() for name in visible_files(exported))


def test_every_form_finds_the_same_markings(exported, roads, tmp_path):
    alone = shutil.copytree(exported / "saved_model", tmp_path / "served/1")
    forms = [exported / "saved_model", exported / "model_float32.tflite", exported, alone]
    reference, *others = (Detector.load(form).detect_file(roads / "train/images/6.jpg") for form in forms)
    assert reference
    for found in others:
        assert sorted(each.label for each in found) == sorted(each.label for each in reference)
        assert all(max(iou(each.polygon, other.polygon) for other in reference) > 0.8 for each in found)


def test_the_saved_model_takes_any_batch(exported):
    serve = tf.saved_model.load(str(exported / "saved_model")).signatures["serving_default"]
    images = np.random.default_rng(0).integers(255, size=(3, 100, 300, 3), dtype=np.uint8)
    together, alone = (serve(input_tensor=tf.constant(batch))["paint"].numpy() for batch in (images, images[2:]))
    assert together.shape == (3, 96, 320, 4) and together[2] == pytest.approx(alone[0], abs=1e-3)


def test_without_data_it_writes_float_models_and_says_so(cli, exported, roads, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "export")
    weights = shutil.copy(exported / "checkpoint/weights.safetensors", tmp_path)
    error, printed = cli(
        *("export", "--trained_checkpoint_dir", weights),
        *("--output_directory", folder, "--input_type", "encoded_image_string_tensor"),
    )
    assert error is None and "float models only" in printed
    assert not (folder / "model_int8.tflite").exists()  # the earlier model's must not be taken for this one's
    serve = tf.saved_model.load(str(folder / "saved_model")).signatures["serving_default"]
    outputs = serve(input_tensor=tf.constant([(roads / "test/images/1.jpg").read_bytes()]))
    assert outputs["classes"].shape == (1, 24, 80, 20)


def test_the_wrong_config_or_folder_is_refused(tuned, tmp_path):
    with pytest.raises(RoadmarkError, match=r"another model: its top is 0\.62"):
        roadmark.export("paint_net", tuned, tmp_path, override="model { paint_net { band { top: 0.25 } } }")
    with pytest.raises(RoadmarkError, match="holds no checkpoint"):
        roadmark.export("paint_net", tmp_path, tmp_path / "out")
    with pytest.raises(RoadmarkError, match="not an exported model"):
        Detector.load(tuned)


def test_a_damaged_or_newer_export_is_refused(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    (folder / "model_int8.tflite").write_bytes((folder / "model_int8.tflite").read_bytes()[:9999])
    with pytest.raises(RoadmarkError, match=r"model_int8\.tflite: damaged"):
        Detector.load(folder)
    write_json(folder / "metadata.json", read_json(folder / "metadata.json") | {"format_version": 99})
    with pytest.raises(RoadmarkError, match="upgrade roadmark"):
        Detector.load(folder)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_utf8_takes_an_export(tuned, roads, tmp_path):
    folder = roadmark.export("paint_net_finetune", tuned, tmp_path / os.fsdecode(b"caf\xe9")).folder
    assert Detector.load(folder / "saved_model").detect_file(roads / "train/images/6.jpg")
