"""Backbones in two parts: a trunk that runs on the image, and a tail that runs on each region."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from roadmark.nets import imagenet
from roadmark.nets.backbones import resnet_v1
from roadmark.nets.backbones.inception_v2 import inception_blocks, inception_stem
from roadmark.nets.backbones.resnet_v1 import resnet_block, resnet_trunk
from roadmark.nets.slim import BatchNorm, Layers, Style, Variables
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import Arrays, read_arrays


@dataclass(frozen=True)
class Backbone(ABC):
    NORM: ClassVar[BatchNorm]  # what the API fixes for it

    norm: BatchNorm
    depth_multiplier: float
    stride: int

    @abstractmethod
    def trunk(self, variables: Variables, pixels: tf.Tensor, dtype: tf.DType, training: bool) -> tf.Tensor: ...

    @abstractmethod
    def tail(self, variables: Variables, regions: tf.Tensor, training: bool) -> tf.Tensor: ...

    def imagenet_weights(self, arrays: Arrays | None) -> Arrays:
        """Under TF-Slim's names, from a timm weights file, which is downloaded if none is given."""
        raise ValueError(imagenet.NONE_PUBLISHED)

    def _width(self, channels: int) -> int:
        return max(int(channels * self.depth_multiplier), 16)


class InceptionBackbone(Backbone):
    """Its stride is 16 whatever the config says, as in the API."""

    NORM = BatchNorm(0.9997)

    def trunk(self, variables: Variables, pixels: tf.Tensor, dtype: tf.DType, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "FirstStageFeatureExtractor/InceptionV2/")
        features = inception_stem(layers, tf.cast(pixels * (2 / 255) - 1, dtype), self._width)
        return inception_blocks(layers, features, self._width, "Mixed_3b", "Mixed_4e")

    def tail(self, variables: Variables, regions: tf.Tensor, training: bool) -> tf.Tensor:
        layers = Layers(variables, Style(norm=self.norm), training, "SecondStageFeatureExtractor/InceptionV2/")
        return inception_blocks(layers, regions, self._width, "Mixed_5a", "Mixed_5c")


class ResNetBackbone(Backbone):
    NORM = BatchNorm(0.997, epsilon=1e-5)
    DEPTH: ClassVar[int] = 50

    def trunk(self, variables: Variables, pixels: tf.Tensor, dtype: tf.DType, training: bool) -> tf.Tensor:
        layers = Layers(
            variables, Style(norm=self.norm), training, f"FirstStageFeatureExtractor/resnet_v1_{self.DEPTH}/"
        )
        return resnet_trunk(layers, tf.cast(pixels - imagenet.PIXEL_MEANS, dtype), self.DEPTH, self._width, self.stride)

    def tail(self, variables: Variables, regions: tf.Tensor, training: bool) -> tf.Tensor:
        layers = Layers(
            variables, Style(norm=self.norm), training, f"SecondStageFeatureExtractor/resnet_v1_{self.DEPTH}/"
        )
        return resnet_block(layers, regions, self.DEPTH, 4, self._width)

    def imagenet_weights(self, arrays: Arrays | None) -> Arrays:
        arrays = arrays or read_arrays(imagenet.download(resnet_v1.IMAGENET_REPOSITORY.format(self.DEPTH)))[0]
        return resnet_v1.from_timm(arrays, self.DEPTH)


class ResNet101Backbone(ResNetBackbone):
    DEPTH = 101


BACKBONES: dict[str, type[Backbone]] = {
    "faster_rcnn_inception_v2": InceptionBackbone,
    "faster_rcnn_resnet50": ResNetBackbone,
    "faster_rcnn_resnet101": ResNet101Backbone,
}
