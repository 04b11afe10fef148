"""A band of the frame, for the architectures whose API original has none."""

import numpy as np
import pytest
import reduced

import roadmark
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import UNIT_SQUARE
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import load_config, model_difference
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.simulation.dataset import render_dataset

SIZE_RANGE = "image_resizer { keep_aspect_ratio_resizer { min_dimension: 50 max_dimension: 400 } }"


def model_config(name, fields=""):
    section, smaller = ("ssd", reduced.SSD) if name.startswith("ssd") else ("faster_rcnn", reduced.RCNN)
    return load_config(name, f"{smaller} model {{ {section} {{ {fields} }} }}").model


@pytest.mark.parametrize("name", ["ssd_mobilenet_v1", "mask_rcnn_resnet50"])
def test_a_band_is_stored_and_applies_to_raw_frames_only(name):
    whole, banded = model_config(name), model_config(name, "band { top: 0.52 bottom: 0.9 }")
    stored = ModelInfo.from_json(describe_model(banded, ["a"]).to_json(), "test")
    assert stored.band == (0.52, 0.9) and stored.fits_band_to_frame
    for info in (describe_model(whole, ["a"]), describe_model(banded, ["a"], [Camera(UNIT_SQUARE)])):
        assert info.band == (0, 1) and not info.fits_band_to_frame
    assert "its top is 0" in model_difference(whole, banded)
    with pytest.raises(ValueError, match="band needs"):
        describe_model(model_config(name, "band { top: 1 }"), ["a"])


def test_a_size_range_keeps_the_proportions_of_the_band():
    info = describe_model(model_config("mask_rcnn_resnet50", f"band {{ top: 0.75 }} {SIZE_RANGE}"), ["a"])
    assert (info.input_view((800, 800)).size, info.input_view((1600, 400)).size) == ((200, 50), (400, 25))


def test_serving_takes_the_whole_image_and_gives_boxes_in_it(monkeypatch):
    config = model_config("mask_rcnn_resnet50", f"band {{ top: 0.5 bottom: 0.75 }} {SIZE_RANGE}")
    model, seen = build_model(config, describe_model(config, ["a"])), []

    def detect(pixels, _min_score):
        seen.append(pixels.numpy())
        return {"detection_boxes": tf.constant([[0.2, 0.1, 1, 0.3]]), "detection_scores": tf.ones(1)}

    monkeypatch.setattr(model, "detect", detect)
    image = np.zeros((400, 400, 3), np.float32)
    image[200:300] = 255
    boxes = model.serve(tf.constant(image))["detection_boxes"].numpy()
    assert seen[0].shape == (1, 50, 200, 3) and seen[0].min() == 255
    assert boxes[0] == pytest.approx([0.55, 0.1, 0.75, 0.3]) and not boxes[1:].any()


@pytest.mark.slow
def test_mask_rcnn_learns_in_a_band_and_its_saved_model_agrees_with_detect(tmp_path):
    data = render_dataset(tmp_path / "data", {"train": 8}, (480, 270), ["DM", "BL", "PC"])
    fields = "model { faster_rcnn { band { top: 0.4 } second_stage_jittered_boxes: 2 } }"
    config = reduced.write_reduced_config("mask_rcnn_resnet50", tmp_path / "band.config", fields)
    roadmark.train(config, tmp_path / "model", data, steps=400, override="eval_config { validation_share: 0 }")
    export = roadmark.export(config, tmp_path / "model", tmp_path / "export").folder
    roadmark.detect_files(data / "train/images", tmp_path / "found", detector := roadmark.Detector.load(export))
    assert roadmark.evaluate(data / "train/polygon_annotations", tmp_path / "found").overall.f1 > 0.85
    image, saved_model = roadmark.read_image(data / "train/images/1.jpg"), tf.saved_model.load(export / "saved_model")
    boxes = saved_model.signatures["serving_default"](input_tensor=image[None])["detection_boxes"][0, :3].numpy()
    centres = (boxes[:, :2] + boxes[:, 2:])[:, ::-1] / 2 * (480, 270)
    best = detector.detect(image)[0].polygon
    assert np.abs(centres - (best.min(axis=0) + best.max(axis=0)) / 2).max(axis=1).min() < 10
