"""Decides what each anchor or proposal should learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from roadmark.nets.model_garden import box_matcher, box_ops, iou_similarity
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.models.boxes.postprocessing import has_area

_IGNORED, _NEGATIVE, _POSITIVE = -2, -1, 1


class Assignment(NamedTuple):
    """For each anchor."""

    objects: tf.Tensor  # the index of its true object; meaningless unless positive
    positive: tf.Tensor
    negative: tf.Tensor
    encodings: tf.Tensor  # of its true box; zero unless positive

    def weights_of_positives(self, object_weights: tf.Tensor) -> tf.Tensor:
        """Their objects' weights, and 0 for all other anchors."""
        return tf.where(self.positive, tf.gather(object_weights, self.objects), 0.0)


@dataclass(frozen=True)
class Assigner:
    matched: float  # the IoU from which an anchor is positive
    unmatched: float  # below which it is negative
    force_match: bool  # every object also gets its best anchor
    box_scales: Sequence[float] = (10.0, 10.0, 5.0, 5.0)

    def __call__(self, anchors: tf.Tensor, boxes: tf.Tensor, count: tf.Tensor, ignored: tf.Tensor) -> Assignment:
        """For one image, whose true `boxes` are padded: only the first `count` are real, and one at least is there.

        An anchor that would match one of the `ignored` boxes, or lies mostly inside it, is no negative.
        """
        thresholds, indicators = [self.unmatched, self.matched], [_NEGATIVE, _IGNORED, _POSITIVE]
        matcher = box_matcher.BoxMatcher(thresholds, indicators, self.force_match)
        objects, kinds = matcher(iou_similarity.iou(anchors, boxes[:count]))
        positive = tf.equal(kinds, _POSITIVE)
        encodings = box_ops.encode_boxes(tf.gather(boxes, objects), anchors, list(self.box_scales))
        negative = tf.equal(kinds, _NEGATIVE) & ~self._on_ignored(anchors, ignored)
        return Assignment(objects, positive, negative, tf.where(positive[:, None], encodings, 0.0))

    def _on_ignored(self, anchors: tf.Tensor, ignored: tf.Tensor) -> tf.Tensor:
        ignored = tf.boolean_mask(ignored, has_area(ignored))  # without the padding, there is mostly none
        shared, own = iou_similarity.intersection(anchors, ignored), iou_similarity.area(anchors)[:, None]
        union = own + iou_similarity.area(ignored) - shared
        return tf.reduce_any((shared > 0.5 * own) | (shared > self.unmatched * union), axis=1)


def sample_balanced(assignment: Assignment, size: int, positive_share: float, seed: tf.Tensor) -> tf.Tensor:
    """The indices of up to `size` anchors: positives up to their share, then negatives.

    Model Garden's sampler draws from TensorFlow's global generator, with which a resumed run would differ.
    """
    order = tf.argsort(tf.random.stateless_uniform(tf.shape(assignment.positive), seed))
    positives = tf.boolean_mask(order, tf.gather(assignment.positive, order))[: int(positive_share * size)]
    negatives = tf.boolean_mask(order, tf.gather(assignment.negative, order))[: size - tf.size(positives)]
    return tf.concat([positives, negatives], axis=0)


def smooth_l1(predicted: tf.Tensor, true: tf.Tensor, delta: float = 1.0) -> tf.Tensor:
    """Summed over a box's four numbers."""
    error = tf.abs(predicted - true)
    quadratic = tf.minimum(error, delta)
    return tf.reduce_sum(0.5 * quadratic**2 + delta * (error - quadratic), axis=-1)
