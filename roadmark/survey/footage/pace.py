"""Compares the picture's changes of speed with the track's, which exposes a wrong clock or a time-lapse."""

from dataclasses import dataclass

import numpy as np

from roadmark.survey.footage.coverage import speed_at
from roadmark.survey.gps.route import Route

_FEWEST, _FEWEST_FOR_CLOCK = 6, 8  # moments to judge by. Among the many shifts, one would fit fewer by chance
_LAPSES = np.array([2, 3, 4, 5, 6, 8, 10, 12, 15])
# Seconds. A receiver's own lag is less than the least; a clock that drifted is within the usual.
LEAST_ERROR, USUAL_ERROR, PRECISION = 1.5, 60, 0.25
_TELLING = 25  # seconds. A shorter recording would fit somewhere along a whole track by chance
SAME_ERROR = 3  # seconds between two shifts that are no rivals
# Misfits, which are about the share by which speeds differ.
_NOISE, _CLOSE, _CLOSE_IN_LAPSE, _FAR = 0.04, 0.07, 0.12, 0.4
_CLEARLY = 2.5  # times as large a misfit


@dataclass(frozen=True)
class Pace:
    """How fast the road moves in the picture at some moments, in any unit."""

    times: np.ndarray
    speeds: np.ndarray
    route: Route

    def follows_track(self) -> bool:
        return len(self.times) < _FEWEST or bool(self._misfit(self.times) < _FAR)

    def is_time_lapse(self, begun: float) -> bool:
        """Whether it fits the track only once the time since its recording has `begun` is stretched."""
        if len(self.times) < _FEWEST:
            return False
        best = self._misfit(begun + np.outer(_LAPSES, self.times - begun)).min()
        return best < min(_CLOSE_IN_LAPSE, self._misfit(self.times) / _CLEARLY)

    def clock_error(self) -> float | None:
        """The seconds to add, if it then fits the track clearly better than it does now and anywhere else."""
        if len(self.times) < _FEWEST_FOR_CLOCK:
            return None
        searches = [(-USUAL_ERROR, USUAL_ERROR)]
        if np.ptp(self.times) > _TELLING:
            searches.append(tuple(self.route.times[[0, -1]] - np.median(self.times)))
        for begin, end in searches:
            shifts = np.arange(np.floor(begin), end + 1, PRECISION)
            misfits = self._misfit(self.times + shifts[:, None])
            shift, least = float(shifts[misfits.argmin()]), max(misfits.min(), _NOISE)
            if abs(shift) < LEAST_ERROR or self._misfit(self.times) < _CLEARLY * least:
                continue
            # A picture at a steady speed fits every steady stretch of the track, and says nothing of the clock.
            rivals = misfits[np.abs(shifts - shift) > SAME_ERROR].min(initial=1), _spread(np.log(self.speeds))
            if least < _CLOSE and min(rivals) > 2 * least:
                return shift
        return None

    def allows(self, shift: float) -> bool:
        """Whether its speeds have nothing against so many seconds being added."""
        return len(self.times) < _FEWEST or bool(self._misfit(self.times + shift) < self._misfit(self.times) + _NOISE)

    def _misfit(self, times: np.ndarray) -> np.ndarray:
        """If the moments were at these times, or at each row of them."""
        return _spread(np.log(np.maximum(speed_at(self.route, times), 0.1) / self.speeds))


def _spread(logarithms: np.ndarray) -> np.ndarray:
    """Along the last axis: the mean distance from the median, without the worst tenth. NaN counts as far."""
    ordered = np.sort(logarithms, axis=-1)  # NaN last
    count = ordered.shape[-1]
    distances = np.fmin(np.abs(ordered - ordered[..., [(count - 1) // 2]]), 1)
    return np.sort(distances, axis=-1)[..., : count - round(count / 10)].mean(axis=-1)
