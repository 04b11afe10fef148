"""From the network's maps to markings. It needs no TensorFlow."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import trace
from roadmark.core.polygons import area
from roadmark.pipelines.models.paint_net.layout import AREAS, CLASS_STRIDE, LAYERS, PAINT_STRIDE, ClassLayers

# Both were chosen on validation data. Outlines are generous, since the presence map decides what is kept.
_PAINT_LOGIT = -1.0
_SPECK_CELLS = 4  # a piece of this size loses a third of its score, and a smaller one is dropped

_MAX_VOTERS = 300
_LARGE_BOX_CELLS = 2500  # from here on, a cell is fine enough for an outline
_FINENESS = 3
_ONE_CELL_AROUND = np.ones((2 * _FINENESS + 1,) * 2, np.uint8)
_CELLS_PER_CLASS_CELL = CLASS_STRIDE // PAINT_STRIDE


@dataclass(frozen=True)
class PaintDecoder:
    layers: ClassLayers
    area_gap: float

    def __call__(self, outputs: Mapping[str, Pixels], threshold: float) -> list[Marking]:
        """The markings of one image, in the view's pixels."""
        painted = cv2.split((outputs["paint"] > _PAINT_LOGIT).view(np.uint8))
        return [found for layer in LAYERS for found in self._decode_layer(outputs, layer, painted[layer], threshold)]

    def _decode_layer(
        self, outputs: Mapping[str, Pixels], layer: int, painted: Pixels, threshold: float
    ) -> Iterator[Marking]:
        if not cv2.hasNonZero(painted) or not (indices := self.layers.indices_in(layer)):
            return
        joined = painted
        if layer == AREAS:
            gap = round(self.area_gap * painted.shape[1] / 2) * 2 + 1
            joined = cv2.morphologyEx(painted, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8))
        for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(contour)
            piece = np.zeros((height, width), np.uint8)
            cv2.drawContours(piece, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
            own = np.flatnonzero((piece & painted[top : top + height, left : left + width]).view(bool))
            if len(own) < _SPECK_CELLS:
                continue
            rows, columns = np.divmod(own[:: 1 + len(own) // _MAX_VOTERS], width)
            cells = (rows + top) // _CELLS_PER_CLASS_CELL, (columns + left) // _CELLS_PER_CLASS_CELL
            votes = outputs["classes"][cells].mean(axis=0)[indices]
            class_chance = 1 / np.exp(votes - votes.max()).sum()
            presence = 1 / (1 + np.exp(-outputs["presence"][cells][:, layer].mean()))
            score = float(presence * class_chance**0.5 * (1 - np.exp(-len(own) / _SPECK_CELLS)))
            if score < threshold:
                continue
            if piece.size >= _LARGE_BOX_CELLS:
                outline = max(trace(piece), key=area) + np.array([left, top])
            else:
                outline = _fine_outline(outputs["paint"][..., layer], contour)
            yield Marking(self.layers.classes[indices[votes.argmax()]], outline * PAINT_STRIDE, score)


def _fine_outline(logits: Pixels, contour: Pixels) -> Points:
    """A piece's outline, placed between the cells by interpolating the logits."""
    left, top = corner = np.maximum(contour.min(axis=(0, 1)) - 1, 0)
    right, bottom = contour.max(axis=(0, 1)) + 2
    fine = cv2.resize(logits[top:bottom, left:right], None, fx=_FINENESS, fy=_FINENESS)
    # The polygon through the cells' centres holds thin shafts and the gaps in areas together.
    core = cv2.fillPoly(np.zeros(fine.shape, np.uint8), [(contour - corner) * _FINENESS + _FINENESS // 2], (1,))
    mask = (core > 0) | ((cv2.dilate(core, _ONE_CELL_AROUND) > 0) & (fine > _PAINT_LOGIT))
    return max(trace(mask, tolerance=1.2, oversampled=True), key=area) / _FINENESS + corner
