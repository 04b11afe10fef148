"""From a `paint_net { ... }` config to a model."""

from dataclasses import asdict
from typing import Any, cast

from roadmark.core.taxonomy import Taxonomy
from roadmark.nets.layers import precision
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.paint_net.crops import TRAINING_CROPS
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.model import PaintNet


def describe(config: schema.PaintNet, taxonomy: Taxonomy) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    shape = config.image_resizer.fixed_shape_resizer
    if shape.width % 32 or shape.height % 32:
        raise ValueError("paint_net needs a fixed_shape_resizer whose sides are multiples of 32")
    decoder = PaintDecoder(taxonomy.names_of_kind("area"), round(config.area_gap, 6), config.verifier, TRAINING_CROPS)
    return "paint_net", asdict(decoder)


def needs_outlines(_config: schema.PaintNet) -> bool:
    return True


def build(config: schema.PaintNet, info: ModelInfo, bfloat16: bool) -> PaintNet:
    layers = ClassLayers(info.classes, cast(PaintDecoder, info.decoder).area_classes)
    with precision(bfloat16):
        return PaintNet(info.view.size, layers, config.verifier, config.freeze_batchnorm)
