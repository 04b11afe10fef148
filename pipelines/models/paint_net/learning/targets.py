"""What the network should output for an image's markings."""

import cv2
import numpy as np

from roadmark.core.markings import ANY_CLASS, LINE_COLOURS, Marking, Pixels, Size, group_objects
from roadmark.core.masks import coverage
from roadmark.core.polylines import length_of, resampled
from roadmark.core.taxonomy import LANE_LINE
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.paint_net.layout import BARS, CLASS_STRIDE, LINES, PAINT_STRIDE, SYMBOLS, ClassLayers

IGNORED = -1

# Every marking counts the same in F1, so the pixels in and around small ones weigh more.
_LARGE_AREA = 600  # in cells of the paint map
_MAX_WEIGHT = 8
_SURROUNDINGS = np.ones((5, 5), np.uint8)
_ONE_CELL = np.ones((3, 3), np.uint8)
_GAP = 0.06  # of an object's width and height: what it gives up beside another
_WIDEST_GAP = 5  # cells
# By layer. Bare road this near to two objects weighs most, such as the median between two crossings.
_BESIDE = np.ones((7, 11), np.uint8), np.ones((11, 33), np.uint8), np.ones((3, 11), np.uint8)
# Pixels, at the top and the bottom. A lane line is one strip, with no gaps for its dashes.
_LINE_HALF_WIDTH = 2.0, 5.5
_THINNEST_BAR = 1.8  # cells; a thinner stop line is widened, or it would fall between the rows


