"""Layers whose variables have TF-Slim's names and shapes, so that the API's checkpoints load as they are.

They are functions over a store of variables, and no Keras layers, because batch norm that is not being
trained is folded into its convolution, which makes the large networks much faster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roadmark.nets.depthwise import depthwise_conv
from roadmark.nets.tensorflow import keras, tf

Initializer = Callable[[Sequence[int]], tf.Tensor]
# Each device keeps its own, and a checkpoint gets their mean.
_STATISTIC = {"synchronization": tf.VariableSynchronization.ON_READ, "aggregation": tf.VariableAggregation.MEAN}


class Variables:
    """A network's weights. Each is made when it is first used."""

    def __init__(self) -> None:
        self._by_name: dict[str, tf.Variable] = {}
        self._decays: dict[str, float] = {}
        # When set, graphs hold the values and not the variables, so that oneDNN can keep them in its own layout.
        self.as_constants = False
        self.statistics_frozen = False  # when set, training applies batch norm as inference does

    @property
    def weights(self) -> list[tf.Variable]:
        return list(self._by_name.values())

    @property
    def trainable_variables(self) -> list[tf.Variable]:
        return [variable for variable in self.weights if variable.trainable]

    def get(
        self, name: str, shape: Sequence[int], initializer: Initializer, l2: float = 0, trainable: bool = True
    ) -> Any:
        with tf.init_scope(), tf.name_scope(""):  # or a branch of a graph would add its own name
            if name not in self._by_name:
                options = {} if trainable else _STATISTIC
                self._by_name[name] = tf.Variable(initializer(list(shape)), trainable=trainable, name=name, **options)
                self._decays[name] = l2
            return self._by_name[name].numpy() if self.as_constants else self._by_name[name]

    def regularization_loss(self) -> tf.Tensor:
        terms = [l2 * tf.nn.l2_loss(self._by_name[name]) for name, l2 in self._decays.items() if l2]
        return tf.add_n([tf.zeros([]), *terms])


@dataclass(frozen=True)
class BatchNorm:
    decay: float = 0.9997
    epsilon: float = 0.001
    scale: bool = True
    center: bool = True
    train: bool = True  # whether training uses and updates the statistics


@dataclass(frozen=True)
class Style:
    """How a group of layers is made: the API's hyperparameters."""

    activation: Callable[[tf.Tensor], tf.Tensor] | None = tf.nn.relu
    norm: BatchNorm | None = None
    initializer: Callable[[], Initializer] = keras.initializers.HeNormal  # makes a new one for each variable
    l2: float = 0.0


