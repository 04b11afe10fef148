"""The network: a backbone, ever coarser feature maps, and two convolutions on each that predict boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from roadmark.nets.backbones.inception_v2 import inception_blocks, inception_stem
from roadmark.nets.backbones.mobilenet_v1 import mobilenet_v1
from roadmark.nets.slim import Layers, Style, Variables
from roadmark.nets.tensorflow import Tensors, tf

_EXTRA_CHANNELS = (512, 256, 256, 128)


def _mobilenet(layers: Layers, images: tf.Tensor, width: Callable[[int], int]) -> Tensors:
    outputs = mobilenet_v1(layers, images, width)
    return {name: outputs[name] for name in ("Conv2d_11_pointwise", "Conv2d_13_pointwise")}


def _inception(layers: Layers, images: tf.Tensor, width: Callable[[int], int]) -> Tensors:
    stride_16 = inception_blocks(layers, inception_stem(layers, images, width), width, "Mixed_3b", "Mixed_4c")
    return {"Mixed_4c": stride_16, "Mixed_5c": inception_blocks(layers, stride_16, width, "Mixed_4d", "Mixed_5c")}


BACKBONES = {"ssd_mobilenet_v1": ("MobilenetV1", _mobilenet), "ssd_inception_v2": ("InceptionV2", _inception)}


@dataclass(frozen=True)
class FeatureExtractor:
    backbone: str
    backbone_style: Style
    extra_style: Style
    depth_multiplier: float = 1.0
    min_depth: int = 16

    def __call__(self, variables: Variables, images: tf.Tensor, map_count: int, training: bool) -> list[tf.Tensor]:
        """Feature maps of strides 16, 32 and so on, for RGB from -1 to 1."""
        scope, backbone = BACKBONES[self.backbone]
        layers = Layers(variables, self.backbone_style, training, f"FeatureExtractor/{scope}/")
        outputs = backbone(layers, images, self._width)
        layers, base, maps = layers.styled(self.extra_style), list(outputs)[-1], list(outputs.values())
        for index, channels in enumerate(_EXTRA_CHANNELS[: map_count - 2], 2):
            narrow, wide = self._width(channels // 2), self._width(channels)
            features = layers.conv(maps[-1], f"{base}_1_Conv2d_{index}_1x1_{narrow}", narrow)
            maps.append(layers.conv(features, f"{base}_2_Conv2d_{index}_3x3_s2_{wide}", wide, 3, stride=2))
        return maps

    def _width(self, channels: int) -> int:
        return max(int(channels * self.depth_multiplier), self.min_depth)


@dataclass(frozen=True)
class BoxPredictor:
    style: Style
    class_count: int
    boxes_per_cell: Sequence[int]  # for each feature map
    kernel: int = 1
    class_bias: float = 0.0
    dropout: float = 0.0

    def __call__(
        self, variables: Variables, maps: list[tf.Tensor], seed: tf.Tensor | None, floor: float = 0.0
    ) -> Tensors:
        """`box_encodings` (batch, anchors, 4) and `class_logits` (batch, anchors, background and classes).

        A `floor` below 0 is the lowest logit. It is applied as a ReLU, which LiteRT fuses into the convolution.
        """
        encodings, logits = [], []
        for index, (features, count) in enumerate(zip(maps, self.boxes_per_cell, strict=True)):
            layers = Layers(variables, self.style, seed is not None, f"BoxPredictor_{index}/").linear()
            anchors, columns = features.shape[1] * features.shape[2] * count, self.class_count + 1
            boxes = layers.conv(features, "BoxEncodingPredictor", 4 * count, self.kernel)
            if self.dropout and seed is not None:
                features = tf.nn.experimental.stateless_dropout(features, self.dropout, seed + index)
            classes = layers.conv(features, "ClassPredictor", columns * count, self.kernel, bias=self.class_bias)
            classes = tf.nn.relu(classes - floor) if floor else classes
            encodings.append(tf.reshape(boxes, [-1, anchors, 4]))
            logits.append(tf.reshape(classes, [-1, anchors, columns]))
        all_boxes, all_logits = (tf.cast(tf.concat(parts, axis=1), tf.float32) for parts in (encodings, logits))
        return {"box_encodings": all_boxes, "class_logits": all_logits + floor if floor else all_logits}
