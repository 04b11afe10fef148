"""The connected pieces of a mask, and what is known of each."""

from dataclasses import dataclass

import numpy as np

from roadmark.nets.tensorflow import tf

_ROUNDS, _JUMPS = 6, 3  # a piece that winds more than paint does may come out in parts


def dilated(mask: tf.Tensor, rows: int, columns: int) -> tf.Tensor:
    return tf.nn.max_pool2d(mask[None, ..., None], [rows, columns], 1, "SAME")[0, ..., 0]


def label_pieces(mask: tf.Tensor) -> tf.Tensor:
    """For a float mask of 0 and 1: each cell's piece, as the number of that piece's last cell from 1, or else 0."""
    count = int(np.prod(mask.shape))
    is_on = tf.cast(tf.reshape(mask, [-1]), tf.int32)
    labels = is_on * tf.range(1, count + 1)
    for _ in range(_ROUNDS):
        nearby = tf.reshape(dilated(tf.reshape(tf.cast(labels, tf.float32), mask.shape), 3, 3) * mask, [-1])
        # Each cell points to a later one of its piece. Following the pointers doubles their reach.
        nearby = tf.concat([[0], tf.cast(nearby, tf.int32)], axis=0)
        pointers = tf.maximum(nearby, tf.math.unsorted_segment_max(nearby[1:], labels, count + 1))
        for _ in range(_JUMPS):
            pointers = tf.gather(pointers, pointers)
        labels = pointers[1:]
    return labels


@dataclass(frozen=True)
class Pieces:
    """A fixed number of them, largest first. Those that are not there have no cells."""

    cells: tf.Tensor  # (n,)
    votes: tf.Tensor  # (n, cells of the class grid): the share of the piece in each
    low: tf.Tensor  # (n, 2): x and y of its box's corners, in cells
    high: tf.Tensor
    middle: tf.Tensor  # (n, 2)
    spread: tf.Tensor  # (n, 3): the variance across and along, and the covariance

    @classmethod
    def of(cls, painted: tf.Tensor, joined: tf.Tensor, count: int, coarseness: int) -> "Pieces":
        """Pieces are what is connected in `joined`, which covers `painted`."""
        (height, width), labels, weights = painted.shape, label_pieces(joined), tf.reshape(painted, [-1])
        sizes, largest = tf.math.top_k(tf.math.unsorted_segment_sum(weights, labels, height * width + 1), count)
        numbers = tf.math.unsorted_segment_sum(tf.range(1.0, count + 1), largest, height * width + 1)
        slots = tf.cast(tf.gather(numbers, labels), tf.int32)
        y, x = np.divmod(np.arange(height * width, dtype=np.int32), width)

        def sums(values: tf.Tensor, bins: np.ndarray) -> tf.Tensor:
            length = int(bins.max()) + 1
            totals = tf.math.unsorted_segment_sum(values, slots * length + bins, (count + 1) * length)
            return tf.reshape(totals, [count + 1, length])[1:] / tf.maximum(sizes, 1)[:, None]

        shares = [sums(weights, x), sums(weights, y)]
        places = [np.arange(length, dtype=np.float32) + 0.5 for length in (width, height)]
        middle = [tf.reduce_sum(share * place, axis=1) for share, place in zip(shares, places, strict=True)]
        offsets = [place - centre[:, None] for place, centre in zip(places, middle, strict=True)]
        spread = [tf.reduce_sum(share * offset * offset, axis=1) for share, offset in zip(shares, offsets, strict=True)]
        spread.append(tf.reduce_sum(sums(weights * places[0][x], y) * offsets[1], axis=1))
        present = [(tf.cast(share > 0, tf.float32), place) for share, place in zip(shares, places, strict=True)]
        low = [len(place) - tf.reduce_max(is_on * (place[::-1] + 0.5), axis=1) for is_on, place in present]
        high = [tf.reduce_max(is_on * (place + 0.5), axis=1) for is_on, place in present]
        votes = sums(weights, y // coarseness * (width // coarseness) + x // coarseness)
        return cls(sizes, votes, *(tf.stack(values, axis=1) for values in (low, high, middle, spread)))
