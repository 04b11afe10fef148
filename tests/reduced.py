"""The paper's configs, cut down until they train in a minute."""

from roadmark.pipelines.config.loading import config_text, load_config, parse_config

TRAINING = """
train_config {
  batch_size: 4
  optimizer { adam_optimizer { learning_rate { cosine_decay_learning_rate { learning_rate_base: 0.003 } } } }
  gradient_clipping_by_norm: 10
}
eval_config { num_validations: 1 }
"""
SSD = """
model { ssd {
  image_resizer { fixed_shape_resizer { height: 128 width: 128 } }
  feature_extractor { depth_multiplier: 0.25 conv_hyperparams { batch_norm { decay: 0.9 } } }
  anchor_generator { ssd_anchor_generator { base_anchor_height: 3 base_anchor_width: 3 } }
} }
"""
# These two go after `SSD`.
SSDLITE = """
model { ssd {
  feature_extractor { type: "ssd_mobilenet_v2" use_depthwise: true }
  box_predictor { convolutional_box_predictor { use_depthwise: true kernel_size: 3 } }
} }
"""
FPNLITE = """
model { ssd {
  feature_extractor { type: "ssd_mobilenet_v2_fpn_keras" use_depthwise: true fpn { additional_layer_depth: 128 } }
  anchor_generator { multiscale_anchor_generator { aspect_ratios: [1, 2, 0.5] } }
  box_predictor { weight_shared_convolutional_box_predictor {
    depth: 32 num_layers_before_predictor: 2 use_depthwise: true share_prediction_tower: true
    conv_hyperparams { initializer { random_normal_initializer { stddev: 0.1 } } batch_norm { decay: 0.9 } }
  } }
} }
"""
RCNN = """
model { faster_rcnn {
  image_resizer { fixed_shape_resizer { height: 128 width: 128 } }
  feature_extractor { batch_norm_trainable: true batch_norm_decay: 0.9 depth_multiplier: 0.125 }
  feature_extractor { first_stage_features_stride: 16 }
  first_stage_anchor_generator { grid_anchor_generator { height_stride: 16 width_stride: 16 } }
  first_stage_atrous_rate: 1
  first_stage_box_predictor_depth: 64
  first_stage_max_proposals: 30
  first_stage_minibatch_size: 32
  second_stage_batch_size: 8
  second_stage_balance_fraction: 0.5
  clip_anchors_to_image: true
  initial_crop_size: 6
  second_stage_box_predictor { mask_rcnn_box_predictor {
    mask_height: 9 mask_width: 9 mask_prediction_num_conv_layers: 2 mask_prediction_conv_depth: 16
  } }
} }
"""


def write_reduced_config(name, path, override=""):
    config = load_config(name, SSD if name.startswith("ssd") else RCNN)
    config.ClearField("train_config")
    config.MergeFrom(parse_config(TRAINING + override, name))
    path.write_text(config_text(config))
    return path
