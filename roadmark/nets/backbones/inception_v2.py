"""Inception-v2 (Ioffe and Szegedy, 2015), with TF-Slim's layer names."""

from collections.abc import Callable

from roadmark.nets.slim import Layers
from roadmark.nets.tensorflow import tf

Width = Callable[[int], int]

# Channels of the 1x1 branch, the 3x3 branch, the double 3x3 branch and the pooling branch.
# A block with no 1x1 branch halves the resolution, and passes its pooled input on.
_BLOCKS = {
    "Mixed_3b": (64, (64, 64), (64, 96), 32),
    "Mixed_3c": (64, (64, 96), (64, 96), 64),
    "Mixed_4a": (0, (128, 160), (64, 96), 0),
    "Mixed_4b": (224, (64, 96), (96, 128), 128),
    "Mixed_4c": (192, (96, 128), (96, 128), 128),
    "Mixed_4d": (160, (128, 160), (128, 160), 96),
    "Mixed_4e": (96, (128, 192), (160, 192), 96),
    "Mixed_5a": (0, (128, 192), (192, 256), 0),
    "Mixed_5b": (352, (192, 320), (160, 224), 128),
    "Mixed_5c": (352, (192, 320), (192, 224), 128),
}


def inception_stem(layers: Layers, images: tf.Tensor, width: Width) -> tf.Tensor:
    """From RGB between -1 and 1 to stride 8. `width` scales the number of channels."""
    features = layers.separable_conv(images, "Conv2d_1a_7x7", width(64), 7, 2, multiplier=min(width(64) // 3, 8))
    features = layers.conv(tf.nn.max_pool2d(features, 3, 2, "SAME"), "Conv2d_2b_1x1", width(64))
    return tf.nn.max_pool2d(layers.conv(features, "Conv2d_2c_3x3", width(192), 3), 3, 2, "SAME")


def inception_blocks(layers: Layers, features: tf.Tensor, width: Width, first: str, last: str) -> tf.Tensor:
    for name in _BLOCKS:
        if first <= name <= last:
            features = _block(layers.within(name), name, features, width)
    return features


def _block(layers: Layers, name: str, inputs: tf.Tensor, width: Width) -> tf.Tensor:
    direct, single, double, pooled = _BLOCKS[name]

    def branch(number: int, features: tf.Tensor, *convolutions: tuple[str, int]) -> tf.Tensor:
        for suffix, channels in convolutions:
            kernel, stride = int(suffix[-1]), 2 if suffix.startswith("1a") else 1
            features = layers.conv(features, f"Branch_{number}/Conv2d_{suffix}", width(channels), kernel, stride)
        return features

    if not direct:
        branches = [
            branch(0, inputs, ("0a_1x1", single[0]), ("1a_3x3", single[1])),
            branch(1, inputs, ("0a_1x1", double[0]), ("0b_3x3", double[1]), ("1a_3x3", double[1])),
            tf.nn.max_pool2d(inputs, 3, 2, "SAME"),
        ]
    else:
        branches = [
            branch(0, inputs, ("0a_1x1", direct)),
            branch(1, inputs, ("0a_1x1", single[0]), ("0b_3x3", single[1])),
            branch(2, inputs, ("0a_1x1", double[0]), ("0b_3x3", double[1]), ("0c_3x3", double[1])),
            _pooling_branch(layers, inputs, width(pooled), takes_maximum=name == "Mixed_5c"),
        ]
    return tf.concat(branches, axis=-1)


def _pooling_branch(layers: Layers, inputs: tf.Tensor, channels: int, takes_maximum: bool) -> tf.Tensor:
    name = "Branch_3/Conv2d_0b_1x1"
    if takes_maximum or layers.training:
        pool = tf.nn.max_pool2d if takes_maximum else tf.nn.avg_pool2d
        return layers.conv(pool(inputs, 3, 1, "SAME"), name, channels)
    # With fixed batch norm the mean can come second, over a fraction of the channels.
    features = tf.nn.avg_pool2d(layers.linear(normed=True).conv(inputs, name, channels), 3, 1, "SAME")
    return layers.style.activation(features) if layers.style.activation else features
