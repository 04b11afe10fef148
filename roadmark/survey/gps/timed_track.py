"""A track, with the clock that ties recordings to it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from roadmark.core.errors import naming
from roadmark.survey.gps.clocks import Clock
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route
from roadmark.survey.gps.tracks import read_track


class TimedTrack:
    def __init__(self, track: Path, clock: Clock, max_gap: float) -> None:
        self._track, self._clock = track, clock
        fixes = read_track(track)
        times = [fix.time for fix in fixes if fix.time]
        self._names_zone = times[0].tzinfo is not None
        longitudes, latitudes = np.array([(fix.longitude, fix.latitude) for fix in fixes]).T
        with naming(track):
            self.route = Route.from_fixes(clock.unix_seconds(times), longitudes, latitudes, max_gap)

    def on_track(self, times: Sequence[datetime], source: Path) -> Values:
        """A recording's times in the route's seconds. Refuses one that misses the track, or whose zone is in doubt."""
        seconds = self._clock.on_track(times)
        zones_are_known = self._names_zone and all(time.tzinfo for time in times)
        self._clock.require_overlap(seconds, zones_are_known, source, self.route, self._track)
        return seconds
