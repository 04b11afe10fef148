"""The convolutions that predict boxes and classes from each feature map."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roadmark.nets.slim import Layers, Style, Variables
from roadmark.nets.tensorflow import Tensors, tf


@dataclass(frozen=True)
class BoxPredictor(ABC):
    style: Style
    class_count: int
    boxes_per_cell: Sequence[int]  # for each feature map
    kernel: int
    class_bias: float
    dropout: float
    separable: bool

    def __call__(
        self, variables: Variables, maps: list[tf.Tensor], seed: tf.Tensor | None, floor: float = 0.0
    ) -> Tensors:
        """`box_encodings` (batch, anchors, 4) and `class_logits` (batch, anchors, background and classes).

        A `floor` below 0 is the lowest logit. It is applied as a ReLU, which LiteRT fuses into the convolution.
        """
        encodings, logits, columns = [], [], self.class_count + 1
        for index, (features, count) in enumerate(zip(maps, self.boxes_per_cell, strict=True)):
            layers = self._layers(Layers(variables, self.style, seed is not None), index)
            anchors = features.shape[1] * features.shape[2] * count
            for_boxes, for_classes = self._towers(layers, features)
            boxes = self._head(layers, for_boxes, "BoxEncodingPredictor", 4 * count, 0.0)
            if self.dropout and seed is not None:
                for_classes = tf.nn.experimental.stateless_dropout(for_classes, self.dropout, seed + index)
            classes = self._head(layers, for_classes, "ClassPredictor", columns * count, self.class_bias)
            classes = tf.nn.relu(classes - floor) if floor else classes
            encodings.append(tf.reshape(boxes, [-1, anchors, 4]))
            logits.append(tf.reshape(classes, [-1, anchors, columns]))
        all_boxes, all_logits = (tf.cast(tf.concat(parts, axis=1), tf.float32) for parts in (encodings, logits))
        return {"box_encodings": all_boxes, "class_logits": all_logits + floor if floor else all_logits}

    @abstractmethod
    def _layers(self, layers: Layers, index: int) -> Layers:
        """Those of one feature map."""

    def _towers(self, layers: Layers, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return features, features

    @abstractmethod
    def _head(self, layers: Layers, features: tf.Tensor, name: str, channels: int, bias: float) -> tf.Tensor: ...


class SeparatePredictor(BoxPredictor):
    """Each feature map has weights of its own."""

    def _layers(self, layers: Layers, index: int) -> Layers:
        return layers.within(f"BoxPredictor_{index}")

    def _head(self, layers: Layers, features: tf.Tensor, name: str, channels: int, bias: float) -> tf.Tensor:
        if self.separable:
            features = layers.depthwise(features, f"{name}_depthwise", self.kernel, 1)
        return layers.linear().conv(features, name, channels, 1 if self.separable else self.kernel, bias=bias)


@dataclass(frozen=True)
class SharedPredictor(BoxPredictor):
    """All feature maps share the weights, but not the batch norm."""

    tower_layers: int
    channels: int
    shares_tower: bool  # between boxes and classes

    def _layers(self, layers: Layers, index: int) -> Layers:
        return replace(layers.within("WeightSharedConvolutionalBoxPredictor"), norm_name=f"BatchNorm/feature_{index}")

    def _towers(self, layers: Layers, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def tower(name: str) -> tf.Tensor:
            outputs = features
            for number in range(self.tower_layers):
                outputs = self._convolve(layers, outputs, f"{name}PredictionTower/conv2d_{number}", self.channels, 0.0)
            return outputs

        return (shared := tower(""), shared) if self.shares_tower else (tower("Box"), tower("Class"))

    def _head(self, layers: Layers, features: tf.Tensor, name: str, channels: int, bias: float) -> tf.Tensor:
        return self._convolve(layers.linear(), features, name, channels, bias)

    def _convolve(self, layers: Layers, features: tf.Tensor, name: str, channels: int, bias: float) -> tf.Tensor:
        convolve = layers.depthwise_pointwise if self.separable else layers.conv
        return convolve(features, name, channels, self.kernel, bias=bias)
