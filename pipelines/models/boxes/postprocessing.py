"""From scored boxes to the API's detections, inside the graph."""

from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.boxes.suppression import Suppression

_NEVER = -1e30
_CONVERTERS = {"IDENTITY": tf.identity, "SIGMOID": tf.sigmoid, "SOFTMAX": tf.nn.softmax}


def class_scores(logits: tf.Tensor, settings: Suppression) -> tf.Tensor:
    """Scores without the background's, from logits with it."""
    return _CONVERTERS[settings.score_converter](logits / settings.logit_scale)[..., 1:]


def has_area(boxes: tf.Tensor) -> tf.Tensor:
    return (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])


def suppress(boxes: tf.Tensor, scores: tf.Tensor, settings: Suppression, min_score: tf.Tensor) -> Tensors:
    """One image's detections, best first and not padded, with classes from 1.

    Args:
        boxes: (n, 1 or classes, 4), from 0 to 1. As in the API, they are clipped only after suppression.
        scores: (n, classes).
        min_score: A second threshold, besides the config's.
    """
    threshold = tf.maximum(settings.score_threshold, min_score)

    def survivors(boxes: tf.Tensor, scores: tf.Tensor, classes: tf.Tensor, limit: int) -> list[tf.Tensor]:
        """Padded, which is the form that LiteRT has."""
        kept, count = tf.raw_ops.NonMaxSuppressionV4(
            boxes=boxes,
            scores=scores,
            max_output_size=limit,
            iou_threshold=settings.iou_threshold,
            score_threshold=threshold,
            pad_to_max_output_size=True,
        )
        return [*(tf.gather(values, kept) for values in (boxes, scores, classes)), tf.range(limit) < count]

    # One more that never passes, as the padding points to the first.
    boxes = tf.pad(boxes, [[0, 1], [0, 0], [0, 0]])
    scores = tf.pad(scores, [[0, 1], [0, 0]], constant_values=_NEVER)
    if settings.class_agnostic:
        best = tf.argmax(scores, axis=1, output_type=tf.int32)
        own_boxes = tf.gather(boxes, tf.minimum(best, boxes.shape[1] - 1), batch_dims=1)
        groups = [survivors(own_boxes, tf.reduce_max(scores, axis=1), best, settings.total)]
    else:
        count = tf.shape(scores)[:1]
        groups = [
            survivors(boxes[:, index % boxes.shape[1]], column, tf.fill(count, index), settings.per_class)
            for index, column in enumerate(tf.unstack(scores, axis=1))
        ]
    boxes, scores, classes, is_kept = (tf.concat(values, axis=0) for values in zip(*groups, strict=True))
    boxes = tf.clip_by_value(boxes, 0.0, 1.0)
    ranked, order = tf.math.top_k(
        tf.where(is_kept & has_area(boxes), scores, _NEVER), min(settings.total, scores.shape[0])
    )
    order = order[: tf.reduce_sum(tf.cast(ranked > _NEVER, tf.int32))]
    return {
        "detection_boxes": tf.gather(boxes, order),
        "detection_scores": tf.gather(scores, order),
        "detection_classes": tf.cast(tf.gather(classes, order) + 1, tf.float32),
    }


def padded(detections: Tensors, length: int) -> Tensors:
    """The same detections filled up to a fixed length, with `num_detections`, so that images can be stacked."""
    count = tf.shape(detections["detection_scores"])[0]
    outputs = {"num_detections": tf.cast(count, tf.float32)}
    for name, values in detections.items():
        filler = 1.0 if name == "detection_classes" else 0.0  # so that every class is in the label map
        filled = tf.pad(values, [[0, length - count]] + [[0, 0]] * (len(values.shape) - 1), constant_values=filler)
        outputs[name] = tf.reshape(filled, [length, *values.shape[1:]])
    return outputs
