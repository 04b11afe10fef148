"""From the network's map of wear to a marking's. It needs no TensorFlow."""

from dataclasses import dataclass

import numpy as np

from roadmark.core.markings import WEAR_LIMITS, Marking, Pixels
from roadmark.core.polygons import area
from roadmark.pipelines.models.paint_net.layout import LINES
from roadmark.runtime.interface import Outputs
from roadmark.runtime.metadata import Amount, Share

Cells = tuple[Pixels, Pixels]  # rows and columns on the class grid


@dataclass(frozen=True)
class WearScale:
    """It is part of the decoder's settings."""

    # What the network gives for real paint where it turns from sound to worn, and from worn to bad. It gives less
    # than is lost, as it cannot know how bright the paint once was. These were chosen on the Czech frames.
    marking_limits: tuple[Share, Share] = (0.14, 0.36)
    line_limits: tuple[Share, Share] = (0.13, 0.33)
    # In the view's pixels. Paint that is smaller, or a line that comes no nearer, blurs into the road.
    least_area: Amount = 60
    least_row: Amount = 44

    def judged(self, marking: Marking, outputs: Outputs, cells: Cells, layer: int) -> Marking:
        is_line = layer == LINES
        if marking.polygon[:, 1].max() < self.least_row if is_line else area(marking.polygon) < self.least_area:
            return marking.with_wear(None)
        wear, doubt = (1 / (1 + np.exp(-outputs[name][(*cells, layer)])) for name in ("wear", "doubt"))
        measure = np.average(wear, weights=(cells[0] + 1) / (doubt + 1e-3))
        limits = self.line_limits if is_line else self.marking_limits
        return marking.with_wear(float(np.interp(measure, (0, *limits, 1), (0, *WEAR_LIMITS, 1))))
