"""From the network's maps to markings. It needs no TensorFlow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import cv2
import msgspec
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points, Size
from roadmark.core.masks import Window, trace
from roadmark.core.polygons import area
from roadmark.io.images import size_of
from roadmark.pipelines.models.decoding import USUAL, Abilities, Decoder, Wanted, predict_signature
from roadmark.pipelines.models.horizon import outlook
from roadmark.pipelines.models.paint_net.crops import Cropping, crop_to_image, cut_crop
from roadmark.pipelines.models.paint_net.joining import joined_across
from roadmark.pipelines.models.paint_net.lane_lines import LineTracing
from roadmark.pipelines.models.paint_net.layout import AREAS, LINES, SYMBOLS, ClassLayers
from roadmark.pipelines.models.paint_net.wear import Cells, WearScale
from roadmark.runtime.interface import Outputs, Runtime, Signature
from roadmark.runtime.metadata import Amount, Share

Count = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
AREA_VOTE = (13, 3)  # cells across and down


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


def find_pieces(painted: Pixels, fewest_cells: int = 4) -> Iterator[Piece]:
    for contour in cv2.findContours(painted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if width * height >= fewest_cells:
            filled = np.zeros((height, width), np.uint8)
            cv2.drawContours(filled, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
            yield Piece(contour, (left, top), filled)


@dataclass(frozen=True)
class PaintDecoder(Decoder):
    """Its settings were chosen on training and validation data."""

    fits_band_to_frame = True

    area_classes: tuple[str, ...]
    area_gap: Share  # of the width: pieces of an area that lie closer, side by side, are one
    verifier: bool = False
    cropping: Cropping = field(default_factory=Cropping)
    # Generous, which holds worn arrows together; and for areas tight, which parts crossings.
    paint_logits: tuple[float, float] = (-1.0, 0.0)
    speck_cells: Count = 4  # a piece of this size loses a third of its score, and a smaller one is dropped
    sliver_cells: Count = 40  # the same at the image's side, where the end of a dash looks like that of an arrow
    area_quantile: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.9
    verifier_share: Share = 0.5  # of a symbol's score, as a geometric mean
    first_vote: Share = 0.5  # what the first network's say on the class counts, beside the verifier's
    class_power: Share = 0.5  # what doubt about the class counts in the score
    max_voters: Count = 300
    large_box_cells: Count = 2500  # from here on, a cell is fine enough for an outline
    fineness: Annotated[int, msgspec.Meta(ge=1, le=16)] = 3  # of a smaller one's outline, in points to a cell
    outline_tolerance: Amount = 1.2  # in those points
    has_horizon: bool = False
    all_paint: bool = False  # whether the network has the maps for what follows
    has_lines: bool = False  # whether it saw labelled ones
    further_classes: tuple[str, ...] = ()  # which follow the data's own in the network's outputs
    bar_classes: tuple[str, ...] = ()
    spanning_classes: tuple[str, ...] = ()  # whose pieces side by side are one, however far apart
    tracing: LineTracing = field(default_factory=LineTracing)
    wear_scale: WearScale = field(default_factory=WearScale)

    @property
    def abilities(self) -> Abilities:
        return Abilities(self.has_horizon, self.all_paint, self.has_lines, self.further_classes)

    def layers(self, classes: Sequence[str]) -> ClassLayers:
        return ClassLayers((*classes, *self.further_classes), self.area_classes, self.bar_classes, self.all_paint)

    def signatures(self, class_count: int, size: Size | None) -> list[Signature]:
        """The verifier's `verdict` is the logits of each class, and then of no marking."""
        layers = self.layers([""] * class_count)
        maps = {"paint": layers.count, "presence": layers.count, "classes": layers.channels}
        if self.all_paint:
            maps |= {"wear": layers.count, "doubt": layers.count, "yellow": 1}
        side, verdict = self.cropping.side, {"verdict": len(layers.classes) + 1}
        verify = Signature("verify", "crops", (side, side), verdict, "{}.verifier.tflite")
        return [predict_signature(size, maps), *[verify] * self.verifier, *[outlook.SIGNATURE] * self.has_horizon]

    def gap_in(self, cells: int) -> int:
        """`area_gap` in a row of so many cells, as an odd number of them."""
        return round(self.area_gap * cells / 2) * 2 + 1

    def retuned(self, configured: Self) -> Self:
        return replace(self, area_gap=configured.area_gap)

    def for_data(self, has_lines: bool, is_raw: bool) -> Self:
        return replace(self, has_lines=self.all_paint and has_lines, has_horizon=self.has_horizon and is_raw)

    def __call__(
        self, runtime: Runtime, image: Pixels, classes: Sequence[str], threshold: float, wanted: Wanted = USUAL
    ) -> list[Marking]:
        outputs, layers = runtime.run("predict", image, threshold), self.layers(classes)
        gives_all, markings = wanted.all_paint and self.all_paint, []
        for layer in range(min(layers.count, LINES)):
            if not (indices := layers.indices_in(layer)) or not (gives_all or indices[0] < len(classes)):
                continue
            paint = cv2.extractChannel(outputs["paint"], layer)
            stride, level = len(image) // len(paint), self.paint_logits[layer == AREAS]
            masks = self._masks(outputs, layers, layer, (paint > level).view(np.uint8))
            for piece, cells, score in (each for mask in masks for each in self._candidates(outputs, layer, mask)):
                votes = (outputs["classes"][cells].sum(axis=0) / len(cells[0]))[indices]
                if self.verifier and layer == SYMBOLS:
                    if (score := score ** (1 - self.verifier_share)) < threshold:
                        continue
                    to_image = crop_to_image(piece.filled, piece.corner, self.cropping, stride)
                    verdict = runtime.run("verify", cut_crop(image, to_image, self.cropping))["verdict"]
                    score *= (1 - _chances(verdict)[-1]) ** self.verifier_share
                    votes = self.first_vote * votes + verdict[indices]
                score, index = float(score * _chances(votes).max() ** self.class_power), indices[votes.argmax()]
                if score >= threshold and (gives_all or index < len(classes)):
                    marking = Marking(layers.classes[index], self._outline(piece, paint, level) * stride, score)
                    markings.append(self.wear_scale.judged(marking, outputs, cells, layer) if gives_all else marking)
        markings = sorted(joined_across(markings, self.spanning_classes), key=lambda marking: -(marking.score or 0))
        return markings + (self.tracing.lines(outputs, self.wear_scale) if gives_all and self.has_lines else [])

    def _masks(self, outputs: Outputs, layers: ClassLayers, layer: int, painted: Pixels) -> list[Pixels]:
        """Hatching often runs up to a crossing, so each is taken by itself."""
        if not cv2.hasNonZero(painted):
            return []
        indices = layers.indices_in(layer)
        further = [index for index in indices if layers.classes[index] in self.further_classes]
        if layer != AREAS or len(further) in (0, len(indices)):
            return [painted]
        logits = outputs["classes"]
        lead = logits[..., further].max(axis=2) - logits[..., indices[: -len(further)]].max(axis=2)
        presence = np.exp(outputs["presence"][..., layer].clip(-9, 0))
        is_further = cv2.resize(cv2.blur(lead * presence, AREA_VOTE), size_of(painted)) > 0
        return [mask for mask in (painted & ~is_further, painted & is_further) if cv2.hasNonZero(mask)]

    def _candidates(self, outputs: Outputs, layer: int, painted: Pixels) -> Iterator[tuple[Piece, Cells, float]]:
        """A layer's pieces, each with a sample of its cells on the class grid and the first network's score for it."""
        joined: Pixels = painted
        if layer != SYMBOLS:
            joined = cv2.morphologyEx(painted, cv2.MORPH_CLOSE, np.ones((1, self.gap_in(painted.shape[1])), np.uint8))
        coarseness = len(painted) // len(outputs["classes"])
        for piece in find_pieces(joined, self.speck_cells):
            own = np.flatnonzero((piece.filled & painted[piece.window]).view(bool))
            if len(own) < self.speck_cells:
                continue
            rows, columns = np.divmod(own[:: 1 + len(own) // self.max_voters], piece.filled.shape[1])
            left, top = piece.corner
            cells = (rows + top) // coarseness, (columns + left) // coarseness
            is_cut = left == 0 or piece.window[1].stop == painted.shape[1]
            score = self._presence(outputs["presence"][(*cells, layer)], layer)
            score *= 1 - math.exp(-len(own) / (self.sliver_cells if is_cut else self.speck_cells))
            yield piece, cells, score

    def _presence(self, logits: Pixels, layer: int) -> float:
        """An area is judged by its surest part, since much of a large one is bare road or lies behind vehicles."""
        logit = np.sort(logits)[int(self.area_quantile * len(logits))] if layer == AREAS else logits.sum() / len(logits)
        return 0.5 + 0.5 * math.tanh(logit / 2)  # the sigmoid

    def _outline(self, piece: Piece, logits: Pixels, level: float) -> Points:
        """In cells. That of a small piece is placed between them, by interpolating the logits."""
        if piece.filled.size >= self.large_box_cells:
            return max(trace(piece.filled), key=area) + piece.corner
        contour, fineness = piece.contour, self.fineness
        left, top = corner = np.maximum(contour.min(axis=(0, 1)) - 1, 0)
        right, bottom = contour.max(axis=(0, 1)) + 2
        fine = cv2.resize(logits[top:bottom, left:right], None, fx=fineness, fy=fineness)
        # The polygon through the cells' centres holds thin shafts and the gaps in areas together.
        core = cv2.fillPoly(np.zeros(fine.shape, np.uint8), [(contour - corner) * fineness + fineness // 2], (1,))
        one_cell_around = cv2.dilate(core, np.ones((2 * fineness + 1,) * 2, np.uint8))
        mask = (core > 0) | ((one_cell_around > 0) & (fine > level))
        return max(trace(mask, tolerance=self.outline_tolerance, oversampled=True), key=area) / fineness + corner


def _chances(logits: Pixels) -> Pixels:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
