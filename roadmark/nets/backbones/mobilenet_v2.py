"""MobileNet-v2 (Sandler et al., 2018), with TF-Slim's layer names."""

from collections.abc import Iterator

import numpy as np

from roadmark.nets.imagenet import NORM_PARTS, PIXEL_DEVIATIONS, PIXEL_MEANS
from roadmark.nets.slim import Layers
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays

IMAGENET_REPOSITORY = "timm/mobilenetv2_100.ra_in1k"
SCOPE = "MobilenetV2"
# Each stage's output channels, number of blocks and stride.
_STAGES = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
_TIMM_EPSILON, _SLIM_EPSILON = 1e-5, 1e-3


def _blocks() -> Iterator[tuple[str, int, int]]:
    """Each one's name in timm, channels and stride."""
    for stage, (channels, count, stride) in enumerate(_STAGES):
        yield from ((f"blocks.{stage}.{index}", channels, 1 if index else stride) for index in range(count))


def _scope(number: int) -> str:
    return f"expanded_conv_{number}" if number else "expanded_conv"


def mobilenet_v2(layers: Layers, images: tf.Tensor, multiplier: float, min_depth: int, as_keras: bool) -> Tensors:
    """Outputs by the API's names, for RGB from -1 to 1. Its Keras model differs only at other widths than 1."""

    def rounded(channels: float) -> int:
        nearest = max(8, int(channels + 4) // 8 * 8)
        return nearest + 8 * (nearest < 0.9 * channels)

    features, outputs = layers.conv(images, "Conv", max(min_depth, rounded(32 * multiplier)), 3, stride=2), {}
    for number, (_, channels, stride) in enumerate(_blocks()):
        block, name, inputs = layers.within(_scope(number)), f"layer_{number + 2}", features
        if number:
            features = outputs[f"{name}/expansion_output"] = block.conv(features, "expand", 6 * inputs.shape[-1])
        planned = rounded(int(channels * multiplier) if as_keras else channels * multiplier)
        features = block.depthwise(features, "depthwise", 3, stride)
        features = block.linear(normed=True).conv(features, "project", max(min_depth, planned))
        has_shortcut = stride == 1 and inputs.shape[-1] == (planned if as_keras else features.shape[-1])
        features = outputs[name] = features + inputs if has_shortcut else features
    last = rounded(1280 * (min(1, multiplier) if as_keras else multiplier))
    return outputs | {"layer_19": layers.conv(features, "Conv_1", last)}


def timm_layers() -> dict[str, tuple[str, str]]:
    """Each layer's convolution and batch norm in timm."""
    layers = {"Conv": ("conv_stem", "bn1"), "Conv_1": ("conv_head", "bn2")}
    for number, (block, *_) in enumerate(_blocks()):
        parts = (
            {"expand": "pw", "depthwise": "dw", "project": "pwl"} if number else {"depthwise": "dw", "project": "pw"}
        )
        for place, (part, conv) in enumerate(parts.items(), 1):
            layers[f"{_scope(number)}/{part}"] = f"{block}.conv_{conv}", f"{block}.bn{place}"
    return layers


def from_timm(arrays: Arrays) -> Arrays:
    """timm's weights under the names of a Slim classification checkpoint."""
    converted: Arrays = {}
    for layer, (conv, norm) in timm_layers().items():
        if f"{conv}.weight" not in arrays:
            raise ValueError(f"these are not the weights of {IMAGENET_REPOSITORY}: {conv} is missing")
        kernel = arrays[f"{conv}.weight"].transpose(2, 3, 1, 0)
        own = {name: arrays[f"{norm}.{part}"] for part, name in NORM_PARTS.items()}
        own["gamma"] = own["gamma"] * np.sqrt(
            (own["moving_variance"] + _SLIM_EPSILON) / (own["moving_variance"] + _TIMM_EPSILON)
        )
        if layer == "Conv":  # timm's pixels are standardised
            kernel = kernel / PIXEL_DEVIATIONS[:, None]
            own["moving_mean"] = own["moving_mean"] - np.einsum("hwio,i->o", kernel, 127.5 - np.array(PIXEL_MEANS))
            kernel = kernel * 127.5
        weights = {"depthwise_weights": kernel.swapaxes(2, 3)} if conv.endswith("dw") else {"weights": kernel}
        weights |= {f"BatchNorm/{name}": array for name, array in own.items()}
        converted |= {f"{SCOPE}/{layer}/{name}": array for name, array in weights.items()}
    return converted
