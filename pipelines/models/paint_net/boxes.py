"""The API's detections from the network's maps, inside the graph, so that a SavedModel needs no decoder."""

from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.paint_net.layout import BOX_NUMBERS, BOXED_LAYERS, ClassLayers

MOST_DETECTIONS = 100
_BEST_CELLS = 300  # of each layer
_SAME_MARKING = 0.3  # IoU
_LOWEST_SCORE = 0.05


def distances_of(logits: tf.Tensor) -> tf.Tensor:
    """To a box's left, top, right and bottom, in cells. A cell's middle may lie just outside the box."""
    return tf.exp(tf.minimum(logits[..., :4], 6)) - 1


def detections_of(maps: Tensors, layers: ClassLayers, class_count: int) -> Tensors:
    """For one image's maps, and the first `class_count` classes. Boxes run from 0 to 1 across the view."""
    found = [_in_layer(maps, layer, indices) for layer in BOXED_LAYERS if (indices := layers.indices_in(layer))]
    boxes, scores, classes = (tf.concat(parts, axis=0) for parts in zip(*found, strict=True))
    scores = tf.where(classes < class_count, scores, 0.0)
    scores, best = tf.math.top_k(tf.pad(scores, [[0, MOST_DETECTIONS]]), MOST_DETECTIONS)
    is_found = tf.cast(scores > 0, tf.float32)
    return {
        "detection_boxes": tf.gather(tf.pad(boxes, [[0, MOST_DETECTIONS], [0, 0]]), best) * is_found[:, None],
        "detection_scores": scores,
        "detection_classes": tf.cast(tf.gather(tf.pad(classes, [[0, MOST_DETECTIONS]]), best), tf.float32) + 1,
        "num_detections": tf.reduce_sum(is_found),
    }


def _in_layer(maps: Tensors, layer: int, indices: list[int]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Every cell of a marking gives its box. The one that is surest of the box stands for it, and all vote."""
    height, width = maps["presence"].shape[:2]
    logits = tf.reshape(maps["boxes"], [-1, len(BOXED_LAYERS), BOX_NUMBERS])[:, layer]
    presence = tf.sigmoid(tf.reshape(maps["presence"][..., layer], [-1]))
    sureness, cells = tf.math.top_k(presence * tf.sigmoid(logits[:, 4]), min(_BEST_CELLS, height * width))
    middles = tf.cast(tf.stack([cells // width, cells % width] * 2, axis=1), tf.float32) + 0.5
    reach = tf.gather(distances_of(tf.gather(logits, cells)), [1, 0, 3, 2], axis=1) * [-1, -1, 1, 1]
    boxes = tf.clip_by_value((middles + reach) / ([height, width] * 2), 0, 1)
    kept = tf.image.non_max_suppression(boxes, sureness, MOST_DETECTIONS, _SAME_MARKING, _LOWEST_SCORE)
    votes = tf.nn.relu(_overlaps(tf.gather(boxes, kept), boxes) - _SAME_MARKING) * sureness**2 + 1e-12
    votes /= tf.reduce_sum(votes, axis=1, keepdims=True)
    classes = tf.gather(tf.gather(tf.reshape(maps["classes"], [height * width, -1]), cells), indices, axis=1)
    chances = tf.nn.softmax(votes @ classes)
    scores = tf.sqrt(tf.gather(sureness * tf.gather(presence, cells), kept)) * tf.sqrt(tf.reduce_max(chances, axis=1))
    return votes @ boxes, scores, tf.gather(indices, tf.argmax(chances, axis=1))


def _overlaps(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    def area(low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
        return tf.reduce_prod(tf.nn.relu(high - low), axis=-1)

    (low, high), (other_low, other_high) = tf.split(first[:, None], 2, axis=-1), tf.split(second, 2, axis=-1)
    shared = area(tf.maximum(low, other_low), tf.minimum(high, other_high))
    return shared / (area(low, high) + area(other_low, other_high) - shared + 1e-9)
