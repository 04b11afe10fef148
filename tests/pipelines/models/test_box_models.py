"""Known answers for the parts of SSD and Mask R-CNN. benchmarks/api_parity.py compares whole models with the API."""

import math
from dataclasses import replace

import numpy as np
import pytest
import reduced
from helpers import iou, marking, rectangle

from roadmark.core.markings import ANY_CLASS
from roadmark.core.taxonomy import Taxonomy
from roadmark.nets.backbones.resnet_v1 import from_timm
from roadmark.nets.slim import BatchNorm, Layers, Style, Variables
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.boxes.anchors import SsdAnchors, centred_boxes, ssd_anchor_boxes
from roadmark.pipelines.models.boxes.assignment import Assigner, Assignment, sample_balanced
from roadmark.pipelines.models.boxes.decoder import BoxDecoder
from roadmark.pipelines.models.boxes.postprocessing import class_scores, suppress
from roadmark.pipelines.models.boxes.suppression import Suppression
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.models.faster_rcnn.backbones import BACKBONES
from roadmark.pipelines.models.faster_rcnn.proposals import AnchorGrid, Candidates, ProposalLoss
from roadmark.pipelines.models.faster_rcnn.region_loss import RegionLoss, jittered
from roadmark.pipelines.models.ssd.decoder import SsdDecoder
from roadmark.pipelines.models.ssd.loss import HardExampleMiner, SsdLoss, sigmoid_loss

API_ANCHORS = SsdAnchors(tuple(np.linspace(0.2, 0.95, 6)), (1, 2, 0.5, 3, 1 / 3))
STRIP = tf.constant([[0, x, 1, x + 1] for x in range(6)], tf.float32)
NONE = tf.zeros([1, 4])  # padding


def test_ssd_anchors_are_the_apis():
    anchors = ssd_anchor_boxes(API_ANCHORS, (300, 300))
    assert len(anchors) == 1917
    assert anchors[0] == pytest.approx(0.5 / 19 + np.array([-0.05, -0.05, 0.05, 0.05]))
    assert anchors[-1] == pytest.approx(0.5 + math.sqrt(0.95) * np.array([-0.5, -0.5, 0.5, 0.5]))


def test_grid_anchors_go_by_row_column_and_shape():
    boxes = AnchorGrid(centred_boxes([(1, 1), (1, 4)], (8, 8)), (16.0, 16.0), (0.0, 0.0)).boxes(tf.zeros([1, 2, 3, 1]))
    assert boxes.numpy()[[0, 3, 6]].tolist() == [[-4, -4, 4, 4], [-2, 8, 2, 24], [12, -4, 20, 4]]


def test_assignment():
    truth = tf.constant([[0, 0, 1, 1], [0, 2.6, 1, 3.6], [0, 5, 1, 5.1], [0, 1, 1, 2]], tf.float32)
    result = Assigner(0.7, 0.2, force_match=True)(STRIP, truth, 3, NONE)  # the fourth box is padding
    assert result.positive.numpy().tolist() == [True, False, False, True, False, True]
    assert result.negative.numpy().tolist() == [False, True, False, False, True, False]
    assert result.encodings[5].numpy() == pytest.approx([0, -4.5, 0, 5 * math.log(0.1)], abs=1e-4)
    assert Assigner(0.5, 0.5, True)(STRIP, truth, 0, NONE).negative.numpy().all()


def test_anchors_in_an_ignored_region_are_no_negatives_but_objects_there_count():
    crowd = tf.constant([[-5, 0, 5, 3.6], [0, 5.1, 1, 5.5]])
    result = Assigner(0.7, 0.3, force_match=True)(STRIP, STRIP[1:2], 1, crowd)
    assert result.positive.numpy().tolist() == [False, True, False, False, False, False]
    assert result.negative.numpy().tolist() == [False, False, False, False, True, False]


@pytest.mark.parametrize("name", ["ssd_mobilenet_v1", "mask_rcnn_inception_v2"])
def test_an_image_that_is_all_ignored_teaches_nothing(name):
    config = load_config(name, reduced.SSD if name.startswith("ssd") else reduced.RCNN).model
    model = build_model(config, describe_model(config, Taxonomy.own(["a"])))

    def losses(markings):
        targets = model.targets(markings, (128, 128))
        rows = {key: np.pad(x, [(0, 1)] + [(0, 0)] * (x.ndim - 1)) if x.ndim else x for key, x in targets.items()}
        batch = {"images": np.full((128, 128, 3), 90, np.uint8), "seeds": np.array([1, 2], np.int32), **rows}
        terms = model.losses({key: tf.constant(values[None]) for key, values in batch.items()})
        return sum(float(value) for key, value in terms.items() if key != "regularization")

    assert losses([marking(ANY_CLASS, -500, -500, 628, 628, ignored=True)]) == 0 < losses([marking("a", 9, 9, 60, 60)])


