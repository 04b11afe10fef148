"""From a `paint_net { ... }` config to a model."""

from dataclasses import asdict
from typing import Any, cast

from roadmark.core.taxonomy import BEYOND_CEYMO, Taxonomy
from roadmark.nets.layers import precision
from roadmark.pipelines.config.schema import model_pb2 as schema
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.paint_net.crops import TRAINING_CROPS
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder
from roadmark.pipelines.models.paint_net.model import PaintNet
from roadmark.tfrecord_tools.examples import Outlines


def describe(config: schema.PaintNet, taxonomy: Taxonomy) -> tuple[str, dict[str, Any]]:
    """The architecture's name, and its decoder's settings."""
    shape = config.image_resizer.fixed_shape_resizer
    if shape.width % 32 or shape.height % 32:
        raise ValueError("paint_net needs a fixed_shape_resizer whose sides are multiples of 32")
    # A user's own class could be anything, so nothing is drawn beside it that it might be.
    takes_further_kinds = config.all_paint and all(each.is_known for each in taxonomy)
    further = [each for each in BEYOND_CEYMO if takes_further_kinds and taxonomy.index_of_same(each) is None]
    whole = Taxonomy((*taxonomy, *further))
    decoder = PaintDecoder(
        whole.names_of_kind("area"),
        round(config.area_gap, 6),
        config.verifier,
        TRAINING_CROPS,
        all_paint=config.all_paint,
        has_horizon=config.find_horizon and config.band.top > 0,
        further_classes=tuple(each.name for each in further),
        bar_classes=whole.names_of_kind("line") if config.all_paint else (),
        spanning_classes=tuple(each.name for each in whole if each.stencil == "PC"),
    )
    return "paint_net", asdict(decoder)


def outlines_for(_config: schema.PaintNet) -> Outlines:
    return Outlines.WANTED


def build(config: schema.PaintNet, info: ModelInfo, bfloat16: bool) -> PaintNet:
    with precision(bfloat16):
        return PaintNet(info, cast(PaintDecoder, info.decoder), config.freeze_batchnorm)
