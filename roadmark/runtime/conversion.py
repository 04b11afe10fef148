"""Saves a network that takes images as a SavedModel, or converts it to LiteRT."""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from roadmark.core.errors import WriteError
from roadmark.core.markings import Pixels, Size
from roadmark.core.quiet import native_logs_hidden
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import HasWeights


def module_holding(network: HasWeights) -> tf.Module:
    """Something to save that owns the weights. Saving the Keras model would trace every layer, for minutes."""
    module = tf.Module()
    module.weights = [] if getattr(network, "as_constants", False) else list(network.weights)
    return module


def save_module(module: tf.Module, folder: Path, signatures: Mapping[str, object]) -> None:
    try:
        with native_logs_hidden():
            tf.saved_model.save(module, str(folder.absolute()), signatures)
    except tf.errors.OpError as error:
        raise WriteError(f"{folder}: cannot be written ({error.message.rpartition('; ')[2]})") from error


def convert_to_litert(
    network: HasWeights,
    predict: Callable[[tf.Tensor], Tensors],
    size: Size,
    calibration: Sequence[Pixels] = (),
    *,
    channels: int = 3,
    halve_weights: bool = False,
) -> bytes:
    """With `calibration` images, an int8 model that takes pixels less 128; without, a float32 one."""
    spec = tf.TensorSpec([1, size[1], size[0], channels], tf.float32, name="input_tensor")
    function = tf.function(lambda input_tensor: predict(input_tensor), input_signature=[spec], autograph=False)

    def examples() -> Iterator[list[Pixels]]:
        for image in calibration:
            pixels = image[None].astype(np.float32)
            pixels[0, 0, :2] = [[0], [255]]  # pins the input's scale at 1, so that pixels need only a shift
            yield [pixels]

    with (
        tempfile.TemporaryDirectory() as folder,
        native_logs_hidden(),
        warnings.catch_warnings(action="ignore"),
    ):
        save_module(module_holding(network), Path(folder), {"serving_default": function})
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        if calibration:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = examples
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.int8  # LiteRT's own conversion from uint8 takes a tenth of a run
        elif halve_weights:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.target_spec.supported_types = [tf.float16]
        with contextlib.redirect_stdout(io.StringIO()):
            return bytes(converter.convert())
