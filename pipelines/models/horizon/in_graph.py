"""`Outlook.band`, inside a graph."""

from collections.abc import Callable

from roadmark.core.markings import Size
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.horizon.outlook import DOUBT, FEWEST_ROWS, FLATTEST, ROWS, THUMBNAIL_SIZE
from roadmark.pipelines.models.resampling import size_of, window


def band_of(frame: tf.Tensor, look: Callable[[tf.Tensor], Tensors], size: Size) -> tuple[tf.Tensor, tf.Tensor]:
    """Its top left and bottom right corners, in the frame's pixels."""
    extent = size_of(frame)
    logits = look(window(frame, tf.zeros([2]), extent, THUMBNAIL_SIZE)[None])["rows"][0]
    chances = tf.cumsum(tf.nn.softmax(tf.transpose(logits)), axis=1)
    begins, ends = tf.unstack(tf.reduce_sum(tf.cast(chances < [[DOUBT], [1 - DOUBT]], tf.float32), axis=1))
    bottom = tf.clip_by_value(ends + 1, FEWEST_ROWS, ROWS)
    top = tf.maximum(0.0, tf.minimum(bottom - FEWEST_ROWS, begins - 1))
    first, last = (tf.round(row * extent[1] / ROWS) for row in (top, bottom))
    last = tf.maximum(last, first + 1)
    bar = extent[0] * (1 / tf.clip_by_value(size[1] / size[0] * extent[0] / (last - first) / FLATTEST, 0.5, 1) - 1) / 2
    return tf.stack([-bar, first]), tf.stack([extent[0] + bar, last])
