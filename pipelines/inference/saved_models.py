"""Writes and runs SavedModels.

`serving_default` takes what the API's exports take. `predict` is what `Detector` calls: one image that is
already in the model's view, and a threshold below which work may be skipped. `verify` is paint_net's verifier.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden, quiet_at_first
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.metadata import ModelInfo, Network
from roadmark.pipelines.models.paint_net.layout import CROP_SIDE
from roadmark.runtime.conversion import module_holding, save_module


def _decode_image(encoded: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tf.io.decode_image(encoded, channels=3, expand_animations=False), [None, None, 3])


def _decode_example(serialized: tf.Tensor) -> tf.Tensor:
    features = tf.io.parse_single_example(serialized, {"image/encoded": tf.io.FixedLenFeature([], tf.string)})
    return _decode_image(features["image/encoded"])


INPUT_TYPES: dict[str, tuple[list[int | None], tf.DType, Callable[[tf.Tensor], tf.Tensor]]] = {
    "image_tensor": ([None, None, None, 3], tf.uint8, tf.identity),
    "float_image_tensor": ([None, None, None, 3], tf.float32, tf.identity),
    "encoded_image_string_tensor": ([None], tf.string, _decode_image),
    "tf_example": ([None], tf.string, _decode_example),
}


def predict_function(model: DetectionModel, info: ModelInfo) -> Callable[[Any, Any], Tensors]:
    height, width = (None, None) if info.size_range else info.view.size[::-1]

    @tf.function(input_signature=[tf.TensorSpec([1, height, width, 3], tf.uint8), tf.TensorSpec([])], autograph=False)
    def predict(image: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        return model.predict(tf.cast(image, tf.float32), min_score)

    return predict


def _verify_function(verify: Callable[[tf.Tensor], Tensors]) -> Callable[[Any], Tensors]:
    spec = tf.TensorSpec([None, CROP_SIDE, CROP_SIDE, 3], tf.uint8)
    return tf.function(lambda crops: verify(tf.cast(crops, tf.float32)), input_signature=[spec], autograph=False)


def as_network(model: DetectionModel, info: ModelInfo) -> Network:
    """A model in memory, called like an exported one."""
    predict = quiet_at_first(predict_function(model, info))
    verify = model.verify and quiet_at_first(_verify_function(model.verify))
    return Network(
        lambda image, threshold: _unbatched(predict(image[None], np.float32(threshold))),
        verify and (lambda crop: _unbatched(verify(crop[None]))),
    )


def _unbatched(outputs: Tensors) -> Arrays:
    return {name: np.asarray(output)[0] for name, output in outputs.items() if output.shape.rank}


def write_saved_model(model: DetectionModel, info: ModelInfo, input_type: str, folder: Path) -> None:
    shape, dtype, to_image = INPUT_TYPES[input_type]
    serve_one = tf.function(
        lambda item: model.serve(tf.cast(to_image(item), tf.float32)),
        input_signature=[tf.TensorSpec(shape[1:], dtype)],
        autograph=False,
    )

    @tf.function(input_signature=[tf.TensorSpec(shape, dtype, "input_tensor")], autograph=False)
    def serve(input_tensor: tf.Tensor) -> Tensors:
        outputs = serve_one.get_concrete_function().structured_outputs
        signature = {name: tf.TensorSpec(output.shape) for name, output in outputs.items()}
        return tf.map_fn(serve_one, input_tensor, fn_output_signature=signature, parallel_iterations=1)

    module = module_holding(model.network)
    module.__call__ = serve
    signatures = {"serving_default": serve, "predict": predict_function(model, info)}
    save_module(module, folder, signatures | ({"verify": _verify_function(model.verify)} if model.verify else {}))


def load_saved_model(folder: Path) -> Network:
    """One of roadmark's, or one of the original API's."""
    try:
        with native_logs_hidden():
            loaded = tf.saved_model.load(str(folder.absolute()))
        is_ours = "predict" in loaded.signatures
        signature = "predict" if is_ours else "serving_default"
        inputs = loaded.signatures[signature].structured_input_signature[1]
    except (OSError, KeyError, IndexError, ValueError, DecodeError, tf.errors.OpError) as error:
        raise RoadmarkError(f"{folder}: damaged, or not a SavedModel ({error})") from error
    name, spec = ("image", inputs["image"]) if is_ours else next(iter(inputs.items()))
    if not is_ours and (
        spec.dtype == tf.string or "detection_boxes" not in loaded.signatures[signature].structured_outputs
    ):
        raise RoadmarkError(f"{folder}: not a detector that takes an image_tensor and gives detection_boxes")

    def run(image: Pixels, threshold: float) -> Arrays:
        # A little lower, as the graph's test is strict.
        extra = {"min_score": tf.constant(threshold * 0.999, tf.float32)} if is_ours else {}
        return _unbatched(loaded.signatures[signature](**{name: tf.constant(image[None], spec.dtype)}, **extra))

    def verify(crop: Pixels) -> Arrays:
        return _unbatched(loaded.signatures["verify"](crops=tf.constant(crop[None])))

    return Network(quiet_at_first(run), quiet_at_first(verify) if "verify" in loaded.signatures else None)
