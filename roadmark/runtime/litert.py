"""Runs LiteRT models, without TensorFlow."""

from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Size
from roadmark.core.quiet import native_logs_hidden
from roadmark.io.files import read_bytes


class LiteRtModel:
    """A model with one input. Threads may call it at once: each borrows an interpreter of its own."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: SimpleQueue[Interpreter] = SimpleQueue()
        self._idle.put(interpreter := self._new_interpreter())
        signature = interpreter.get_signature_runner()
        (self._input,) = signature.get_input_details().values()
        self._outputs = signature.get_output_details()

    @classmethod
    def read(cls, path: Path, size: Size) -> "LiteRtModel":
        """`size` is that of the images that its description says it takes."""
        try:
            model = cls(read_bytes(path))
        except (ValueError, RuntimeError) as error:
            raise RoadmarkError(f"{path}: damaged, or not a LiteRT model ({error})") from error
        if tuple(model._input["shape"][2:0:-1].tolist()) != size:
            raise RoadmarkError(f"{path}: does not fit the description beside it; keep the files of a model together")
        return model

    def channels_of(self, output: str) -> int:
        """0 if there is no such output."""
        return int(self._outputs[output]["shape"][-1]) if output in self._outputs else 0

    def __call__(self, example: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        """The float outputs for one example. Neither has a batch axis."""
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            interpreter = self._new_interpreter()
        if self._input["dtype"] == np.int8:
            example = (example ^ np.uint8(128)).view(np.int8)  # uint8 pixels less 128
        interpreter.set_tensor(self._input["index"], example[None].astype(self._input["dtype"], copy=False))
        interpreter.invoke()
        outputs = {name: interpreter.get_tensor(details["index"])[0] for name, details in self._outputs.items()}
        self._idle.put(interpreter)
        return outputs

    def _new_interpreter(self) -> Interpreter:
        with native_logs_hidden():
            interpreter = Interpreter(model_content=self._content, num_threads=1)
            interpreter.allocate_tensors()
        return interpreter
