"""Checkpoints: one safetensors file with the weights, the optimiser and a description of the model."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import msgspec

from roadmark.core.errors import naming
from roadmark.engine.resuming import Position, Recipe
from roadmark.io.files import write_atomically
from roadmark.nets.weights import Arrays, encode_arrays, read_arrays

_OPTIMIZER = "optimizer/"


class Description(Protocol):
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    def from_json(cls, document: Any, source: Path) -> Self: ...


Info = TypeVar("Info", bound=Description)


@dataclass(frozen=True)
class BaseCheckpoint(Generic[Info]):
    """Each kind of model has a subclass, which names the type of its description."""

    info_type: ClassVar[type[Any]]
    progress_key: ClassVar[str] = "progress"

    info: Info
    weights: Arrays
    optimizer_state: Arrays = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)  # step, seconds and validation scores
    recipe: Recipe | None = None  # exports and the checkpoints of 0.1.0 have none
    config_text: str = ""

    @property
    def position(self) -> Position:
        return Position(self.progress.get("step", 0), self.progress.get("seconds", 0.0))

    def encode(self) -> bytes:
        arrays = self.weights | {_OPTIMIZER + name: array for name, array in self.optimizer_state.items()}
        recipe = self.recipe and asdict(self.recipe)
        run = {self.progress_key: self.progress, "recipe": recipe, "config": self.config_text}
        return encode_arrays(arrays, self.info.to_json() | run)

    def write(self, path: Path) -> None:
        write_atomically(path, self.encode())

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_arrays(*read_arrays(path), path)

    @classmethod
    def from_arrays(cls, arrays: Arrays, header: dict[str, Any], source: Path) -> Self:
        info = cls.info_type.from_json(header, source)
        weights = {name: array for name, array in arrays.items() if not name.startswith(_OPTIMIZER)}
        state = {name.removeprefix(_OPTIMIZER): array for name, array in arrays.items() if name not in weights}
        run = header.get(cls.progress_key, {}), header.get("recipe"), header.get("config", "")
        with naming(f"{source}: its record of training is damaged"):
            return cls(info, weights, state, *msgspec.convert(run, tuple[dict[str, Any], Recipe | None, str]))
