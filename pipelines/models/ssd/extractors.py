"""A backbone, and the ever coarser feature maps that are made from it."""

from collections.abc import Callable
from dataclasses import dataclass

from roadmark.nets.backbones import mobilenet_v2 as v2
from roadmark.nets.backbones.inception_v2 import inception_blocks, inception_stem
from roadmark.nets.backbones.mobilenet_v1 import mobilenet_v1
from roadmark.nets.slim import Layers, Style, Variables
from roadmark.nets.tensorflow import Tensors, tf

_EXTRA_CHANNELS = (512, 256, 256, 128)
_PYRAMID_INPUTS = {2: "layer_4", 3: "layer_7", 4: "layer_14", 5: "layer_19"}  # by level; its stride is 2 ** level


@dataclass(frozen=True)
class Pyramid:
    """Lin et al. (2017)."""

    levels: range
    channels: int


@dataclass(frozen=True)
class FeatureExtractor:
    backbone: str
    backbone_style: Style
    extra_style: Style
    depth_multiplier: float = 1.0
    min_depth: int = 16
    separable: bool = False  # the layers that follow the backbone
    pyramid: Pyramid | None = None

    def __call__(self, variables: Variables, images: tf.Tensor, map_count: int, training: bool) -> list[tf.Tensor]:
        """Feature maps, each with twice the stride of the last, for RGB from -1 to 1."""
        scope, backbone = BACKBONES[self.backbone]
        layers = Layers(variables, self.backbone_style, training, f"FeatureExtractor/{scope}/")
        outputs, layers = backbone(layers, images, self), layers.styled(self.extra_style)
        if self.pyramid:
            return self._pyramid_maps(layers.within("fpn"), outputs, self.pyramid)
        base, maps = list(outputs)[-1], list(outputs.values())
        for index, channels in enumerate(_EXTRA_CHANNELS[: map_count - 2], 2):
            narrow, wide = self.width(channels // 2), self.width(channels)
            features = layers.conv(maps[-1], f"{base}_1_Conv2d_{index}_1x1_{narrow}", narrow)
            name = f"{base}_2_Conv2d_{index}_3x3_s2_{wide}"
            if self.separable:
                maps.append(layers.conv(layers.depthwise(features, f"{name}_depthwise", 3, 2), name, wide))
            else:
                maps.append(layers.conv(features, name, wide, 3, stride=2))
        return maps

    def width(self, channels: int) -> int:
        return max(int(channels * self.depth_multiplier), self.min_depth)

    def _pyramid_maps(self, layers: Layers, outputs: Tensors, pyramid: Pyramid) -> list[tf.Tensor]:
        channels, maps = self.width(pyramid.channels), list[tf.Tensor]()
        convolve = layers.depthwise_pointwise if self.separable else layers.conv
        inputs = [outputs[_PYRAMID_INPUTS[level]] for level in pyramid.levels if level in _PYRAMID_INPUTS]
        for number, features in reversed(list(enumerate(inputs, 1))):
            features = layers.linear().conv(features, f"projection_{number}", channels)
            if maps:
                above = tf.compat.v1.image.resize_nearest_neighbor(maps[0], features.shape[1:3])
                features = convolve(features + above, f"smoothing_{number}", channels, 3)
            maps.insert(0, features)
        for number in range(len(pyramid.levels) - len(inputs)):
            maps.append(convolve(maps[-1], f"bottom_up_Conv2d_{20 + number}", channels, 3, 2))
        return maps


def _mobilenet_v1(layers: Layers, images: tf.Tensor, extractor: FeatureExtractor) -> Tensors:
    outputs = mobilenet_v1(layers, images, extractor.width)
    return {name: outputs[name] for name in ("Conv2d_11_pointwise", "Conv2d_13_pointwise")}


def _mobilenet_v2(layers: Layers, images: tf.Tensor, extractor: FeatureExtractor) -> Tensors:
    as_keras = extractor.backbone.endswith("_keras")
    outputs = v2.mobilenet_v2(layers, images, extractor.depth_multiplier, extractor.min_depth, as_keras)
    return outputs if extractor.pyramid else {name: outputs[name] for name in ("layer_15/expansion_output", "layer_19")}


def _inception(layers: Layers, images: tf.Tensor, extractor: FeatureExtractor) -> Tensors:
    width = extractor.width
    stride_16 = inception_blocks(layers, inception_stem(layers, images, width), width, "Mixed_3b", "Mixed_4c")
    return {"Mixed_4c": stride_16, "Mixed_5c": inception_blocks(layers, stride_16, width, "Mixed_4d", "Mixed_5c")}


# The scope of each one's variables, and its maps of strides 16 and 32 by name.
BACKBONES: dict[str, tuple[str, Callable[[Layers, tf.Tensor, FeatureExtractor], Tensors]]] = {
    "ssd_mobilenet_v1": ("MobilenetV1", _mobilenet_v1),
    "ssd_mobilenet_v2": (v2.SCOPE, _mobilenet_v2),
    "ssd_mobilenet_v2_keras": (v2.SCOPE, _mobilenet_v2),
    "ssd_mobilenet_v2_fpn_keras": (v2.SCOPE, _mobilenet_v2),
    "ssd_inception_v2": ("InceptionV2", _inception),
}
