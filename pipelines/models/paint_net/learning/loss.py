"""The loss. `targets.py` describes the maps that it takes."""

from roadmark.engine.distribution import batch_sum
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.pipelines.models.paint_net.layout import BARS, LINES, ClassLayers
from roadmark.pipelines.models.paint_net.learning.targets import IGNORED

_BARE_CELL_WEIGHT = 0.6  # a false marking covers only a cell or two, and should cost about as much as a missed one
_LABEL_SMOOTHING = 0.02
_PAINT_WEIGHTS, _OBJECT_WEIGHTS = (1.0, 0.5, 0.7, 0.8), (1.0, 1.0, 1.0, 0.35)  # by layer
_BARE_WEIGHTS = (1.0, 1.0, 0.4, 0.12)  # most cells along a thin line are partly bare
_WEAR_WEIGHT, _LEAST_DOUBT = 0.25, 0.04
_SMALLEST_PAINT = 500.0  # keeps batches with little or no paint from dividing by nearly nothing


def paint_net_losses(outputs: Tensors, targets: Tensors, layers: ClassLayers) -> Tensors:
    logits = {name: tf.cast(values, tf.float32) for name, values in outputs.items()}
    own_weight, by_layer = targets["object_weight"], _OBJECT_WEIGHTS[: layers.count]
    weight, bare = tf.nn.relu(own_weight), tf.cast(tf.equal(own_weight, 0), tf.float32)
    counts = tf.stack([tf.reduce_sum(weight[..., :BARS]), tf.cast(tf.shape(weight)[0], tf.float32)])
    objects = tf.reduce_max(batch_sum(counts))
    sums = {
        "presence": _presence_loss(logits["presence"], weight * by_layer, bare * _BARE_WEIGHTS[: layers.count]),
        "class": _class_loss(logits["classes"], targets["class_index"], weight * by_layer, layers),
    }
    if layers.all_paint:
        sums["wear"] = _WEAR_WEIGHT * _wear_loss(logits["wear"], logits["doubt"], targets["wear"], weight)
        yellow, truth = logits["yellow"][..., 0], targets["yellow"][..., LINES]
        entropy = tf.where(truth == IGNORED, 0.0, tf.nn.softplus(yellow) - yellow * truth)
        sums["class"] += by_layer[LINES] * tf.reduce_sum(weight[..., LINES] * entropy)
    paint = _paint_loss(logits["paint"], targets["paint"], targets["paint_weight"])
    return {"paint": paint} | {name: batch_sum(total) / objects for name, total in sums.items()}


def verifier_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    truth = tf.one_hot(labels, logits.shape[-1])
    losses = keras.losses.categorical_crossentropy(truth, tf.cast(logits, tf.float32), True, _LABEL_SMOOTHING)
    return tf.reduce_mean(tf.where(labels == IGNORED, 0.0, losses))


def _paint_loss(logits: tf.Tensor, paint: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
    """Cross entropy plus Dice. Each layer is scaled by its own paint, or crossings would drown arrows."""
    count = logits.shape[-1]

    def total(values: tf.Tensor) -> tf.Tensor:
        # In two steps, because a CPU is slow to sum along an axis as short as the layers'.
        rows = tf.reshape(weight * values, [-1, values.shape[2] * count])
        return batch_sum(tf.reduce_sum(tf.reshape(tf.reduce_sum(rows, axis=0), [-1, count]), axis=0))

    probability, true_paint = tf.sigmoid(logits), total(paint)
    cross_entropy = total(tf.nn.softplus(logits) - logits * paint) / (true_paint + 4 * _SMALLEST_PAINT)
    dice = (2 * total(probability * paint) + _SMALLEST_PAINT) / (total(probability) + true_paint + _SMALLEST_PAINT)
    return tf.reduce_sum(_PAINT_WEIGHTS[:count] * (0.5 * cross_entropy + 1 - dice))


def _presence_loss(logits: tf.Tensor, weight: tf.Tensor, bare: tf.Tensor) -> tf.Tensor:
    """Each object weighs the same; of the bare road, only cells that look like paint count (focal loss)."""
    missed = weight * tf.nn.softplus(-logits)
    false = bare * tf.square(tf.sigmoid(logits)) * tf.nn.softplus(logits)
    return tf.reduce_sum(missed + _BARE_CELL_WEIGHT * false)


def _class_loss(logits: tf.Tensor, class_index: tf.Tensor, weight: tf.Tensor, layers: ClassLayers) -> tf.Tensor:
    """Cross entropy on painted cells, among the classes of their own layer."""
    loss = 0.0
    for layer in range(layers.count):
        if indices := layers.indices_in(layer):
            painted = tf.where((weight[..., layer] > 0) & (class_index[..., layer] != IGNORED))
            own_logits = tf.gather(tf.gather_nd(logits, painted), indices, axis=1)
            truth = tf.cast(
                tf.equal(tf.gather_nd(class_index[..., layer], painted)[:, None], indices),
                tf.float32,
            )
            smoothed = truth * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / len(indices)
            entropy = -tf.reduce_sum(smoothed * tf.nn.log_softmax(own_logits), axis=1)
            loss += tf.reduce_sum(entropy * tf.gather_nd(weight[..., layer], painted))
    return loss


def _wear_loss(logits: tf.Tensor, doubt: tf.Tensor, wear: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
    """Cross entropy on the share that is lost. `doubt` learns its error, so that cells which see paint can lead."""
    known = tf.where((weight > 0) & (wear != IGNORED))
    logits, doubt, wear, weight = (tf.gather_nd(values, known) for values in (logits, doubt, wear, weight))
    error = tf.stop_gradient(tf.abs(tf.sigmoid(logits) - wear)) + _LEAST_DOUBT
    least = -tf.math.xlogy(wear, wear) - tf.math.xlogy(1 - wear, 1 - wear)
    entropies = 4 * (tf.nn.softplus(logits) - logits * wear - least) + tf.nn.softplus(doubt) - doubt * error
    return tf.reduce_sum(weight * entropies)
