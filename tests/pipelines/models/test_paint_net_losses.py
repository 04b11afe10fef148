"""Ignored regions and holes, from the markings to the loss."""

import numpy as np
import pytest
import shapely
from helpers import marking

from roadmark.core.markings import ANY_CLASS, Marking
from roadmark.core.polygons import outlines_of
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.learning.loss import paint_net_losses, verifier_loss
from roadmark.pipelines.models.paint_net.learning.mining import mine_crops
from roadmark.pipelines.models.paint_net.learning.targets import build_targets

LAYERS = ClassLayers(("SA", "PC"), ("PC",))
SIZE = (320, 128)


def gradients(markings):
    """Of the loss, by each output's name, where the network is unsure of everything."""
    targets = {name: tf.constant(values[None]) for name, values in build_targets(markings, SIZE, LAYERS).items()}
    outputs = {name: tf.zeros([1, 16, 40, 2]) for name in ("presence", "classes")} | {
        "paint": tf.zeros([1, 64, 160, 2])
    }
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        loss = sum(paint_net_losses(outputs, targets, LAYERS).values())
    return {name: values[0].numpy() for name, values in tape.gradient(loss, outputs).items()}


@pytest.mark.parametrize(("label", "learns"), [(ANY_CLASS, [False, False]), ("SA", [False, True])])
def test_an_ignored_region_is_neither_paint_nor_road_but_a_marking_in_it_counts(label, learns):
    found = gradients([marking(label, 0, 0, 160, 128, ignored=True), marking("SA", 96, 32, 128, 96)])
    for name, stride in (("paint", 2), ("presence", 8)):
        assert found[name][:, : 80 // stride].any(axis=(0, 1)).tolist() == learns
        assert found[name][64 // stride, 112 // stride, 0] < 0 < found[name][:, 200 // stride :].min()
    assert not found["classes"][:, :10].any()


def test_a_markings_weight_scales_what_it_teaches():
    found = gradients([marking("SA", 32, 32, 96, 96), marking("SA", 192, 32, 256, 96, attributes={"weight": 0.25})])
    for name, stride in (("paint", 2), ("presence", 8)):
        whole, light = found[name][64 // stride, [64 // stride, 224 // stride], 0]
        assert light == pytest.approx(whole / 4) and whole < 0


def test_a_hole_is_road():
    ring = outlines_of(shapely.box(96, 16, 192, 112) - shapely.box(120, 40, 168, 88), holes=True)[0]
    paint = gradients([Marking("SA", ring)])["paint"][32, :, 0]
    assert paint[54] < 0 < paint[72]


@pytest.mark.parametrize(("region", "expected"), [((50, 40, 80, 100), {0}), ((0, 0, *SIZE), {0}), (None, {-1})])
def test_the_verifier_learns_nothing_from_an_ignored_region(region, expected):
    image, logits = np.full((128, 320, 3), 70, np.uint8), np.full((64, 160), -9, np.float32)
    image[50:90, 60:66], logits[25:45, 30:33] = 200, 9
    markings = [
        marking("SA", *(region or (0, 0, *SIZE)), ignored=True),
        *[marking("SA", 200, 60, 230, 90)] * bool(region),
    ]
    targets = build_targets(markings, SIZE, LAYERS)
    batch = image, logits, targets["symbols"], targets["objects/class_index"], [0, 0]
    _, labels = mine_crops(*(np.array([values]) for values in batch), no_marking=2)
    assert set(labels) == expected
    assert (float(verifier_loss(tf.zeros([len(labels), 3]), tf.constant(labels))) == 0) == (region is None)
