"""A detector's checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.engine.checkpoints import BaseCheckpoint
from roadmark.pipelines.config.loading import model_difference, parse_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.models.metadata import ModelInfo

LAST, BEST = "last.safetensors", "best.safetensors"


@dataclass(frozen=True)
class Checkpoint(BaseCheckpoint[ModelInfo]):
    info_type = ModelInfo

    info: ModelInfo

    def require_same_model(self, config: Pipeline, classes: Sequence[str], source: Path, advice: str) -> None:
        if tuple(classes) != self.info.classes:
            difference: str | None = f"its classes are {', '.join(self.info.classes)}"
        else:
            difference = model_difference(parse_config(self.config_text, source).model, config.model)
        if difference:
            raise RoadmarkError(f"{source}: is a checkpoint of another model: {difference}. {advice}")
