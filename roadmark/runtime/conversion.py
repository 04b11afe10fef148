"""Saves networks as a SavedModel, or converts them to LiteRT."""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from roadmark.core.errors import WriteError
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden
from roadmark.io.files import writing
from roadmark.nets.tensorflow import Tensors, plainly_named, tf
from roadmark.runtime.graphs import Function, Graph
from roadmark.runtime.interface import Signature


def frozen(function: Callable[[tf.Tensor], Tensors], signature: Signature) -> Callable[[tf.Tensor], Tensors]:
    """With its weights as constants. Whatever calls it is then quick to trace, save and convert."""
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    shape = [signature.batch, *(signature.size or (None, None))[::-1], signature.channels]
    traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    with native_logs_hidden():
        flat = convert_variables_to_constants_v2(traced)
    return lambda pixels: tf.nest.pack_sequence_as(traced.structured_outputs, flat(pixels))


def write_saved_model(signatures: Mapping[str, Function], folder: Path) -> None:
    """Their weights must be constants."""
    module = tf.Module()
    module.__call__ = signatures["serving_default"]
    try:
        with writing(folder), plainly_named(folder) as name, native_logs_hidden():
            folder.mkdir(exist_ok=True)
            tf.saved_model.save(module, name, signatures)
    except tf.errors.OpError as error:
        raise WriteError(f"{folder}: cannot be written ({error.message.rpartition('; ')[2]})") from error


def convert_to_litert(graph: Graph, calibration: Sequence[Pixels] = (), *, halve_weights: bool = False) -> bytes:
    """With `calibration` images, an int8 model that takes pixels less 128; without, a float32 one. Hints are 0."""
    alone = Graph(
        replace(graph.signature, input_name="input_tensor", dtype="float32", batch=1, hints=()),
        lambda example: graph.function(example, *(tf.constant(0.0) for _ in graph.signature.hints)),
    )
    return to_litert(alone.traced(), calibration, halve_weights=halve_weights)


def to_litert(function: Any, calibration: Sequence[Pixels] = (), *, halve_weights: bool = False) -> bytes:
    """For a `tf.function` with a signature, whose weights are constants."""

    def examples() -> Iterator[list[Pixels]]:
        for image in calibration:
            pixels = image[None].astype(np.float32)
            pixels[0, 0, :2] = [[0], [255]]  # pins the input's scale at 1, so that pixels need only a shift
            yield [pixels]

    with tempfile.TemporaryDirectory() as folder, native_logs_hidden(), warnings.catch_warnings(action="ignore"):
        write_saved_model({"serving_default": function}, Path(folder))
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
