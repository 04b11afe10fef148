"""Chooses the regions that the later stages learn from, and gives their losses."""

from dataclasses import dataclass
from typing import NamedTuple

from roadmark.engine.distribution import batch_sum
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.boxes.assignment import Assigner, sample_balanced, smooth_l1
from roadmark.pipelines.models.faster_rcnn.heads import at_least_one, of_own_class

ASSIGNER = Assigner(matched=0.5, unmatched=0.5, force_match=False)
_JITTER = 0.14  # of a box's side, for each edge: the most at which every copy still matches its box


def jittered(boxes: tf.Tensor, copies: int, seed: tf.Tensor) -> tf.Tensor:
    """Copies of boxes that run from 0 to 1, each with its edges moved at random."""
    boxes = tf.repeat(boxes, copies, axis=0)
    shifts = tf.random.stateless_uniform(tf.shape(boxes), seed, -_JITTER, _JITTER)
    return tf.clip_by_value(boxes + shifts * tf.tile(boxes[:, 2:] - boxes[:, :2], [1, 2]), 0.0, 1.0)


class Regions(NamedTuple):
    """Sampled proposals, and what each should learn."""

    boxes: tf.Tensor  # from 0 to 1
    images: tf.Tensor  # its index in the batch
    objects: tf.Tensor  # the index of its true object in that image
    classes: tf.Tensor  # 0 for background
    encodings: tf.Tensor
    weights: tf.Tensor  # its object's, divided by the number of its image's regions and of images


@dataclass(frozen=True)
class RegionLoss:
    sample_size: int
    positive_share: float
    box_weight: float
    class_weight: float
    mask_weight: float
    jittered_copies: int = 0  # of each true box, which join the proposals

    def sample(self, proposals: tf.Tensor, image: int, batch: Tensors, seed: tf.Tensor) -> Regions:
        """`proposals` run from 0 to 1. Encodings are ratios, so they are the same as in pixels."""
        true_boxes, count = batch["objects/boxes"][image], batch["count"][image]
        if self.jittered_copies:
            proposals = tf.concat([proposals, jittered(true_boxes[:count], self.jittered_copies, seed + 1)], axis=0)
        truth = ASSIGNER(proposals, true_boxes, count, batch["objects/ignored_boxes"][image])
        chosen = sample_balanced(truth, self.sample_size, self.positive_share, seed)
        weights = tf.where(truth.positive, truth.weights_of_positives(batch["objects/weights"][image]), 1.0)
        weights = tf.gather(weights, chosen) / tf.cast(tf.size(chosen) * tf.size(batch["count"]), tf.float32)
        chosen, weights = at_least_one(chosen), at_least_one(weights)  # every proposal may be ignored
        classes = tf.where(truth.positive, tf.gather(batch["objects/classes"][image], truth.objects), 0)
        boxes, objects, classes, encodings = (
            tf.gather(values, chosen) for values in (proposals, truth.objects, classes, truth.encodings)
        )
        return Regions(boxes, tf.fill(tf.shape(chosen), image), objects, classes, encodings, weights)

    def box_losses(self, encodings: tf.Tensor, logits: tf.Tensor, regions: Regions) -> Tensors:
        box_losses = tf.where(
            regions.classes > 0, smooth_l1(of_own_class(encodings, regions.classes), regions.encodings), 0.0
        )
        class_losses = tf.nn.sparse_softmax_cross_entropy_with_logits(regions.classes, logits)
        return {
            "localization": self.box_weight * tf.reduce_sum(regions.weights * box_losses),
            "classification": self.class_weight * tf.reduce_sum(regions.weights * class_losses),
        }

    def mask_loss(self, logits: tf.Tensor, regions: Regions, batch: Tensors) -> tf.Tensor:
        """The mean over the pixels of the regions that are on an object."""
        indices = tf.stack([regions.images, regions.objects], axis=1)
        masks, true_boxes = (tf.gather_nd(batch[name], indices) for name in ("objects/masks", "objects/boxes"))
        origin, extent = (tf.tile(part, [1, 2]) for part in (true_boxes[:, :2], true_boxes[:, 2:] - true_boxes[:, :2]))
        within_mask = tf.math.divide_no_nan(regions.boxes - origin, extent)
        targets = tf.image.crop_and_resize(
            masks[..., None], within_mask, tf.range(tf.shape(masks)[0]), logits.shape[1:]
        )
        losses = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets[..., 0], logits), axis=[1, 2])
        positive = tf.where(regions.classes > 0, tf.gather_nd(batch["objects/weights"], indices), 0.0)
        total, count = tf.unstack(batch_sum(tf.reduce_sum([positive * losses, positive], axis=1)))
        return self.mask_weight * total / tf.maximum(1e-6, count)
