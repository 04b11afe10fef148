"""Targets for lines and wear, turned into perfect outputs, must decode to what they came from."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from helpers import iou, lane_line, marking
from scipy.special import logit

from roadmark.core.markings import WEAR_LIMITS, Marking, box_around
from roadmark.core.taxonomy import CEYMO
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.builder import describe_model
from roadmark.pipelines.models.decoding import Wanted
from roadmark.pipelines.models.paint_net.in_graph.detections import GraphDecoder
from roadmark.pipelines.models.paint_net.layout import BARS, LINES
from roadmark.pipelines.models.paint_net.learning.loss import paint_net_losses
from roadmark.pipelines.models.paint_net.learning.targets import build_targets
from roadmark.pipelines.models.paint_net.wear import WearScale

SIZE = (640, 192)
DECODER = describe_model(load_config("paint_net").model, CEYMO, has_lines=True).decoder
DECODER = replace(DECODER, verifier=False, wear_scale=WearScale())
LAYERS = DECODER.layers(CEYMO.names)
SCENE = [
    marking("SA", 300, 100, 330, 170, attributes={"wear": 0.7}),
    marking("word", 420, 60, 500, 90, attributes={"wear": 0.1}),
    marking("PC", 200, 20, 440, 40, attributes={"wear": 0.4}),
    marking("stop_line", 220, 44, 400, 50, attributes={"wear": 0.1}),
    lane_line([100, 190], [200, 110], [250, 60], pattern="dashed", colour="yellow", wear=0.3),
    lane_line([560, 190], [520, 100], pattern="solid", colour="white", wear=0.9),
]


def perfect_outputs(markings):
    targets = build_targets(markings, SIZE, LAYERS)
    present = targets["object_weight"] > 0
    classes = (np.eye(LAYERS.channels)[targets["class_index"]] * present[..., None]).sum(axis=2)
    maps = {
        "paint": targets["paint"],
        "presence": present,
        "classes": classes,
        "yellow": targets["yellow"][..., LINES:],
    }
    outputs = {name: 20 * values - 10 for name, values in maps.items()} | {
        "wear": logit(targets["wear"].clip(0.001, 0.999)),
        "doubt": np.where(present, -3, 3),
    }
    return {name: values.astype(np.float32) for name, values in outputs.items()}


def decoded(markings, all_paint=True):
    runtime = SimpleNamespace(run=lambda *_: perfect_outputs(markings))
    return DECODER(runtime, np.zeros((*SIZE[::-1], 3), np.uint8), CEYMO.names, 0.5, Wanted(all_paint=all_paint))


def test_every_kind_of_paint_comes_back_with_its_wear():
    found = {each.attributes.get("pattern", each.label): each for each in decoded(SCENE)}
    assert len(found) == len(SCENE)
    for true in SCENE:
        own = found[true.attributes.get("pattern", true.label)]
        limits = WearScale().line_limits if true.is_line else WearScale().marking_limits
        assert np.interp(own.wear, (0, *WEAR_LIMITS, 1), (0, *limits, 1)) == pytest.approx(true.wear, abs=0.02)
        assert own.is_line == true.is_line
        if true.is_line:
            assert own.attributes["colour"] == true.attributes["colour"]
            assert shapely.hausdorff_distance(*(shapely.linestrings(each.polygon) for each in (own, true))) < 5
        else:
            assert iou(own.polygon, true.polygon) > 0.7


def test_without_all_paint_there_are_only_the_datas_classes_and_a_word_is_not_the_nearest_of_them():
    assert sorted((each.label, each.attributes) for each in decoded(SCENE, False)) == [("PC", {}), ("SA", {})]


def test_paint_that_is_too_small_or_far_is_not_judged():
    far = [marking("DM", 300, 20, 310, 24, attributes={"wear": 0.7}), lane_line([150, 40], [260, 10], wear=0.7)]
    assert [each.attributes["condition"] for each in decoded(far)] == [None, None]


def test_a_crossing_is_one_across_a_median_but_not_with_the_next_one():
    pieces = [(20, 100, 200, 130), (400, 105, 620, 135), (220, 30, 420, 45)]
    spans = sorted(np.ptp(each.polygon[:, 0]) for each in decoded([marking("PC", *edges) for edges in pieces]))
    assert spans == pytest.approx([200, 600], abs=4)


def test_the_graph_gives_the_decoders_boxes_and_scores():
    scene = [*SCENE, marking("PC", 520, 22, 620, 38), marking("JB", 20, 100, 120, 140)]
    maps = {name: tf.constant(values) for name, values in perfect_outputs(scene).items()}
    found = {
        name: each.numpy() for name, each in GraphDecoder(DECODER, LAYERS, len(CEYMO), 0.5, None)(None, maps).items()
    }
    expected = decoded(scene, False)
    assert found["num_detections"] == len(expected) == 3
    for box, score, number in zip(
        *(found[f"detection_{key}"][:3] for key in ("boxes", "scores", "classes")), strict=True
    ):
        (same,) = (each for each in expected if each.label == CEYMO.names[int(number) - 1])
        assert iou(box_around(box.reshape(2, 2)[:, ::-1] * SIZE), box_around(same.polygon)) > 0.9
        assert score == pytest.approx(same.score, abs=0.01)


def losses(outputs, markings):
    targets = {name: tf.constant(values[None]) for name, values in build_targets(markings, SIZE, LAYERS).items()}
    terms = paint_net_losses({name: values[None] for name, values in outputs.items()}, targets, LAYERS)
    return {name: float(value) for name, value in terms.items()}


def test_wear_costs_only_where_it_is_known():
    sound, unknown = ([marking("SA", 300, 100, 330, 170, attributes={"wear": wear})] for wear in (0.05, None))
    outputs = perfect_outputs(SCENE[:1])
    assert (
        losses(outputs, unknown)["wear"] == 0 < 5 * losses(outputs, SCENE[:1])["wear"] < losses(outputs, sound)["wear"]
    )


def test_where_nobody_labelled_lines_finding_one_costs_nothing():
    unlabelled = Marking("lane_line", box_around(np.array([[0, 0], SIZE])), ignored=True)
    outputs = perfect_outputs(SCENE[3:])
    assert losses(outputs, [])["presence"] > 100 * losses(outputs, [unlabelled])["presence"]
    assert (build_targets([unlabelled], SIZE, LAYERS)["paint_weight"].mean(axis=(0, 1)) == 0).tolist() == [
        layer >= BARS for layer in range(4)
    ]
