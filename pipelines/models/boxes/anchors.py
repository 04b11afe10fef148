"""Anchor boxes. They need no TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from roadmark.core.markings import Size

Boxes = NDArray[np.float32]  # (n, 4)
Pair = tuple[float, float]  # y, x

_FIRST_SSD_STRIDE = 16


def centred_boxes(scales_and_ratios: Sequence[Pair], base: Pair) -> Boxes:
    """Boxes around the origin. A ratio is width over height."""
    scales, ratios = np.array(scales_and_ratios).T
    halves = np.stack([scales / ratios**0.5, scales * ratios**0.5], axis=1) * base / 2
    return np.concatenate([-halves, halves], axis=1).astype(np.float32)


@dataclass(frozen=True)
class SsdAnchors:
    """The API's `ssd_anchor_generator`, with one of `scales` for each feature map.

    With `levels` it is the `multiscale_anchor_generator`: each map has all `scales`, in units of its stride.
    """

    scales: tuple[float, ...]
    aspect_ratios: tuple[float, ...]
    interpolated_ratio: float = 1.0  # of one more box, between this scale and the next; 0 for none
    reduce_lowest_layer: bool = True
    base: Pair = (1.0, 1.0)
    levels: tuple[int, ...] = ()  # a map's stride is 2 ** its level

    def shapes_by_layer(self) -> list[list[Pair]]:
        if self.levels:
            return [[(scale, ratio) for ratio in self.aspect_ratios for scale in self.scales] for _ in self.levels]
        layers = []
        for scale, following in zip(self.scales, [*self.scales[1:], 1.0], strict=True):
            between = [((scale * following) ** 0.5, self.interpolated_ratio)] if self.interpolated_ratio > 0 else []
            layers.append([(scale, ratio) for ratio in self.aspect_ratios] + between)
        if self.reduce_lowest_layer:
            layers[0] = [(0.1, 1.0), (self.scales[0], 2.0), (self.scales[0], 0.5)]
        return layers


def ssd_grid(layer: int, size: Size) -> tuple[int, int]:
    """The rows and columns of a feature map."""
    columns, rows = (-(-length // (_FIRST_SSD_STRIDE << layer)) for length in size)
    return rows, columns


@cache
def ssd_anchor_boxes(anchors: SsdAnchors, size: Size) -> Boxes:
    """From 0 to 1, in the order of the network's outputs: by layer, row, column and shape."""
    if anchors.levels:
        return np.concatenate(
            [_pyramid_boxes(anchors.shapes_by_layer()[0], 1 << level, size) for level in anchors.levels]
        )
    width, height = size
    base = anchors.base[0] * min(size) / height, anchors.base[1] * min(size) / width
    boxes = []
    for layer, shapes in enumerate(anchors.shapes_by_layer()):
        rows, columns = ssd_grid(layer, size)
        centres = (np.indices((rows, columns)).reshape(2, -1).T + 0.5) / (rows, columns)
        boxes.append((np.tile(centres, 2)[:, None] + centred_boxes(shapes, base)).reshape(-1, 4))
    return np.concatenate(boxes).astype(np.float32)


def _pyramid_boxes(shapes: Sequence[Pair], stride: int, size: Size) -> Boxes:
    extent = np.array(size[::-1])
    # The API centres them in their cells only along a side that the stride divides.
    centres = (np.indices(-(-extent // stride)).reshape(2, -1).T + 0.5 * (extent % stride == 0)) * stride
    boxes = np.tile(centres, 2)[:, None] + centred_boxes(shapes, (stride, stride))
    return (boxes.reshape(-1, 4) / np.tile(extent, 2)).astype(np.float32)
