"""Whether a detector's run can go on from its folder, and what has changed in its data, config and start."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from google.protobuf.message import Message

from roadmark.core.errors import RoadmarkError
from roadmark.datasets.formats import labelme
from roadmark.engine.resuming import START_AFRESH, Recipe, Start
from roadmark.io.files import json_bytes
from roadmark.pipelines.config.loading import parse_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.data.dataset_or_records import DataSource
from roadmark.pipelines.data.train_val_records import TrainingData
from roadmark.pipelines.training.api_checkpoints import find_api_checkpoint
from roadmark.pipelines.training.checkpoints import BEST, LAST, Checkpoint
from roadmark.pipelines.training.weight_loading import find_checkpoint
from roadmark.tfrecord_tools.examples import Outlines
from roadmark.tfrecord_tools.reading import Record

OTHER_VIEW = f"was trained in another view than this run asks for. {START_AFRESH}"
_FIRST_WITHOUT_EFFECT = 800  # field number; see pipeline.proto
# The length of a run may change, and the others are compared by what they name.
_NO_SETTINGS = {"num_steps", "fine_tune_checkpoint", "tf_record_input_reader", "label_map_path", "camera_path", "view"}


def resumable_checkpoint(folder: Path, source: DataSource) -> Checkpoint | None:
    if (path := next((folder / name for name in (LAST, BEST) if (folder / name).exists()), None)) is None:
        if prefix := find_api_checkpoint(folder):
            raise RoadmarkError(
                f"{prefix}: is a checkpoint of the original API, which cannot be resumed. {START_AFRESH}"
            )
        return None
    last = Checkpoint.read(path)
    last.require_same_model(source.config, source.classes, path, START_AFRESH)
    if not source.can_give(last.info.birds_eye):  # before the run's own records are replaced
        raise RoadmarkError(f"{path}: {OTHER_VIEW}")
    return last


def start_of(config: Pipeline, folder: Path) -> Start | None:
    """None where the config names the run's own folder, which is how users of the API ask to go on."""
    name, path = config.train_config.fine_tune_checkpoint or "none", None
    if name not in ("none", "imagenet"):
        with suppress(RoadmarkError):  # a run that has begun no longer needs it
            path = find_checkpoint(name)
    if path and path.parent.resolve() == folder.resolve():
        return None
    return Start.from_file(name, Path(f"{path}.index") if path and find_api_checkpoint(path) else path)


def stored_recipe(last: Checkpoint, folder: Path) -> Recipe:
    """For a checkpoint that has none, as much as its config and that config's records still show."""
    if last.recipe:
        return last.recipe
    config = parse_config(last.config_text, folder)
    start = Start(config.train_config.fine_tune_checkpoint or "none")
    with suppress(RoadmarkError):
        return recipe_of(config, start, DataSource(config).records.read(Outlines.UNUSED, {}))
    return Recipe(start, dict(_settings(config)))


def recipe_of(config: Pipeline, start: Start, data: TrainingData) -> Recipe:
    originals = [record for record in data.training if not record.is_mirrored_copy]
    images = {"training": list(map(_checksums, originals)), "validation": list(map(_checksums, data.validation))}
    return Recipe(start, dict(_settings(config)), images)


def report_finished(folder: Path, source: DataSource, start: Start, last: Checkpoint, earlier: Recipe) -> None:
    config = deepcopy(source.config)
    with source.for_model(last.info) as records:  # the run's own records stay as it was trained on them
        recipe = recipe_of(config, start, records.read(Outlines.UNUSED, earlier.images))
    recipe.report_finished(earlier, folder, last.position, "--num_train_steps")


def _checksums(record: Record) -> tuple[int, int]:
    labels = json_bytes(labelme.shapes_of(record.frame_annotation.markings))
    return record.image_checksum, zlib.crc32(labels)


def _settings(message: Message, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each field that is not at its default, by a path such as `train_config.batch_size`."""
    for field, value in message.ListFields():
        name = prefix + field.name
        if field.number >= _FIRST_WITHOUT_EFFECT or field.name in _NO_SETTINGS or value == field.default_value:
            continue
        if isinstance(value, Message):
            if field.containing_oneof:
                yield name, "set"
            yield from _settings(value, f"{name}.")
        elif field.message_type:
            for index, item in enumerate(value):
                yield from _settings(item, f"{name}[{index}].")
        else:
            yield name, f"{value:.7g}" if isinstance(value, float) else str(value)
