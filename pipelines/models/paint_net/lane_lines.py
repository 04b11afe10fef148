"""From the network's map of lane lines to polylines. It needs no TensorFlow."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import LINE_COLOURS, PATTERNS, Marking
from roadmark.core.polylines import join_strokes, length_of, strokes_in
from roadmark.core.taxonomy import LANE_LINE
from roadmark.pipelines.models.paint_net.layout import CLASS_STRIDE, LINES, PAINT_STRIDE
from roadmark.pipelines.models.paint_net.wear import WearScale
from roadmark.runtime.interface import Outputs
from roadmark.runtime.metadata import Amount, Share

_RAGGED = np.ones((1, 5), np.uint8)
_FEWEST_ROWS = 3  # of the paint grid, in a stroke


@dataclass(frozen=True)
class LineTracing:
    """It is part of the decoder's settings. Lengths are in the view's pixels."""

    paint_logit: float = -0.5
    threshold: Share = 0.4
    widest_gap: Amount = 200
    short_length: Amount = 30  # a line of this length loses a third of its score
    tolerance: Amount = 1.0

    def lines(self, outputs: Outputs, wear_scale: WearScale) -> list[Marking]:
        painted = (cv2.extractChannel(outputs["paint"], LINES) > self.paint_logit).view(np.uint8)
        strokes = strokes_in(cv2.morphologyEx(painted, cv2.MORPH_CLOSE, _RAGGED))
        strokes = [stroke * PAINT_STRIDE for stroke in strokes if len(stroke) >= _FEWEST_ROWS]
        lines = []
        for chain in join_strokes(strokes, self.widest_gap):
            points = np.concatenate([strokes[index] for index in chain])
            columns, rows = (points // CLASS_STRIDE).astype(int).T
            presence = np.sort(outputs["presence"][rows, columns, LINES])[len(rows) * 3 // 4]
            length = sum(length_of(strokes[index]) for index in chain)
            if (score := (1 - np.exp(-length / self.short_length)) / (1 + np.exp(-presence))) < self.threshold:
                continue
            pattern = np.average(outputs["classes"][rows, columns, -len(PATTERNS) :], axis=0, weights=rows + 1).argmax()
            is_yellow = np.average(outputs["yellow"][rows, columns, 0], weights=rows + 1) > 0
            attributes = {"pattern": PATTERNS[pattern], "colour": LINE_COLOURS[int(is_yellow)], "side": None}
            polyline = cv2.approxPolyDP(points.astype(np.float32), self.tolerance, closed=False)[:, 0].astype(float)
            line = Marking(LANE_LINE, polyline, float(score), attributes=attributes, is_line=True)
            lines.append(wear_scale.judged(line, outputs, (rows, columns), LINES))
        return sorted(lines, key=lambda line: -(line.score or 0))
