"""What a luminance camera sees: a reference plate, and the lane line beside it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]  # float32 (height, width): luminance, or the share of each pixel that something covers

CROP_SHARE = 192 / 480  # of the frame's rows, centred on the plate. The line is measured within them


class Status(StrEnum):
    """`ok`, or why a frame gives no reading."""

    OK = "ok"
    NO_LINE = "no_line"
    OTHER_MARKING = "other_marking"
    SHADOW = "shadow"
    NOT_LEVEL = "not_level"
    HIDDEN_LINE = "hidden_line"
    NO_PLATE = "no_plate"
    UNUSABLE = "unusable"  # one of the above, from a label or a gate that does not say which
    TWO_PLATES = "two_plates"
    TWO_LINES = "two_lines"
    TOO_FEW_PIXELS = "too_few_pixels"
    SATURATED = "saturated"
    NON_FINITE = "non_finite"
    TOO_DARK = "too_dark"
    UNREADABLE = "unreadable"


UNUSABLE_KINDS = (Status.NO_LINE, Status.OTHER_MARKING, Status.SHADOW, Status.NOT_LEVEL, Status.HIDDEN_LINE)
SCENE_KINDS = (Status.OK, *UNUSABLE_KINDS, Status.NO_PLATE)  # in the order of the default model's outputs


def crop_around(centre: float, height: int) -> slice:
    """The crop's rows for a plate centred at a row. Near the frame's edge the crop moves inward."""
    rows = max(1, round(CROP_SHARE * height))
    top = min(max(0, round(centre - rows / 2)), height - rows)
    return slice(top, top + rows)


def rows_of(mask: NDArray[np.generic]) -> slice:
    """From the first row to the last that a mask touches."""
    touched = np.flatnonzero(mask.any(axis=1))
    return slice(int(touched[0]), int(touched[-1]) + 1) if len(touched) else slice(0, 0)


@dataclass(frozen=True)
class Scene:
    """A frame with its true masks."""

    luminance: Plane
    plate: Plane
    line: Plane

    @property
    def plate_rows(self) -> slice:
        return rows_of(self.plate > 0.5)

    @property
    def crop(self) -> slice:
        rows = self.plate_rows
        return crop_around((rows.start + rows.stop) / 2, len(self.plate))