def build_targets(markings: list[Marking], size: Size, layers: ClassLayers) -> Arrays:
    """Maps with a last axis for the layer.

    `paint` is the covered share of each cell, and `paint_weight` its weight in the loss. On the class grid,
    `class_index` is the class, and `object_weight` sums to its own weight over each object and is 0 on bare road.
    `symbols` numbers the symbols on the paint grid from 1, and `objects/class_index` lists their classes.
    Where an ignored region covers bare road, `paint_weight` is 0, and `object_weight` and `symbols` are `IGNORED`.
    With `all_paint`, the class grid also has each object's `wear` and `yellow`. What is unknown is `IGNORED`.
    """
    fine, coarse = ((size[0] // stride, size[1] // stride) for stride in (PAINT_STRIDE, CLASS_STRIDE))
    paint = np.zeros((layers.count, *fine[::-1]), np.float32)
    paint_weight = np.ones_like(paint)
    object_weight = np.zeros((layers.count, *coarse[::-1]), np.float32)
    traits = np.zeros((*object_weight.shape, 3), np.float32)
    masks: list[list[Pixels]] = [[] for _ in paint]
    symbols, symbol_classes = np.zeros(fine[::-1], np.int32), []
    for parts in group_objects(marking for marking in markings if not marking.ignored):
        layer, mask = LINES if parts[0].is_line else layers.layer_of(parts[0].label), _mask_of(parts, size)
        if (area := float(mask.sum())) < 0.5:
            continue
        if layer == BARS and area < _THINNEST_BAR * mask.any(axis=0).sum():
            mask = cv2.dilate(mask, np.ones((3, 1), np.uint8))
        np.maximum(paint[layer], mask, out=paint[layer])
        if layer == SYMBOLS:
            symbol_classes.append(layers.classes.index(parts[0].label))
            symbols[mask > 0.3] = len(symbol_classes)
        if layer != LINES:
            masks[layer].append((mask > 0.1).view(np.uint8))
        if layer != LINES and area < _LARGE_AREA:
            weight = min(_MAX_WEIGHT, (_LARGE_AREA / area) ** 0.5)
            np.maximum(paint_weight[layer], weight * cv2.dilate(np.ceil(mask), _SURROUNDINGS), out=paint_weight[layer])
        cells = cv2.resize(mask, coarse, interpolation=cv2.INTER_AREA)
        cells = cells / cells.sum()
        if (own_weight := parts[0].attributes.get("weight", 1)) != 1:
            cells *= own_weight
            paint_weight[layer][mask > 0] *= own_weight
        won = cells > object_weight[layer]
        object_weight[layer][won], traits[layer][won] = cells[won], _traits_of(parts, layers)
    for layer in range(layers.count):
        if len(masks[layer]) > 1:
            paint[layer][_gaps_between(masks[layer])] = 0
            between = sum(cv2.dilate(mask, _BESIDE[layer]) for mask in masks[layer]) > 1
            paint_weight[layer][between & (paint[layer] == 0)] = _MAX_WEIGHT
        if regions := [marking for marking in markings if marking.ignored and _hides(marking, layer, layers)]:
            # Also beside them, as labels are drawn tight around the paint.
            ignored = cv2.dilate(_mask_of(regions, size), _SURROUNDINGS if layer >= BARS else _ONE_CELL)
            paint_weight[layer][(ignored > 0) & (paint[layer] == 0)] = 0
            touched = cv2.resize(ignored, coarse, interpolation=cv2.INTER_AREA) > 0
            object_weight[layer][touched & (object_weight[layer] == 0)] = IGNORED
            if layer == SYMBOLS:
                symbols[(ignored > 0) & (symbols == 0)] = IGNORED
    maps = {
        "paint": paint,
        "paint_weight": paint_weight,
        "object_weight": object_weight,
        "class_index": traits[..., 0].astype(np.int32),
    }
    if layers.all_paint:
        maps |= {"wear": traits[..., 1], "yellow": traits[..., 2]}
    listed = {"symbols": symbols, "objects/class_index": np.array(symbol_classes, np.int32)}
    return {name: np.moveaxis(values, 0, 2) for name, values in maps.items()} | listed


def _traits_of(parts: list[Marking], layers: ClassLayers) -> list[float]:
    colour = parts[0].attributes.get("colour")
    known = [layers.channel_of(parts[0]), parts[0].wear, LINE_COLOURS.index(colour) if colour in LINE_COLOURS else None]
    return [IGNORED if value is None else value for value in known]


def _hides(region: Marking, layer: int, layers: ClassLayers) -> bool:
    """Where lane lines have no labels, nor have stop lines."""
    if region.is_line or (region.label == LANE_LINE and LANE_LINE not in layers.classes):
        return layer >= BARS
    return region.label == ANY_CLASS or layers.layer_of(region.label) == layer


def _mask_of(parts: list[Marking], size: Size) -> Pixels:
    """The covered share of each cell of the paint grid."""
    fine = size[0] // PAINT_STRIDE, size[1] // PAINT_STRIDE
    mask = np.zeros(fine[::-1], np.float32)
    polygons = [_strip_along(part.polygon, size) if part.is_line else part.polygon for part in parts]
    is_small = np.ptp(np.concatenate(polygons), axis=0).prod() < 20_000
    window, shares = coverage([polygon / PAINT_STRIDE for polygon in polygons], fine, 8 if is_small else 4)
    mask[window] = shares
    return mask


def _strip_along(line: Pixels, size: Size) -> Pixels:
    points = resampled(line, 3 + int(length_of(line) / 12))
    along = np.gradient(points, axis=0)
    aside = along[:, ::-1] * [1, -1] / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    aside *= np.interp(points[:, 1:], (0, size[1]), _LINE_HALF_WIDTH)
    return np.vstack([points - aside, (points + aside)[::-1]])


def _gaps_between(masks: list[Pixels]) -> Pixels:
    """Where objects must leave room, or they would be decoded as one. A large one can spare more than a small one."""
    gaps, everything = np.zeros(masks[0].shape, bool), sum(masks)
    for mask in masks:
        extent = np.array(cv2.boundingRect(mask)[:1:-1])
        reach = (_GAP * extent).clip(1, _WIDEST_GAP).astype(int)
        near_others = cv2.dilate(everything - mask, np.ones(2 * reach + 1, np.uint8))
        gaps |= (near_others > 0) & (cv2.dilate(mask, _ONE_CELL) > 0)
    return gaps
