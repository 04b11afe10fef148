"""From what the frames show of each bit of road to stretches of line, each with one pattern, colour and condition."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from roadmark.core.markings import LINE_COLOURS, PATTERNS, WEAR_LIMITS, condition_of
from roadmark.survey.condition.runs import median_filtered, runs_of, without_short_runs
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.lanes import CELL, NONE, SIDES, Cells
from roadmark.survey.inventory.pictures import Source

# In cells.
_SHORTEST, _SHORTEST_PATTERN, _SHORTEST_BEYOND = 3, 4, 10
_JUNCTION, CROSSROADS = 9, 18  # the longest gap in one line, and in both at once, that is no defect
_LONGEST_FADED = 100  # a longer gap is a road without that line
_WEATHER = 20  # night and rain last, so a frame that looks fine among blinded ones is not trusted
_FADING = 0.45  # the wear at a gap's ends which shows that the line has worn away


@dataclass(frozen=True)
class LineStretch:
    start: float  # metres along the route
    end: float
    side: str
    leg: int
    lane: int  # counts up with each lane change to the right
    pattern: str | None
    colour: str | None
    wear: float | None
    view: str  # seen; faded, if bare road was seen in its place; or hidden
    picture: str = ""  # a JPEG in base64
    source: Source | None = None

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def condition(self) -> str | None:
        return condition_of(self.wear)


@dataclass(frozen=True)
class SegmentLine:
    """The parts of one line's stretches that lie in one segment."""

    start: float
    end: float
    parts: list[LineStretch]

    @property
    def length(self) -> float:
        return sum(part.length for part in self.parts)

    def usual(self, attribute: str) -> str | None:
        lengths: Counter[str] = Counter()
        for part in self.parts:
            lengths.update({value: part.length} if (value := getattr(part, attribute)) else {})
        return lengths.most_common(1)[0][0] if lengths else None

    @property
    def wear(self) -> float | None:
        """The median by length, so that the grade is one which the line has. Unknown if most of it is."""
        judged = [(part.wear, part.length) for part in self.parts if part.wear is not None]
        if 2 * sum(length for _, length in judged) < self.length:
            return None
        wears, lengths = np.transpose(judged)
        return float(np.quantile(wears, 0.5, weights=lengths, method="inverted_cdf"))


def legs_of(distances: Values, route: Route) -> Values:
    return np.searchsorted(route.leg_starts, distances, "right") + 1


def unbroken(cells: Cells) -> Values:
    """Numbers the cells, with one number for those that follow each other."""
    return np.cumsum(np.abs(np.diff(cells.distances, prepend=-np.inf) - CELL) > CELL / 2)


def settled(cells: Cells, route: Route) -> Cells:
    """Without flicker, and with the lines that are hidden or have faded filled in."""
    known = np.ravel(route.known_stretches).searchsorted(cells.distances) % 2 == 1
    is_new = cells.distances > np.maximum.accumulate(np.append(-np.inf, cells.distances[:-1]))
    cells = cells.chosen(np.flatnonzero(known & is_new))
    parts = []
    for start, end in runs_of(unbroken(cells), legs_of(cells.distances, route)):
        part = cells.chosen(np.arange(start, end))
        share = np.convolve(part.is_blinded, np.ones(2 * _WEATHER + 1), "full")[_WEATHER:-_WEATHER]
        part.is_blinded |= share > 0.4 * min(len(part), 2 * _WEATHER + 1)
        part.is_clear[part.is_blinded], part.wear[part.is_blinded] = False, np.nan
        parts += [_settled_in_lane(part.chosen(np.arange(*run))) for run in runs_of(part.lanes)]
    return Cells.joined(parts or [cells])


def _settled_in_lane(cells: Cells) -> Cells:
    for slot in range(4):
        is_seen = cells.patterns[:, slot] != NONE
        least = _SHORTEST if slot in (1, 2) else _SHORTEST_BEYOND
        is_there = without_short_runs(is_seen, least) & (is_seen.sum() > 1)
        for values in (cells.patterns[:, slot], cells.colours[:, slot]):
            # What is left of a bad solid line looks like dashes, and its colour is pale.
            is_telling = is_seen & ~(cells.wear[:, slot] >= _FADING)
            is_telling = is_telling if is_telling.sum() >= _SHORTEST_PATTERN else is_seen
            values[:] = _nearest(without_short_runs(values[is_telling], _SHORTEST_PATTERN), is_telling)
            values[~is_there] = NONE
        wear = cells.wear[:, slot]
        wear[is_there & ~is_seen] = _nearest(wear[is_seen], is_seen)[is_there & ~is_seen]
        wear[:] = median_filtered(np.where(is_there, wear, np.nan), 2)
    has_none = (cells.patterns[:, 1:3] == NONE).all(axis=1)
    for slot in (1, 2):
        _fill_gaps(cells, slot, has_none)
    return cells


