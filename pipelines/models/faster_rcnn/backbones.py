"""Backbones in two parts: a trunk that runs on the image, and a tail that runs on each region."""

from dataclasses import dataclass

from roadmark.nets.backbones.inception_v2 import inception_blocks, inception_stem
from roadmark.nets.backbones.resnet_v1 import PIXEL_MEANS, resnet_block, resnet_trunk
from roadmark.nets.slim import BatchNorm, Layers, Style, Variables
from roadmark.nets.tensorflow import tf


@dataclass(frozen=True)
class _Backbone:
    norm: BatchNorm
    depth_multiplier: float

    def _width(self, channels: int) -> int:
        return max(int(channels * self.depth_multiplier), 16)


@dataclass(frozen=True)
class InceptionBackbone(_Backbone):
    def trunk(self, variables: Variables, pixels: tf.Tensor, dtype: tf.DType, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "FirstStageFeatureExtractor/InceptionV2/")
        features = inception_stem(layers, tf.cast(pixels * (2 / 255) - 1, dtype), self._width)
        return inception_blocks(layers, features, self._width, "Mixed_3b", "Mixed_4e")

    def tail(self, variables: Variables, regions: tf.Tensor, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "SecondStageFeatureExtractor/InceptionV2/")
        return inception_blocks(layers, regions, self._width, "Mixed_5a", "Mixed_5c")


@dataclass(frozen=True)
class ResNetBackbone(_Backbone):
    stride: int

    def trunk(self, variables: Variables, pixels: tf.Tensor, dtype: tf.DType, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "FirstStageFeatureExtractor/resnet_v1_50/")
        return resnet_trunk(layers, tf.cast(pixels - PIXEL_MEANS, dtype), self._width, self.stride)

    def tail(self, variables: Variables, regions: tf.Tensor, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "SecondStageFeatureExtractor/resnet_v1_50/")
        return resnet_block(layers, regions, 4, self._width)
