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
from roadmark.pipelines.models.boxes.hyperparams import build_style, build_suppression, max_shared_area, tidy_float
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.ssd.decoder import SsdDecoder
from roadmark.pipelines.models.ssd.extractors import BACKBONES, FeatureExtractor, Pyramid
from roadmark.pipelines.models.ssd.loss import ClassLoss, HardExampleMiner, SsdLoss, sigmoid_loss, softmax_loss
from roadmark.pipelines.models.ssd.model import Ssd
from roadmark.pipelines.models.ssd.predictors import BoxPredictor, SeparatePredictor, SharedPredictor
from roadmark.tfrecord_tools.examples import Outlines


def describe(config: schema.Ssd, _taxonomy: Taxonomy) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    if (backbone := config.feature_extractor.type) not in BACKBONES:
        raise ValueError(f"the feature extractor {backbone!r} is not implemented, only {', '.join(BACKBONES)}")
    if not config.image_resizer.HasField("fixed_shape_resizer"):
        raise ValueError("ssd is implemented only with a fixed_shape_resizer")
    pyramid, coder = _pyramid(config), config.box_coder.faster_rcnn_box_coder
    anchors = _pyramid_anchors(config, pyramid) if pyramid else _anchors(config)
    y, x, height, width = map(tidy_float, (coder.y_scale, coder.x_scale, coder.height_scale, coder.width_scale))
    suppression, shared = build_suppression(config.post_processing), max_shared_area(config.post_processing)
    return backbone, asdict(SsdDecoder(anchors, (y, x, height, width), suppression, max_shared_area=shared))


def _anchors(config: schema.Ssd) -> SsdAnchors:
    options = config.anchor_generator.ssd_anchor_generator
    if config.box_predictor.HasField("weight_shared_convolutional_box_predictor"):
        raise ValueError("weight_shared_convolutional_box_predictor is implemented only for ssd_mobilenet_v2_fpn_keras")
    scales = list(options.scales) or np.linspace(options.min_scale, options.max_scale, options.num_layers).tolist()
    if not 2 <= len(scales) == options.num_layers == config.feature_extractor.num_layers <= 6:
        raise ValueError("ssd needs 2 to 6 layers: the same number of scales, and the same num_layers in both places")
    if not options.aspect_ratios or min(*scales, *options.aspect_ratios) <= 0:
        raise ValueError("ssd_anchor_generator needs scales and aspect_ratios above 0")
    return SsdAnchors(
        tuple(map(tidy_float, scales)),
        tuple(map(tidy_float, options.aspect_ratios)),
        tidy_float(options.interpolated_scale_aspect_ratio),
        options.reduce_boxes_in_lowest_layer,
        (tidy_float(options.base_anchor_height), tidy_float(options.base_anchor_width)),
    )


def _pyramid(config: schema.Ssd) -> Pyramid | None:
    options = config.feature_extractor.fpn
    levels = range(options.min_level, options.max_level + 1)
    return Pyramid(levels, options.additional_layer_depth) if "_fpn" in config.feature_extractor.type else None


def _pyramid_anchors(config: schema.Ssd, pyramid: Pyramid) -> SsdAnchors:
    options, shape = config.anchor_generator.multiscale_anchor_generator, config.image_resizer.fixed_shape_resizer
    levels = pyramid.levels
    # Below level 5 the API takes the wrong maps of its backbone.
    if not 2 <= levels.start <= 5 < levels.stop <= 10 or levels != range(options.min_level, options.max_level + 1):
        raise ValueError("fpn and multiscale_anchor_generator need the same levels, from 2 to 5 up to 5 to 9")
    if not options.aspect_ratios or min(options.anchor_scale, options.scales_per_octave, *options.aspect_ratios) <= 0:
        raise ValueError("multiscale_anchor_generator needs an anchor_scale, scales_per_octave and aspect_ratios")
    if shape.width % 32 or shape.height % 32:
        raise ValueError("a model with an fpn needs a fixed_shape_resizer whose sides are multiples of 32")
    steps = options.scales_per_octave
    scales = tuple(tidy_float(options.anchor_scale * 2 ** (step / steps)) for step in range(steps))
    return SsdAnchors(scales, tuple(map(tidy_float, options.aspect_ratios)), levels=tuple(levels))


def outlines_for(_config: schema.Ssd) -> Outlines:
    return Outlines.UNUSED


def build(config: schema.Ssd, info: ModelInfo, bfloat16: bool) -> Ssd:
    decoder = cast(SsdDecoder, info.decoder)
    predictor = _predictor(config, len(info.classes), [len(shapes) for shapes in decoder.anchors.shapes_by_layer()])
    return Ssd(info, decoder, _extractor(config), predictor, _loss(config, decoder), bfloat16)


def _predictor(config: schema.Ssd, class_count: int, boxes_per_cell: list[int]) -> BoxPredictor:
    options: Any = getattr(
        config.box_predictor, config.box_predictor.WhichOneof("kind") or "convolutional_box_predictor"
    )
    settings = (
        build_style(options.conv_hyperparams, config.freeze_batchnorm),
        class_count,
        boxes_per_cell,
        options.kernel_size,
        options.class_prediction_bias_init,
        1 - options.dropout_keep_probability if options.use_dropout else 0.0,
        options.use_depthwise,
    )
    if isinstance(options, schema.ConvolutionalBoxPredictor):
        return SeparatePredictor(*settings)
    if options.num_layers_before_predictor and not options.depth:
        raise ValueError("weight_shared_convolutional_box_predictor needs a depth")
    return SharedPredictor(
        *settings, options.num_layers_before_predictor, options.depth, options.share_prediction_tower
    )


def _extractor(config: schema.Ssd) -> FeatureExtractor:
    options = config.feature_extractor
    backbone_style = style = build_style(options.conv_hyperparams, config.freeze_batchnorm)
    # Inception has no settings of its own. The API's older configs leave out the override and mean it.
    if "mobilenet" in options.type and not options.override_base_feature_extractor_hyperparams:
        initializer = partial(keras.initializers.TruncatedNormal, stddev=0.09)
        backbone_style = Style(tf.nn.relu6, BatchNorm(train=not config.freeze_batchnorm), initializer, l2=4e-5)
    widths = options.depth_multiplier, options.min_depth
    return FeatureExtractor(options.type, backbone_style, style, *widths, options.use_depthwise, _pyramid(config))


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
        anchors_per_object=options.anchors_per_object,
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