def test_sampling_fills_up_with_negatives():
    positive = np.arange(100) < 30
    chosen = sample_balanced(Assignment(None, positive, ~positive, None), 40, 0.25, [1, 2]).numpy()
    assert (len(set(chosen)), (chosen < 30).sum()) == (40, 10)


@pytest.mark.parametrize(
    ("miner", "ignored", "anchors_counted"),
    [(None, NONE, 6), (HardExampleMiner(99, 0.99, 1, 0, 3), NONE, 4), (None, STRIP[3:], 3)],
)
def test_ssd_loss_with_logits_of_zero(miner, ignored, anchors_counted):
    outputs = {"box_encodings": tf.fill([1, 6, 4], 0.5), "class_logits": tf.zeros([1, 6, 3])}
    batch = {"objects/boxes": STRIP[None, :1], "objects/classes": tf.constant([[2]]), "count": tf.constant([1])}
    batch |= {"objects/ignored_boxes": ignored[None], "objects/weights": tf.ones([1, 1])}
    losses = SsdLoss(Assigner(0.5, 0.5, True), sigmoid_loss, miner)(outputs, STRIP, batch)
    assert float(losses["localization"]) == pytest.approx(4 * 0.125)
    assert float(losses["classification"]) == pytest.approx(anchors_counted * 3 * math.log(2))


def test_the_focal_loss():
    loss = sigmoid_loss(tf.constant([[1.0, 0]]), tf.fill([1, 2], math.log(3)), gamma=2, alpha=0.75)
    assert float(loss[0]) == pytest.approx(0.75 * 0.25**2 * math.log(4 / 3) + 0.25 * 0.75**2 * math.log(4), rel=1e-5)


def test_ssd_weighs_each_object_and_divides_by_the_sum():
    outputs = {"box_encodings": tf.fill([1, 6, 4], 0.5), "class_logits": tf.zeros([1, 6, 3])}
    batch = {"objects/boxes": STRIP[None, :2], "objects/classes": tf.constant([[2, 1]]), "count": tf.constant([2])}
    batch |= {"objects/ignored_boxes": NONE[None], "objects/weights": tf.constant([[0.5, 3]])}
    losses = SsdLoss(Assigner(0.5, 0.5, True), sigmoid_loss)(outputs, STRIP, batch)
    assert float(losses["classification"]) == pytest.approx((3.5 + 4) * 3 * math.log(2) / 3.5)


@pytest.mark.parametrize(("anchors_per_object", "share"), [(0, 1 / 3), (4, 1 / 2)])
def test_a_small_objects_share_of_the_loss(anchors_per_object, share):
    anchors = tf.constant([[0, left, 1, left + 0.25] for left in (0, 0.25, 0.5, 0.75)])
    batch = {"objects/boxes": tf.constant([[[0, 0, 1, 0.25], [0, 0.5, 1, 1], [0, 0, 0, 0]]]), "count": tf.constant([2])}
    batch |= {"objects/classes": tf.constant([[1, 2, 0]]), "objects/weights": tf.constant([[1.0, 1, 0]])}
    outputs = {"box_encodings": tf.zeros([1, 4, 4]), "class_logits": tf.one_hot([[0, -1, -1, -1]], 3)}
    loss = SsdLoss(Assigner(0.4, 0.4, True), lambda _, logits: logits[:, 0], anchors_per_object=anchors_per_object)
    losses = loss(outputs, anchors, batch | {"objects/ignored_boxes": NONE[None]})
    assert float(losses["classification"]) == pytest.approx(share)


@pytest.mark.parametrize("weight", [1.0, 0.25])
def test_the_first_stage_loss(weight):
    candidates = Candidates(STRIP, tf.fill([1, 6, 4], 2.0), tf.zeros([1, 6, 2]))
    batch = {"objects/boxes": [STRIP[:1]], "objects/ignored_boxes": [NONE], "objects/weights": [tf.constant([weight])]}
    box_loss, object_loss = ProposalLoss(256, 0.5, 2, 1)(candidates, 0, batch | {"count": [1], "seeds": [[0, 0]]}, 1.0)
    assert (float(box_loss), float(object_loss)) == pytest.approx((weight * 2 * 4 * 1.5 / 6, math.log(2)))


def test_jittered_copies_differ_and_still_match_their_box():
    box = [0.2, 0.5, 0.4, 1]
    copies = jittered(tf.constant([box]), 500, [1, 2]).numpy()
    overlaps = [iou(rectangle(*copy), rectangle(*box)) for copy in copies]
    assert 0.5 < min(overlaps) < 0.7 and max(overlaps) < 1 and copies.max() == 1


