"""The networks: an ImageNet backbone with a top-down decoder, and a verifier. All of both quantises to int8."""

from roadmark.core.markings import PATTERNS
from roadmark.nets.backbones.mobilenet_v4 import mobilenet_v4
from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import keras, tf
from roadmark.pipelines.models.paint_net.layout import CROP_SIDE, PAINT_STRIDE, ClassLayers

CLASS_HEAD, VERDICT_HEAD = "head/classes", "verifier/verdict"
_MOSTLY_ROAD = -4.0  # starting with "no paint" spares the first steps a huge loss


def build_network(layers: ClassLayers) -> keras.Model:
    """From RGB (batch, height, width, 3), 0 to 255, to maps of logits.

    `paint` (stride 2) outlines the markings and `presence` (stride 8) says how sure it is that one is there,
    each with a channel for each layer. `classes` (stride 8) has a channel for each class. With `all_paint` there are
    also, at stride 8: `wear` and `doubt`, its expected error, by layer; and `yellow`, for lane lines.
    """
    pixels = keras.Input((None, None, 3))
    features = mobilenet_v4(pixels)
    stride_32 = conv_norm(features[32], "decoder/32", 96, 3)
    stride_16 = _merge(stride_32, features[16], "decoder/16", 64, 64)
    stride_8 = _merge(stride_16, features[8], "decoder/8", 48, 64)
    stride_4 = _merge(stride_8, features[4], "decoder/4", 16, 16)
    outputs = {
        "paint": _paint_head(stride_4, "head/paint", 4),
        "presence": _head(stride_8, "head/presence", 2, _MOSTLY_ROAD),
        "classes": _head(stride_8, CLASS_HEAD, len(layers.classes), 0.0),
    }
    if layers.all_paint:
        # A branch of their own, so that lines and wear take nothing from symbols.
        further = _merge(stride_16, features[8], "decoder/further", 48, 48)
        more = {
            "paint": _paint_head(further, "head/further_paint", 8),
            "presence": _head(further, "head/further_presence", 2, _MOSTLY_ROAD),
            "classes": _head(further, "head/patterns", len(PATTERNS), 0.0),
        }
        both = tf.concat([stride_8, further], axis=-1)
        outputs = {name: tf.concat([values, more[name]], axis=-1) for name, values in outputs.items()} | {
            "wear": _head(both, "head/wear", layers.count, -1.0),
            "doubt": _head(both, "head/doubt", layers.count, -1.0),
            "yellow": _head(further, "head/yellow", 1, -2.0),
        }
    return keras.Model(pixels, outputs)


def build_verifier(class_count: int) -> keras.Model:
    """From crops (batch, side, side, 3), 0 to 255, to logits of each class and, last, of no marking."""
    crops = keras.Input((CROP_SIDE, CROP_SIDE, 3))
    features = conv_norm((crops - 104) * (1 / 44), "verifier/stem", 16, 3, stride=2)
    for index, (channels, stride) in enumerate([(32, 1), (48, 2), (48, 1), (80, 2), (80, 1), (96, 2)]):
        features = conv_norm(features, f"verifier/{index}", channels, 3, stride)
    # Not pooled: where the head lies is what tells left from right.
    features = conv_norm(keras.layers.Reshape((1, 1, -1))(features), "verifier/dense", 128)
    return keras.Model(crops, {"verdict": _head(features, VERDICT_HEAD, class_count + 1, 0.0)[:, 0, 0]})


def _merge(coarse: tf.Tensor, fine: tf.Tensor, name: str, width: int, channels: int) -> tf.Tensor:
    coarse = keras.layers.Conv2D(width, 1, use_bias=False, name=f"{name}/coarse")(coarse)
    fine = keras.layers.Conv2D(width, 1, use_bias=False, name=f"{name}/fine")(fine)
    return conv_norm(keras.layers.UpSampling2D()(coarse) + fine, name, channels, 3)


def _paint_head(features: tf.Tensor, name: str, stride: int) -> tf.Tensor:
    subpixels = stride // PAINT_STRIDE
    return tf.nn.depth_to_space(_head(features, name, 2 * subpixels**2, _MOSTLY_ROAD), subpixels)


def _head(features: tf.Tensor, name: str, channels: int, bias: float) -> tf.Tensor:
    initializers = {
        "kernel_initializer": keras.initializers.RandomNormal(stddev=0.02),
        "bias_initializer": keras.initializers.Constant(bias),
    }
    return keras.layers.Conv2D(channels, 1, name=name, **initializers)(features)
