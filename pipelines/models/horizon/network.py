"""The horizon network and its loss. `pipelines/data/horizons.py` makes its examples."""

from roadmark.nets.backbones.mobilenet_v4 import mobilenet_v4
from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.pipelines.models.horizon.outlook import BLINDING_SCENARIOS, ROWS, THUMBNAIL_SIZE

SCOPE = "horizon/"


def build_horizon_network() -> keras.Model:
    """From thumbnails to logits: `rows` (batch, ROWS, 2), of the road's beginning and the picture's end; `blinded`."""
    thumbnails = keras.Input((*THUMBNAIL_SIZE[::-1], 3))
    features = mobilenet_v4(thumbnails, f"{SCOPE}backbone", coarsest=16)[16]
    rows = conv_norm(tf.reduce_mean(features, axis=2, keepdims=True), f"{SCOPE}rows", 96, (5, 1))
    fine_rows = keras.layers.Conv2D(2 * ROWS // rows.shape[1], 1, name=f"{SCOPE}fine_rows")(rows)
    blinded = keras.layers.Dense(len(BLINDING_SCENARIOS), name=f"{SCOPE}blinded")(tf.reduce_mean(rows, axis=(1, 2)))
    return keras.Model(thumbnails, {"rows": keras.layers.Reshape((ROWS, 2))(fine_rows), "blinded": blinded})


def horizon_loss(outputs: Tensors, targets: Tensors) -> tf.Tensor:
    """Any row that fits will do, so a frame whose horizon is known only roughly still teaches something."""
    chances = tf.nn.log_softmax(tf.cast(outputs["rows"], tf.float32), axis=1)
    rows = -tf.reduce_logsumexp(chances + tf.math.log(targets["rows"] + 1e-9), axis=1)
    logits, truth = tf.cast(outputs["blinded"], tf.float32), targets["blinded"]
    blinded = tf.where(truth < 0, 0.0, tf.nn.softplus(logits) - logits * truth)
    return 0.1 * (tf.reduce_mean(tf.reduce_sum(rows, axis=1)) + tf.reduce_mean(tf.reduce_sum(blinded, axis=1)))
