"""Puts a recording's times on the GPS track's clock, and refuses where that would be a guess."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.times import parse_zone
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route

log = logging.getLogger(__name__)

_SMALLEST_ZONE = 1500  # seconds; a smaller offset says nothing about the zone
_ZONE_HOURS = [hours / 2 for hours in range(-28, 29) if hours]


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None = None  # of the times that name none
    offset: float | None = None  # seconds to add to the recording's times

    @classmethod
    def parse(cls, zone: str | None, offset: float | None) -> "Clock":
        with naming("--timezone"):
            return cls(None if zone is None else parse_zone(zone), offset)

    def unix_seconds(self, times: Sequence[datetime]) -> Values:
        return np.array([time.replace(tzinfo=time.tzinfo or self.zone or UTC).timestamp() for time in times])

    def on_track(self, times: Sequence[datetime]) -> Values:
        return self.unix_seconds(times) + (self.offset or 0)

    def require_overlap(self, seconds: Values, zone_is_known: bool, source: Path, route: Route, track: Path) -> None:
        """A wrong time zone would put every result in the wrong place, and nothing else would show it."""

        def covered(hours: float) -> float:
            shifted = seconds - 3600 * hours
            return float(np.mean((shifted >= route.times[0]) & (shifted <= route.times[-1])))

        spans = f"{source} runs {_span(seconds)}, and {track} {_span(route.times)}"
        share, other = covered(0), max(sorted(_ZONE_HOURS, key=lambda hours: (hours % 1, abs(hours))), key=covered)
        advice = "Set the clock's zone with --timezone, or its error with --offset"
        if covered(other) > max(0.5, share - 0.01):
            fitting = (self.offset or 0) - 3600 * other
            advice = f"The recording would fit with --offset {fitting:g}, which is {fitting / 3600:g} hours. {advice}"
        if not share:
            raise RoadmarkError(f"{spans}, so they do not overlap. {advice}")
        is_in_doubt = covered(other) > (max(0.98, share + 0.1) if zone_is_known else share - 0.01)
        if is_in_doubt and self.zone is None and abs(self.offset or 0) < _SMALLEST_ZONE:
            cause = "only in part" if zone_is_known else "if times without a zone are UTC, but that is not certain"
            raise RoadmarkError(f"{spans}, so they overlap {cause}. {advice}, or confirm it with --timezone UTC")
        if share < 0.98:
            log.warning("%s. What lies outside the track is left out", spans)


def _span(seconds: Values) -> str:
    start, end = (f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M:%S}" for value in (seconds.min(), seconds.max()))
    return f"from {start} to {end} UTC"
