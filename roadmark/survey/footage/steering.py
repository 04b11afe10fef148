"""Compares the picture's turns with the track's, which exposes a wrong clock where the speed is steady."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from roadmark.core.markings import Points
from roadmark.survey.footage.bursts import Burst
from roadmark.survey.footage.pace import LEAST_ERROR, PRECISION, SAME_ERROR, USUAL_ERROR
from roadmark.survey.gps.route import Route

_FAR_SCENE = (0.22, 0.2)  # of the frame: to each side of the vanishing point, and above it
_CLEAR_PEAK = 0.15  # of a phase correlation
_SPAN = 1.5  # seconds before and after a moment, over which the track's turn is measured
_TURNING, _FEWEST_TURNING, _FEWEST = 0.015, 4, 8  # frame widths a second; moments
_FOCAL_LENGTHS = (0.2, 1.6)  # in frame widths: lenses from 135 to 35 degrees
_CLOSE, _CLEARLY = 0.3, 2.0  # the share of the picture's turning that the track leaves unexplained; times as much


def swing_of(burst: Burst, vanishing_point: Points) -> float:
    """Frame widths a second by which the far scene moves left, as in a turn to the right. NaN where it is bare."""
    (height, width), (x, y) = burst.pictures[0].shape[:2], vanishing_point.clip(0.25, 0.75)
    rows, columns = (y - _FAR_SCENE[1], y), (x - _FAR_SCENE[0], x + _FAR_SCENE[0])
    window = tuple(slice(int(start * n), int(end * n)) for (start, end), n in ((rows, height), (columns, width)))
    greys = [cv2.cvtColor(picture[window], cv2.COLOR_RGB2GRAY).astype(np.float32) for picture in burst.pictures]
    if min(greys[0].shape) < 8:
        return np.nan
    fade = cv2.createHanningWindow(greys[0].shape[::-1], cv2.CV_32F)
    # From each picture to the next, as driving on soon changes the scene.
    pairs = pairwise(greys)
    shifts, peaks = zip(*(cv2.phaseCorrelate(*((g - g.mean()) * fade for g in pair)) for pair in pairs), strict=True)
    return -sum(shift[0] for shift in shifts) / width / burst.seconds[-1] if min(peaks) > _CLEAR_PEAK else np.nan


@dataclass(frozen=True)
class Steering:
    times: np.ndarray
    swings: np.ndarray
    route: Route

    @classmethod
    def of(cls, bursts: Sequence[Burst], vanishing_point: Points, route: Route) -> "Steering":
        pairs = np.reshape([(burst.time, swing_of(burst, vanishing_point)) for burst in bursts], (-1, 2))
        times, swings = pairs[np.isfinite(pairs[:, 1])].T
        return cls(times, swings, route)

    def clock_error(self) -> float | None:
        """The seconds to add, if its turns then fit the track's clearly better than now and at any other shift."""
        if len(self.times) < _FEWEST or np.sum(np.abs(self.swings) > _TURNING) < _FEWEST_TURNING:
            return None
        shifts = np.arange(-USUAL_ERROR, USUAL_ERROR + PRECISION, PRECISION)
        misfits = self._misfit(self.times + shifts[:, None])
        shift, least = float(shifts[misfits.argmin()]), max(misfits.min(), _CLOSE / 3)
        rival = misfits[(np.abs(shifts - shift) > SAME_ERROR) | (shifts == 0)].min()
        return shift if abs(shift) >= LEAST_ERROR and least < _CLOSE and rival > _CLEARLY * least else None

    def _misfit(self, times: np.ndarray) -> np.ndarray:
        """For each row of times, with the lens that fits it best."""
        before, here, after = (self.route.distance_at(times + step) for step in (-2 * _SPAN, 0, 2 * _SPAN))
        is_known = (here > before) & (after > here)
        headings = [
            self.route.heading_between(*np.where(is_known, pair, 0)) for pair in ([before, here], [here, after])
        ]
        rates = np.radians((headings[1] - headings[0] + 180) % 360 - 180) / (2 * _SPAN) * is_known
        focal = np.clip(rates @ self.swings / (np.square(rates).sum(axis=1) + 1e-12), *_FOCAL_LENGTHS)
        return np.asarray(np.linalg.norm(self.swings - focal[:, None] * rates, axis=1) / np.linalg.norm(self.swings))
