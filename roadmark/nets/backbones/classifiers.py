"""Five classic ImageNet networks, from an image to a feature vector. Layers are named as in timm."""

from roadmark.nets.imagenet import from_timm
from roadmark.nets.layers import conv_norm
from roadmark.nets.tensorflow import keras, tf
from roadmark.nets.weights import Arrays

layers = keras.layers


def resnet18(image: tf.Tensor) -> tf.Tensor:
    features = layers.MaxPooling2D(3, 2, "same")(conv_norm(image, "1", 64, 7, 2))
    for stage, channels in enumerate((64, 128, 256, 512), 1):
        for block in range(2):
            name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and block == 0 else 1
            residual = conv_norm(
                conv_norm(features, f"{name}1", channels, 3, stride), f"{name}2", channels, 3, relu=False
            )
            if stride == 2:
                features = conv_norm(features, f"{name}downsample", channels, 1, 2, relu=False)
            features = layers.ReLU()(features + residual)
    return layers.GlobalAveragePooling2D()(features)


def vgg16(image: tf.Tensor) -> tf.Tensor:
    features, index = image, 0
    for channels, repeats in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(repeats):
            features = layers.Conv2D(channels, 3, 1, "same", activation="relu", name=f"features.{index}/conv")(features)
            index += 2
        features, index = layers.MaxPooling2D()(features), index + 1
    return _flattened(features, 7)


def alexnet(image: tf.Tensor) -> tf.Tensor:
    features = image
    for index, (channels, kernel, stride) in enumerate(
        ((64, 11, 4), (192, 5, 1), (384, 3, 1), (256, 3, 1), (256, 3, 1))
    ):
        features = layers.Conv2D(channels, kernel, stride, "same", activation="relu", name=f"{index}/conv")(features)
        if index in (0, 1, 4):
            features = layers.MaxPooling2D(3, 2)(features)
    return _flattened(features, 6)


def _flattened(features: tf.Tensor, cells: int) -> tf.Tensor:
    """Averaged down to about so many cells a side, where the originals pool adaptively."""
    return layers.Flatten()(layers.AveragePooling2D([max(1, side // cells) for side in features.shape[1:3]])(features))


def mobilenet(image: tf.Tensor) -> tf.Tensor:
    """Version 2."""

    def relu6(features: tf.Tensor, name: str, channels: int | None, kernel: int = 1, stride: int = 1) -> tf.Tensor:
        return layers.ReLU(6.0)(conv_norm(features, name, channels, kernel, stride, relu=False))

    features = conv_norm(relu6(relu6(image, "1", 32, 3, 2), "blocks.0.0.1", None, 3), "blocks.0.0.2", 16, relu=False)
    stages = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for stage, (channels, repeats, stride) in enumerate(stages, 1):
        for block in range(repeats):
            name = f"blocks.{stage}.{block}."
            wide = relu6(
                relu6(features, f"{name}1", 6 * features.shape[-1]), f"{name}2", None, 3, 1 if block else stride
            )
            narrow = conv_norm(wide, f"{name}3", channels, relu=False)
            features = features + narrow if block else narrow
    return layers.GlobalAveragePooling2D()(relu6(features, "2", 1280))


def shufflenet(image: tf.Tensor) -> tf.Tensor:
    """Version 2, at half width."""
    features = layers.MaxPooling2D(3, 2, "same")(conv_norm(image, "stem", 24, 3, 2))
    for stage, (half, repeats) in enumerate(((24, 4), (48, 8), (96, 4))):
        for block in range(repeats):
            name = f"stage{stage}.{block}."
            if block:
                kept, changed = features[..., :half], features[..., half:]
            else:
                kept = conv_norm(conv_norm(features, f"{name}skip1", None, 3, 2, relu=False), f"{name}skip2", half)
                changed = features
            changed = conv_norm(
                conv_norm(changed, f"{name}1", half), f"{name}2", None, 3, 1 if block else 2, relu=False
            )
            interleaved = tf.stack([kept, conv_norm(changed, f"{name}3", half)], axis=-1)
            features = layers.Reshape((*kept.shape[1:3], 2 * half))(interleaved)
    return layers.GlobalAveragePooling2D()(conv_norm(features, "head", 1024))


# timm numbers a block's norms, but names MobileNet's convolutions. Here both take the number.
_TIMM_LAYERS = {
    r"^conv_stem$": "1/conv",
    r"^conv_head$": "2/conv",
    r"^(blocks\.0\.0\.)conv_dw$": r"\g<1>1/conv",
    r"^(blocks\.0\.0\.)conv_pw$": r"\g<1>2/conv",
    r"conv_pw$": "1/conv",
    r"conv_dw$": "2/conv",
    r"conv_pwl$": "3/conv",
    r"conv(\d)$": r"\1/conv",
    r"bn(\d)$": r"\1/norm",
    r"downsample\.0$": "downsample/conv",
    r"downsample\.1$": "downsample/norm",
    r"^(features\.\d+)$": r"\1/conv",
}


def grey_weights_from_timm(arrays: Arrays) -> Arrays:
    """timm's tensors under the names used here, for an image with one channel."""
    return {
        name: array.sum(axis=2, keepdims=True) if name.endswith("/kernel") and array.shape[2] == 3 else array
        for name, array in from_timm(arrays, _TIMM_LAYERS).items()
    }
