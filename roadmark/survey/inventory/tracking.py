"""Follows markings from frame to frame along the road, and tells them from flicker."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadmark.survey.inventory.lanes import Lane
from roadmark.survey.inventory.pictures import Source
from roadmark.survey.inventory.sightings import Sighting

_MIN_LOOKS = 3
_CLEAR_VIEW = 8.0  # metres of road over which a marking is surely seen. Where frames are far apart, fewer show it
_MIN_PRESENCE = 0.4  # of the looks, over some part of its way
_MIN_SCORE, _LONE_SCORE = 0.6, 0.8  # for each look needed, whatever the class: a marking that is hard to name is there
# Paint comes as much closer as the vehicle travels, and a reflection or a car ahead does not. By whether the camera's
# scale was measured: the share that it must come closer, and the share by which that may be off.
_MIN_APPROACH, _SPEED_ERROR = {True: 0.35, False: 0.15}, {True: 0.5, False: 0.8}
_LEAST_STRETCH, _MOST_STRETCH = 1.25, 3.0  # less is more likely a bump or the lens than a wrong speed
_TRUST = 2.0  # square metres. Sightings must vary so much in distance to weigh as much as the measured scale
_NEXT_LANE = 2.0  # metres to the side. Only areas, such as crossings, reach over several lanes
_SIDEWAYS_SLACK = 0.4  # metres
_FORGOTTEN_AFTER = 8.0  # metres past it


class Viewpoint(NamedTuple):
    """Where a frame was taken."""

    time: float
    travelled: float  # the vehicle's distance along the route
    step: float  # metres from frame to frame
    has_scale: bool  # the camera's was measured
    source: Source = Source("", 0)
    lane: Lane = Lane()


@dataclass(frozen=True)
class Seen:
    at: Viewpoint
    look: int  # counts the frames that were looked at
    sighting: Sighting

    @property
    def clarity(self) -> tuple[bool, float]:
        return self.sighting.is_whole, self.sighting.score / max(self.sighting.near, 4)


@dataclass
class Trail:
    """The sightings of one marking, summed up as they come."""

    first: Seen
    last: Seen
    widest: Sighting
    best: dict[str, Seen] = field(default_factory=dict)  # by class
    votes: Counter[str] = field(default_factory=Counter)  # sums of scores
    say: Counter[str] = field(default_factory=Counter)  # the same, in which near and whole sightings count more
    looks: int = 0
    recent: deque[Seen] = field(default_factory=lambda: deque(maxlen=64))

    def add(self, seen: Seen) -> None:
        label = seen.sighting.label
        if seen.look != self.last.look or not self.looks:  # a marking in pieces has one vote in a frame
            self.votes.update({label: seen.sighting.score})
            is_whole, nearness = seen.clarity
            self.say.update({label: nearness * (1 if is_whole else 0.5)})
            self.looks, self.last = self.looks + 1, seen
            self.recent.append(seen)
            self.widest = max(self.widest, seen.sighting, key=lambda each: each.right - each.left)
            self.best[label] = max(self.best.get(label, seen), seen, key=lambda each: each.clarity)

    @property
    def label(self) -> str:
        return self.say.most_common(1)[0][0]

    @property
    def confidence(self) -> float:
        """The mean score for its class, over the frames in which it was seen."""
        return self.votes[self.label] / self.looks

    @property
    def was_glimpsed(self) -> bool:
        """Surely a marking, but seen too briefly to be followed."""
        return self.looks < self._looks_needed and self.confidence > _LONE_SCORE

    @property
    def was_followed(self) -> bool:
        """Seen well enough, within some part of its way. A glimpse from afar, long before, takes nothing away."""
        looks, needed = [seen.look for seen in self.recent], self._looks_needed
        runs = zip(looks, looks[needed - 1 :], strict=False)
        is_steady = any(needed >= _MIN_PRESENCE * (last - first + 1) for first, last in runs)
        return is_steady and self.votes.total() >= max(_LONE_SCORE, _MIN_SCORE * needed)

    def is_marking(self) -> bool:
        return self.was_followed and self._approach >= _MIN_APPROACH[self.last.at.has_scale] * self._travel

    @property
    def distance(self) -> float:
        """Of its middle, along the route."""
        return self._typical([seen.at.travelled + self._stretch * seen.sighting.middle for seen in self.recent])

    @property
    def length(self) -> float:
        return self._stretch * self._typical([seen.sighting.far - seen.sighting.near for seen in self.recent])

    @property
    def width(self) -> float:
        return self._typical([seen.sighting.right - seen.sighting.left for seen in self.recent])

    @property
    def area(self) -> float:
        return self._stretch * self._typical([seen.sighting.area for seen in self.recent])

    @property
    def wear(self) -> float | None:
        """Unknown if it is in the frames that show it best."""
        wears, weights = np.array([seen.sighting.wear for seen in self.recent], float), np.array(self._weights)
        if weights[is_judged := np.isfinite(wears)].sum() < weights.sum() / 2:
            return None
        return float(np.quantile(wears[is_judged], 0.5, weights=weights[is_judged], method="inverted_cdf"))

    @cached_property
    def track_per_metre(self) -> float:
        """How far the track advances while it comes a metre closer: 1 if all is well, and negative if it recedes."""
        pairs = [(seen.sighting.middle, -seen.at.travelled) for seen in self.recent]
        (variance, covariance), _ = np.cov(np.transpose(pairs), aweights=self._weights, bias=True)
        return float((covariance + _TRUST) / (variance + _TRUST))

    def _typical(self, values: list[float]) -> float:
        """The median over its sightings, of which near and whole ones weigh most."""
        return float(np.quantile(values, 0.5, weights=self._weights, method="inverted_cdf"))

    @property
    def _weights(self) -> list[float]:
        sightings = (seen.sighting for seen in self.recent)
        return [(0.01 + each.shows_both_ends) * (0.2 + each.is_whole) / max(each.far, 1) ** 2 for each in sightings]

    @cached_property
    def _stretch(self) -> float:
        """Corrects distances ahead by its own approach, so that it lies where the vehicle was as it passed."""
        if not self.last.at.has_scale:
            return min(self._travel / self._approach, _MOST_STRETCH) if self._travel > 1 and self._approach > 0 else 1.0
        if 1 / _LEAST_STRETCH < self.track_per_metre < _LEAST_STRETCH:
            return 1.0
        return float(np.clip(self.track_per_metre, 1 / _MOST_STRETCH, _MOST_STRETCH))

    @property
    def _looks_needed(self) -> int:
        return max(1, min(_MIN_LOOKS, int(_CLEAR_VIEW / max(self.last.at.step, 1))))

    @property
    def _travel(self) -> float:
        return self.last.at.travelled - self.first.at.travelled

    @property
    def _approach(self) -> float:
        first, last = self.first.sighting, self.last.sighting
        return max(first.near - last.near, first.far - last.far)

    def misfit(self, seen: Seen, kinds: Mapping[str, str]) -> float | None:
        """How far a sighting lies from where this marking should be by now; None if it is another."""
        was, now, moved = self.last.sighting, seen.sighting, seen.at.travelled - self.last.at.travelled
        apart_along = max(now.near - (was.far - moved), was.near - moved - now.far)
        # A vehicle may hide the middle of a crossing that was seen whole.
        apart_across = min(max(now.left - each.right, each.left - now.right) for each in (was, self.widest))
        widths = sorted([was.right - was.left, now.right - now.left])
        both = {kinds[now.label], kinds[self.label]}
        # A stop line runs right along a crossing. Seen alone, it may be that crossing from afar.
        if "line" in both and len(both) > 1 and self.last.look == seen.look:
            return None
        are_symbols = both == {"symbol"}
        # An arrow may lie inside a junction box. The last tip of a symbol has neither its width nor its class.
        is_alike = now.label == self.label or widths[1] < 2.5 * widths[0] + 0.5 or (are_symbols and not now.is_whole)
        # The vehicle's speed is a little wrong, and distant rows span more road.
        if (
            not is_alike
            or apart_along > 0.3 + 0.06 * now.near + _SPEED_ERROR[seen.at.has_scale] * moved
            or apart_across > _SIDEWAYS_SLACK + 0.08 * moved
        ):
            return None
        across = abs(now.left + now.right - was.left - was.right) / 2
        if across > _NEXT_LANE and are_symbols:
            return None
        # A trail that was last seen long ago fits by chance, and must not take a marking from one that has followed it.
        return abs(now.near - was.near + moved) + 2 * across + 2 * (now.label != self.label) + moved / 4


def follow(looks: Iterable[tuple[Viewpoint, list[Sighting]]], kinds: Mapping[str, str]) -> Iterator[Trail]:
    """Gives each trail once it is passed. Not every one `is_marking`. `kinds` has each class's."""
    trails: list[Trail] = []
    for number, (at, sightings) in enumerate(looks):
        passed = [t for t in trails if at.travelled > t.last.at.travelled + t.last.sighting.far + _FORGOTTEN_AFTER]
        yield from passed
        trails = [trail for trail in trails if not any(trail is other for other in passed)]
        # The widest piece first, and lines across the road last.
        for sighting in sorted(sightings, key=lambda each: (kinds[each.label] == "line", each.left - each.right)):
            seen = Seen(at, number, sighting)
            fitting = [(misfit, trail) for trail in trails if (misfit := trail.misfit(seen, kinds)) is not None]
            if not fitting:
                trails.append(Trail(seen, seen, sighting))
            (min(fitting, key=lambda pair: pair[0])[1] if fitting else trails[-1]).add(seen)
    yield from trails
