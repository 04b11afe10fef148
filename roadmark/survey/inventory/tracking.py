"""Follows markings from frame to frame along the road, and tells them from flicker."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from roadmark.survey.inventory.sightings import Sighting

_MIN_LOOKS = 3
_MIN_PRESENCE = 0.4  # of the looks from its first sighting to its last
_MIN_EVIDENCE = 1.8  # the sum of its scores, whatever their class: a marking that is hard to name is still there
_MIN_APPROACH = 0.35  # paint comes as much closer as the vehicle travels. A reflection or a car ahead does not
_NEXT_LANE = 2.0  # metres to the side. Only areas, such as crossings, reach over several lanes
_SIDEWAYS_SLACK = 0.4  # metres
_FORGOTTEN_AFTER = 8.0  # metres past it


@dataclass(frozen=True)
class Seen:
    time: float
    travelled: float  # the vehicle's distance along the route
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
    looks: int = 0

    def add(self, seen: Seen) -> None:
        label = seen.sighting.label
        if seen.look != self.last.look or not self.looks:  # a marking in pieces has one vote in a frame
            self.votes.update({label: seen.sighting.score})
            self.looks, self.last = self.looks + 1, seen
            self.widest = max(self.widest, seen.sighting, key=lambda each: each.right - each.left)
            self.best[label] = max(self.best.get(label, seen), seen, key=lambda each: each.clarity)

    @property
    def label(self) -> str:
        return self.votes.most_common(1)[0][0]

    @property
    def confidence(self) -> float:
        """The mean score for its class, over the frames in which it was seen."""
        return self.votes[self.label] / self.looks

    def is_marking(self) -> bool:
        first, last = self.first, self.last
        approach = max(first.sighting.near - last.sighting.near, first.sighting.far - last.sighting.far)
        return (
            self.looks >= max(_MIN_LOOKS, _MIN_PRESENCE * (last.look - first.look + 1))
            and self.votes.total() >= _MIN_EVIDENCE
            and approach >= _MIN_APPROACH * (last.travelled - first.travelled)
        )

    def misfit(self, seen: Seen, areas: Collection[str]) -> float | None:
        """How far a sighting lies from where this marking should be by now; None if it is another."""
        was, now, moved = self.last.sighting, seen.sighting, seen.travelled - self.last.travelled
        apart_along = max(now.near - (was.far - moved), was.near - moved - now.far)
        # A vehicle may hide the middle of a crossing that was seen whole.
        apart_across = min(max(now.left - each.right, each.left - now.right) for each in (was, self.widest))
        widths = sorted([was.right - was.left, now.right - now.left])
        # An arrow may lie inside a junction box.
        is_alike = now.label == self.label or widths[1] < 2.5 * widths[0] + 0.5
        # The camera's height and the vehicle's speed are both a little wrong, and distant rows span more road.
        if (
            not is_alike
            or apart_along > 0.3 + 0.06 * now.near + 0.3 * moved
            or apart_across > _SIDEWAYS_SLACK + 0.08 * moved
        ):
            return None
        across = abs(now.left + now.right - was.left - was.right) / 2
        if across > _NEXT_LANE and now.label not in areas and self.label not in areas:
            return None
        return abs(now.near - was.near + moved) + 2 * across + 2 * (now.label != self.label)


def follow(looks: Iterable[tuple[float, float, list[Sighting]]], areas: Collection[str]) -> Iterator[Trail]:
    """Takes each look's time, distance along the route and sightings, and gives each marking once it is passed."""
    trails: list[Trail] = []
    for number, (time, travelled, sightings) in enumerate(looks):
        passed = [t for t in trails if travelled > t.last.travelled + t.last.sighting.far + _FORGOTTEN_AFTER]
        yield from filter(Trail.is_marking, passed)
        trails = [trail for trail in trails if not any(trail is other for other in passed)]
        for sighting in sorted(sightings, key=lambda each: each.left - each.right):  # the widest piece first
            seen = Seen(time, travelled, number, sighting)
            fitting = [(misfit, trail) for trail in trails if (misfit := trail.misfit(seen, areas)) is not None]
            if not fitting:
                trails.append(Trail(seen, seen, sighting))
            (min(fitting, key=lambda pair: pair[0])[1] if fitting else trails[-1]).add(seen)
    yield from filter(Trail.is_marking, trails)
