"""Where a labelled frame's road begins, and thumbnails from which a network learns to find that in any frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Annotation, Pixels, Points, Size
from roadmark.core.polylines import meeting_point, near_to_far
from roadmark.core.taxonomy import LANE_LINE
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.horizon.outlook import BLINDING_SCENARIOS, ROWS, THUMBNAIL_SIZE

_ABOVE_MARKINGS = (0.02, 0.16)  # of the frame's height; where the horizon lies if no lines show it
_ROW_MIDDLES = (np.arange(ROWS) + 0.5) / ROWS


@dataclass(frozen=True)
class Horizon:
    """As shares of the frame. The road begins between `highest` and `lowest`, which are equal if that is known."""

    highest: float
    lowest: float
    vanishing_point: Points | None = None

    @classmethod
    def of(cls, annotation: Annotation, size: Size, usual_top: float = 1) -> "Horizon | None":
        """A lone marking close by says little, so the road is taken to reach `usual_top` at least."""
        if (top := top_of_paint(annotation, size)) is None:
            return None
        lines = [each.polygon for each in annotation.lines or () if each.label == LANE_LINE and not each.ignored]
        if (point := meeting_point([near_to_far(line) / size[1] for line in lines])) is None:
            lowest, highest = (max(0, min(top, usual_top) - above) for above in _ABOVE_MARKINGS)
            return cls(highest, lowest)
        row = max(0, min(point[1], top - 0.005))
        return cls(row, row, point * size[1] / size)


def top_of_paint(annotation: Annotation, size: Size) -> float | None:
    shapes = [each.polygon for each in (*annotation.markings, *(annotation.lines or ())) if not each.ignored]
    return min((shape[:, 1].min() / size[1] for shape in shapes if len(shape)), default=None)


def thumbnail_example(frame: Pixels, horizon: Horizon | None, scenario: str | None, rng: Generator) -> Arrays:
    """The frame as another camera would show it: cropped, with more or less sky, and perhaps between bars.

    `rows` says how well each row fits as the road's beginning and as the picture's end. `blinded` is -1 if unknown.
    """
    width, height = THUMBNAIL_SIZE
    known = np.array([horizon.highest, horizon.lowest] if horizon else [0.5, 0.5])
    top = rng.uniform(0, max(0, known[0] - 0.08)) * (rng.random() < 0.8)
    bottom = rng.uniform(min(1, known[1] + 0.14), 1) if rng.random() < 0.5 else 1.0
    first, last = rng.uniform(0, 0.22) * (rng.random() < 0.2), 1 - rng.uniform(0, 0.4) * (rng.random() < 0.25)
    power, span = rng.uniform(0.7, 1.25), rng.uniform(0.4, 1) if rng.random() < 0.7 else rng.uniform(1, 1.4)
    down = ((np.arange(2 * height) + 0.5) / (2 * height) - first) / (last - first)
    across = (
        0.5 + rng.uniform(-0.5, 0.5) * max(0, 1 - span) + rng.choice([-1, 1]) * np.linspace(-span, span, 2 * width) / 2
    )
    x, y = np.meshgrid(across * frame.shape[1], (top + (bottom - top) * down.clip(0, 1) ** power) * len(frame))
    large = cv2.remap(frame, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    begins = first + (last - first) * ((known - top) / (bottom - top)).clip(0, 1) ** (1 / power)
    picture, blinded = _in_other_light(cv2.resize(large, THUMBNAIL_SIZE), float(begins.mean()), scenario, rng)
    if rng.random() < 0.8:  # or else the edge is repeated
        bar = rng.choice([0, 0, 0, 16, 114, 255])
        picture[(down[::2] < 0) | (down[::2] > 1)] = picture[:, np.abs(across[::2] - 0.5) > 0.5] = bar
    misses = [np.abs(_ROW_MIDDLES - _ROW_MIDDLES.clip(*begins)) * bool(horizon), np.abs(_ROW_MIDDLES - last)]
    rows = np.exp(-0.5 * (ROWS * np.stack(misses, axis=1)) ** 2)
    return {"thumbnails": picture, "rows": rows.astype(np.float32), "blinded": blinded}


def _in_other_light(picture: Pixels, horizon: float, scenario: str | None, rng: Generator) -> tuple[Pixels, Pixels]:
    blinded = np.array([scenario == name if scenario else -1 for name in BLINDING_SCENARIOS], np.float32)
    levels = (picture / np.float32(255)) ** np.float32(1.4 ** rng.uniform(-1, 1))
    grey = levels.mean(axis=2, keepdims=True)
    levels = (
        (grey + (levels - grey) * rng.uniform(0.3, 1.4)) * 1.25 ** rng.uniform(-1, 1) * 1.1 ** rng.uniform(-1, 1, 3)
    )
    if rng.random() < 0.04:  # night: headlights light the road, and little else
        rows, columns = np.ogrid[0 : 1 : len(picture) * 1j, -1 : 1 : picture.shape[1] * 1j]
        beam = np.exp(-((columns / rng.uniform(0.5, 1.5)) ** 2)) * (6 * (rows - horizon)).clip(0, 1)
        levels = levels * (rng.uniform(0.05, 0.2) + rng.uniform(0, 0.7) * beam)[..., None]
        blinded = np.array([1, -1, -1], np.float32)
    return (255 * levels).clip(0, 255).astype(np.uint8), blinded