def _nearest(values: Values, is_given: Values) -> Values:
    """For each place, the nearest of the values that are given."""
    if not len(given := np.flatnonzero(is_given)):
        return np.full(len(is_given), NONE)
    return values[np.searchsorted((given[1:] + given[:-1]) / 2, np.arange(len(is_given)))]


def _fill_gaps(cells: Cells, slot: int, has_none: Values) -> None:
    """A line goes on behind traffic, with its wear unknown, and where it has faded, with all of its paint lost."""
    patterns, colours, wear = (each[:, slot] for each in (cells.patterns, cells.colours, cells.wear))
    for start, end in runs_of(patterns == NONE):
        if patterns[start] != NONE or start == 0 or end == len(cells) or end - start > _LONGEST_FADED:
            continue
        is_clear = without_short_runs(cells.is_clear[start:end, 2 * slot - 1], _SHORTEST_PATTERN)
        ends = wear[max(0, start - _SHORTEST) : start], wear[end : end + _SHORTEST]
        is_fading = all((each >= _FADING).sum() > 1 for each in ends)
        longest = CROSSROADS if has_none[start:end].mean() > 0.7 else _JUNCTION
        if is_clear.mean() > 0.5 and end - start <= longest and not is_fading:
            continue
        for values in (patterns, colours):
            values[start:end] = np.where(np.arange(start, end) < (start + end) / 2, values[start - 1], values[end])
        wear[start:end] = np.where(is_clear, 1, np.nan)


def stretches_of(cells: Cells, route: Route) -> list[LineStretch]:
    """By side, and then along the route."""
    legs, stretches = legs_of(cells.distances, route), []
    for slot, side in enumerate(SIDES, 1):
        patterns, colours, wear = (each[:, slot] for each in (cells.patterns, cells.colours, cells.wear))
        for first, last in runs_of(unbroken(cells), legs, cells.lanes, patterns, colours):
            for start, end, usual in _graded(wear[first:last]) if patterns[first] != NONE else ():
                start, end = first + start, first + end
                is_hidden = usual is None and not cells.is_blinded[start:end].any()
                stretches.append(
                    LineStretch(
                        float(cells.distances[start] - CELL / 2),
                        min(float(cells.distances[end - 1] + CELL / 2), route.length),
                        *(side, int(legs[start]), int(cells.lanes[start])),
                        *(PATTERNS[patterns[start]], LINE_COLOURS[colours[start]], usual),
                        view="hidden" if is_hidden else "faded" if usual == 1 else "seen",
                    )
                )
    return stretches


def _graded(wear: Values) -> Iterator[tuple[int, int, float | None]]:
    """Runs of one grade, each with its usual wear."""
    grades = np.where(np.isnan(wear), NONE, np.digitize(wear, WEAR_LIMITS))
    smooth = without_short_runs(grades, _SHORTEST)
    for start, end in runs_of(smooth):
        own = wear[start:end][grades[start:end] == smooth[start]]
        yield start, end, None if smooth[start] == NONE else round(float(np.median(own)), 3)


def by_segment(stretches: Sequence[LineStretch], cuts: Values) -> list[SegmentLine]:
    """A lane change in a segment gives it two rows for a side, since they are two lines."""
    parts = [
        (index, replace(each, start=max(each.start, cuts[index]), end=min(each.end, cuts[index + 1])))
        for each in stretches
        for index in range(bisect_right(cuts, each.start) - 1, min(bisect_left(cuts, each.end), len(cuts) - 1))
    ]
    rows = []
    for (index, _), in_segment in groupby(parts, lambda pair: (pair[0], pair[1].side)):
        lines = [list(own) for _, own in groupby((part for _, part in in_segment), lambda part: part.lane)]
        ends = [cuts[index], *(line[0].start for line in lines[1:]), cuts[index + 1]]
        rows += [SegmentLine(float(ends[n]), float(ends[n + 1]), line) for n, line in enumerate(lines)]
    return rows


def bad_stretches(stretches: Sequence[LineStretch]) -> list[LineStretch]:
    """Worst first. Those that touch are one job, whatever their patterns."""
    jobs: list[LineStretch] = []
    for each in (each for each in stretches if each.condition == "bad"):
        last = jobs[-1] if jobs else None
        if last and (last.side, last.leg, last.lane, last.end) == (each.side, each.leg, each.lane, each.start):
            wear = np.average([last.wear or 0, each.wear or 0], weights=[last.length, each.length])
            longer = max(jobs.pop(), each, key=lambda stretch: stretch.length)
            each = replace(longer, start=last.start, end=each.end, wear=round(float(wear), 3))
        jobs.append(each)
    return sorted(jobs, key=lambda job: (-(job.wear or 0), -job.length))
