"""MobileNet-v1 (Howard et al., 2017), with TF-Slim's layer names."""

from collections.abc import Callable

from roadmark.nets.slim import Layers
from roadmark.nets.tensorflow import tf

# The output channels and the stride of each depthwise-separable block.
_BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1)]


def mobilenet_v1(layers: Layers, images: tf.Tensor, width: Callable[[int], int]) -> dict[str, tf.Tensor]:
    """Each block's output by name, for RGB from -1 to 1. `width` scales the number of channels."""
    features, outputs = layers.conv(images, "Conv2d_0", width(32), 3, stride=2), {}
    for number, (channels, stride) in enumerate(_BLOCKS, 1):
        features = layers.depthwise(features, f"Conv2d_{number}_depthwise", 3, stride)
        name = f"Conv2d_{number}_pointwise"
        features = outputs[name] = layers.conv(features, name, width(channels))
    return outputs
