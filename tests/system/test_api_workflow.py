"""The paper's detectors through the whole workflow, and what users bring from the Object Detection API."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import iou, marking, read_json, rectangle, shape, write_image, write_sample
from reduced import write_reduced_config

import roadmark
from roadmark import Detector, RoadmarkError
from roadmark.core.taxonomy import Taxonomy
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import values_of
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.training.weight_loading import load_starting_weights
from roadmark.simulation.dataset import render_dataset

SQUARE = ((0.25, 0.63), (0.75, 0.63), (1.5, 0.95), (-0.5, 0.95))


def blank_model(path, classes="ab", override=""):
    config = load_config(path, override)
    return build_model(config.model, describe_model(config.model, list(classes))), config


def write_api_checkpoint(prefix, arrays):
    """A checkpoint by variable names, as TensorFlow 1 writes them."""
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=list(arrays),
        shape_and_slices=[""] * len(arrays),
        tensors=list(arrays.values()),
    )
    return prefix


@pytest.fixture(scope="module")
def ssd_config(tmp_path_factory):
    return write_reduced_config(
        "ssd_mobilenet_v1", tmp_path_factory.mktemp("ssd") / "ssd.config", "model { ssd { num_classes: 2 } }"
    )


@pytest.fixture(scope="module")
def api_weights(ssd_config):
    """Weights whose only detection, in any image, is class 2 in the last anchor of the coarsest map."""
    weights = values_of(blank_model(ssd_config)[0].network.weights)
    for name in weights:
        if name.startswith("BoxPredictor"):
            weights[name] = np.full_like(weights[name], -30 if name.endswith("ClassPredictor/biases") else 0)
    weights["BoxPredictor_5/ClassPredictor/biases"][-1] = 2
    weights["BoxPredictor_5/BoxEncodingPredictor/biases"][-2:] = 5 * np.log(0.5 / 3 / 0.627**0.5)
    return weights


def test_an_api_checkpoint_exports_without_records_or_label_map(cli, ssd_config, api_weights, tmp_path):
    for stale in ("model.ckpt", "model.ckpt-90"):
        write_api_checkpoint(tmp_path / stale, {"stale": np.zeros(1)})
    write_api_checkpoint(tmp_path / "model.ckpt-100", api_weights | {"global_step": np.int64(100)})
    override = "train_input_reader { label_map_path: 'gs://bucket/map.pbtxt' }"
    error, printed = cli(
        *("export", "--pipeline_config_path", ssd_config, "--trained_checkpoint_dir", tmp_path),
        *("--output_directory", tmp_path / "export", "--config_override", override),
    )
    assert error is None and "named by their ids" in printed
    model = tf.saved_model.load(str(tmp_path / "export/saved_model"))
    served = model(tf.zeros([2, 77, 200, 3], tf.uint8))
    assert served["num_detections"].numpy().tolist() == [1, 1]
    assert served["detection_boxes"][1, 0].numpy() == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=1e-5)
    assert (served["detection_classes"][1, 0], served["detection_scores"][1, 0].numpy()) == (
        2,
        pytest.approx(0.8808, abs=1e-4),
    )
    (found,) = Detector.load(tmp_path / "export").detect(np.zeros((100, 200, 3), np.uint8))
    assert found.label == "2" and found.polygon == pytest.approx(rectangle(50, 25, 150, 75), abs=1e-3)


def test_a_birds_eye_model_takes_each_images_view_from_its_annotation(ssd_config, api_weights, tmp_path):
    upper, lower = (
        Camera(((0, y), (1, y), (1, y + 0.5), (0, y + 0.5)), camera=name) for y, name in ((0, "1"), (0.5, "2"))
    )
    (tmp_path / "camera.json").write_bytes(encode_cameras([upper, lower]))
    prefix = write_api_checkpoint(tmp_path / "model.ckpt", api_weights)
    export = roadmark.export(ssd_config, prefix, tmp_path / "export", camera=tmp_path / "camera.json").folder
    for name in "12":
        write_sample(tmp_path / "in", name, camera=name)
    write_image(tmp_path / "in/untagged.jpg")
    (problem,) = roadmark.detect_files(tmp_path / "in", tmp_path / "out", Detector.load(export)).problems
    assert "untagged.jpg: there is no view" in problem
    assert [read_json(tmp_path / f"out/{name}.json")["shapes"][0]["points"][0] for name in "12"] == [[16, 6], [16, 30]]
    (found,) = Detector.load(export, camera_id="2").detect_file(tmp_path / "in/untagged.jpg")
    assert iou(found.polygon, rectangle(16, 30, 48, 42)) > 0.99


def test_an_api_checkpoint_takes_its_view_and_classes_from_its_records(ssd_config, api_weights, tmp_path):
    write_sample(tmp_path / "data", "a", shape("cat", 20, 33, 40, 42), shape("dog", 20, 33, 40, 42))
    roadmark.write_records(roadmark.load_dataset(tmp_path / "data"), tmp_path / "records", cameras=[Camera(SQUARE)])
    prefix = write_api_checkpoint(tmp_path / "model.ckpt", api_weights)
    detector = Detector.load(roadmark.export(ssd_config, prefix, tmp_path / "export", data=tmp_path / "records").folder)
    assert (detector.classes, detector.cameras) == (("cat", "dog"), (Camera(SQUARE),))
    assert "view: IPT" in (tmp_path / "export/pipeline.config").read_text()


def test_serving_resizes_by_tensorflow_ones_rule(ssd_config, monkeypatch):
    model, seen = blank_model(ssd_config)[0], []
    detect = model.detect
    monkeypatch.setattr(model, "detect", lambda pixels, score: seen.append(pixels) or detect(pixels, score))
    model.serve(tf.tile(tf.range(256.0)[None, :, None], [9, 1, 3]))
    assert seen[0][0, 0, :3, 0].numpy().tolist() == [0, 2, 4]  # with half-pixel centres: 0.5, 2.5, 4.5


def test_fine_tuning_from_detection_and_classification_checkpoints(ssd_config, api_weights, tmp_path):
    stem, boxes = "FeatureExtractor/MobilenetV1/Conv2d_0/weights", "BoxPredictor_5/BoxEncodingPredictor/biases"
    classifier = {
        name.removeprefix("FeatureExtractor/"): a for name, a in api_weights.items() if "_Conv2d_" not in name
    }

    def taken(arrays, options=""):
        prefix = write_api_checkpoint(tmp_path / "model.ckpt", arrays)
        override = f"model {{ ssd {{ num_classes: 3 }} }} train_config {{ fine_tune_checkpoint: '{prefix}' {options} }}"
        model, config = blank_model(ssd_config, "abc", override)
        load_starting_weights(model, config.train_config, Taxonomy.own("abc"))
        weights = values_of(model.network.weights)
        return [name for name in (stem, boxes) if np.array_equal(weights[name], api_weights[name])]

    assert taken(api_weights) == taken(classifier) == [stem]
    assert taken(api_weights, "load_all_detection_checkpoint_vars: true") == [stem, boxes]
    with pytest.raises(RoadmarkError, match="weights of another model"):
        taken({"InceptionV2/Conv2d_2b_1x1/weights": np.zeros(1)})


def test_a_saved_model_of_the_api_detects(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None, None, None, 3], tf.uint8, "inputs")])
    def serve(inputs):
        width = tf.cast(tf.shape(inputs)[2], tf.float32)
        outputs = {"boxes": [[[0, 0, 0.5, 0.5]] * 2], "scores": [[width / 100] * 2], "classes": [[4.0, 1.0]]}
        return {f"detection_{name}": tf.identity(values) for name, values in outputs.items()} | {
            "num_detections": tf.ones(1)
        }

    tf.saved_model.save(tf.Module(), str(tmp_path / "saved_model"), serve)
    (tmp_path / "map.pbtxt").write_text("item { id: 4 name: 'arrow' }")
    (found,) = Detector.load(tmp_path, label_map=tmp_path / "map.pbtxt").detect(np.zeros((40, 80, 3), np.uint8))
    assert (found.label, found.score) == ("arrow", pytest.approx(0.8))  # it was given the frame, not a resized copy
    assert found.polygon.tolist() == rectangle(0, 0, 40, 20).tolist()


@pytest.mark.parametrize("name", ["ssd_inception_v2", "mask_rcnn_inception_v2"])
def test_an_empty_image_gives_finite_losses(name, tmp_path):
    model, _ = blank_model(write_reduced_config(name, tmp_path / "reduced.config"))
    padding = model.targets([marking("a", 1, 1, 9, 9)], (128, 128))
    batch = {key: tf.zeros_like(values[None]) for key, values in padding.items()}
    losses = model.losses(batch | {"images": tf.ones([1, 128, 128, 3], tf.uint8), "seeds": tf.constant([[0, 0]])})
    assert all(np.isfinite(value) for value in losses.values())
    assert float(losses["localization"]) == float(losses.get("mask", 0)) == 0


def overfit(name, tmp_path, steps, override=""):
    """Trains on all of a few images, and scores the export on them."""
    data = render_dataset(tmp_path / "data", {"train": 8}, (480, 270), ["DM", "BL", "PC"])
    config = write_reduced_config(name, tmp_path / "reduced.config", override + " eval_config { validation_share: 0 }")
    roadmark.write_records(roadmark.load_dataset(data), tmp_path / "records", cameras=[Camera(SQUARE)])
    for module, arguments in {
        "model_main": ["--model_dir", tmp_path / "model", "--data", tmp_path / "records", "--num_train_steps", steps],
        "exporter_main": ["--trained_checkpoint_dir", tmp_path / "model", "--output_directory", tmp_path / "export"],
    }.items():
        command = [sys.executable, "-m", f"roadmark.pipelines.{module}", "--pipeline_config_path", config, *arguments]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert done.returncode == 0 and "W0000" not in done.stderr, done.stderr
    roadmark.detect_files(data / "train/images", tmp_path / "found", Detector.load(tmp_path / "export"))
    return roadmark.evaluate(data / "train/polygon_annotations", tmp_path / "found").overall.f1


def test_ssd_mobilenet_learns(tmp_path):
    assert overfit("ssd_mobilenet_v1", tmp_path, 400) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "steps", "override"),
    [
        ("ssd_inception_v2", 400, ""),
        ("mask_rcnn_inception_v2", 400, ""),
        ("mask_rcnn_resnet50", 400, ""),
        (
            "mask_rcnn_inception_v2",
            400,
            "model { faster_rcnn { number_of_stages: 2 "
            "image_resizer { keep_aspect_ratio_resizer { min_dimension: 128 } } } }",
        ),
    ],
)
def test_the_other_detectors_learn(name, steps, override, tmp_path):
    assert overfit(name, tmp_path, steps, override) > 0.85
