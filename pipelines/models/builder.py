"""From a config to a model. The models themselves never see a config.

An architecture's folder is named as its config section is, and its `builder.py` has `describe`, `outlines_for`
and `build`.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from roadmark.core.taxonomy import Taxonomy
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import View
from roadmark.pipelines.config.schema.model_pb2 import Band, Model
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.decoding import decoder_for
from roadmark.pipelines.models.metadata import ModelInfo, with_areas
from roadmark.runtime.graphs import Graph
from roadmark.tfrecord_tools.examples import Outlines

_SIDES = (33, 4096)


def options_of(config: Model) -> Any:
    """The section of whichever architecture the config has."""
    return getattr(config, str(config.WhichOneof("architecture")))


def outlines_for(config: Model) -> Outlines:
    return Outlines(_builder(config).outlines_for(options_of(config)))


def describe_model(
    config: Model, classes: Taxonomy | Sequence[str], birds_eye: Sequence[Camera] = (), has_lines: bool = False
) -> ModelInfo:
    """Raises `ValueError` where the config does not fit the classes or itself."""
    options = options_of(config)
    taxonomy = classes if isinstance(classes, Taxonomy) else Taxonomy.declared(classes)
    taxonomy = with_areas(taxonomy, getattr(options, "area_classes", ()))
    architecture, settings = _builder(config).describe(options, taxonomy)
    if options.num_classes and options.num_classes != len(names := taxonomy.names):
        raise ValueError(f"num_classes is {options.num_classes}, but the data has {len(names)}: {', '.join(names)}")
    if (resizer := options.image_resizer.WhichOneof("kind")) is None:
        raise ValueError("the model has no image_resizer")
    shape = getattr(options.image_resizer, resizer)
    is_fixed = resizer == "fixed_shape_resizer"
    size = (shape.width, shape.height) if is_fixed else (shape.min_dimension, shape.max_dimension)
    if not _SIDES[0] <= min(size) <= max(size) <= _SIDES[1]:
        raise ValueError(f"{resizer} needs sides from {_SIDES[0]} to {_SIDES[1]}")
    # A bird's-eye image is all road, so a band applies to raw frames only.
    band = Band() if birds_eye else options.band
    if not 0 <= band.top < band.bottom <= 1:
        raise ValueError("band needs 0 <= top < bottom <= 1")
    view, decoder = View.band(band.top, band.bottom, size), decoder_for(architecture, settings)
    decoder = decoder.for_data(has_lines, is_raw=not birds_eye)
    return ModelInfo(architecture, taxonomy, view, decoder, None if is_fixed else size, tuple(birds_eye))


def build_model(config: Model, info: ModelInfo, bfloat16: bool = False) -> DetectionModel:
    return _builder(config).build(options_of(config), info, bfloat16)


def graphs_of(model: DetectionModel, info: ModelInfo) -> list[Graph]:
    return [Graph(signature, getattr(model, signature.name)) for signature in info.signatures]


def _builder(config: Model) -> Any:
    # Imported on demand, so that no architecture waits for the libraries of another.
    return import_module(f"roadmark.pipelines.models.{config.WhichOneof('architecture')}.builder")
