"""Loads pipeline configs, by name or from a file."""

import re
from pathlib import Path

from google.protobuf import text_format

from roadmark.core.errors import RoadmarkError
from roadmark.core.files import PathLike, local_path, read_text
from roadmark.pipelines.schema.pipeline_pb2 import Pipeline

CONFIG_FILE = "pipeline.config"
_SHIPPED = Path(__file__).parent / "configs"


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.config"))}


def find_config(name_or_file: PathLike) -> Path:
    if (path := local_path(name_or_file)).is_file():
        return path
    if str(name_or_file) not in (shipped := shipped_configs()):
        raise RoadmarkError(f"{name_or_file}: no such file, and not one of the configs {', '.join(shipped)}")
    return shipped[str(name_or_file)]


def load_config(name_or_file: PathLike, override: str = "") -> Pipeline:
    """`override` is more config text. Its values replace the file's, and its lists add to the file's."""
    path = find_config(name_or_file)
    config = parse_config(read_text(path), path)
    config.MergeFrom(parse_config(override, "--config_override"))
    if config.model.WhichOneof("architecture") is None:
        raise RoadmarkError(f"{path}: the config has no model {{ ... }} section")
    return config


def parse_config(text: str, source: object) -> Pipeline:
    try:
        return text_format.Merge(text, Pipeline())
    except text_format.ParseError as error:
        cause = str(error).partition(" : ")[2] or str(error)
        if unknown := re.search(r'has no field named "(.*?)"', cause):
            cause = f"the field {unknown[1]} is misspelt, misplaced or not implemented"
        raise RoadmarkError(f"{source}: line {error.GetLine()}: {cause}") from error


def config_text(config: Pipeline) -> str:
    return str(text_format.MessageToString(config, as_utf8=True))
