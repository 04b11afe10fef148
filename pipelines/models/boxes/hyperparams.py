"""Reads the parts of a config that the API's architectures share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from roadmark.nets.slim import BatchNorm, Initializer, Style
from roadmark.nets.tensorflow import keras, tf
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.boxes.suppression import Suppression

_ACTIVATIONS = {"NONE": None, "RELU": tf.nn.relu, "RELU_6": tf.nn.relu6}


def tidy_float(value: float) -> float:
    """A config's 0.2 as 0.2, and not as the nearest float32."""
    return float(f"{value:.7g}")


def build_style(config: schema.Hyperparams, freeze_norm: bool = False, op: str = "CONV") -> Style:
    """`op` is the kind of the layers. As in the API, hyperparams for the other kind leave them TF-Slim's defaults."""
    if schema.Hyperparams.Op.Name(config.op) != op:
        return Style(tf.nn.relu, None, keras.initializers.GlorotUniform, 0.0)
    norm = None
    if config.HasField("batch_norm"):
        options = config.batch_norm
        norm = BatchNorm(
            options.decay, options.epsilon, options.scale, options.center, options.train and not freeze_norm
        )
    l2 = config.regularizer.l2_regularizer.weight if config.regularizer.HasField("l2_regularizer") else 0.0
    activation = _ACTIVATIONS[schema.Hyperparams.Activation.Name(config.activation)]
    return Style(activation, norm, _initializer(config.initializer), l2)


def _initializer(config: schema.Initializer) -> Callable[[], Initializer]:
    if (kind := config.WhichOneof("kind")) is None:
        raise ValueError("hyperparams need an initializer")
    options: Any = getattr(config, kind)
    if kind == "truncated_normal_initializer":
        return partial(keras.initializers.TruncatedNormal, options.mean, options.stddev)
    if kind == "random_normal_initializer":
        return partial(keras.initializers.RandomNormal, options.mean, options.stddev)
    mode = schema.VarianceScalingInitializer.Mode.Name(options.mode).lower()
    distribution = "uniform" if options.uniform else "truncated_normal"
    return partial(keras.initializers.VarianceScaling, options.factor, mode, distribution)


def max_shared_area(config: schema.PostProcessing) -> float:
    if not 0 <= config.max_shared_area <= 1:
        raise ValueError("max_shared_area must be from 0 to 1")
    return tidy_float(config.max_shared_area)


def build_suppression(config: schema.PostProcessing) -> Suppression:
    options = config.batch_non_max_suppression
    if not (0 <= options.iou_threshold <= 1 and options.max_total_detections and config.logit_scale > 0):
        raise ValueError("post-processing needs an iou_threshold from 0 to 1, and limits and a logit_scale above 0")
    return Suppression(
        tidy_float(options.score_threshold),
        tidy_float(options.iou_threshold),
        options.max_detections_per_class,
        options.max_total_detections,
        options.use_class_agnostic_nms,
        schema.PostProcessing.ScoreConverter.Name(config.score_converter),
        tidy_float(config.logit_scale),
    )
