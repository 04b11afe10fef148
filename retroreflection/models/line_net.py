"""The default model: one small network that outlines the plate and the line, and then judges the frame."""

import numpy as np

from roadmark.core.markings import Size
from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays
from roadmark.retroreflection.models.example import Example
from roadmark.retroreflection.models.metadata import log_contrast, resized
from roadmark.retroreflection.scene import SCENE_KINDS, Status

layers = keras.layers
_MASK_WEIGHT = 30.0  # the masks' loss is a mean over pixels, of which few are in doubt
_SMOOTHING = 0.01


def build_line_net(size: Size) -> keras.Model:
    """Gives logits: `masks` for plate and line at half the input's size, and `kind` over `SCENE_KINDS`."""
    contrast = keras.Input((size[1], size[0], 1))
    # Channels come in sixteens: oneDNN's batch norm is several times slower on other counts.
    levels = [conv_norm(conv_norm(contrast, "stem/a", 32, 6, 4), "stem/b", 32, 3)]
    for depth, channels in enumerate((48, 64, 96)):
        reduced = conv_norm(levels[-1], f"down{depth}/a", channels, 3, 2)
        levels.append(reduced + conv_norm(reduced, f"down{depth}/b", channels, 3))
    # Which side the vehicle is on tells the plate from its reflection, and only the whole frame shows it.
    features = conv_norm(levels[-1], "wide", 96, (1, 9))
    features += layers.Conv2D(96, 1, name="context")(layers.GlobalAveragePooling2D(keepdims=True)(features))
    decoded = []
    for depth, skip in reversed(list(enumerate(levels[:-1]))):
        (_, rows, _, channels), name = skip.shape, f"up{depth}"
        coarse = layers.UpSampling2D()(conv_norm(features, f"{name}/a", channels, relu=False))
        coarse = coarse if coarse.shape[1] == rows else coarse[:, :rows]
        decoded.append(features := conv_norm(coarse + skip, f"{name}/b", channels, 3))
    rare = keras.initializers.Constant(-3.0)
    cells = layers.Conv2D(8, 3, padding="same", bias_initializer=rare, name="masks")(features)
    kind = _judge(decoded[1], tf.stop_gradient(tf.sigmoid(cells)), contrast)
    masks = tf.nn.depth_to_space(tf.cast(cells, tf.float32), 2)
    return keras.Model(contrast, {"masks": masks, "kind": tf.cast(kind, tf.float32)})


def _judge(features: tf.Tensor, cells: tf.Tensor, contrast: tf.Tensor) -> tf.Tensor:
    """Looks at the frame again, knowing where the plate and the line are and which rows are level with the plate."""
    found = layers.AveragePooling2D(2)(cells[..., :2])
    level = tf.reduce_max(found[..., :1], axis=2, keepdims=True) + 0 * found[..., :1]
    brightness = layers.AveragePooling2D(8)(contrast)
    features = conv_norm(layers.Concatenate()([features, found, level, brightness]), "judge/a", 48, 3, 2)
    features += conv_norm(features, "judge/b", 48, 3)
    features = conv_norm(features, "judge/c", 80, 3, 2)
    features += conv_norm(features, "judge/d", 80, (3, 7))
    pooled = layers.Concatenate()([layers.GlobalMaxPooling2D()(features), layers.GlobalAveragePooling2D()(features)])
    light = layers.Dense(64, "relu", name="judge/light")(_light_around(cells, contrast))
    hidden = layers.Dense(64, name="judge/hidden")(pooled) + layers.Dense(64, name="judge/with_light")(light)
    return layers.Dense(len(SCENE_KINDS), name="judge/kind")(layers.ReLU()(hidden))


def _light_around(cells: tf.Tensor, contrast: tf.Tensor) -> tf.Tensor:
    """The mean and spread of brightness on the plate, on the line beside it, and on the road around each.

    The road looks alike in both places if they are in the same light. Convolutions are slow to learn to compare them.
    """

    def grown(masks: tf.Tensor, rows: int, columns: int) -> tf.Tensor:
        return tf.nn.max_pool2d(masks, (rows, columns), 1, "SAME")

    found, brightness = (
        tf.cast(cells[..., :2], tf.float32),
        tf.nn.avg_pool2d(tf.cast(contrast, tf.float32), 4, 4, "VALID"),
    )
    beside = grown(tf.reduce_max(found[..., :1], axis=2, keepdims=True), 11, 1)
    near = grown(found, 3, 3)
    around = grown(near, 3, 5) * (1 - tf.reduce_max(near, axis=-1, keepdims=True))
    regions = tf.concat([1 - grown(1 - found, 2, 2), around], axis=-1) ** 2 * beside
    weights = regions / (tf.reduce_sum(regions, axis=(1, 2), keepdims=True) + 0.1)
    means = tf.reduce_sum(weights * brightness, axis=(1, 2), keepdims=True)
    spreads = tf.reduce_sum(weights * tf.abs(brightness - means), axis=(1, 2))
    on_plate, on_line, by_plate, by_line = (means[:, 0, 0, n : n + 1] for n in range(4))
    steps = [
        3 * tf.abs(by_plate - by_line),
        by_plate - by_line,
        on_plate - on_line,
        on_plate - by_plate,
        on_line - by_line,
    ]
    return 2 * tf.concat([*steps, 3 * spreads], axis=1)


def line_net_targets(example: Example) -> Arrays:
    view = example.view
    half = view.line.shape[1] // 2, view.line.shape[0] // 2
    line_known = resized(example.line_known, half) // 0.999
    unknown_kind = example.status == Status.UNUSABLE
    return {
        "contrast": log_contrast(view.luminance)[..., None],
        "masks": np.dstack([resized(view.plate, half), resized(view.line, half)]),
        "known": np.dstack([np.full_like(line_known, example.plate_known), line_known]),
        "kinds": np.array(
            [kind != Status.OK if unknown_kind else kind == example.status for kind in SCENE_KINDS], "f4"
        ),
    }


def line_net_losses(outputs: Tensors, batch: Tensors) -> Tensors:
    pixels = tf.nn.sigmoid_cross_entropy_with_logits(batch["masks"], outputs["masks"])
    log_chances = tf.nn.log_softmax(outputs["kind"])
    # A label may say only that a frame is unusable, so any of several kinds can be right.
    right_kind = tf.reduce_logsumexp(log_chances - 1e4 * (1 - batch["kinds"]), axis=1)
    return {
        "masks": _MASK_WEIGHT * tf.reduce_mean(pixels * batch["known"]),
        "kind": -tf.reduce_mean(right_kind) - _SMOOTHING * tf.reduce_mean(log_chances),
    }


def line_net_outputs(outputs: Tensors) -> Tensors:
    return {"masks": tf.sigmoid(outputs["masks"]), "kind": tf.nn.softmax(outputs["kind"])}
