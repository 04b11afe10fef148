"""Checkpoints: one safetensors file with the weights, the optimiser and a description of the model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.core.files import PathLike, local_path
from roadmark.nets.weights import Arrays, encode_arrays, read_arrays
from roadmark.pipelines.export_layout import BUNDLED_MODEL, WEIGHTS
from roadmark.pipelines.model_info import ModelInfo

LAST, BEST = "last.safetensors", "best.safetensors"
_OPTIMIZER = "optimizer/"


@dataclass(frozen=True)
class Checkpoint:
    info: ModelInfo
    config_text: str
    weights: Arrays
    optimizer_state: Arrays = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)  # step, seconds and validation scores

    def encode(self) -> bytes:
        arrays = self.weights | {_OPTIMIZER + name: array for name, array in self.optimizer_state.items()}
        return encode_arrays(arrays, self.info.to_json() | {"config": self.config_text, "progress": self.progress})

    def require_same_model(self, info: ModelInfo, source: Path, advice: str) -> None:
        stored, wanted = self.info.to_json(), info.to_json()
        if changed := [key for key in wanted if key != "threshold" and stored[key] != wanted[key]]:
            raise RoadmarkError(
                f"{source}: is a checkpoint of another model, with {changed[0]} {stored[changed[0]]} "
                f"and not {wanted[changed[0]]}. {advice}"
            )

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        return cls.from_arrays(*read_arrays(path), path)

    @classmethod
    def from_arrays(cls, arrays: Arrays, header: dict[str, Any], source: Path) -> "Checkpoint":
        info = ModelInfo.from_json(header, source)
        state = {name.removeprefix(_OPTIMIZER): arrays[name] for name in arrays if name.startswith(_OPTIMIZER)}
        weights = {name: array for name, array in arrays.items() if not name.startswith(_OPTIMIZER)}
        return cls(info, header["config"], weights, state, header["progress"])


def find_checkpoint(source: PathLike) -> Path:
    """The weights of `bundled`, of an export, or the best of a model folder; or the file itself."""
    path = BUNDLED_MODEL if source == "bundled" else local_path(source)
    for candidate in (path, path / BEST, path / LAST, path / WEIGHTS):
        if candidate.is_file():
            return candidate
    raise RoadmarkError(f"{path}: {'holds no checkpoint' if path.exists() else 'no such file or folder'}")
