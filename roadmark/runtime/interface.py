"""How networks are called, whether they are in LiteRT files, in a SavedModel or still in training."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from roadmark.core.markings import Size

Outputs = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Signature:
    """What one of a model's networks takes and gives, and what an export calls it."""

    name: str
    input_name: str
    size: Size | None  # None for any
    outputs: Mapping[str, int] = field(default_factory=dict)  # the length of each one's last axis
    litert_name: str = "{}.tflite"  # with a place for the form, such as model_int8
    channels: int = 3
    dtype: str = "uint8"
    batch: int | None = None  # None for any
    hints: tuple[str, ...] = ()  # further inputs: numbers by which a network may save work, and which it may ignore

    def require_outputs(self, found: Mapping[str, int | None]) -> None:
        for name, length in self.outputs.items():
            if name not in found:
                raise ValueError(f"is not the model that was expected: it does not give {name}")
            if found[name] not in (length, None):
                raise ValueError(f"does not fit the description beside it: it gives {found[name]} {name}, not {length}")


class Runtime(Protocol):
    def run(self, network: str, example: NDArray[Any], *hints: float) -> Outputs:
        """A network's float outputs for one example. Neither has a batch axis. Threads may call it at once."""
