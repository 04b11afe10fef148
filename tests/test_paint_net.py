import numpy as np
import pytest
from helpers import iou, marking

from roadmark.core.classes import CEYMO_CLASSES
from roadmark.core.tensorflow import tf
from roadmark.nets.depthwise import depthwise_conv
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.loss import paint_net_losses
from roadmark.pipelines.models.paint_net.targets import build_targets

LAYERS = ClassLayers(CEYMO_CLASSES, ("PC", "JB"))
SIZE = (320, 128)


def perfect_outputs(targets):
    classes = (np.eye(11)[targets["class_index"]] * (targets["object_weight"] > 0)[..., None]).sum(axis=2)
    maps = {"paint": targets["paint"], "presence": targets["object_weight"] > 0, "classes": classes}
    return {name: (20 * values - 10).astype(np.float32) for name, values in maps.items()}


def decoded(markings):
    found = PaintDecoder(LAYERS, area_gap=0.1)(perfect_outputs(build_targets(markings, SIZE, LAYERS)), 0.5)
    return sorted(found, key=lambda each: (each.label, each.polygon.min()))


def test_targets_decode_to_their_markings_even_one_inside_another():
    truth = [marking("JB", 20, 20, 200, 100), marking("RA", 250, 31, 257, 60), marking("SA", 100, 40, 120, 80)]
    for true, found in zip(truth, decoded(truth), strict=True):
        assert found.label == true.label and iou(true.polygon, found.polygon) > 0.8 and found.score > 0.99


def test_a_crossing_split_by_a_vehicle_is_one_but_two_diamonds_stay_two():
    pieces = [(20, 40, 100, 60), (120, 40, 200, 60)]
    assert len(decoded([marking("PC", *edges) for edges in pieces])) == 1
    assert len(decoded([marking("DM", *edges) for edges in pieces])) == 2


def test_markings_that_touch_are_kept_apart():
    assert len(decoded([marking("SL", 20, 40, 100, 60), marking("SL", 100, 40, 180, 60)])) == 2


def test_an_empty_image_has_no_markings_and_punishes_false_paint():
    empty, painted = (build_targets(markings, SIZE, LAYERS) for markings in ([], [marking("SA", 10, 10, 50, 50)]))

    def loss(outputs):
        batches = ({name: tf.constant(values[None]) for name, values in maps.items()} for maps in (outputs, empty))
        return sum(float(term) for term in paint_net_losses(*batches, LAYERS).values())

    assert decoded([]) == []
    assert loss(perfect_outputs(empty)) < 0.01 and loss(perfect_outputs(painted)) > 1


@pytest.mark.parametrize("kernel", [3, 5])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("shape", [(8, 12), (7, 9)])
def test_the_fast_depthwise_gradients_are_tensorflows(kernel, stride, shape):
    inputs = [tf.random.stateless_normal(each, [1, 2]) for each in ((2, *shape, 4), (kernel, kernel, 4, 1))]
    gradients = []
    for fast in (True, False):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss = tf.reduce_sum(tf.sin(depthwise_conv(*inputs, stride, training=fast)))
        gradients.append(np.concatenate([np.ravel(each) for each in tape.gradient(loss, inputs)]))
    assert gradients[0] == pytest.approx(gradients[1], abs=1e-4)
