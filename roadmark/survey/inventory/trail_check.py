"""Exposes a time-lapse or a rear camera that measuring missed, by how the markings themselves move."""

from dataclasses import dataclass, field

import numpy as np

from roadmark.core.taxonomy import Taxonomy
from roadmark.survey.footage.coverage import Recording
from roadmark.survey.footage.measuring import TIME_LAPSE, Measurement
from roadmark.survey.inventory.tracking import Trail

_SEVERAL = 3
_WIDE_SCALE = 0.7  # of a lens of 90 degrees in a car
_SHORTEST_ARROW = 1.55  # metres: the shortest standard one, at a speed that is low by a third
_LEAST_TRACK_PER_METRE = 0.45  # a speed that is too high by a third and then too low gives a half
_GLIMPSES_A_SECOND = 0.5  # more than the detector's own mistakes


@dataclass
class _Tally:
    markings: int = 0
    glimpses: int = 0
    track_per_metre: list[float] = field(default_factory=list)

    def is_out_of_step(self, seconds: float) -> bool:
        if len(self.track_per_metre) >= _SEVERAL:
            return bool(np.median(self.track_per_metre) < _LEAST_TRACK_PER_METRE)
        return self.glimpses >= max(_SEVERAL * max(1, self.markings), _GLIMPSES_A_SECOND * seconds)


class TrailCheck:
    def __init__(self, recording: Recording, taxonomy: Taxonomy) -> None:
        self._arrows = {each.name for each in taxonomy if each.is_known and "arrow" in each.description}
        self._arrow_lengths: list[float] = []
        self._tallies = {clip: _Tally() for clip in recording}

    def add(self, trail: Trail) -> None:
        tally = next(tally for clip, tally in reversed(self._tallies.items()) if clip.start <= trail.last.at.time)
        tally.glimpses += trail.was_glimpsed
        if trail.was_followed and trail.last.at.has_scale:
            tally.track_per_metre.append(trail.track_per_metre)
        if trail.is_marking():
            tally.markings += 1
            if trail.label in self._arrows:
                self._arrow_lengths.append(trail.length)

    def require_real_time(self, used: Measurement, own: Measurement) -> None:
        """Raises `ValueError`. The measurement that was `used` may be another recording's."""
        # A time-lapse at a steady speed passes for a wide lens, but its paint then measures too short.
        seems_wide = used.vanishing_point and (used.scale or 0) < _WIDE_SCALE
        if seems_wide and len(self._arrow_lengths) >= _SEVERAL and np.median(self._arrow_lengths) < _SHORTEST_ARROW:
            raise ValueError(TIME_LAPSE)
        glimpses = sum(tally.glimpses for tally in self._tallies.values())
        if own.scale is None and glimpses >= _SEVERAL * max(1, sum(tally.markings for tally in self._tallies.values())):
            raise ValueError(
                f"the picture does not move as the track does, and {glimpses} markings showed in too few "
                "frames to be placed. Is it a time-lapse, or of another drive?"
            )
        for clip, tally in self._tallies.items():
            if tally.is_out_of_step(clip.video.seconds):
                raise ValueError(
                    f"the markings in {clip.video.path.name} race past or recede, so it is a time-lapse or faces "
                    "backwards. Take it out of the folder"
                )
