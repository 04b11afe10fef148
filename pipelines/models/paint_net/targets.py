"""What the network should output for an image's markings."""

import cv2
import numpy as np

from roadmark.core.markings import ANY_CLASS, Marking, Pixels, Size, group_objects
from roadmark.core.masks import coverage
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.paint_net.layout import CLASS_STRIDE, LAYERS, PAINT_STRIDE, SYMBOLS, ClassLayers

IGNORED = -1

# Every marking counts the same in F1, so the pixels in and around small ones weigh more.
_LARGE_AREA = 600  # in cells of the paint map
_MAX_WEIGHT = 8
_SURROUNDINGS = np.ones((5, 5), np.uint8)
_ONE_CELL = np.ones((3, 3), np.uint8)
_GAP = 0.06  # of an object's width and height: what it gives up beside another
_WIDEST_GAP = 5  # cells
# By layer. Bare road this near to two objects weighs most, such as the median between two crossings.
_BESIDE = np.ones((7, 11), np.uint8), np.ones((11, 33), np.uint8)


def build_targets(markings: list[Marking], size: Size, layers: ClassLayers) -> Arrays:
    """Maps with a last axis for the layer.

    `paint` is the covered share of each cell, and `paint_weight` its weight in the loss. On the class grid,
    `class_index` is the class, and `object_weight` sums to its own weight over each object and is 0 on bare road.
    `symbols` numbers the symbols on the paint grid from 1, and `objects/class_index` lists their classes.
    Where an ignored region covers bare road, `paint_weight` is 0, and `object_weight` and `symbols` are `IGNORED`.
    """
    fine, coarse = ((size[0] // stride, size[1] // stride) for stride in (PAINT_STRIDE, CLASS_STRIDE))
    paint = np.zeros((len(LAYERS), *fine[::-1]), np.float32)
    paint_weight = np.ones_like(paint)
    object_weight = np.zeros((len(LAYERS), *coarse[::-1]), np.float32)
    class_index = np.zeros(object_weight.shape, np.int32)
    masks: list[list[Pixels]] = [[] for _ in LAYERS]
    symbols, symbol_classes = np.zeros(fine[::-1], np.int32), []
    for parts in group_objects(marking for marking in markings if not marking.ignored):
        layer = layers.layer_of(parts[0].label)
        window, shares = coverage([part.polygon / PAINT_STRIDE for part in parts], fine)
        if (area := float(shares.sum())) < 0.5:
            continue
        mask = np.zeros(fine[::-1], np.float32)
        mask[window] = shares
        np.maximum(paint[layer], mask, out=paint[layer])
        if layer == SYMBOLS:
            symbol_classes.append(layers.classes.index(parts[0].label))
            symbols[window][shares > 0.3] = len(symbol_classes)
        masks[layer].append((mask > 0.1).view(np.uint8))
        if area < _LARGE_AREA:
            weight = min(_MAX_WEIGHT, (_LARGE_AREA / area) ** 0.5)
            np.maximum(
                paint_weight[layer],
                weight * cv2.dilate(np.ceil(mask), _SURROUNDINGS),
                out=paint_weight[layer],
            )
        cells = cv2.resize(mask, coarse, interpolation=cv2.INTER_AREA)
        cells = cells / cells.sum()
        if (own_weight := parts[0].attributes.get("weight", 1)) != 1:
            cells *= own_weight
            paint_weight[layer][mask > 0] *= own_weight
        won = cells > object_weight[layer]
        object_weight[layer][won], class_index[layer][won] = cells[won], layers.classes.index(parts[0].label)
    for layer in LAYERS:
        if len(masks[layer]) > 1:
            paint[layer][_gaps_between(masks[layer])] = 0
            between = sum(cv2.dilate(mask, _BESIDE[layer]) for mask in masks[layer]) > 1
            paint_weight[layer][between & (paint[layer] == 0)] = _MAX_WEIGHT
        if regions := [
            m for m in markings if m.ignored and (m.label == ANY_CLASS or layers.layer_of(m.label) == layer)
        ]:
            ignored = _cells_around(regions, fine)
            paint_weight[layer][(ignored > 0) & (paint[layer] == 0)] = 0
            touched = cv2.resize(ignored, coarse, interpolation=cv2.INTER_AREA) > 0
            object_weight[layer][touched & (object_weight[layer] == 0)] = IGNORED
            if layer == SYMBOLS:
                symbols[(ignored > 0) & (symbols == 0)] = IGNORED
    maps = {
        "paint": paint,
        "paint_weight": paint_weight,
        "object_weight": object_weight,
        "class_index": class_index,
    }
    listed = {"symbols": symbols, "objects/class_index": np.array(symbol_classes, np.int32)}
    return {name: np.moveaxis(values, 0, -1) for name, values in maps.items()} | listed


def _cells_around(regions: list[Marking], size: Size) -> Pixels:
    """Above 0 in and beside them, as labels are drawn tight around the paint."""
    mask = np.zeros(size[::-1], np.float32)
    window, shares = coverage([region.polygon / PAINT_STRIDE for region in regions], size)
    mask[window] = shares
    return cv2.dilate(mask, _ONE_CELL)


def _gaps_between(masks: list[Pixels]) -> Pixels:
    """Where objects must leave room, or they would be decoded as one. A large one can spare more than a small one."""
    gaps, everything = np.zeros(masks[0].shape, bool), sum(masks)
    for mask in masks:
        extent = np.array(cv2.boundingRect(mask)[:1:-1])
        reach = (_GAP * extent).clip(1, _WIDEST_GAP).astype(int)
        near_others = cv2.dilate(everything - mask, np.ones(2 * reach + 1, np.uint8))
        gaps |= (near_others > 0) & (cv2.dilate(mask, _ONE_CELL) > 0)
    return gaps
