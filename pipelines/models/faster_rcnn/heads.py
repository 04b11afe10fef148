"""The second and third stages: a class, a better box and a mask for each region."""

import math
from dataclasses import dataclass

from roadmark.nets.slim import Layers, Style, Variables
from roadmark.nets.tensorflow import tf

SCOPE = "SecondStageBoxPredictor/"
_PARTS = 10  # a fixed number, since a loop would not convert to ONNX


@dataclass(frozen=True)
class RegionPooling:
    crop_size: int
    kernel: int
    stride: int

    def __call__(self, features: tf.Tensor, boxes: tf.Tensor, images: tf.Tensor) -> tf.Tensor:
        """The features inside `boxes` (from 0 to 1), each taken from the image that `images` gives."""
        crops = tf.image.crop_and_resize(tf.cast(features, tf.float32), boxes, images, [self.crop_size] * 2)
        return tf.nn.max_pool2d(tf.cast(crops, features.dtype), self.kernel, self.stride, "VALID")

    def from_one_image(self, features: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
        """In parts: all crops at once are too large for the cache, and for the allocator to reuse."""
        count = tf.shape(boxes)[0]
        parts = tf.reshape(tf.pad(boxes, [[0, (_PARTS - count % _PARTS) % _PARTS], [0, 0]]), [_PARTS, -1, 4])
        images = tf.zeros(tf.shape(parts)[1:2], tf.int32)
        return tf.concat([self(features, part, images) for part in tf.unstack(parts)], axis=0)[:count]


@dataclass(frozen=True)
class BoxHead:
    style: Style
    class_count: int
    shares_box: bool = False  # one box for all classes
    dropout: float = 0.0

    def __call__(self, variables: Variables, regions: tf.Tensor, seed: tf.Tensor | None) -> tuple[tf.Tensor, tf.Tensor]:
        """Box encodings (n, 1 or classes, 4) and logits (n, background and classes). A `seed` means training."""
        layers = Layers(variables, self.style, seed is not None, SCOPE).linear()
        pooled = tf.reduce_mean(tf.cast(regions, tf.float32), axis=[1, 2])
        boxes = 1 if self.shares_box else self.class_count
        if self.dropout and seed is not None:
            pooled = tf.nn.experimental.stateless_dropout(pooled, self.dropout, seed)
        encodings = tf.reshape(layers.dense(pooled, "BoxEncodingPredictor", 4 * boxes), [-1, boxes, 4])
        return encodings, layers.dense(pooled, "ClassPredictor", self.class_count + 1)


@dataclass(frozen=True)
class MaskHead:
    style: Style
    class_count: int
    shape: tuple[int, int]  # height, width
    layer_count: int
    channels: int = 0  # 0 picks a power of two between the features' and the classes'
    shares_mask: bool = False

    def __call__(self, variables: Variables, regions: tf.Tensor, classes: tf.Tensor, training: bool) -> tf.Tensor:
        """The logits (n, height, width) of each region's mask for its class, which counts from 1."""
        layers = Layers(variables, self.style, training, SCOPE)
        channels = self.channels or 2 ** round(0.4 * math.log2(regions.shape[-1]) + 0.6 * math.log2(self.class_count))
        masks = 1 if self.shares_mask else self.class_count
        (first, width), *others = [(layers, channels)] * (self.layer_count - 1) + [(layers.linear(), masks)]
        features = first.resized_conv(regions, self.layer_name(0), width, self.shape)
        for index, (layer, width) in enumerate(others, 1):
            features = layer.conv(features, self.layer_name(index), width, 3)
        return of_own_class(tf.transpose(tf.cast(features, tf.float32), [0, 3, 1, 2]), classes)

    @staticmethod
    def layer_name(index: int) -> str:
        return f"Conv_{index}" if index else "Conv"


def of_own_class(per_class: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """From (n, 1 or classes, ...), each region's entry for its class, which counts from 1."""
    return tf.gather(per_class, tf.clip_by_value(classes - 1, 0, per_class.shape[1] - 1), batch_dims=1)


def at_least_one(values: tf.Tensor) -> tf.Tensor:
    """Adds a row of zeros to an empty tensor, because pooling and convolution kernels fail on empty batches."""
    missing = tf.maximum(0, 1 - tf.shape(values)[0])
    padded = tf.pad(values, [[0, missing]] + [[0, 0]] * (len(values.shape) - 1))
    return tf.ensure_shape(padded, [None, *values.shape[1:]])
