"""Runs TensorFlow graphs: those of a SavedModel, or of a model in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.quiet import native_logs_hidden, quiet_at_first
from roadmark.nets.tensorflow import Tensors, plainly_named, tf
from roadmark.runtime.interface import Outputs, Runtime, Signature

Function = Callable[..., Tensors]


@dataclass(frozen=True)
class Graph:
    """A network in memory. Its function takes a float batch and the hints."""

    signature: Signature
    function: Function

    def traced(self) -> Function:
        """As it is saved."""
        signature = self.signature
        width, height = signature.size or (None, None)
        batch = tf.TensorSpec(
            [signature.batch, height, width, signature.channels], signature.dtype, signature.input_name
        )
        return tf.function(
            lambda examples, *hints: self.function(tf.cast(examples, tf.float32), *hints),
            input_signature=[batch, *(tf.TensorSpec([], name=hint) for hint in signature.hints)],
            autograph=False,
        )


class GraphRuntime(Runtime):
    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = {name: quiet_at_first(function) for name, function in functions.items()}

    @classmethod
    def live(cls, graphs: Sequence[Graph]) -> "GraphRuntime":
        """It follows the weights as they are trained."""
        return cls({graph.signature.name: graph.traced() for graph in graphs})

    @classmethod
    def load(cls, folder: Path, signatures: Sequence[Signature]) -> "GraphRuntime":
        from google.protobuf.message import DecodeError  # after TensorFlow, whose absence has a clearer error

        try:
            with plainly_named(folder) as name, native_logs_hidden():
                loaded = tf.saved_model.load(name)
            with naming(folder):
                return cls({signature.name: _saved_function(loaded, signature) for signature in signatures})
        except (OSError, KeyError, IndexError, ValueError, DecodeError, tf.errors.OpError) as error:
            raise RoadmarkError(f"{folder}: damaged, or not a SavedModel ({error})") from error

    def run(self, network: str, example: NDArray[Any], *hints: float) -> Outputs:
        outputs = self._functions[network](example[None], *map(np.float32, hints))
        return {name: np.asarray(output)[0] for name, output in outputs.items() if output.shape.rank}


def _saved_function(loaded: Any, signature: Signature) -> Function:
    """The examples' name and type are the SavedModel's own, as those of other programs differ."""
    function = loaded.signatures[signature.name]
    specs = function.structured_input_signature[1]
    names = [name for name in specs if name not in signature.hints]
    if len(names) != 1 or specs[names[0]].dtype == tf.string:
        raise ValueError("is not a model that takes an image_tensor")
    shapes = {name: output.shape for name, output in function.structured_outputs.items()}
    signature.require_outputs({name: shape[-1] if shape.rank else None for name, shape in shapes.items()})

    def call(*inputs: Any) -> Tensors:
        named = zip([*names, *signature.hints], inputs, strict=True)
        # Through `loaded`, which keeps the weights alive.
        return loaded.signatures[signature.name](**{name: tf.constant(x, specs[name].dtype) for name, x in named})

    return call
