"""Depthwise convolution with a backward pass that is fast on a CPU.

oneDNN has no quick kernel for the input gradient of a strided depthwise convolution, nor for the filter
gradient of one wider than 3. Its fallbacks take a third of a MobileNet's training step, so both gradients are
put in terms of the cases that it does well.
"""

from collections.abc import Callable

from roadmark.nets.tensorflow import keras, tf

_FAST_WIDTH = 3


class DepthwiseConv(keras.layers.DepthwiseConv2D):
    """A square, odd-sized kernel with `same` padding and no bias."""

    def __init__(self, kernel: int, stride: int, **options: object) -> None:
        super().__init__(kernel, stride, padding="same", use_bias=False, **options)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return depthwise_conv(inputs, tf.cast(self.depthwise_kernel, inputs.dtype), self.strides[0], training)


def depthwise_conv(inputs: tf.Tensor, kernel: tf.Tensor, stride: int, training: bool) -> tf.Tensor:
    strides = [1, stride, stride, 1]
    if not training or tf.config.list_physical_devices("GPU"):
        return tf.nn.depthwise_conv2d(inputs, kernel, strides, "SAME")

    @tf.custom_gradient
    def convolve(inputs: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable[..., object]]:
        def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return (
                _input_gradient(inputs, kernel, stride, upstream),
                _kernel_gradient(inputs, kernel, stride, upstream),
            )

        return tf.nn.depthwise_conv2d(inputs, kernel, strides, "SAME"), gradients

    return convolve(inputs, kernel)


def _same_padding(length: int, kernel: int, stride: int) -> list[int]:
    total = max(0, (length - 1) // stride * stride + kernel - length)
    return [total // 2, total - total // 2]


def _input_gradient(inputs: tf.Tensor, kernel: tf.Tensor, stride: int, upstream: tf.Tensor) -> tf.Tensor:
    """A forward convolution of the gradient, spread out with zeros, by the kernel turned half round."""
    if stride == 1:
        return tf.nn.depthwise_conv2d_backprop_input(tf.shape(inputs), kernel, upstream, [1, 1, 1, 1], "SAME")
    size, (_, rows, columns, channels) = kernel.shape[0], upstream.shape
    gap, none = [0, stride - 1], [0, 0]
    spread = tf.pad(tf.reshape(upstream, [-1, 1, columns, 1, channels]), [none, gap, none, gap, none])
    spread = tf.reshape(spread, [-1, rows * stride, columns * stride, channels])
    margins = []
    for length, spread_length in zip(inputs.shape[1:3], spread.shape[1:3], strict=True):
        before = _same_padding(length, size, stride)[0]
        margins.append([size - 1 - before, length + before - spread_length])
    turned = tf.reverse(kernel, [0, 1])
    return tf.nn.depthwise_conv2d(tf.pad(spread, [none, *margins, none]), turned, [1, 1, 1, 1], "VALID")


def _kernel_gradient(inputs: tf.Tensor, kernel: tf.Tensor, stride: int, upstream: tf.Tensor) -> tf.Tensor:
    """A wide kernel's gradient is put together from overlapping strips that are three columns wide."""
    size, strides = kernel.shape[0], [1, stride, stride, 1]
    if size <= _FAST_WIDTH:
        return tf.nn.depthwise_conv2d_backprop_filter(inputs, kernel.shape, upstream, strides, "SAME")
    padded = tf.pad(inputs, [[0, 0], *(_same_padding(n, size, stride) for n in inputs.shape[1:3]), [0, 0]])
    shape, span = [size, _FAST_WIDTH, *kernel.shape[2:]], padded.shape[2] - size + _FAST_WIDTH
    strips = [
        tf.nn.depthwise_conv2d_backprop_filter(padded[:, :, left : left + span], shape, upstream, strides, "VALID")
        for left in range(0, size - 1, _FAST_WIDTH - 1)
    ]
    return tf.concat([strips[0], *(strip[:, 1:] for strip in strips[1:])], axis=1)
