"""Checkpoints: one safetensors file with the weights, the optimiser and a description of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError
from roadmark.nets.weights import Arrays, encode_arrays, read_arrays, split_optimizer, with_optimizer
from roadmark.pipelines.config.loading import model_difference, parse_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.models.metadata import ModelInfo

LAST, BEST = "last.safetensors", "best.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    info: ModelInfo
    config_text: str
    weights: Arrays
    optimizer_state: Arrays = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)  # step, seconds and validation scores

    def encode(self) -> bytes:
        arrays = with_optimizer(self.weights, self.optimizer_state)
        return encode_arrays(arrays, self.info.to_json() | {"config": self.config_text, "progress": self.progress})

    def require_same_model(self, config: Pipeline, classes: Sequence[str], source: Path, advice: str) -> None:
        if tuple(classes) != self.info.classes:
            difference: str | None = f"its classes are {', '.join(self.info.classes)}"
        else:
            difference = model_difference(parse_config(self.config_text, source).model, config.model)
        if difference:
            raise RoadmarkError(f"{source}: is a checkpoint of another model: {difference}. {advice}")

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        return cls.from_arrays(*read_arrays(path), path)

    @classmethod
    def from_arrays(cls, arrays: Arrays, header: dict[str, Any], source: Path) -> "Checkpoint":
        info = ModelInfo.from_json(header, source)
        return cls(info, header["config"], *split_optimizer(arrays), header["progress"])
