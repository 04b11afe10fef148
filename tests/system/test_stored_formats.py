"""What each release wrote, in `stored/`, must open in this one."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import iou, read_json, write_json

import roadmark
from roadmark import RoadmarkError
from roadmark.core.taxonomy import CEYMO
from roadmark.nets.weights import encode_arrays, read_arrays
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.decoding import Abilities
from roadmark.pipelines.training.checkpoints import Checkpoint
from roadmark.pipelines.training.weight_loading import restore_model
from roadmark.retroreflection.io.labels import load_labels
from roadmark.survey.condition.readings import open_table, readings_in
from roadmark.tfrecord_tools.label_maps import read_label_map
from roadmark.tfrecord_tools.reading import read_records, shards_by_split

RELEASES = sorted(path.parent for path in Path(__file__).parents[1].glob("stored/*/answers.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def records_in(folder):
    return read_records(shards_by_split(folder)["train"], read_label_map(folder / "label_map.pbtxt"), True)


def test_records_and_their_camera(stored):
    records, (camera,) = records_in(stored / "records"), roadmark.read_cameras(stored / "camera.json")
    assert [record.frame_annotation.size for record in records] == [(480, 270)] * 4
    assert all(record.annotation.markings and record.origin.camera == camera for record in records)
    assert camera.mounting.pitch == -5


def test_a_checkpoint_resumes(stored):
    assert roadmark.train(stored / "pipeline.config", stored / "run", stored / "records", steps=3).step == 3
    assert Checkpoint.read(stored / "run/last.safetensors").optimizer_state["iter"] == 3


def test_an_export_finds_what_it_found(stored):
    found = roadmark.Detector.load(stored / "export").detect_file(stored / "frame.jpg")
    expected = read_json(stored / "answers.json")["markings"]
    assert expected and sorted(each.label for each in found) == sorted(label for label, _ in expected)
    assert all(max(iou(each.polygon, polygon) for each in found) > 0.8 for _, polygon in expected)


def test_an_export_without_decoder_settings_means_those_of_the_first_release():
    info = roadmark.Detector.load(RELEASES[0] / "export").info
    assert info.taxonomy == CEYMO
    assert info.decoder.abilities == Abilities()
    first = {
        **{"area_classes": ["PC", "JB"], "area_gap": 0.05, "verifier": True, "paint_logits": [-1, 0]},
        **{"speck_cells": 4, "sliver_cells": 40, "area_quantile": 0.9, "verifier_share": 0.5, "first_vote": 0.5},
        **{"class_power": 0.5, "max_voters": 300, "large_box_cells": 2500, "fineness": 3, "outline_tolerance": 1.2},
        "cropping": {"side": 64, "spreads": [3.8, 2.7], "borders": [4, 3], "mean": 104, "deviation": 44, "noise": 3},
    }
    assert json.loads(json.dumps({name: info.decoding[name] for name in first})) == first


def test_all_paint_on_an_old_export_gives_its_classes_and_says_what_it_lacks(stored, caplog):
    found = roadmark.Detector.load(stored / "export", all_paint=True).detect_file(stored / "frame.jpg")
    assert found and {(each.label in CEYMO, each.condition) for each in found} == {(True, None)}
    assert "no lane lines, no further kinds of paint and no wear" in caplog.text


def test_a_shipped_configs_name_stands_for_what_it_was_when_it_trained_a_checkpoint(tiny_config, records, tmp_path):
    roadmark.train(tiny_config, run := tmp_path / "run", records, steps=1)
    _, stored = restore_model(load_config("paint_net"), "paint_net", run / "last.safetensors")
    assert stored.info.view.size == (128, 64) and not stored.info.decoder.abilities.horizon
    with pytest.raises(RoadmarkError, match="checkpoint of another model"):
        restore_model(load_config("ssd_mobilenet_v1"), "ssd_mobilenet_v1", run / "last.safetensors")


def test_a_finished_checkpoint_is_still_finished_and_exports(stored):
    config, run = stored / "pipeline.config", stored / "run"
    assert roadmark.train(config, run, stored / "records", steps=2).step == 2
    detector = roadmark.Detector.load(roadmark.export(config, run, stored / "new").folder, threshold=0)
    assert detector.cameras == roadmark.read_cameras(stored / "camera.json")
    assert detector.detect_file(stored / "frame.jpg")


def test_a_retroreflection_model_its_calibration_and_its_readings(stored):
    reading = roadmark.Estimator.load(stored / "retro_model").estimate(np.load(stored / "luminance.npy"))
    assert reading.ratio == pytest.approx(read_json(stored / "answers.json")["ratio"], rel=0.005)
    assert roadmark.read_fit(stored / "calibration.json").rl(1.5) == pytest.approx(200)
    assert (
        np.isfinite([each.ratio for each in readings_in(open_table(stored / "readings.csv"), "", [])])
        .tolist()
        .count(True)
        == 2
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("camera.json", roadmark.read_cameras),
        ("calibration.json", roadmark.read_fit),
        ("export/metadata.json", lambda path: roadmark.Detector.load(path.parent)),
        ("retro_model/model.json", lambda path: roadmark.Estimator.load(path.parent)),
    ],
)
def test_a_newer_version_is_refused(stored, name, read):
    with pytest.raises(RoadmarkError, match=f"{name}: format version 99 is newer.*upgrade roadmark"):
        read(write_json(stored / name, read_json(stored / name) | {"format_version": 99}))


def test_newer_checkpoints_and_records_are_refused(stored, roads, tmp_path, monkeypatch):
    arrays, header = read_arrays(path := stored / "run/last.safetensors")
    path.write_bytes(encode_arrays(arrays, header | {"format_version": 99}))
    with pytest.raises(RoadmarkError, match=r"last\.safetensors: format version 99 is newer"):
        Checkpoint.read(path)
    with monkeypatch.context() as patch:
        patch.setattr("roadmark.tfrecord_tools.examples.FORMAT_VERSION", 99)
        roadmark.write_records(roadmark.load_dataset(roads), tmp_path / "newer")
    with pytest.raises(RoadmarkError, match=r"train\.record.*format version 99 is newer"):
        records_in(tmp_path / "newer")


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(stored, tmp_path):
    trap = Trap(tmp_path / "sprung")
    (weights := tmp_path / "model.pth").write_bytes(pickle.dumps(trap))
    drive = roadmark.simulate_drives(tmp_path / "drive", {"train": 1}, usable_share=1, file_format="npy")
    for path in (tmp_path / "frame.npy", *drive.glob("train/*/npy/*.npy")):
        np.save(path, np.array([trap]), allow_pickle=True)
    for load in (
        lambda: roadmark.read_luminance(tmp_path / "frame.npy"),
        lambda: load_labels(drive).training[0].read(),
        lambda: roadmark.Detector.load(weights),
        lambda: roadmark.export("paint_net", weights, tmp_path / "export"),
        lambda: roadmark.train(
            stored / "pipeline.config", tmp_path / "run", stored / "records", steps=1, fine_tune_checkpoint=weights
        ),
    ):
        with pytest.raises(RoadmarkError):
            load()
    assert not trap.path.exists()
