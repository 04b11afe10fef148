"""From the network's maps to the API's detections, by the rules of `PaintDecoder`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.paint_net.decoder import AREA_VOTE, PaintDecoder
from roadmark.pipelines.models.paint_net.in_graph.pieces import Pieces, dilated
from roadmark.pipelines.models.paint_net.joining import SHARED_ROWS
from roadmark.pipelines.models.paint_net.layout import AREAS, CLASS_STRIDE, LINES, PAINT_STRIDE, SYMBOLS, ClassLayers
from roadmark.pipelines.models.resampling import sample

MOST_DETECTIONS = 100
_PIECES, _VERIFIED = 32, 16  # of each layer; of the symbols
_LOWEST_SCORE = 0.05
_LOGIT_STEP = 0.25
_LOGITS = np.arange(-8, 8, _LOGIT_STEP, dtype=np.float32)


@dataclass(frozen=True)
class GraphDecoder:
    settings: PaintDecoder
    layers: ClassLayers
    class_count: int  # the data's own, which come first
    threshold: float  # pieces of a crossing that reach it are joined
    verify: Callable[[tf.Tensor], Tensors] | None

    def __call__(self, image: tf.Tensor, maps: Tensors) -> Tensors:
        """For a float image of the view. Boxes run from 0 to 1 across it."""
        own = [layer for layer in range(LINES) if min(self.layers.indices_in(layer), default=np.inf) < self.class_count]
        boxes, scores, classes = (
            tf.concat(parts, axis=0)
            for parts in zip(*(self._in_layer(image, maps, layer) for layer in own), strict=True)
        )
        scores *= tf.cast((classes < self.class_count) & (scores >= _LOWEST_SCORE), tf.float32)
        scores, best = tf.math.top_k(tf.pad(scores, [[0, MOST_DETECTIONS]]), MOST_DETECTIONS)
        is_found = tf.cast(scores > 0, tf.float32)
        return {
            "detection_boxes": tf.gather(tf.pad(boxes, [[0, MOST_DETECTIONS], [0, 0]]), best) * is_found[:, None],
            "detection_scores": scores,
            "detection_classes": tf.gather(tf.pad(classes, [[0, MOST_DETECTIONS]]), best) * is_found + 1,
            "num_detections": tf.reduce_sum(is_found),
        }

    def _in_layer(self, image: tf.Tensor, maps: Tensors, layer: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        settings, indices, pieces = self.settings, self.layers.indices_in(layer), self._pieces(maps, layer)
        height, width = maps["paint"].shape[:2]
        presence = tf.reshape(maps["presence"][..., layer], [-1, 1])
        if layer == AREAS:
            above = pieces.votes @ tf.cast(presence > _LOGITS, tf.float32) > 1 - settings.area_quantile
            logits = _LOGITS[0] + _LOGIT_STEP * (tf.reduce_sum(tf.cast(above, tf.float32), axis=1) - 0.5)
        else:
            logits = (pieces.votes @ presence)[:, 0]
        is_cut = tf.cast((pieces.low[:, 0] < 0.5) | (pieces.high[:, 0] > width - 0.5), tf.float32)
        speck = settings.speck_cells + is_cut * (settings.sliver_cells - settings.speck_cells)
        scores = tf.sigmoid(logits) * (1 - tf.exp(-pieces.cells / speck))
        scores *= tf.cast(pieces.cells >= settings.speck_cells, tf.float32)
        votes = tf.gather(pieces.votes @ tf.reshape(maps["classes"], [-1, self.layers.channels]), indices, axis=1)
        boxes = tf.gather(tf.concat([pieces.low, pieces.high], axis=1), [1, 0, 3, 2], axis=1) / ([height, width] * 2)
        if self.verify and layer == SYMBOLS:
            scores, best = tf.math.top_k(scores, _VERIFIED)
            verdicts = self.verify(self._crops(image, tf.gather(pieces.middle, best), tf.gather(pieces.spread, best)))[
                "verdict"
            ]
            share = settings.verifier_share
            scores = scores ** (1 - share) * tf.maximum(1 - tf.nn.softmax(verdicts)[:, -1], 0) ** share
            votes = settings.first_vote * tf.gather(votes, best) + tf.gather(verdicts, indices, axis=1)
            boxes = tf.gather(boxes, best)
        scores *= tf.reduce_max(tf.nn.softmax(votes), axis=1) ** settings.class_power
        classes = tf.gather(np.array(indices, np.float32), tf.argmax(votes, axis=1, output_type=tf.int32))
        for index in (index for index in indices if self.layers.classes[index] in settings.spanning_classes):
            boxes, scores = _joined_across(boxes, scores, tf.equal(classes, index) & (scores >= self.threshold))
        return boxes, scores, classes

    def _pieces(self, maps: Tensors, layer: int) -> Pieces:
        settings, indices = self.settings, self.layers.indices_in(layer)
        joined = painted = tf.cast(maps["paint"][..., layer] > settings.paint_logits[layer == AREAS], tf.float32)
        own, further = ([index for index in indices if (index < self.class_count) == flag] for flag in (True, False))
        if layer == AREAS and further:
            theirs, ours = (tf.reduce_max(tf.gather(maps["classes"], each, axis=2), axis=2) for each in (further, own))
            lead = (theirs - ours) * tf.exp(tf.clip_by_value(maps["presence"][..., layer], -9, 0))
            lead = tf.nn.avg_pool2d(lead[None, ..., None], AREA_VOTE[::-1], 1, "SAME")
            painted *= tf.cast(tf.image.resize(lead, painted.shape)[0, ..., 0] <= 0, tf.float32)
        if layer != SYMBOLS:
            gap = settings.gap_in(painted.shape[1])
            joined = 1 - dilated(1 - dilated(painted, 1, gap), 1, gap)
        return Pieces.of(painted, joined, _PIECES, CLASS_STRIDE // PAINT_STRIDE)

    def _crops(self, image: tf.Tensor, middle: tf.Tensor, spread: tf.Tensor) -> tf.Tensor:
        """As `crops.py` cuts them."""
        cropping = self.settings.cropping
        x, y, across, along, both = (each[:, None, None] for each in tf.unstack(tf.concat([middle, spread], 1), axis=1))
        lean = both / (along + 0.25)
        width = cropping.spreads[0] * PAINT_STRIDE * tf.sqrt(across + 0.25 - lean * both) + cropping.borders[0]
        height = cropping.spreads[1] * PAINT_STRIDE * tf.sqrt(along + 0.25) + cropping.borders[1]
        v, u = ((np.indices((cropping.side,) * 2) + 0.5) * 2 / cropping.side - 1).astype(np.float32)
        crops = sample(image, x * PAINT_STRIDE + width * u + lean * height * v, y * PAINT_STRIDE + height * v)
        crops -= tf.reduce_mean(crops, axis=[1, 2], keepdims=True)
        deviation = tf.reduce_mean(tf.sqrt(tf.reduce_mean(crops * crops, axis=[1, 2], keepdims=True)), 3, True)
        return tf.clip_by_value(cropping.mean + crops * (cropping.deviation / (deviation + cropping.noise)), 0, 255)


def _joined_across(boxes: tf.Tensor, scores: tf.Tensor, may_join: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first of those that lie side by side becomes the box around them all."""
    count, tops, bottoms = boxes.shape[0], boxes[:, 0], boxes[:, 2]
    shared = tf.minimum(bottoms, bottoms[:, None]) - tf.maximum(tops, tops[:, None])
    is_beside = shared > SHARED_ROWS * tf.minimum(bottoms - tops, (bottoms - tops)[:, None])
    together = tf.maximum(
        tf.cast(is_beside & may_join & may_join[:, None], tf.float32), np.eye(count, dtype=np.float32)
    )
    together = tf.minimum(together @ together, 1)
    low = 1 - tf.reduce_max(together[..., None] * (1 - boxes[:, :2]), axis=1)
    high = tf.reduce_max(together[..., None] * boxes[:, 2:], axis=1)
    is_first = 1 - tf.reduce_max(together * np.tri(count, k=-1, dtype=np.float32), axis=1)
    return tf.concat([low, high], axis=1), tf.reduce_max(together * scores, axis=1) * is_first
