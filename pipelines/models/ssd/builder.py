"""From an `ssd { ... }` config to a model."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any, cast

import numpy as np

from roadmark.core.taxonomy import Taxonomy
from roadmark.nets.slim import BatchNorm, Style
from roadmark.nets.tensorflow import keras, tf
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.boxes.anchors import SsdAnchors
from roadmark.pipelines.models.boxes.assignment import Assigner
from roadmark.pipelines.models.boxes.hyperparams import build_style, build_suppression, tidy_float
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.ssd.decoder import SsdDecoder
from roadmark.pipelines.models.ssd.loss import ClassLoss, HardExampleMiner, SsdLoss, sigmoid_loss, softmax_loss
from roadmark.pipelines.models.ssd.model import Ssd
from roadmark.pipelines.models.ssd.network import BACKBONES, BoxPredictor, FeatureExtractor
from roadmark.tfrecord_tools.examples import Outlines


def describe(config: schema.Ssd, _taxonomy: Taxonomy) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    if (backbone := config.feature_extractor.type) not in BACKBONES:
        raise ValueError(f"the feature extractor {backbone!r} is not implemented, only {' and '.join(BACKBONES)}")
    if not config.image_resizer.HasField("fixed_shape_resizer"):
        raise ValueError("ssd is implemented only with a fixed_shape_resizer")
    options, coder = config.anchor_generator.ssd_anchor_generator, config.box_coder.faster_rcnn_box_coder
    scales = list(options.scales) or np.linspace(options.min_scale, options.max_scale, options.num_layers).tolist()
    if not 2 <= len(scales) == options.num_layers == config.feature_extractor.num_layers <= 6:
        raise ValueError("ssd needs 2 to 6 layers: the same number of scales, and the same num_layers in both places")
    if not options.aspect_ratios or min(*scales, *options.aspect_ratios) <= 0:
        raise ValueError("ssd_anchor_generator needs scales and aspect_ratios above 0")
    anchors = SsdAnchors(
        tuple(map(tidy_float, scales)),
        tuple(map(tidy_float, options.aspect_ratios)),
        tidy_float(options.interpolated_scale_aspect_ratio),
        options.reduce_boxes_in_lowest_layer,
        (tidy_float(options.base_anchor_height), tidy_float(options.base_anchor_width)),
    )
    y, x, height, width = map(tidy_float, (coder.y_scale, coder.x_scale, coder.height_scale, coder.width_scale))
    return backbone, asdict(SsdDecoder(anchors, (y, x, height, width), build_suppression(config.post_processing)))


def outlines_for(_config: schema.Ssd) -> Outlines:
    return Outlines.UNUSED


def build(config: schema.Ssd, info: ModelInfo, bfloat16: bool) -> Ssd:
    decoder, options = cast(SsdDecoder, info.decoder), config.box_predictor.convolutional_box_predictor
    predictor = BoxPredictor(
        build_style(options.conv_hyperparams),
        len(info.classes),
        [len(shapes) for shapes in decoder.anchors.shapes_by_layer()],
        options.kernel_size,
        options.class_prediction_bias_init,
        1 - options.dropout_keep_probability if options.use_dropout else 0.0,
    )
    return Ssd(info, decoder, _extractor(config), predictor, _loss(config, decoder), bfloat16)


def _extractor(config: schema.Ssd) -> FeatureExtractor:
    options = config.feature_extractor
    backbone_style = style = build_style(options.conv_hyperparams, config.freeze_batchnorm)
    # Inception has no settings of its own. The API's older configs leave out the override and mean it.
    if options.type == "ssd_mobilenet_v1" and not options.override_base_feature_extractor_hyperparams:
        initializer = partial(keras.initializers.TruncatedNormal, stddev=0.09)
        backbone_style = Style(tf.nn.relu6, BatchNorm(train=not config.freeze_batchnorm), initializer, l2=4e-5)
    return FeatureExtractor(options.type, backbone_style, style, options.depth_multiplier, options.min_depth)


def _loss(config: schema.Ssd, decoder: SsdDecoder) -> SsdLoss:
    matcher, options = config.matcher.argmax_matcher, config.loss
    if matcher.unmatched_threshold > matcher.matched_threshold:
        raise ValueError("argmax_matcher's unmatched_threshold is above its matched_threshold")
    loss = SsdLoss(
        Assigner(
            matcher.matched_threshold, matcher.unmatched_threshold, matcher.force_match_for_each_row, decoder.box_scales
        ),
        _class_loss(options.classification_loss),
        class_weight=options.classification_weight,
        box_weight=options.localization_weight / (4 if config.normalize_loc_loss_by_codesize else 1),
        negative_weight=config.negative_class_weight,
        huber_delta=options.localization_loss.weighted_smooth_l1.delta,
        per_match=config.normalize_loss_by_num_matches,
        background_as_zeros=config.encode_background_as_zeros,
    )
    if not options.HasField("hard_example_miner"):
        return loss
    mining = options.hard_example_miner
    weights = {
        mining.BOTH: (options.classification_weight, options.localization_weight),
        mining.CLASSIFICATION: (1.0, 0.0),
        mining.LOCALIZATION: (0.0, 1.0),
    }[mining.loss_type]
    limits = mining.max_negatives_per_positive, mining.min_negatives_per_image
    return replace(loss, miner=HardExampleMiner(mining.num_hard_examples, mining.iou_threshold, *weights, *limits))


def _class_loss(config: schema.ClassificationLoss) -> ClassLoss:
    if config.HasField("weighted_softmax"):
        return partial(softmax_loss, logit_scale=config.weighted_softmax.logit_scale)
    if config.HasField("weighted_sigmoid_focal"):
        focal = config.weighted_sigmoid_focal
        return partial(sigmoid_loss, gamma=focal.gamma, alpha=focal.alpha if focal.HasField("alpha") else None)
    if not config.HasField("weighted_sigmoid"):
        raise ValueError("loss needs a classification_loss")
    return sigmoid_loss
