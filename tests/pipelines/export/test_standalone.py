"""What an export gives to a program that has no roadmark."""

import json

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import reduced
from ai_edge_litert.interpreter import Interpreter
from helpers import iou, read_json

import roadmark
from roadmark.core.markings import box_around
from roadmark.ipt.camera import Camera
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.export import standalone
from roadmark.pipelines.export.agreement import agreement, frames_to_compare
from roadmark.pipelines.export.whole_frame import whole_frame_function
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.runtime.onnx_files import convert_to_onnx, run_onnx
from roadmark.simulation.road_scene import render_scene


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    return roadmark.export(None, "bundled", tmp_path_factory.mktemp("bundled"), onnx=True, frame_size=(960, 540)).folder


def in_onnx(folder, frame):
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, {"input_tensor": frame}), strict=True))


def in_saved_model(folder, frame):
    model = tf.saved_model.load(str(folder / "saved_model"))
    return {name: values.numpy() for name, values in model.signatures["detect"](input_tensor=frame).items()}


def in_litert(folder, frame):
    return Interpreter(str(folder / "detect.tflite")).get_signature_runner()(input_tensor=frame)


@pytest.mark.parametrize(
    ("run", "size"),
    [(in_onnx, (1280, 720)), (in_onnx, (540, 960)), (in_saved_model, (800, 600)), (in_litert, (960, 540))],
)
def test_each_form_gives_detects_boxes_in_the_whole_frame(bundled, run, size):
    frame = render_scene(["SA", "DM", "RA"], "normal", size, np.random.default_rng(3))[0]
    expected = (detector := roadmark.Detector.load(bundled)).detect(frame)
    found = {name: values[0] for name, values in run(bundled, frame[None]).items()}
    kept = np.flatnonzero(found["detection_scores"] >= 0.5)
    assert len(kept) == len(expected) > 1 and found["num_detections"] >= len(kept)
    for index in kept:
        label, box = detector.classes[int(found["detection_classes"][index]) - 1], found["detection_boxes"][index]
        (same,) = (marking for marking in expected if marking.label == label)
        assert iou(box_around(box.reshape(2, 2)[:, ::-1] * size), box_around(same.polygon)) > 0.65


def test_the_onnx_file_is_standard_and_names_its_classes(bundled):
    onnx.checker.check_model(model := onnx.load(bundled / "model.onnx"), full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert json.loads({each.key: each.value for each in model.metadata_props}["classes"])[:2] == ["SA", "LA"]
    assert read_json(bundled / "metadata.json")["agreement"] == {"detect.tflite": 1, "model.onnx": 1}
    assert (bundled / "model_int8.tflite").is_file()


def test_a_blank_pixel_gives_nothing(bundled):
    assert in_onnx(bundled, np.zeros((1, 1, 1, 3), np.uint8))["num_detections"].tolist() == [0]


def test_a_form_that_disagrees_is_not_written(tiny_config, records, tmp_path, monkeypatch, caplog):
    wrong = {
        "num_detections": 1,
        "detection_boxes": np.zeros((1, 4)),
        "detection_scores": [2],
        "detection_classes": [1],
    }
    monkeypatch.setattr(standalone, "run_litert", lambda _, frames: [wrong] * len(frames))
    run = roadmark.train(tiny_config, tmp_path / "run", records, steps=1)
    assert not (roadmark.export(None, run.checkpoint, tmp_path / "export").folder / "detect.tflite").exists()
    assert "detect.tflite gives only 0%" in caplog.text


@pytest.mark.parametrize(
    ("name", "override"),
    [("ssd_mobilenet_v1", reduced.SSD + reduced.FPNLITE), ("mask_rcnn_resnet50", reduced.RCNN)],
    ids=["ssd", "mask_rcnn"],
)
def test_the_apis_models_convert(name, override):
    config = load_config(name, override).model
    model, rng = build_model(config, info := describe_model(config, ["a", "b"])), np.random.default_rng(0)
    for weight in (weight for weight in model.network.weights if len(weight.shape) > 1):
        gain = 1e-4 if "resnet_v1_50/conv1/" in weight.name else 0.5 if "resnet" in weight.name else 1.5
        weight.assign(
            rng.normal(
                0, (gain / np.prod(weight.shape[: 2 if "depthwise_w" in weight.name else -1])) ** 0.5, weight.shape
            )
        )
    model.freeze()
    detect, frames = whole_frame_function(model, info), frames_to_compare([], (200, 120))
    expected = [{name: values[0].numpy() for name, values in detect(frame[None]).items()} for frame in frames]
    found = run_onnx(convert_to_onnx(detect, {}), frames)
    assert expected[0]["num_detections"] > 10 and agreement(expected, found) >= 0.9
    assert found[0].keys() == expected[0].keys()


def test_a_birds_eye_model_looks_through_its_view_and_comes_back():
    class BrightestBox:
        def detect_in_frame(self, view):
            places = tf.cast(tf.where(view[..., 0] > 128), tf.float32)
            box = tf.concat([tf.reduce_min(places, 0), tf.reduce_max(places, 0) + 1], 0) / 128
            return {"detection_boxes": tf.stack([box, box]), "num_detections": tf.constant(1.0)}

    camera = Camera(((0.4, 0.6), (0.6, 0.6), (1.2, 1), (-0.2, 1)))
    info = describe_model(load_config("ssd_mobilenet_v1", reduced.SSD).model, ["a"], [camera])
    corners = camera.birds_eye((128, 128)).unwarp_points(box_around(np.array([[40, 70], [70, 110]])), (900, 500))
    frame = cv2.fillPoly(np.zeros((500, 900, 3), np.uint8), [corners.round().astype(np.int32)], (255,) * 3)
    box, padding = whole_frame_function(BrightestBox(), info)(frame[None])["detection_boxes"][0].numpy()
    assert iou(box_around(box.reshape(2, 2)[:, ::-1] * [900, 500]), box_around(corners)) > 0.9 and not padding.any()
