"""The first stage: a network that proposes regions. Its boxes are in pixels."""

from dataclasses import dataclass
from typing import NamedTuple

from roadmark.nets.model_garden import box_ops
from roadmark.nets.slim import Layers, Style, Variables
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.boxes.anchors import Boxes, Pair
from roadmark.pipelines.models.boxes.assignment import Assigner, sample_balanced, smooth_l1
from roadmark.pipelines.models.boxes.postprocessing import has_area

_ASSIGNER = Assigner(matched=0.7, unmatched=0.3, force_match=True)


class Candidates(NamedTuple):
    anchors: tf.Tensor  # (n, 4)
    encodings: tf.Tensor  # (batch, n, 4)
    logits: tf.Tensor  # (batch, n, background and object)


@dataclass(frozen=True, eq=False)
class AnchorGrid:
    shapes: Boxes  # around the origin
    stride: Pair
    offset: Pair
    clip_in_training: bool = False  # otherwise training drops the anchors that cross the image's edge

    def boxes(self, features: tf.Tensor) -> tf.Tensor:
        rows, columns = (tf.range(tf.shape(features)[axis], dtype=tf.float32) for axis in (1, 2))
        centres = tf.stack(tf.meshgrid(rows, columns, indexing="ij"), axis=-1) * self.stride + self.offset
        return tf.reshape(tf.tile(centres, [1, 1, 2])[:, :, None] + self.shapes, [-1, 4])


@dataclass(frozen=True)
class ProposalNetwork:
    style: Style
    grid: AnchorGrid
    channels: int = 512
    kernel: int = 3
    rate: int = 1

    def __call__(self, variables: Variables, features: tf.Tensor, extent: tf.Tensor, training: bool) -> Candidates:
        """`extent` is the image's (height, width, height, width)."""
        layers, count = Layers(variables, self.style, training), len(self.grid.shapes)
        hidden = layers.conv(features, "Conv", self.channels, self.kernel, rate=self.rate)
        anchors = self.grid.boxes(features)
        if training and not self.grid.clip_in_training:
            usable = tf.reduce_all((anchors >= 0) & (anchors <= extent), axis=1)
        else:
            usable = has_area(anchors := tf.clip_by_value(anchors, 0.0, extent))
        kept = tf.where(usable)[:, 0]

        def head(name: str, columns: int) -> tf.Tensor:
            outputs = layers.linear().conv(hidden, f"FirstStageBoxPredictor/{name}", columns * count)
            return tf.gather(tf.reshape(tf.cast(outputs, tf.float32), [tf.shape(hidden)[0], -1, columns]), kept, axis=1)

        return Candidates(tf.gather(anchors, kept), head("BoxEncodingPredictor", 4), head("ClassPredictor", 2))


@dataclass(frozen=True)
class ProposalSelection:
    count: int
    iou_threshold: float
    score_threshold: float

    def __call__(self, candidates: Candidates, image: int, extent: tf.Tensor) -> tf.Tensor:
        """One image's best proposals."""
        boxes = box_ops.decode_boxes(candidates.encodings[image], candidates.anchors, list(_ASSIGNER.box_scales))
        scores = tf.nn.softmax(candidates.logits[image])[:, 1]
        kept = tf.image.non_max_suppression(boxes, scores, self.count, self.iou_threshold, self.score_threshold)
        boxes = tf.clip_by_value(tf.gather(boxes, kept), 0.0, extent)
        return tf.stop_gradient(tf.boolean_mask(boxes, has_area(boxes)))


@dataclass(frozen=True)
class ProposalLoss:
    sample_size: int
    positive_share: float
    box_weight: float
    object_weight: float

    def __call__(
        self, candidates: Candidates, image: int, batch: Tensors, extent: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One image's localization and objectness losses. As in the API, objects' weights count only in the first."""
        boxes, ignored = (batch[name][image] * extent for name in ("objects/boxes", "objects/ignored_boxes"))
        truth = _ASSIGNER(candidates.anchors, boxes, batch["count"][image], ignored)
        sample = sample_balanced(truth, self.sample_size, self.positive_share, batch["seeds"][image])
        weights = tf.gather(truth.weights_of_positives(batch["objects/weights"][image]), sample)
        positive, size = tf.gather(truth.positive, sample), tf.maximum(1.0, tf.cast(tf.size(sample), tf.float32))
        box_losses = smooth_l1(tf.gather(candidates.encodings[image], sample), tf.gather(truth.encodings, sample))
        logits = tf.gather(candidates.logits[image], sample)
        object_losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.cast(positive, tf.int32), logits)
        return (
            self.box_weight * tf.reduce_sum(weights * box_losses) / size,
            self.object_weight * tf.reduce_sum(object_losses) / size,
        )
