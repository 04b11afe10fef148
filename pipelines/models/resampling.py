"""Resampling inside a graph. It uses only gathers of fixed sizes, which ONNX and LiteRT both have."""

from roadmark.nets.tensorflow import tf


def size_of(image: tf.Tensor) -> tf.Tensor:
    """Width and height."""
    return tf.cast(tf.gather(tf.shape(image), [1, 0]), tf.float32)


def _neighbours(places: tf.Tensor, length: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The pixels before and after each place, and the second one's weight. Beyond the edge, the edge is repeated."""
    places = tf.minimum(tf.maximum(places - 0.5, 0.0), length - 1)
    before = tf.floor(places)
    return tf.cast(before, tf.int32), tf.cast(tf.minimum(before + 1, length - 1), tf.int32), places - before


def sample(image: tf.Tensor, x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """An image (height, width, channels) at places in its pixels, as floats with a last axis for the channels."""
    size, width = size_of(image), tf.shape(image)[1]
    (left, right, across), (top, bottom, down) = _neighbours(x, size[0]), _neighbours(y, size[1])
    pixels = tf.reshape(image, [-1, image.shape[-1]])

    def row(index: tf.Tensor) -> tf.Tensor:
        first, second = (tf.cast(tf.gather(pixels, index * width + column), tf.float32) for column in (left, right))
        return first + across[..., None] * (second - first)

    upper = row(top)
    return upper + down[..., None] * (row(bottom) - upper)


def window(image: tf.Tensor, start: tf.Tensor, end: tf.Tensor, size: tuple[int, int]) -> tf.Tensor:
    """What lies between two corners (x, y) in the image's pixels, at `size`. What is outside the image is black."""
    extent = size_of(image)
    for axis, side in ((0, 1), (1, 0)):
        step = (end[side] - start[side]) / size[side]
        middles = start[side] + (tf.range(size[side], dtype=tf.float32) + 0.5) * step
        # Two taps, which part as the image shrinks, so that thin paint does not fall between them.
        apart, taps = tf.maximum(step - 1, 0.0) / 4, []
        inside = 0.5 * tf.cast((middles > 0) & (middles < extent[side]), tf.float32)
        for places in (middles - apart, middles + apart):
            before, after, share = _neighbours(places, extent[side])
            for index, weight in ((before, inside * (1 - share)), (after, inside * share)):
                taps.append(
                    tf.cast(tf.gather(image, index, axis=axis), tf.float32) * tf.reshape(weight, [-1, 1, 1][: 3 - axis])
                )
        image = taps[0] + taps[1] + taps[2] + taps[3]
    return image
