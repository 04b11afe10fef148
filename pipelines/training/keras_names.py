"""From the variables of the API's Keras models to the TF-Slim names that roadmark's have."""

import re

_EXTRACTOR, _SHARED = "FeatureExtractor/MobilenetV2", "WeightSharedConvolutionalBoxPredictor"
# The end of a layer's name; what comes before it changes with the order in which Keras made its models.
_LAYERS = {
    r"(?:bn_)?Conv1": f"{_EXTRACTOR}/Conv",
    r"Conv_1(?:_bn)?": f"{_EXTRACTOR}/Conv_1",
    r"expanded_conv_(depthwise|project)(?:_BN)?": rf"{_EXTRACTOR}/expanded_conv/\1",
    r"block_(\d+)_(expand|depthwise|project)(?:_BN)?": rf"{_EXTRACTOR}/expanded_conv_\1/\2",
    r"(layer_19_\w+)_(?:conv|batchnorm)": rf"{_EXTRACTOR}/\1",
    r"(projection_\d|smoothing_\d|bottom_up_Conv2d_\d+)(?:_depthwise)?(?:_conv|_batchnorm)?": rf"{_EXTRACTOR}/fpn/\1",
    r"Convolutional(?:Box|Class)Head_(\d)/(\w+?Predictor(?:_depthwise)?)(?:_batchnorm)?": r"BoxPredictor_\1/\2",
    r"WeightSharedConvolutionalBoxHead/BoxPredictor": f"{_SHARED}/BoxEncodingPredictor",
    r"WeightSharedConvolutionalClassHead/ClassPredictor": f"{_SHARED}/ClassPredictor",
    r"(\w*PredictionTower/conv2d_\d+(?:/BatchNorm/feature_\d)?)": rf"{_SHARED}/\1",
}
_PARTS = {"kernel": "weights", "depthwise_kernel": "depthwise_weights", "pointwise_kernel": "pointwise_weights"}
_PARTS |= {"bias": "biases"}


def slim_name(keras_name: str) -> str | None:
    layer, _, part = keras_name.rpartition("/")
    for pattern, replacement in _LAYERS.items():
        if match := re.fullmatch(f"(?:.*/)?{pattern}", layer):
            scope = match.expand(replacement)
            return f"{scope}/{_PARTS.get(part) or (part if 'BatchNorm' in scope else f'BatchNorm/{part}')}"
    return None
