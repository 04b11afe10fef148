"""Saves networks as a SavedModel, or converts them to LiteRT."""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadmark.core.errors import WriteError
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden
from roadmark.io.files import writing
from roadmark.nets.tensorflow import plainly_named, tf
from roadmark.nets.weights import HasWeights
from roadmark.runtime.graphs import Function, Graph


def write_saved_model(
    network: HasWeights, graphs: Sequence[Graph], folder: Path, serve: Function | None = None
) -> None:
    """Its default signature is `serve`, or else the first graph."""
    functions = {graph.signature.name: graph.traced() for graph in graphs}
    _save(network, {"serving_default": serve or next(iter(functions.values())), **functions}, folder)


def _save(network: HasWeights, signatures: Mapping[str, Function], folder: Path) -> None:
    module = tf.Module()  # saving a Keras model would trace every layer, for minutes
    module.weights = [] if getattr(network, "as_constants", False) else list(network.weights)
    module.__call__ = signatures["serving_default"]
    try:
        with writing(folder), plainly_named(folder) as name, native_logs_hidden():
            folder.mkdir(exist_ok=True)
            tf.saved_model.save(module, name, signatures)
    except tf.errors.OpError as error:
        raise WriteError(f"{folder}: cannot be written ({error.message.rpartition('; ')[2]})") from error


def convert_to_litert(
    network: HasWeights, graph: Graph, calibration: Sequence[Pixels] = (), *, halve_weights: bool = False
) -> bytes:
    """With `calibration` images, an int8 model that takes pixels less 128; without, a float32 one. Hints are 0."""
    alone = Graph(
        replace(graph.signature, input_name="input_tensor", dtype="float32", batch=1, hints=()),
        lambda example: graph.function(example, *(tf.constant(0.0) for _ in graph.signature.hints)),
    )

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
        _save(network, {"serving_default": alone.traced()}, Path(folder))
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
