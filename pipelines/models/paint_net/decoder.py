"""From the network's maps to markings. It needs no TensorFlow."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import Window, trace
from roadmark.core.polygons import area
from roadmark.pipelines.models.paint_net.crops import crop_to_image, cut_crop
from roadmark.pipelines.models.paint_net.layout import AREAS, CLASS_STRIDE, LAYERS, PAINT_STRIDE, ClassLayers

# These were chosen on training and validation data.
_PAINT_LOGITS = -1.0, 0.0  # by layer: generous, which holds worn arrows together, and tight, which parts crossings
_SPECK_CELLS = 4  # a piece of this size loses a third of its score, and a smaller one is dropped
_SLIVER_CELLS = 40  # the same at the image's side, where the end of a dash looks like that of an arrow
_AREA_QUANTILE = 0.9
_VERIFIER_SHARE = 0.5  # of a symbol's score, as a geometric mean
_FIRST_VOTE = 0.5  # what the first network's say on the class counts, beside the verifier's

_MAX_VOTERS = 300
_LARGE_BOX_CELLS = 2500  # from here on, a cell is fine enough for an outline
_FINENESS = 3
_ONE_CELL_AROUND = np.ones((2 * _FINENESS + 1,) * 2, np.uint8)
_CELLS_PER_CLASS_CELL = CLASS_STRIDE // PAINT_STRIDE

Verify = Callable[[Pixels], Mapping[str, Pixels]]  # from a crop to `verdict`: logits of each class, then of none


@dataclass(frozen=True)
class Piece:
    """A connected part of a mask of paint cells."""

    contour: Pixels
    corner: tuple[int, int]
    filled: Pixels

    @property
    def window(self) -> Window:
        (left, top), (height, width) = self.corner, self.filled.shape
        return slice(top, top + height), slice(left, left + width)


def find_pieces(painted: Pixels) -> Iterator[Piece]:
    for contour in cv2.findContours(painted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if width * height >= _SPECK_CELLS:
            filled = np.zeros((height, width), np.uint8)
            cv2.drawContours(filled, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
            yield Piece(contour, (left, top), filled)


@dataclass(frozen=True)
class PaintDecoder:
    layers: ClassLayers
    area_gap: float
    verify: Verify | None = None

    def __call__(self, image: Pixels, outputs: Mapping[str, Pixels], threshold: float) -> list[Marking]:
        """The markings of one image of the view, in its pixels."""
        paint = cv2.split(outputs["paint"])
        layers = (self._decode_layer(image, outputs, layer, paint[layer], threshold) for layer in LAYERS)
        return [found for layer in layers for found in layer]

    def _decode_layer(
        self, image: Pixels, outputs: Mapping[str, Pixels], layer: int, paint: Pixels, threshold: float
    ) -> Iterator[Marking]:
        painted = (paint > _PAINT_LOGITS[layer]).view(np.uint8)
        if not cv2.hasNonZero(painted) or not (indices := self.layers.indices_in(layer)):
            return
        joined: Pixels = painted
        if layer == AREAS:
            gap = round(self.area_gap * painted.shape[1] / 2) * 2 + 1
            joined = cv2.morphologyEx(painted, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8))
        for piece in find_pieces(joined):
            own = np.flatnonzero((piece.filled & painted[piece.window]).view(bool))
            if len(own) < _SPECK_CELLS:
                continue
            rows, columns = np.divmod(own[:: 1 + len(own) // _MAX_VOTERS], piece.filled.shape[1])
            left, top = piece.corner
            cells = (rows + top) // _CELLS_PER_CLASS_CELL, (columns + left) // _CELLS_PER_CLASS_CELL
            votes = outputs["classes"][cells].sum(axis=0)[indices] / len(rows)
            is_cut = left == 0 or piece.window[1].stop == painted.shape[1]
            score = _presence(outputs["presence"][(*cells, layer)], layer)
            score *= 1 - math.exp(-len(own) / (_SLIVER_CELLS if is_cut else _SPECK_CELLS))
            if self.verify and layer != AREAS:
                if (score := score ** (1 - _VERIFIER_SHARE)) < threshold:
                    continue
                verdict = self.verify(cut_crop(image, crop_to_image(piece.filled, piece.corner)))["verdict"]
                score *= (1 - _chances(verdict)[-1]) ** _VERIFIER_SHARE
                votes = _FIRST_VOTE * votes + verdict[indices]
            if (score := float(score * _chances(votes).max() ** 0.5)) < threshold:
                continue
            if piece.filled.size >= _LARGE_BOX_CELLS:
                outline = max(trace(piece.filled), key=area) + piece.corner
            else:
                outline = _fine_outline(paint, _PAINT_LOGITS[layer], piece.contour)
            yield Marking(self.layers.classes[indices[votes.argmax()]], outline * PAINT_STRIDE, score)


def _presence(logits: Pixels, layer: int) -> float:
    """An area is judged by its surest part, since much of a large one is bare road or lies behind vehicles."""
    logit = np.sort(logits)[int(_AREA_QUANTILE * len(logits))] if layer == AREAS else logits.sum() / len(logits)
    return 0.5 + 0.5 * math.tanh(logit / 2)  # the sigmoid


def _chances(logits: Pixels) -> Pixels:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def _fine_outline(logits: Pixels, level: float, contour: Pixels) -> Points:
    """A piece's outline, placed between the cells by interpolating the logits."""
    left, top = corner = np.maximum(contour.min(axis=(0, 1)) - 1, 0)
    right, bottom = contour.max(axis=(0, 1)) + 2
    fine = cv2.resize(logits[top:bottom, left:right], None, fx=_FINENESS, fy=_FINENESS)
    # The polygon through the cells' centres holds thin shafts and the gaps in areas together.
    core = cv2.fillPoly(np.zeros(fine.shape, np.uint8), [(contour - corner) * _FINENESS + _FINENESS // 2], (1,))
    mask = (core > 0) | ((cv2.dilate(core, _ONE_CELL_AROUND) > 0) & (fine > level))
    return max(trace(mask, tolerance=1.2, oversampled=True), key=area) / _FINENESS + corner
