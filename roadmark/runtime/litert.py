"""Runs LiteRT models, without TensorFlow."""

from collections.abc import Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.quiet import native_logs_hidden
from roadmark.io.files import read_bytes
from roadmark.runtime.interface import Outputs, Runtime, Signature


class LiteRtRuntime(Runtime):
    def __init__(self, folder: Path, signatures: Sequence[Signature], form: str = "") -> None:
        self._files = {each.name: _LiteRtFile(folder / each.litert_name.format(form), each) for each in signatures}

    def run(self, network: str, example: NDArray[Any], *hints: float) -> Outputs:
        return self._files[network](example)


def run_litert(content: bytes, examples: Sequence[NDArray[Any]]) -> list[Outputs]:
    """As a user of LiteRT would. The outputs have no batch axis."""
    with native_logs_hidden():
        run = Interpreter(model_content=content).get_signature_runner()
        return [{name: values[0] for name, values in run(input_tensor=each[None]).items()} for each in examples]


class _LiteRtFile:
    """Each thread that calls it borrows an interpreter of its own."""

    def __init__(self, path: Path, signature: Signature) -> None:
        self._content = read_bytes(path)
        self._idle: SimpleQueue[Interpreter] = SimpleQueue()
        try:
            self._idle.put(interpreter := self._new_interpreter())
            runner = interpreter.get_signature_runner()
            (self._input,) = runner.get_input_details().values()
            self._outputs = runner.get_output_details()
        except (ValueError, RuntimeError) as error:
            raise RoadmarkError(f"{path}: damaged, or not a LiteRT model ({error})") from error
        with naming(path):
            if tuple(self._input["shape"][2:0:-1].tolist()) != signature.size:
                raise ValueError("does not fit the description beside it; keep the files of a model together")
            signature.require_outputs({name: int(details["shape"][-1]) for name, details in self._outputs.items()})

    def __call__(self, example: NDArray[Any]) -> Outputs:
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
