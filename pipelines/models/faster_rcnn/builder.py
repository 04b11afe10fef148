"""From a `faster_rcnn { ... }` config to a model."""

from dataclasses import replace
from typing import Any

from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.boxes.anchors import centred_boxes
from roadmark.pipelines.models.boxes.hyperparams import build_style, build_suppression, max_shared_area
from roadmark.pipelines.models.faster_rcnn.backbones import BACKBONES, Backbone
from roadmark.pipelines.models.faster_rcnn.heads import BoxHead, MaskHead, RegionPooling
from roadmark.pipelines.models.faster_rcnn.model import FasterRcnn, Stages
from roadmark.pipelines.models.faster_rcnn.proposals import AnchorGrid, ProposalLoss, ProposalNetwork, ProposalSelection
from roadmark.pipelines.models.faster_rcnn.region_loss import RegionLoss
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.examples import Outlines


def describe(config: schema.FasterRcnn, _taxonomy: object) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    extractor = config.feature_extractor
    if extractor.type not in BACKBONES:
        raise ValueError(f"the feature extractor {extractor.type!r} is not implemented, only {', '.join(BACKBONES)}")
    if config.number_of_stages not in (2, 3):
        raise ValueError(f"number_of_stages: {config.number_of_stages} is not implemented, only 2 and 3")
    if (
        config.number_of_stages == 3
        and not config.second_stage_box_predictor.mask_rcnn_box_predictor.predict_instance_masks
    ):
        raise ValueError("number_of_stages: 3 needs predict_instance_masks: true")
    if extractor.first_stage_features_stride not in (8, 16):
        raise ValueError("first_stage_features_stride must be 8 or 16")
    if not 0 < config.maxpool_kernel_size <= config.initial_crop_size or not config.maxpool_stride:
        raise ValueError("faster_rcnn needs an initial_crop_size, a maxpool_kernel_size and a maxpool_stride")
    name = extractor.type.replace("faster", "mask") if config.number_of_stages == 3 else extractor.type
    return name, {"max_shared_area": max_shared_area(config.second_stage_post_processing)}


def outlines_for(config: schema.FasterRcnn) -> Outlines:
    return Outlines.NEEDED if config.number_of_stages == 3 else Outlines.UNUSED


def build(config: schema.FasterRcnn, info: ModelInfo, bfloat16: bool) -> FasterRcnn:
    heads, class_count = config.second_stage_box_predictor.mask_rcnn_box_predictor, len(info.classes)
    dropout = 1 - heads.dropout_keep_probability if heads.use_dropout else 0.0
    stages = Stages(
        _backbone(config.feature_extractor),
        ProposalNetwork(
            # The API uses ReLU6 here whatever the config says.
            replace(build_style(config.first_stage_box_predictor_conv_hyperparams), activation=tf.nn.relu6),
            _anchor_grid(config),
            config.first_stage_box_predictor_depth,
            config.first_stage_box_predictor_kernel_size,
            config.first_stage_atrous_rate,
        ),
        ProposalSelection(
            config.first_stage_max_proposals,
            config.first_stage_nms_iou_threshold,
            config.first_stage_nms_score_threshold,
        ),
        RegionPooling(config.initial_crop_size, config.maxpool_kernel_size, config.maxpool_stride),
        BoxHead(build_style(heads.fc_hyperparams, op="FC"), class_count, heads.share_box_across_classes, dropout),
        build_suppression(config.second_stage_post_processing),
        _mask_head(heads, class_count) if config.number_of_stages == 3 else None,
    )
    proposal_loss = ProposalLoss(
        config.first_stage_minibatch_size,
        config.first_stage_positive_balance_fraction,
        config.first_stage_localization_loss_weight,
        config.first_stage_objectness_loss_weight,
    )
    region_loss = RegionLoss(
        config.second_stage_batch_size,
        config.second_stage_balance_fraction,
        config.second_stage_localization_loss_weight,
        config.second_stage_classification_loss_weight,
        config.second_stage_mask_prediction_loss_weight,
        config.second_stage_jittered_boxes,
    )
    return FasterRcnn(info, stages, proposal_loss, region_loss, bfloat16)


def _backbone(config: schema.FasterRcnnFeatureExtractor) -> Backbone:
    kind = BACKBONES[config.type]
    norm = replace(kind.NORM, decay=config.batch_norm_decay or kind.NORM.decay, train=config.batch_norm_trainable)
    return kind(norm, config.depth_multiplier, config.first_stage_features_stride)


def _anchor_grid(config: schema.FasterRcnn) -> AnchorGrid:
    options = config.first_stage_anchor_generator.grid_anchor_generator
    shapes = [(scale, ratio) for ratio in options.aspect_ratios for scale in options.scales]
    if not shapes or min(map(min, shapes)) <= 0:
        raise ValueError("grid_anchor_generator needs scales and aspect_ratios above 0")
    return AnchorGrid(
        centred_boxes(shapes, (options.height, options.width)),
        (float(options.height_stride), float(options.width_stride)),
        (float(options.height_offset), float(options.width_offset)),
        config.clip_anchors_to_image,
    )


def _mask_head(config: schema.MaskRcnnBoxPredictor, class_count: int) -> MaskHead:
    return MaskHead(
        build_style(config.conv_hyperparams),
        class_count,
        (config.mask_height, config.mask_width),
        max(1, config.mask_prediction_num_conv_layers),
        config.mask_prediction_conv_depth,
        config.masks_are_class_agnostic,
    )
