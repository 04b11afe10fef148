"""From a config to a model. The models themselves never see a config."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from roadmark.ipt.camera import Camera
from roadmark.ipt.view import View
from roadmark.pipelines.config.schema.model_pb2 import Model
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.metadata import ModelInfo

_SIDES = (33, 4096)


def options_of(config: Model) -> Any:
    """The section of whichever architecture the config has."""
    return getattr(config, str(config.WhichOneof("architecture")))


def needs_outlines(config: Model) -> bool:
    """False for a model that learns from boxes alone."""
    return config.HasField("paint_net") or config.faster_rcnn.number_of_stages == 3


def describe_model(config: Model, classes: Sequence[str], birds_eye: Sequence[Camera] = ()) -> ModelInfo:
    """Raises `ValueError` where the config does not fit the classes or itself."""
    options = options_of(config)
    architecture, decoding = _builder(config).describe(options, tuple(classes))
    if options.num_classes and options.num_classes != len(classes):
        raise ValueError(f"num_classes is {options.num_classes}, but the data has {len(classes)}: {', '.join(classes)}")
    if (resizer := options.image_resizer.WhichOneof("kind")) is None:
        raise ValueError("the model has no image_resizer")
    shape = getattr(options.image_resizer, resizer)
    is_fixed = resizer == "fixed_shape_resizer"
    size = (shape.width, shape.height) if is_fixed else (shape.min_dimension, shape.max_dimension)
    if not _SIDES[0] <= min(size) <= max(size) <= _SIDES[1]:
        raise ValueError(f"{resizer} needs sides from {_SIDES[0]} to {_SIDES[1]}")
    # A bird's-eye image is all road, so a band applies to raw frames only.
    band = config.paint_net.band if not birds_eye else Model().paint_net.band
    if not 0 <= band.top < band.bottom <= 1:
        raise ValueError("band needs 0 <= top < bottom <= 1")
    view = View.band(band.top, band.bottom, size)
    return ModelInfo(architecture, tuple(classes), view, decoding, None if is_fixed else size, tuple(birds_eye))


def build_model(config: Model, info: ModelInfo, bfloat16: bool = False) -> DetectionModel:
    return _builder(config).build(options_of(config), info, bfloat16)


def _builder(config: Model) -> Any:
    # Imported on demand, so that paint_net does not wait for Model Garden to load.
    return import_module(f"roadmark.pipelines.models.{config.WhichOneof('architecture')}.builder")
