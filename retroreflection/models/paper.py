"""Chun et al.'s two networks: a gate that judges the frame and places the crop, and a U-Net for the crop."""

import numpy as np

from roadmark.core.markings import Size
from roadmark.nets.backbones import classifiers
from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays
from roadmark.retroreflection.models.example import Example
from roadmark.retroreflection.models.metadata import log_contrast, resized
from roadmark.retroreflection.scene import Status

layers = keras.layers
_UNET_CHANNELS = (16, 32, 64, 128, 256)


def build_gate(backbone: str, size: Size) -> keras.Model:
    """Gives `usable`, the logits for no and yes, and `top`, the crop's first row as a share of the height."""
    contrast = keras.Input((size[1], size[0], 1))
    features = getattr(classifiers, backbone)(contrast)
    for units in (256, 128):
        features = layers.Dense(units, "relu", name=f"gate/dense{units}")(features)
    outputs = layers.Dense(3, dtype="float32", name="gate/outputs")(features)
    return keras.Model(contrast, {"usable": outputs[:, :2], "top": outputs[:, 2:]})


def gate_targets(example: Example, size: Size) -> Arrays:
    view, usable = example.view, example.status == Status.OK
    return {
        "contrast": resized(log_contrast(view.luminance), size)[..., None],
        "usable": np.array([not usable, usable], "f4"),
        "top": np.array([view.crop.start / len(view.plate)], "f4"),
    }


def gate_losses(outputs: Tensors, batch: Tensors) -> Tensors:
    usable = batch["usable"][:, 1:]  # the others have no crop
    return {
        "usable": tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(batch["usable"], outputs["usable"])),
        "top": tf.reduce_sum(usable * (outputs["top"] - batch["top"]) ** 2) / tf.maximum(tf.reduce_sum(usable), 1),
    }


def gate_outputs(outputs: Tensors) -> Tensors:
    return {"usable": tf.nn.softmax(outputs["usable"])[:, 1:], "top": outputs["top"]}


def build_unet(size: Size) -> keras.Model:
    """Gives `classes`: logits for background, plate and marking."""

    def double_conv(features: tf.Tensor, name: str, channels: int) -> tf.Tensor:
        return conv_norm(conv_norm(features, f"unet/{name}/a", channels, 5), f"unet/{name}/b", channels, 5)

    contrast = keras.Input((size[1], size[0], 1))
    levels = [double_conv(contrast, "down0", _UNET_CHANNELS[0])]
    for depth, channels in enumerate(_UNET_CHANNELS[1:], 1):
        levels.append(double_conv(layers.MaxPooling2D()(levels[-1]), f"down{depth}", channels))
    features = levels.pop()
    for depth, skip in reversed(list(enumerate(levels))):
        enlarged = layers.UpSampling2D(interpolation="bilinear", dtype="float32")(features)
        features = double_conv(layers.Concatenate()([skip, enlarged]), f"up{depth}", skip.shape[-1])
    return keras.Model(contrast, {"classes": layers.Conv2D(3, 1, dtype="float32", name="unet/classes")(features)})


def unet_targets(example: Example) -> Arrays:
    view, crop = example.view, example.view.crop
    plate, line = view.plate[crop], view.line[crop]
    return {
        "contrast": log_contrast(view.luminance)[crop, :, None],
        "classes": np.dstack([(1 - plate - line).clip(0), plate, line]),
        "known": example.line_known[crop],
    }


def unet_losses(outputs: Tensors, batch: Tensors) -> Tensors:
    pixels = tf.nn.softmax_cross_entropy_with_logits(batch["classes"], outputs["classes"])
    return {"classes": tf.reduce_mean(pixels * batch["known"])}


def unet_outputs(outputs: Tensors) -> Tensors:
    return {"masks": tf.nn.softmax(outputs["classes"])[..., 1:]}
