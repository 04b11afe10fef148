"""Puts a recording's times on a track's clock, and refuses where that would be a guess."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.times import DateHints
from roadmark.survey.gps.clocks import Clock, clock_seconds, from_local
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.formats.log import Log
from roadmark.survey.gps.route import Route
from roadmark.survey.gps.tracks import read_track

log = logging.getLogger(__name__)

_SMALLEST_ZONE = 1500  # seconds; a smaller offset says nothing about the zone
_ROLLOVER = 1024 * 7 * 24  # hours by which an old receiver's date falls behind
_ZONE_HOURS = [hours / 2 for hours in range(-28, 29) if hours] + [_ROLLOVER]


class TimedTrack:
    def __init__(self, track: Path, clock: Clock, max_gap: float, fixes: Log | None = None) -> None:
        """Without `fixes`, they are read from `track`."""
        self._track, self._clock = track, clock
        fixes = fixes or read_track(track, clock.date_order)
        self._zone_is_known = fixes.names_zone or clock.track_zone is not None
        with naming(track):
            times = from_local(fixes.times, None if fixes.names_zone else clock.track_zone or clock.zone)
            self._ahead = float(fixes.times[0] - times[0])  # of UTC, in seconds
            dropped = fixes.dropped_times - self._ahead
            self.route = Route.from_fixes(times, fixes.longitudes, fixes.latitudes, max_gap, dropped)

    @property
    def date_hints(self) -> DateHints:
        """A recording was made on the track's days, which settles what its 05/06/2024 means."""
        first, last = (_utc(time - (self._clock.offset or 0)).date() for time in self.route.times[[0, -1]])
        return DateHints(self._clock.date_order, (first - timedelta(days=1), last + timedelta(days=1)))

    def on_track(self, times: Sequence[datetime], source: Path) -> Values:
        """A recording's times in the route's seconds. A wrong zone would misplace every result, and nothing show it."""
        seconds, is_bare = clock_seconds(times), np.array([time.tzinfo is None for time in times], bool)
        with naming(source):
            seconds[is_bare] = from_local(seconds[is_bare], self._clock.zone)
        seconds += self._clock.offset or 0
        spans = f"{source} runs {_span(seconds)}, and {self._track} {_span(self.route.times)}"
        share, offset_is_a_zone = self._covered(seconds), abs(self._clock.offset or 0) >= _SMALLEST_ZONE
        if is_bare.any() and not self._zone_is_known and self._ahead and not offset_is_a_zone:
            self._require_both_local(seconds, source)
        others = {hours: self._covered(seconds - 3600 * hours) for hours in _ZONE_HOURS}
        best, advice = max(others.values()), "Set the clock's zone with --timezone, or its error with --offset"
        fitting = [hours for hours, covered in others.items() if covered > max(0.5, share + 0.1, best - 0.01)]
        # Along a long track many hours fit, and to name one would be a guess.
        if len(fitting) == 1:
            offset = (self._clock.offset or 0) - 3600 * fitting[0]
            advice = f"The recording would fit with --offset {offset:.10g}, which is {offset / 3600:g} hours. {advice}"
        if not share:
            raise RoadmarkError(f"{spans}, so they do not overlap. {advice}")
        are_known = self._zone_is_known and not is_bare.any()
        is_in_doubt = best > (max(0.98, share + 0.1) if are_known else share - 0.01)
        if is_in_doubt and self._clock.zone is None and not offset_is_a_zone:
            cause = "only in part" if are_known else "if times without a zone are UTC, but that is not certain"
            raise RoadmarkError(f"{spans}, so they overlap {cause}. {advice}, or confirm it with --timezone UTC")
        if share < 0.98:
            log.warning("%s. What lies outside the track is left out", spans)
        return seconds

    def _require_both_local(self, seconds: Values, source: Path) -> None:
        """Neither file names its zone. A logger often writes UTC while the camera beside it keeps local time."""
        if max(self._covered(seconds + sign * self._ahead) for sign in (-1, 1)) > max(0, self._covered(seconds) - 0.01):
            raise RoadmarkError(
                f"neither {self._track} nor {source} names its time zone. Which of them is in local time? "
                f"Keep --timezone for {source.name}, and add --track_timezone UTC if the track is in UTC, "
                f"or --track_timezone {self._clock.zone} if it is local too"
            )

    def _covered(self, seconds: Values) -> float:
        return float(np.mean((seconds >= self.route.times[0]) & (seconds <= self.route.times[-1])))


def _utc(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(np.clip(seconds, -6e10, 2.5e11)))


def _span(seconds: Values) -> str:
    return f"from {_utc(seconds.min()):%Y-%m-%d %H:%M:%S} to {_utc(seconds.max()):%Y-%m-%d %H:%M:%S} UTC"