@pytest.mark.parametrize(("copies", "count", "classes"), [(0, 2, [0]), (2, 2, [0, 1, 1, 3, 3]), (2, 0, [0])])
def test_jittered_copies_teach_the_objects_that_no_proposal_found(copies, count, classes):
    boxes = tf.constant([[[0, 0, 0.2, 0.2], [0.5, 0.5, 0.9, 0.6], [0, 0, 0, 0]]])
    batch = {"objects/boxes": boxes, "objects/classes": tf.constant([[3, 1, 0]]), "count": tf.constant([count])}
    batch |= {"objects/ignored_boxes": NONE[None], "objects/weights": tf.ones([1, 3])}
    regions = RegionLoss(16, 0.5, 1, 1, 1, copies).sample(tf.constant([[0.8, 0, 1, 0.2]]), 0, batch, tf.range(2))
    assert sorted(regions.classes.numpy()) == classes


def test_boxes_are_clipped_only_after_suppression():
    boxes = tf.constant([[0, 0, 1, 1], [0, 0, 1, 3], [0, 0, 1, 1.1], [0, 2, 1, 3]], tf.float32)[:, None]
    found = suppress(boxes, tf.constant([[0.9], [0.8], [0.7], [0.6]]), Suppression(0.0, 0.5, 9, 9), 0.0)
    assert found["detection_scores"].numpy() == pytest.approx([0.9, 0.8])
    assert found["detection_boxes"].numpy().tolist() == [[0, 0, 1, 1]] * 2


@pytest.mark.parametrize("agnostic", [False, True])
@pytest.mark.parametrize("converter", ["SIGMOID", "SOFTMAX"])
def test_litert_and_the_graph_post_process_alike(agnostic, converter):
    from roadmark.nets.model_garden import box_ops

    settings, rng = Suppression(1e-8, 0.4, 12, 30, agnostic, converter), np.random.default_rng(0)
    anchors = ssd_anchor_boxes(API_ANCHORS, (96, 64))
    outputs = {
        name: rng.normal(size=(len(anchors), 4)).astype(np.float32) for name in ("box_encodings", "class_logits")
    }
    boxes = box_ops.decode_boxes(outputs["box_encodings"], tf.constant(anchors), [10, 10, 5, 5])
    expected = suppress(boxes[:, None], class_scores(outputs["class_logits"], settings), settings, 0.4)
    found = SsdDecoder(API_ANCHORS, (10, 10, 5, 5), settings).detections(outputs, (96, 64), 0.4)
    assert len(found["detection_scores"]) > 10
    for name, values in expected.items():
        assert found[name] == pytest.approx(values.numpy(), abs=1e-5)


def test_detections_become_boxes_hulls_or_outlines():
    corner = np.ones((33, 33), np.float32)
    corner[:16, :16] = 0
    detections = {
        "detection_boxes": np.array([[0.1, 0.2, 0.5, 0.6]] * 2),
        "detection_scores": np.array([0.9, 0.1]),
        "detection_classes": [2, 1],
    }

    def share_of_box(detections, outlines):
        (found,) = BoxDecoder().markings(detections, ["a", "b"], (200, 100), 0.5, outlines)
        assert found.label == "b"
        return iou(found.polygon, rectangle(40, 10, 120, 50))

    with_masks = detections | {"detection_masks": [corner] * 2}
    shares = share_of_box(detections, False), share_of_box(with_masks, False), share_of_box(with_masks, True)
    assert shares == pytest.approx((1, 0.88, 0.77), abs=0.02)


@pytest.mark.parametrize(
    ("name", "section"),
    [
        ("ssd_inception_v2", "ssd {{ post_processing {{ {} }} }}"),
        ("mask_rcnn_resnet50", "faster_rcnn {{ second_stage_post_processing {{ {} }} }}"),
    ],
)
def test_an_outline_that_shares_too_much_with_a_better_one_is_dropped(name, section):
    # A whole, a piece inside it, one that shares a quarter with it, and one that touches only that one.
    spans = [(0, 0.6), (0.1, 0.2), (0.55, 0.75), (0.65, 0.75)]
    detections = {
        "detection_boxes": np.array([[0, left, 1, right] for left, right in spans]),
        "detection_scores": np.array([0.9, 0.8, 0.7, 0.6]),
        "detection_classes": np.array([1, 2, 1, 1]),
    }

    def scores_kept(setting, threshold=0.5):
        decoder = describe_model(load_config(name, f"model {{ {section.format(setting)} }}").model, "ab").decoder
        return [found.score for found in decoder.markings(detections, "ab", (100, 100), threshold, False)]

    assert scores_kept("") == [0.9, 0.8, 0.7, 0.6]
    assert scores_kept("max_shared_area: 0.3") == [0.9, 0.7]
    assert scores_kept("max_shared_area: 0.2") == [0.9, 0.6]
    assert scores_kept("max_shared_area: 0.2", threshold=0.95) == []
    with pytest.raises(ValueError, match="max_shared_area"):
        scores_kept("max_shared_area: 20")


