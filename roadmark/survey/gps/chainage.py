"""How places along a route are numbered, and cut into segments."""

import re
from dataclasses import dataclass

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route

MILE = 1609.344
MAX_SEGMENTS = 2_000_000
_UNITS = {"": 1.0, "m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": MILE, "mile": MILE, "miles": MILE}
_SHORTEST = 0.5  # metres; a shorter remainder joins its neighbour


def parse_length(length: str | float) -> tuple[float, bool]:
    """Metres from `250`, `1.2km`, `12+400` or `0.1mi`, and whether it was given in miles or feet."""
    text = re.sub(r"^(\d+)\+(?=\d{3}\b)", r"\1", str(length).strip().lower())
    if (
        not (match := re.fullmatch(r"(-?(?:\d+[.]?\d*|[.]\d+|0,\d+|\d+,\d\d?))\s*([a-z]*)", text))
        or match[2] not in _UNITS
    ):
        raise RoadmarkError(f"{length!r} is not a length such as 250, 1.2km or 0.1mi")
    return float(match[1].replace(",", ".")) * _UNITS[match[2]], match[2] in ("ft", "mi", "mile", "miles")


@dataclass(frozen=True)
class Chainage:
    start: float = 0.0  # metres, at the track's first point
    decreasing: bool = False  # the drive ran against the numbering
    interval: float = 100.0
    in_miles: bool = False

    def at(self, distance: float) -> float:
        return self.start - distance if self.decreasing else self.start + distance

    def text(self, metres: float) -> str:
        return f"{metres / MILE:.4g} mi" if self.in_miles else f"{metres:,.0f} m"

    def cuts(self, route: Route) -> Values:
        """The distances along the route at which segments meet: round chainages, and where a leg begins."""
        if not self.interval >= 1 or route.length / self.interval > MAX_SEGMENTS:
            raise RoadmarkError(f"the interval must be at least 1 m, and give at most {MAX_SEGMENTS:,} segments")
        first = (self.start if self.decreasing else -self.start) % self.interval
        marks = np.sort(np.concatenate([[0], np.arange(first, route.length, self.interval), route.leg_starts]))
        inner = marks[1:][(np.diff(marks) > _SHORTEST) & (marks[1:] < route.length - _SHORTEST)]
        return np.concatenate([[0], inner, [route.length]])
