"""Follows the lane lines across the vehicle's lane changes, and sums up what all frames show of each bit of road."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from roadmark.core.markings import LINE_COLOURS, PATTERNS, WEAR_LIMITS
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.free_space import OFFSETS
from roadmark.survey.inventory.sightings import LineSighting, Look

CELL = 5.0  # metres along the road
SIDES = ("left", "right")
PARTS = ("left lane", "left line", "own lane", "right line", "right lane")  # across the road
NONE = -1  # for a pattern or colour
LANE_WIDTH = 3.4

_WIDTHS = (1.6, 5.0)  # of a lane as it is measured, from a camera whose height is a guess
_FIT = 0.33  # lane widths by which a line may lie beside its place
_DRIFT = 0.12  # metres to the side for one ahead, at most
_CROSSED = 0.25  # metres that a line must lie on the other side, so that driving on it changes no lane
_LOST_AFTER = 25.0  # metres without a line
_DASH_GAP = 7.0  # metres
_OVERLOOKED = 0.85  # the wear that a frame stands for which shows bare road where others show a worn line
_DASHED_IF_WORN = 0.4  # what that vote counts, as holes can pass for gaps
_PRESENT = 0.4  # of the frames that show a cell, by weight
_SLOTS = (-1, 0, 1, 2)  # a line's number less the lane's


@dataclass
class Cells:
    """The road that was looked at, `CELL` by `CELL`. Its four lines are the own lane's, and the next to each side."""

    distances: Values  # of their middles, along the route
    times: Values  # at which the vehicle passed
    places: Values  # (n, 2) longitude and latitude
    lanes: Values  # counts up with each lane change to the right
    is_blinded: Values
    is_clear: Values  # (n, 5) by `PARTS`: bare road was seen there
    patterns: Values  # (n, 4) of `PATTERNS`, or NONE
    colours: Values  # (n, 4)
    wear: Values  # (n, 4); NaN where it is unknown

    def __len__(self) -> int:
        return len(self.distances)

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def chosen(self, indices: Values) -> "Cells":
        return Cells(*(getattr(self, each.name)[indices] for each in fields(self)))


class Lane(NamedTuple):
    """The one that is being driven."""

    number: int = 0
    middle: float = 0.0  # metres to the right of the camera
    width: float = LANE_WIDTH

    def at(self, offset: float) -> float:
        """The lane at so many metres to the right, as a fraction. It holds whatever the camera's height."""
        return self.number + (offset - self.middle) / self.width


class _Votes:
    """For one line in one cell."""

    def __init__(self) -> None:
        self.weight = self.judged = self.wear = self.bare = 0.0
        self.patterns, self.colours = dict.fromkeys(PATTERNS, 0.0), dict.fromkeys(LINE_COLOURS, 0.0)

    def add(self, line: LineSighting, weight: float) -> None:
        self.weight += weight
        is_doubtful = line.pattern == "dashed" and (line.wear or 0) > WEAR_LIMITS[0]
        self.patterns[line.pattern] += weight * (_DASHED_IF_WORN if is_doubtful else 1)
        self.colours[line.colour] += weight
        if line.wear is not None:
            self.judged, self.wear = self.judged + weight, self.wear + weight * line.wear

    def result(self, all_weight: float) -> list[float]:
        if not self.weight > _PRESENT * all_weight:
            return [NONE, NONE, math.nan]
        pattern, colour = (list(each.values()).index(max(each.values())) for each in (self.patterns, self.colours))
        if not self.judged > self.weight / 2:
            return [pattern, colour, math.nan]
        bare = self.bare if self.wear / self.judged > 2 * WEAR_LIMITS[0] else 0
        return [pattern, colour, (self.wear + _OVERLOOKED * bare) / (self.judged + bare)]


class _Cell:
    def __init__(self) -> None:
        self.weight = self.blinded = 0.0
        self.lines: dict[int, _Votes] = defaultdict(_Votes)  # by number
        self.clear: set[int] = set()  # twice a line's number; a lane lies between its lines