def test_folded_batch_norm_equals_the_statistics_it_learned():
    variables, images = Variables(), tf.random.stateless_normal([4, 30, 30, 3], [0, 0], 3, 2)
    layers = Layers(variables, Style(None, BatchNorm(decay=0)), training=True)
    for apply in (lambda l: l.conv(images, "a", 5, 3), lambda l: l.depthwise(images, "b", 3, 1)):  # noqa: E741
        trained = apply(layers).numpy()
        assert apply(replace(layers, training=False)).numpy() == pytest.approx(trained, abs=0.01)
        assert (trained.mean(), trained.std()) == pytest.approx((0, 1), abs=0.01)


def test_timm_names_become_slims():
    keys = {
        "conv1.weight": (64, 3, 7, 7),
        "layer2.0.downsample.0.weight": (8, 4, 1, 1),
        "layer4.2.bn3.running_var": (8,),
        "fc.bias": (9,),
    }
    converted = from_timm({key: np.ones(shape) for key, shape in keys.items()})
    assert {name: array.shape for name, array in converted.items()} == {
        "resnet_v1_50/conv1/weights": (7, 7, 3, 64),
        "resnet_v1_50/block2/unit_1/bottleneck_v1/shortcut/weights": (1, 1, 4, 8),
        "resnet_v1_50/block4/unit_3/bottleneck_v1/conv3/BatchNorm/moving_variance": (8,),
    }


def test_a_strided_convolution_of_one_pixel_has_the_right_gradient_in_bfloat16():
    variables, pixel = Variables(), tf.ones([4, 1, 1, 64], tf.bfloat16)
    with tf.GradientTape() as tape:
        outputs = Layers(variables, Style(None), training=True).conv(pixel, "a", 128, 3, stride=2)
    gradient = tape.gradient(outputs, variables.weights[0]).numpy()
    assert gradient[:, :, 0, 0].tolist() == [[0, 0, 0], [0, 4, 0], [0, 0, 0]] and gradient.sum() == 4 * 64 * 128


@pytest.mark.parametrize(
    ("small", "shape"), [((5, 5), (15, 15)), ((4, 7), (33, 9)), ((7, 1), (4, 3)), ((7, 7), (4, 4))]
)
def test_a_resized_convolution_equals_a_resize_and_then_a_convolution(small, shape):
    layers = Layers(Variables(), Style(activation=None), training=True)
    x = tf.random.stateless_normal([3, *small, 6], [1, 2])
    plain = layers.conv(tf.compat.v1.image.resize_bilinear(x, shape, align_corners=True), "a", 4, 3, bias=0.5)
    assert layers.resized_conv(x, "a", 4, shape).numpy() == pytest.approx(plain.numpy(), abs=1e-5)


@pytest.mark.parametrize("name", ["mask_rcnn_inception_v2_short", "mask_rcnn_resnet50_short"])
def test_the_short_rcnn_configs_have_sizes_at_which_features_span_the_image(name):
    """Crops take the first and last features to lie on the image's edges. Then a mirror commutes with the trunk."""
    config = load_config(name)
    kind, variables = BACKBONES[config.model.faster_rcnn.feature_extractor.type], Variables()
    backbone = kind(kind.NORM, depth_multiplier=0.01, stride=16)
    backbone.trunk(variables, tf.zeros([1, 33, 33, 3]), tf.float32, training=False)
    for kernel in (weight for weight in variables.weights if len(weight.shape) == 4):
        kernel.assign((kernel + kernel[::-1, ::-1]) / 2)

    def commutes(height, width):
        image = tf.random.stateless_uniform([1, 32 + height % 16, 32 + width % 16, 3], [0, 0], maxval=255)
        plain, turned = (backbone.trunk(variables, each, tf.float32, False) for each in (image, image[:, ::-1, ::-1]))
        return np.allclose(plain, turned[:, ::-1, ::-1], atol=1e-3 * np.abs(plain).max())

    shape = config.model.faster_rcnn.image_resizer.fixed_shape_resizer
    (window,) = (o.random_window for o in config.train_config.data_augmentation_options if o.HasField("random_window"))
    assert commutes(shape.height, shape.width) and commutes(window.height, shape.width)
    assert not commutes(320, 512)
