"""Loads pipeline configs, by name or from a file."""

import re
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import Message

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.files import MAX_SETTINGS_BYTES, PathLike, local_path
from roadmark.io.text import read_text
from roadmark.pipelines.config.api_models import require_implemented
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline

CONFIG_FILE = "pipeline.config"
METRIC_SETS = ("coco_detection_metrics", "coco_mask_metrics")
_WITHOUT_EFFECT, _ONLY_AT_DEFAULT = 800, 900  # field numbers; see pipeline.proto
_FREE_TO_CHANGE = re.compile(
    "num_classes|post_processing|area_gap|_nms_|max_proposals|jittered|loss|matcher|batch_size|fraction|"
    "dropout|regularizer|initializer|decay|^train$|^op$|trainable|freeze|bias_init|negative_class_weight"
)
_SHIPPED = Path(__file__).parents[1] / "configs"


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.config"))}


def find_config(name_or_file: PathLike) -> Path:
    if (path := local_path(name_or_file)).is_file():
        return path
    if str(name_or_file) not in (shipped := shipped_configs()):
        raise RoadmarkError(f"{name_or_file}: no such file, and not one of the configs {', '.join(shipped)}")
    return shipped[str(name_or_file)]


def load_config(name_or_file: PathLike, override: str = "") -> Pipeline:
    """`override` is more config text. Its values replace the file's, and its lists add to the file's.

    An augmentation of a kind that the file has changes that one.
    """
    path = find_config(name_or_file)
    return config_from_text(read_text(path, MAX_SETTINGS_BYTES), path, override)


def config_from_text(text: str, path: Path, override: str) -> Pipeline:
    with naming(path):
        require_implemented(text)
    config = parse_config(text, path)
    if len(re.findall(r"\beval_input_reader\s*:?\s*[{<]", re.sub("#.*", "", text))) > 1:  # parsing would pool them
        raise RoadmarkError(f"{path}: more than one eval_input_reader is not implemented")
    _merge(parse_config(override, "--config_override"), config)
    if config.model.WhichOneof("architecture") is None:
        raise RoadmarkError(f"{path}: the config has no model {{ ... }} section")
    with naming(path):
        _refuse_unimplemented(config)
        if config.train_input_reader.num_epochs:
            raise ValueError("num_epochs is not implemented for training; use num_steps")
        if unknown := [name for name in config.eval_config.metrics_set if name not in METRIC_SETS]:
            raise ValueError(f"metrics_set {unknown[0]!r} is not implemented, only {' and '.join(METRIC_SETS)}")
    return config


def follow_checkpoint(config: Pipeline, name_or_file: PathLike, override: str, trained_with: Pipeline) -> None:
    """A shipped config may have changed since it trained a checkpoint, so its name stands for what it was then."""
    kind = config.model.WhichOneof("architecture")
    if local_path(name_or_file).is_file() or not kind or not trained_with.model.HasField(kind):
        return
    own, trained = (getattr(getattr(each.model, kind), "feature_extractor", None) for each in (config, trained_with))
    if (own and trained and own.type != trained.type) or not model_difference(trained_with.model, config.model):
        return
    config.model.CopyFrom(trained_with.model)
    config.model.MergeFrom(parse_config(override, "--config_override").model)
    del config.train_config.data_augmentation_options[:]
    config.train_config.data_augmentation_options.extend(trained_with.train_config.data_augmentation_options)


def _merge(override: Pipeline, config: Pipeline) -> None:
    present = list(config.train_config.data_augmentation_options)
    for option in list(changes := override.train_config.data_augmentation_options):
        kind = option.WhichOneof("kind")
        if len(same := [each for each in present if each.WhichOneof("kind") == kind]) > 1:
            raise RoadmarkError(f"--config_override: the config has more than one {kind}; edit a copy of it instead")
        if same:
            same[0].MergeFrom(option)
            changes.remove(option)
    config.MergeFrom(override)


def _refuse_unimplemented(message: Message) -> None:
    for field, value in message.ListFields():
        if field.number >= _ONLY_AT_DEFAULT and value != field.default_value:
            raise ValueError(f"{field.name} is implemented only at its default value")
        for child in ([value] if isinstance(value, Message) else value) if field.message_type else []:
            _refuse_unimplemented(child)


def model_difference(trained: Message, given: Message) -> str | None:
    """The first setting in which two models differ such that the weights of one are wrong for the other."""
    for field in trained.DESCRIPTOR.fields:
        if field.number >= _WITHOUT_EFFECT or _FREE_TO_CHANGE.search(field.name):
            continue
        old, new = getattr(trained, field.name), getattr(given, field.name)
        if field.message_type is None:
            if old != new:
                return f"its {field.name} is {old}, not {new}"
        elif field.containing_oneof and trained.HasField(field.name) != given.HasField(field.name):
            choice = field.containing_oneof.name
            return f"it has {trained.WhichOneof(choice)}, not {given.WhichOneof(choice)}"
        elif difference := model_difference(old, new):
            return difference
    return None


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
