"""SSD's loss, and the mining of hard examples."""

from collections.abc import Callable
from dataclasses import dataclass

from roadmark.engine.distribution import batch_sum
from roadmark.nets.model_garden import box_ops
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.boxes.assignment import Assigner, Assignment, smooth_l1

ClassLoss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # from one-hot labels and logits to a loss for each anchor


def sigmoid_loss(labels: tf.Tensor, logits: tf.Tensor, gamma: float = 0, alpha: float | None = None) -> tf.Tensor:
    """Cross entropy for each class by itself; the focal loss if `gamma` is above 0."""
    losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
    if gamma:
        losses *= tf.exp(-gamma * tf.nn.softplus(logits * (2 * labels - 1)))
    if alpha is not None:
        losses *= labels * alpha + (1 - labels) * (1 - alpha)
    return tf.reduce_sum(losses, axis=-1)


def softmax_loss(labels: tf.Tensor, logits: tf.Tensor, logit_scale: float = 1.0) -> tf.Tensor:
    return tf.nn.softmax_cross_entropy_with_logits(labels, logits / logit_scale)


@dataclass(frozen=True)
class HardExampleMiner:
    count: int
    iou_threshold: float
    class_weight: float  # in the ranking
    box_weight: float
    negatives_per_positive: int = 0  # 0 for no limit
    min_negatives: int = 0

    def __call__(
        self, boxes: tf.Tensor, class_losses: tf.Tensor, box_losses: tf.Tensor, truth: Assignment
    ) -> tf.Tensor:
        """The indices of one image's hardest anchors, none of which overlaps a harder one."""
        hardness = self.class_weight * class_losses + self.box_weight * box_losses
        hardest = tf.image.non_max_suppression(boxes, hardness, self.count or boxes.shape[0], self.iou_threshold)
        if not self.negatives_per_positive:
            return hardest
        positive, negative = (tf.cast(tf.gather(kind, hardest), tf.int32) for kind in (truth.positive, truth.negative))
        allowed = tf.maximum(self.min_negatives, self.negatives_per_positive * tf.reduce_sum(positive))
        return tf.boolean_mask(hardest, (positive > 0) | (tf.cumsum(negative) <= allowed))


@dataclass(frozen=True)
class SsdLoss:
    assigner: Assigner
    class_loss: ClassLoss
    miner: HardExampleMiner | None = None
    class_weight: float = 1.0
    box_weight: float = 1.0
    negative_weight: float = 1.0
    huber_delta: float = 1.0
    per_match: bool = True  # divide by the number of positive anchors
    background_as_zeros: bool = False
    anchors_per_object: int = 0  # what each object weighs; 0 for as many as it matches

    def __call__(self, outputs: Tensors, anchors: tf.Tensor, batch: Tensors) -> Tensors:
        def image_losses(inputs: tuple[tf.Tensor, ...]) -> tf.Tensor:
            return self._image_losses(anchors, *inputs)

        inputs = (
            outputs["box_encodings"],
            outputs["class_logits"],
            batch["objects/boxes"],
            batch["objects/classes"],
            batch["objects/weights"],
            batch["count"],
            batch["objects/ignored_boxes"],
        )
        box, classes, matches = tf.unstack(
            batch_sum(tf.reduce_sum(tf.map_fn(image_losses, inputs, fn_output_signature=tf.float32), 0))
        )
        divisor = tf.maximum(matches, 1.0) if self.per_match else 1.0
        return {
            "localization": self.box_weight * box / divisor,
            "classification": self.class_weight * classes / divisor,
        }

    def _image_losses(
        self,
        anchors: tf.Tensor,
        encodings: tf.Tensor,
        logits: tf.Tensor,
        boxes: tf.Tensor,
        classes: tf.Tensor,
        object_weights: tf.Tensor,
        count: tf.Tensor,
        ignored: tf.Tensor,
    ) -> tf.Tensor:
        truth = self.assigner(anchors, boxes, count, ignored)
        if self.anchors_per_object:
            matches = tf.math.unsorted_segment_sum(tf.cast(truth.positive, tf.float32), truth.objects, tf.size(classes))
            object_weights *= self.anchors_per_object / tf.maximum(matches, 1.0)
        positive, negative = truth.weights_of_positives(object_weights), tf.cast(truth.negative, tf.float32)
        indices = tf.where(truth.positive, tf.gather(classes, truth.objects), -1 if self.background_as_zeros else 0)
        weights = positive + self.negative_weight * negative
        class_losses = weights * self.class_loss(tf.one_hot(indices, logits.shape[-1]), logits)
        box_losses = positive * smooth_l1(encodings, truth.encodings, self.huber_delta)
        if self.miner:
            decoded = box_ops.decode_boxes(encodings, anchors, list(self.assigner.box_scales))
            mined = self.miner(decoded, class_losses, box_losses, truth)
            class_losses, box_losses = tf.gather(class_losses, mined), tf.gather(box_losses, mined)
        return tf.stack([tf.reduce_sum(values) for values in (box_losses, class_losses, positive)])