class LaneFollower:
    """Lines are numbered from left to right, and keep their numbers. A lane has that of its left line."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._lane, self._middle, self._width = 0, 0.0, LANE_WIDTH  # the middle is to the right of the camera
        self._travelled = self._saw_line = -math.inf
        self._open: dict[int, _Cell] = defaultdict(_Cell)
        self._passed = array("d")

    @property
    def lane(self) -> Lane:
        return Lane(self._lane, self._middle, self._width)

    def add(self, travelled: float, look: Look) -> None:
        self._close(before=travelled)
        self._steer(look.lines, travelled)
        numbered = dict(self._numbered(look.lines))
        clear = {
            2 * self._lane + 1 + half: look.bare_road[int(np.abs(OFFSETS - offset).argmin())]
            for half in range(-2, 3)
            if abs(offset := self._middle + half * (self._width / 2 - 0.1)) <= OFFSETS[-1]
        }
        first, last = look.ahead
        for index in range(int((travelled + first) / CELL), int((travelled + last) / CELL) + 1):
            near, far = max(first, index * CELL - travelled), min(last, (index + 1) * CELL - travelled)
            cell, weight = self._open[index], 1 / near - 1 / far  # as the rows of the picture that it takes
            cell.weight, cell.blinded = cell.weight + weight, cell.blinded + weight * look.is_blinded
            bare = {part for part, span in clear.items() if min(span[1], far) - max(span[0], near) >= 2}
            cell.clear |= bare
            for number in {self._lane, self._lane + 1} - set(numbered):
                cell.lines[number].bare += weight * (2 * number in bare)
            for number, line in numbered.items():
                # A line to the side comes into view later, and a dashed one may begin with a gap.
                slack = _DASH_GAP if line.pattern == "dashed" or number - self._lane not in (0, 1) else 0
                if line.near - slack < far and line.far > near:
                    cell.lines[number].add(line, weight)

    def cells(self) -> Cells:
        self._close(before=math.inf)
        table = np.frombuffer(self._passed).reshape(-1, 3 + len(PARTS) + 3 * len(_SLOTS))
        table = table[table[:, 0] < self._route.length + CELL / 2]
        distances, lanes, blinded = table[:, :3].T
        patterns, colours, wear = np.moveaxis(table[:, 3 + len(PARTS) :].reshape(-1, len(_SLOTS), 3), 2, 0)
        return Cells(
            distances,
            np.interp(distances, self._route.distances, self._route.times),
            self._route.place_at(distances),
            lanes.astype(int),
            blinded > 0,
            table[:, 3 : 3 + len(PARTS)] > 0,
            patterns.astype(np.int8),
            colours.astype(np.int8),
            wear.copy(),
        )

    def _close(self, before: float) -> None:
        for index in sorted(index for index in self._open if (index + 0.5) * CELL <= before):
            if not (cell := self._open.pop(index)).weight > 0:
                continue
            self._passed.extend([(index + 0.5) * CELL, self._lane, cell.blinded > cell.weight / 2])
            self._passed.extend(2 * self._lane + 1 + half in cell.clear for half in range(-2, 3))
            for slot in _SLOTS:
                self._passed.extend(cell.lines[self._lane + slot].result(cell.weight))

    def _steer(self, lines: Sequence[LineSighting], travelled: float) -> None:
        """Finds the lane's middle and width again, and notes if the vehicle has left it."""
        moved, self._travelled = min(travelled - self._travelled, _LOST_AFTER), travelled
        is_lost = travelled - self._saw_line > _LOST_AFTER
        middle = 0.0 if is_lost else self._middle
        left, right = (
            min((side * (line.offset - middle) for line in lines if side * (line.offset - middle) > 0.4), default=9)
            for side in (-1, 1)
        )
        places = sorted(((line.offset - middle) / self._width for line in lines), key=abs)
        # Twice as wide is two lanes, with the line between them missed.
        if _WIDTHS[0] < left + right < min(_WIDTHS[1], 1.5 * self._width):
            self._width += (left + right - self._width) * (1 if is_lost else min(1, moved / 10))
            shift = (right - left) / 2
        elif fits := [place % 1 - 0.5 for place in places if abs(place % 1 - 0.5) < _FIT and abs(place) < 2 - is_lost]:
            shift = fits[0] * self._width
        else:
            self._middle = middle
            return
        limit = math.inf if is_lost else _DRIFT * moved + 0.05
        self._middle, self._saw_line = middle + max(-limit, min(limit, shift)), travelled
        if abs(self._middle) > self._width / 2 + _CROSSED:
            way = -1 if self._middle > 0 else 1
            self._lane, self._middle = self._lane + way, self._middle + way * self._width

    def _numbered(self, lines: Sequence[LineSighting]) -> list[tuple[int, LineSighting]]:
        """Of two lines in one place, the one that comes nearer is the last."""
        places = [((line.offset - self._middle) / self._width + 0.5, line) for line in lines]
        return [
            (self._lane + round(place), line)
            for place, line in sorted(places, key=lambda pair: -pair[1].near)
            if abs(place - round(place)) < _FIT
        ]
