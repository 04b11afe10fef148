from dataclasses import replace

import numpy as np
from helpers import iou, shape, write_json
from PIL import Image

import roadmark
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.data.dataset_or_records import DataSource
from roadmark.pipelines.models.builder import graphs_of
from roadmark.pipelines.training.validation import predict_records
from roadmark.pipelines.training.weight_loading import find_checkpoint, restore_model
from roadmark.runtime.graphs import GraphRuntime
from roadmark.simulation.road_scene import render_scene


def test_validation_finds_what_detect_finds_even_above_the_band(tmp_path):
    pixels, _ = render_scene(["PC"], "normal", (1280, 720), np.random.default_rng(0))
    road = np.random.default_rng(0).normal(pixels[-9, 640], 4, (420, 1280, 3)).astype(np.uint8)
    write_json(tmp_path / "a.json", {"shapes": [shape("PC")]})
    Image.fromarray(np.vstack([pixels[420:], road])).save(tmp_path / "a.jpg")
    config, exported = load_config("paint_net"), roadmark.Detector.load()
    model, stored = restore_model(config, "paint_net", find_checkpoint("bundled"))
    live = roadmark.Detector(GraphRuntime.live(graphs_of(model, stored.info)), replace(stored.info, threshold=0.5))
    with DataSource(config, tmp_path).for_model(stored.info) as records:
        (same,), (in_float,) = (predict_records(each, records.sample(1))[0].predictions for each in (exported, live))
    (detected,) = exported.detect_file(tmp_path / "a.jpg")
    boxed = detected.boxed()  # as the truth is a box
    assert np.array_equal(same.polygon, boxed.polygon) and same.score == detected.score
    assert iou(in_float.polygon, boxed.polygon) > 0.7
