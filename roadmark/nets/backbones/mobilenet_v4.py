"""MobileNetV4-conv-small (Qin et al., 2024), with layers named as in timm's ImageNet weights."""

from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import tf

IMAGENET_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
TIMM_LAYERS = {
    r"^conv_stem$": "stem.conv",
    r"^bn1$": "stem.bn",
    r"^(.+)\.conv$": r"backbone/\1/conv",
    r"^(.+)\.bn1?$": r"backbone/\1/norm",
}
_PIXEL_MEAN, _PIXEL_DEVIATION = 114.0, 58.0

# For each block: first depthwise kernel, middle depthwise kernel (0 for none), expanded and output channels.
_INVERTED_STAGES = {
    2: [(5, 5, 192, 96), *[(0, 3, 192, 96)] * 4, (3, 0, 384, 96)],
    3: [(3, 3, 576, 128), (5, 5, 512, 128), (0, 5, 512, 128), (0, 5, 384, 128), *[(0, 3, 512, 128)] * 2],
}


def mobilenet_v4(pixels: tf.Tensor, scope: str = "backbone", coarsest: int = 32) -> dict[int, tf.Tensor]:
    """Features by stride (4, 8, 16 and 32) of RGB images with values from 0 to 255."""
    features = conv_norm((pixels - _PIXEL_MEAN) * (1 / _PIXEL_DEVIATION), f"{scope}/stem", 32, 3, stride=2)
    by_stride = {}
    for stage, (expanded, channels) in enumerate([(32, 32), (96, 64)]):
        features = conv_norm(features, f"{scope}/blocks.{stage}.0", expanded, 3, stride=2)
        features = by_stride[4 << stage] = conv_norm(features, f"{scope}/blocks.{stage}.1", channels)
    for stage, blocks in _INVERTED_STAGES.items():
        if 4 << stage > coarsest:
            break
        for index, block in enumerate(blocks):
            features = _inverted_block(features, f"{scope}/blocks.{stage}.{index}", *block, 1 if index else 2)
        by_stride[4 << stage] = features
    return by_stride


def _inverted_block(
    inputs: tf.Tensor, name: str, first: int, middle: int, expanded: int, channels: int, stride: int
) -> tf.Tensor:
    features = conv_norm(inputs, f"{name}.dw_start", None, first, relu=False) if first else inputs
    features = conv_norm(features, f"{name}.pw_exp", expanded)
    if middle:
        features = conv_norm(features, f"{name}.dw_mid", None, middle, stride)
    features = conv_norm(features, f"{name}.pw_proj", channels, relu=False)
    return features + inputs if stride == 1 else features
