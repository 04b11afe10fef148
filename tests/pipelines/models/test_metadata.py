"""What travels with a model: its classes and its decoder's settings."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import read_json, write_json

from roadmark import Detector, RoadmarkError
from roadmark.core.taxonomy import CEYMO
from roadmark.pipelines.config.loading import load_config, shipped_configs
from roadmark.pipelines.inference.export_layout import BUNDLED_MODEL
from roadmark.pipelines.models.builder import describe_model
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.simulation.road_scene import render_scene

TWELVE = (*CEYMO.names, "hatching")


def described(name, classes, override=""):
    return describe_model(load_config(name, override).model, classes)


def stored(document):
    return ModelInfo.from_json(json.loads(json.dumps(document)), Path("model"))


def bundled_with(folder, **settings):
    shutil.copytree(BUNDLED_MODEL, folder, ignore=shutil.ignore_patterns("checkpoint"), dirs_exist_ok=True)
    document = read_json(folder / "metadata.json")
    write_json(folder / "metadata.json", document | {"decoding": document["decoding"] | settings})
    return Detector.load(folder)


@pytest.mark.parametrize("name", shipped_configs())
def test_the_taxonomy_and_the_decoder_survive_storing(name):
    info = described(name, CEYMO.changed("SL", colour=(1, 2, 3), kind="line", mirror_image="BL"))
    again = stored(info.to_json())
    assert (again.taxonomy, again.decoder, again.signatures) == (info.taxonomy, info.decoder, info.signatures)


def test_a_twelfth_class_leaves_crossings_areas_and_may_be_one_itself():
    assert described("paint_net", [*CEYMO.names, "island"]).decoder.area_classes == ("PC", "JB")
    info = described("paint_net", [*CEYMO.names, "island"], "model { paint_net { area_classes: 'Island' } }")
    assert info.decoder.area_classes == info.taxonomy.names_of_kind("area") == ("PC", "JB", "island")
    assert described("paint_net", ["JB", "kerb", "lane", "verge"]).decoder.area_classes == ()


@pytest.mark.parametrize("areas", [(), ("hatching",)])
def test_a_model_of_the_first_release_keeps_the_areas_that_it_was_trained_with(areas):
    document = read_json(Path(__file__).parents[2] / "stored/0.1.0/export/metadata.json")
    old = stored(document | {"classes": TWELVE, "decoding": document["decoding"] | {"area_classes": areas}})
    info = old.retuned(described("paint_net", TWELVE, "model { paint_net { area_gap: 0.2 } }"))
    assert (info.decoder.area_classes, info.taxonomy.names_of_kind("area"), info.decoder.area_gap) == (
        areas,
        areas,
        0.2,
    )


def test_an_exports_own_settings_decode_it(tmp_path):
    pixels, _ = render_scene(["PC"], "normal", (1280, 720), np.random.default_rng(0))
    assert [each.label for each in bundled_with(tmp_path).detect(pixels)] == ["PC"]
    assert bundled_with(tmp_path, paint_logits=[99, 99]).detect(pixels) == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"fineness": 10**6}, "damaged.*fineness"),
        ({"area_gap": "wide"}, "damaged.*area_gap"),
        ({"cropping": {"side": 32}}, r"verifier\.tflite: does not fit the description"),
    ],
)
def test_impossible_settings_are_refused(tmp_path, settings, cause):
    with pytest.raises(RoadmarkError, match=cause):
        bundled_with(tmp_path, **settings)


@pytest.mark.parametrize(
    ("change", "cause"), [({"architecture": "yolo"}, "'yolo' is unknown"), ({"threshold": float("nan")}, "damaged")]
)
def test_an_unknown_architecture_or_an_impossible_threshold_is_refused(change, cause):
    with pytest.raises(RoadmarkError, match=cause):
        stored(read_json(BUNDLED_MODEL / "metadata.json") | change)
