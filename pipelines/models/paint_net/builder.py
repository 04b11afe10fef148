"""From a `paint_net { ... }` config to a model."""

from typing import Any

from roadmark.core.classes import CEYMO, ClassNames
from roadmark.nets.layers import precision
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.model import PaintNet

_CEYMO_AREAS = ("PC", "JB")


def describe(config: schema.PaintNet, classes: tuple[str, ...]) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    shape = config.image_resizer.fixed_shape_resizer
    if shape.width % 32 or shape.height % 32:
        raise ValueError("paint_net needs a fixed_shape_resizer whose sides are multiples of 32")
    areas = [ClassNames(classes)[name] for name in config.area_classes]
    if not areas and all(name in CEYMO for name in classes):
        areas = [name for name in classes if name in _CEYMO_AREAS]
    return "paint_net", {"area_classes": areas, "area_gap": round(config.area_gap, 6), "verifier": config.verifier}


def build(config: schema.PaintNet, info: ModelInfo, bfloat16: bool) -> PaintNet:
    with precision(bfloat16):
        return PaintNet(
            info.view.size,
            ClassLayers(info.classes, tuple(info.decoding["area_classes"])),
            config.verifier,
            config.freeze_batchnorm,
        )