@dataclass(frozen=True)
class Layers:
    """Makes and applies layers under a name prefix. They compute in the type of their input."""

    variables: Variables
    style: Style
    training: bool
    prefix: str = ""
    norm_name: str = "BatchNorm"

    def within(self, name: str) -> "Layers":
        return replace(self, prefix=f"{self.prefix}{name}/")

    def styled(self, style: Style) -> "Layers":
        return replace(self, style=style)

    def linear(self, normed: bool = False) -> "Layers":
        """The same layers without activation, and without batch norm unless `normed`."""
        return self.styled(replace(self.style, activation=None, norm=self.style.norm if normed else None))

    def conv(
        self,
        x: tf.Tensor,
        name: str,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        rate: int = 1,
        padding: str = "SAME",
        bias: float = 0.0,
    ) -> tf.Tensor:
        """`bias` is the value that the biases start from."""
        weights = self._kernel(f"{name}/weights", [kernel, kernel, x.shape[-1], channels])
        # Over one pixel a stride changes nothing, but oneDNN's bfloat16 gradient reads beyond the input with it.
        strides = [1 if length == 1 else stride for length in x.shape[1:3]]

        def convolve(weights: tf.Tensor) -> tf.Tensor:
            if rate > 1 and self.training:  # not every CPU build has a gradient for dilated convolutions
                return tf.nn.atrous_conv2d(x, weights, rate, padding)
            return tf.nn.conv2d(x, weights, strides, padding, dilations=rate)

        return self._finish(name, convolve, weights, x.dtype, bias)

    def resized_conv(self, x: tf.Tensor, name: str, channels: int, shape: tuple[int, int]) -> tf.Tensor:
        """Equals a bilinear resize to `shape` (height, width) with aligned corners, and then a 3x3 convolution.

        Both are linear, so each of the nine taps is applied first, while the map is still small.
        """
        (height, width), inputs = shape, x.shape[-1]

        def convolve(weights: tf.Tensor) -> tf.Tensor:
            taps = tf.nn.conv2d(x, tf.reshape(tf.transpose(weights, [2, 0, 1, 3]), [1, 1, inputs, -1]), 1, "SAME")
            shifted = []
            for (row, column), tap in zip(np.ndindex(3, 3), tf.split(taps, 9, axis=-1), strict=True):
                resized = tf.compat.v1.image.resize_bilinear(tap, shape, align_corners=True)
                padded = tf.pad(resized, [[0, 0], [1, 1], [1, 1], [0, 0]])
                shifted.append(padded[:, row : row + height, column : column + width])
            return tf.cast(tf.add_n(shifted), x.dtype)

        return self._finish(name, convolve, self._kernel(f"{name}/weights", [3, 3, inputs, channels]), x.dtype)

    def separable_conv(
        self, x: tf.Tensor, name: str, channels: int, kernel: int, stride: int, multiplier: int
    ) -> tf.Tensor:
        """Applied as the one dense kernel that it equals, which is faster when the input has few channels."""
        inputs = x.shape[-1]
        depthwise = self._kernel(f"{name}/depthwise_weights", [kernel, kernel, inputs, multiplier])
        pointwise = self._kernel(f"{name}/pointwise_weights", [1, 1, inputs * multiplier, channels])
        weights = tf.einsum("hwim,imo->hwio", depthwise, tf.reshape(pointwise, [inputs, multiplier, channels]))
        return self._finish(name, lambda weights: tf.nn.conv2d(x, weights, stride, "SAME"), weights, x.dtype)

    def depthwise(self, x: tf.Tensor, name: str, kernel: int, stride: int) -> tf.Tensor:
        shape = [kernel, kernel, x.shape[-1], 1]
        weights = self._kernel(f"{name}/depthwise_weights", shape)[..., 0]  # output channels last, as for the others

        def convolve(weights: tf.Tensor) -> tf.Tensor:
            return depthwise_conv(x, tf.reshape(weights, shape), stride, self.training)

        return self._finish(name, convolve, weights, x.dtype)

    def depthwise_pointwise(
        self, x: tf.Tensor, name: str, channels: int, kernel: int, stride: int = 1, *, bias: float = 0.0
    ) -> tf.Tensor:
        """With nothing between the two. As in Keras, the style's initializer and decay are for the first only."""
        depthwise = self._kernel(f"{name}/depthwise_weights", [kernel, kernel, x.shape[-1], 1])
        plain = self.styled(Style(initializer=keras.initializers.GlorotUniform))
        pointwise = plain._kernel(f"{name}/pointwise_weights", [1, 1, x.shape[-1], channels])
        x = depthwise_conv(x, tf.cast(depthwise, x.dtype), stride, self.training)
        return self._finish(name, lambda weights: tf.nn.conv2d(x, weights, 1, "SAME"), pointwise, x.dtype, bias)

    def dense(self, x: tf.Tensor, name: str, channels: int) -> tf.Tensor:
        weights = self._kernel(f"{name}/weights", [x.shape[-1], channels])
        return self._finish(name, lambda weights: tf.matmul(x, weights), weights, x.dtype)

    def _kernel(self, name: str, shape: Sequence[int]) -> Any:
        return self.variables.get(
            self.prefix + name, shape, lambda shape: self.style.initializer()(shape), self.style.l2
        )

    def _finish(
        self, name: str, apply: Callable[[tf.Tensor], tf.Tensor], weights: Any, dtype: tf.DType, bias: float = 0.0
    ) -> tf.Tensor:
        """Applies the weights, then the bias or batch norm, then the activation."""

        def vector(suffix: str, start: float, trainable: bool = True) -> Any:
            full_name, shape = f"{self.prefix}{name}/{suffix}", weights.shape[-1:]
            return self.variables.get(full_name, shape, lambda shape: tf.fill(shape, start), trainable=trainable)

        if (norm := self.style.norm) is None:
            x = tf.nn.bias_add(apply(tf.cast(weights, dtype)), tf.cast(vector("biases", bias), dtype))
        else:
            gamma = vector(f"{self.norm_name}/gamma", 1.0) if norm.scale else np.ones(weights.shape[-1], np.float32)
            beta = vector(f"{self.norm_name}/beta", 0.0) if norm.center else np.zeros(weights.shape[-1], np.float32)
            mean, variance = (
                vector(f"{self.norm_name}/moving_mean", 0.0, False),
                vector(f"{self.norm_name}/moving_variance", 1.0, False),
            )
            if self.training and norm.train and not self.variables.statistics_frozen:
                x, *statistics = tf.compat.v1.nn.fused_batch_norm(
                    apply(tf.cast(weights, dtype)), gamma, beta, epsilon=norm.epsilon
                )
                for moving, current in zip((mean, variance), statistics, strict=True):
                    moving.assign_add((current - moving) * (1 - norm.decay))
            else:
                factor = gamma * (variance + norm.epsilon) ** -0.5
                x = tf.nn.bias_add(apply(tf.cast(weights * factor, dtype)), tf.cast(beta - mean * factor, dtype))
        return self.style.activation(x) if self.style.activation else x
