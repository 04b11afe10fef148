"""ResNet-50 and 101 (He et al., 2016) as TF-Slim builds it: each block's stride is in its last unit."""

import re
from collections.abc import Callable

from roadmark.nets.imagenet import NORM_PARTS, PIXEL_DEVIATIONS
from roadmark.nets.slim import Layers
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import Arrays

IMAGENET_REPOSITORY = "timm/resnet{}.a1_in1k"
_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3)}  # in each block, by the network's depth


def resnet_trunk(layers: Layers, images: tf.Tensor, depth: int, width: Callable[[int], int], stride: int) -> tf.Tensor:
    """Blocks 1 to 3, at a `stride` of 16, or of 8 by dilation, for RGB less its means."""
    features = tf.nn.max_pool2d(_centred_conv(layers, images, "conv1", width(64), 7, 2), 3, 2, "SAME")
    features = resnet_block(layers, features, depth, 1, width, stride=2)
    features = resnet_block(layers, features, depth, 2, width, stride=stride // 8)
    return resnet_block(layers, features, depth, 3, width, rate=16 // stride)


def resnet_block(
    layers: Layers,
    features: tf.Tensor,
    depth: int,
    number: int,
    width: Callable[[int], int],
    stride: int = 1,
    rate: int = 1,
) -> tf.Tensor:
    channels, units = width(32 << number), _UNITS[depth][number - 1]
    for unit in range(1, units + 1):
        own, step = layers.within(f"block{number}/unit_{unit}/bottleneck_v1"), stride if unit == units else 1
        shortcut = own.linear(normed=True).conv(features, "shortcut", 4 * channels) if unit == 1 else features
        features = own.conv(features, "conv1", channels)
        if step == 1:
            features = own.conv(features, "conv2", channels, 3, rate=rate)
        else:
            features = _centred_conv(own, features, "conv2", channels, 3, step)
            shortcut = tf.nn.max_pool2d(shortcut, 1, step, "SAME")
        features = tf.nn.relu(own.linear(normed=True).conv(features, "conv3", 4 * channels) + shortcut)
    return features


def _centred_conv(layers: Layers, features: tf.Tensor, name: str, channels: int, kernel: int, stride: int) -> tf.Tensor:
    margin = [kernel // 2] * 2
    return layers.conv(
        tf.pad(features, [[0, 0], margin, margin, [0, 0]]), name, channels, kernel, stride, padding="VALID"
    )


def from_timm(arrays: Arrays, depth: int = 50) -> Arrays:
    """timm's weights under the names of a Slim classification checkpoint."""
    converted = {}
    for key, array in arrays.items():
        key = key.replace("downsample.0", "shortcut").replace("downsample.1", "bnshortcut")
        if match := re.fullmatch(r"(?:layer(\d)\.(\d+)\.)?(bn)?(?:conv)?(\d|shortcut)\.(\w+)", key):
            block, unit, is_norm, layer, part = match.groups()
            scope = f"block{block}/unit_{int(unit) + 1}/bottleneck_v1/" if block else ""
            name = f"resnet_v1_{depth}/{scope}{'conv' if layer.isdigit() else ''}{layer}"
            if not is_norm:
                kernel = array.transpose(2, 3, 1, 0)
                converted[f"{name}/weights"] = kernel if block else kernel / PIXEL_DEVIATIONS[:, None]
            elif part in NORM_PARTS:
                converted[f"{name}/BatchNorm/{NORM_PARTS[part]}"] = array
    return converted
