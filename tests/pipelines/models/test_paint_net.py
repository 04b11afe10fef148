from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import iou, marking

from roadmark.core.markings import Marking
from roadmark.core.taxonomy import CEYMO
from roadmark.nets.depthwise import depthwise_conv
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.models.paint_net.crops import crop_to_image, cut_crop
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder, find_pieces
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.learning.loss import paint_net_losses
from roadmark.pipelines.models.paint_net.learning.mining import mine_crops
from roadmark.pipelines.models.paint_net.learning.targets import build_targets

LAYERS = ClassLayers(CEYMO.names, ("PC", "JB"))
SIZE = (320, 128)


def perfect_outputs(targets):
    classes = (np.eye(11)[targets["class_index"]] * (targets["object_weight"] > 0)[..., None]).sum(axis=2)
    maps = {"paint": targets["paint"], "presence": targets["object_weight"] > 0, "classes": classes}
    return {name: (20 * values - 10).astype(np.float32) for name, values in maps.items()}


def painted(markings):
    image = np.full((*SIZE[::-1], 3), 70, np.uint8)
    return cv2.fillPoly(image, [each.polygon.astype(np.int32) for each in markings], (200, 200, 200))


def decode(outputs, image, verdict=None):
    runtime = SimpleNamespace(run=lambda network, *_: outputs if network == "predict" else {"verdict": verdict})
    return PaintDecoder(LAYERS.area_classes, 0.1, verdict is not None)(runtime, image, LAYERS.classes, 0.5)


def decoded(markings, verdict=None):
    found = decode(perfect_outputs(build_targets(markings, SIZE, LAYERS)), painted(markings), verdict)
    return sorted(found, key=lambda each: (each.label, each.polygon.min()))


def test_targets_decode_to_their_markings_even_one_inside_another():
    truth = [marking("JB", 20, 20, 200, 100), marking("RA", 250, 31, 257, 60), marking("SA", 100, 40, 120, 80)]
    for true, found in zip(truth, decoded(truth), strict=True):
        assert found.label == true.label and iou(true.polygon, found.polygon) > 0.8 and found.score > 0.99


def test_a_crossing_split_by_a_vehicle_is_one_but_two_diamonds_stay_two():
    pieces = [(20, 40, 100, 60), (120, 40, 200, 60)]
    assert len(decoded([marking("PC", *edges) for edges in pieces])) == 1
    assert len(decoded([marking("DM", *edges) for edges in pieces])) == 2


def test_a_sliver_is_doubted_only_at_the_side_of_the_image():
    assert [len(decoded([marking("SA", left, 40, left + 12, 46)])) for left in (0, 100, 308)] == [0, 1, 0]
    assert len(decoded([marking("SA", 0, 40, 40, 60)])) == 1


@pytest.mark.parametrize(("label", "count"), [("JB", 1), ("BL", 0)])
def test_an_area_needs_only_a_part_that_is_sure(label, count):
    outputs = perfect_outputs(build_targets(truth := [marking(label, 40, 40, 280, 80)], SIZE, LAYERS))
    outputs["presence"][:, 12:] = -10
    assert len(decode(outputs, painted(truth))) == count


def test_markings_that_touch_are_kept_apart():
    assert len(decoded([marking("SL", 20, 40, 100, 60), marking("SL", 100, 40, 180, 60)])) == 2


def test_beside_a_thin_crossing_the_large_box_gives_up_the_room():
    targets = build_targets([marking("PC", 20, 20, 300, 32), marking("JB", 20, 32, 300, 128)], SIZE, LAYERS)
    assert targets["paint"][10:20, 80, 1].tolist() == [1] * 5 + [0] * 3 + [1] * 2


def test_the_median_between_two_crossings_weighs_more_than_other_road():
    weights = build_targets([marking("PC", 20, 20, 140, 70), marking("PC", 170, 20, 290, 70)], SIZE, LAYERS)
    assert weights["paint_weight"][22, [5, 40, 77, 155], 1].tolist() == [1, 1, 8, 1]


def test_an_empty_image_has_no_markings_and_punishes_false_paint():
    empty, marked = (build_targets(markings, SIZE, LAYERS) for markings in ([], [marking("SA", 10, 10, 50, 50)]))

    def loss(outputs):
        batches = ({name: tf.constant(values[None]) for name, values in maps.items()} for maps in (outputs, empty))
        return sum(float(term) for term in paint_net_losses(*batches, LAYERS).values())

    assert decoded([]) == []
    assert loss(perfect_outputs(empty)) < 0.01 and loss(perfect_outputs(marked)) > 1


@pytest.mark.parametrize(("verdict", "labels"), [(0, ["PC", "SA"]), (1, ["LA", "PC"]), (11, ["PC"])])
def test_the_verifier_confirms_renames_or_rejects_a_symbol_and_leaves_areas(verdict, labels):
    truth = [marking("SA", 250, 30, 260, 60), marking("PC", 20, 40, 200, 60)]
    assert [each.label for each in decoded(truth, 40.0 * np.eye(12)[verdict])] == labels


def test_a_crop_stands_a_slanted_marking_upright_whatever_its_contrast():
    crops = []
    for lean, contrast in ((0, 1), (60, 0.3)):
        image = painted([Marking("SA", np.array([[100 + lean, 40], [130 + lean, 40], [130, 90], [100, 90]]))])
        (piece,) = find_pieces((image[1::2, 1::2, 0] > 99).view(np.uint8))
        crops.append(
            cut_crop((image * contrast).astype(np.uint8), crop_to_image(piece.filled, piece.corner)).astype(int)
        )
    assert np.abs(crops[0] - crops[1]).mean() < 9 and crops[0][32, 32, 0] > 150 > 90 > crops[0][32, 4, 0]


def test_mined_crops_show_the_symbols_and_the_lines_that_are_none():
    truth = [marking("DM", 200, 60, 230, 90)]
    image, targets = painted([*truth, marking("dash", 60, 50, 66, 90)]), build_targets(truth, SIZE, LAYERS)
    batch = image, perfect_outputs(targets)["paint"][..., 0], targets["symbols"], targets["objects/class_index"], [0, 0]
    crops, labels = mine_crops(*(np.array([values]) for values in batch), no_marking=11)
    assert set(labels) == {CEYMO.names.index("DM"), 11} and (crops[:, 32, 32] > 150).all()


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
