"""From a config to a model. The models themselves never see a config."""

from collections.abc import Sequence

from roadmark.core.classes import CEYMO, ClassNames
from roadmark.ipt.view import View
from roadmark.nets.layers import precision
from roadmark.pipelines.model_info import ModelInfo
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.model import PaintNet
from roadmark.pipelines.schema.pipeline_pb2 import Model

_CEYMO_AREAS = ("PC", "JB")


def describe_model(config: Model, classes: Sequence[str]) -> ModelInfo:
    """Raises `ValueError` where the config does not fit the classes or itself."""
    options = config.paint_net
    if options.num_classes and options.num_classes != len(classes):
        raise ValueError(f"num_classes is {options.num_classes}, but the data has {len(classes)}: {', '.join(classes)}")
    shape, band = options.image_resizer.fixed_shape_resizer, options.band
    if any(side % 32 or not 0 < side <= 4096 for side in (shape.width, shape.height)):
        raise ValueError("paint_net's fixed_shape_resizer needs multiples of 32, up to 4096")
    if not 0 <= band.top < band.bottom <= 1:
        raise ValueError("band needs 0 <= top < bottom <= 1")
    areas = [ClassNames(classes)[name] for name in options.area_classes]
    if not areas and all(name in CEYMO for name in classes):
        areas = [name for name in classes if name in _CEYMO_AREAS]
    view = View.band(band.top, band.bottom, (shape.width, shape.height))
    return ModelInfo("paint_net", tuple(classes), view, {"area_classes": areas, "area_gap": round(options.area_gap, 6)})


def build_model(config: Model, info: ModelInfo, bfloat16: bool = False) -> DetectionModel:
    with precision(bfloat16):
        return PaintNet(info.view.size, ClassLayers(info.classes, tuple(info.decoding["area_classes"])))
