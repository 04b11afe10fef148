"""Sums up readings by segment of road, and judges each against the user's minimum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, pairwise

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.retroreflection.calibration import Fit
from roadmark.survey.condition.lines import LineStretch
from roadmark.survey.gps.chainage import MILE, Chainage
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.pictures import Source

_PLACE_LENGTH = 8.0  # metres. Readings within it count as one place, however long the vehicle stood there
_RATIO_UNCERTAINTY, _RL_UNCERTAINTY = 0.02, 0.15  # the second stands in for a calibration that is not at hand
_METRIC_INTERVALS = (50, 100, 200, 250, 500, 1000, 2000, 5000, 10_000)
_MILE_INTERVALS = tuple(MILE * miles for miles in (0.05, 0.1, 0.25, 0.5, 1, 2, 5))
_WELL_COVERED = 0.8
_MANY_PLACES = 6
# A run of more segments than this with no data becomes one, as does any run on a route with very many.
_LONGEST_EMPTY_RUN, _MANY_SEGMENTS = 100, 20_000
_MOST_UNSEEN = 2 / 3  # of a segment, in one piece. Readings bunched in the rest do not speak for it


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    MEASURED = "measured"  # there is no minimum
    NO_DATA = "no data"


@dataclass(frozen=True)
class Criteria:
    min_ratio: float | None = None
    min_rl: float | None = None
    fit: Fit | None = None
    uncertainty: float | None = None  # relative; the part that more readings do not reduce
    min_readings: int = 3
    has_ratios: bool = True  # or some readings are another instrument's RL

    def __post_init__(self) -> None:
        if self.min_ratio is not None and self.min_rl is not None:
            raise RoadmarkError("give the minimum as a ratio or as RL, not both")
        if self.min_rl and (fit := self.fit) and fit.rl((self.min_rl - fit.intercept) / fit.slope) is None:
            low, high = (fit.slope * ratio + fit.intercept for ratio in (fit.lowest_ratio, fit.highest_ratio))
            raise RoadmarkError(
                f"the calibration covers RL from {low:.0f} to {high:.0f}, so it cannot judge {self.min_rl:g}"
            )

    @property
    def uses_rl_column(self) -> bool:
        return not self.has_ratios or (self.min_rl is not None and self.fit is None)

    def is_below(self, segment: "Segment") -> bool:
        """By its mean alone."""
        if self.min_rl is None:
            return (segment.mean_ratio or math.inf) < (self.min_ratio or 0)
        return (segment.mean_rl or math.inf) < self.min_rl

    @property
    def systematic(self) -> float:
        usual = _RL_UNCERTAINTY if self.uses_rl_column else _RATIO_UNCERTAINTY
        return usual if self.uncertainty is None else self.uncertainty


@dataclass(frozen=True)
class PlacedReadings:
    """One line's frames, in order of distance along the route. Numbers are NaN where a frame gave none."""

    side: str
    distances: Values
    ratios: Values
    rls: Values

    @property
    def is_read(self) -> Values:
        return np.asarray(np.isfinite(self.ratios) | np.isfinite(self.rls))


@dataclass(frozen=True)
class Segment:
    start: float  # metres along the route
    end: float
    leg: int  # counts up each time that the vehicle turns back, or another drive begins
    side: str
    frames: int
    readings: int
    result: Result = Result.NO_DATA
    mean_ratio: float | None = None
    sd_ratio: float | None = None
    mean_rl: float | None = None
    uncertainty: float | None = None  # at 95%, in the minimum's unit


@dataclass(frozen=True)
class Stretch:
    """To repaint: neighbouring segments that failed, or a line that is visibly bad."""

    start: float
    end: float
    side: str
    readings: int
    mean_ratio: float | None
    mean_rl: float | None
    line: LineStretch | None = None  # if it is listed for its wear
    picture: str = ""  # a JPEG in base64
    source: Source | None = None


def segment_readings(line: PlacedReadings, route: Route, chainage: Chainage, criteria: Criteria) -> list[Segment]:
    cuts, is_usable = chainage.cuts(route), line.is_read
    distances, ratios, rls = line.distances[is_usable], line.ratios[is_usable], line.rls[is_usable]
    frames, readings = (np.r_[0, np.searchsorted(at, cuts[1:-1]), len(at)] for at in (line.distances, distances))
    legs = np.searchsorted(route.leg_starts, (cuts[:-1] + cuts[1:]) / 2, "right") + 1

    def unjudged(first: int, end: int) -> Segment:
        seen, read = (int(before[end] - before[first]) for before in (frames, readings))
        return Segment(float(cuts[first]), float(cuts[end]), int(legs[first]), line.side, seen, read)

    judged = {}
    for index in np.flatnonzero(np.diff(readings) >= max(criteria.min_readings, 1)).tolist():
        own = slice(readings[index], readings[index + 1])
        places = _places(distances[own], min(_PLACE_LENGTH, chainage.interval / 10))
        if places[-1] + 1 >= criteria.min_readings:
            means = (np.bincount(places, values[own]) / np.bincount(places) for values in (ratios, rls))
            segment = _judged(unjudged(index, index + 1), next(means), next(means), criteria)
            unseen = np.diff([segment.start, *distances[own], segment.end]).max() / max(segment.end - segment.start, 1)
            if segment.result in (Result.PASS, Result.FAIL) and unseen > _MOST_UNSEEN and places[-1]:
                segment = replace(segment, result=Result.INCONCLUSIVE)
            judged[index] = segment
    segments = []
    runs = {0, len(legs), *(np.flatnonzero(np.diff(legs)) + 1).tolist(), *judged, *(index + 1 for index in judged)}
    for first, end in pairwise(sorted(runs)):
        if end - first > (1 if len(legs) > _MANY_SEGMENTS else _LONGEST_EMPTY_RUN):
            segments.append(unjudged(first, end))
        else:
            segments += [judged.get(index) or unjudged(index, index + 1) for index in range(first, end)]
    return segments


def stretches_to_repaint(segments: Sequence[Segment]) -> list[Stretch]:
    """Worst first."""
    stretches = []
    for (result, side, _), neighbours in groupby(segments, lambda segment: (segment.result, segment.side, segment.leg)):
        if result == Result.FAIL:
            run = list(neighbours)
            means = np.array([(segment.mean_ratio, segment.mean_rl) for segment in run], float)
            ratio, rl = map(_if_known, np.average(means, axis=0, weights=[each.end - each.start for each in run]))
            stretches.append(Stretch(run[0].start, run[-1].end, side, sum(each.readings for each in run), ratio, rl))
    has_ratios = all(stretch.mean_ratio for stretch in stretches)
    return sorted(stretches, key=lambda stretch: (stretch.mean_ratio if has_ratios else stretch.mean_rl) or 0)


def _if_known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def suggest_interval(lines: Sequence[PlacedReadings], chainage: Chainage, min_readings: int) -> float | None:
    """A longer interval, if most of the segments that the camera saw have too few readings at this one."""

    def is_well_covered(interval: float) -> bool:
        counts: list[int] = []
        for line in lines:
            read = line.distances[line.is_read]
            places = read[np.unique(_places(read, min(_PLACE_LENGTH, interval / 10)), return_index=True)[1]]
            seen = np.unique(line.distances // interval).astype(int)
            counts += np.bincount((places // interval).astype(int), minlength=seen.max(initial=0) + 1)[seen].tolist()
        return bool(counts) and bool(np.mean(np.array(counts) >= min_readings) >= _WELL_COVERED)

    longer = [
        each for each in (_MILE_INTERVALS if chainage.in_miles else _METRIC_INTERVALS) if each > chainage.interval
    ]
    return None if is_well_covered(chainage.interval) else next(filter(is_well_covered, longer), None)


def _places(distances: Values, length: float) -> Values:
    """Numbers the readings, giving one number to those that follow within `length` of the first."""
    numbers, number, start = [], -1, -math.inf
    for distance in distances.tolist():
        if distance - start >= length:
            number, start = number + 1, distance
        numbers.append(number)
    return np.array(numbers, int)


def _judged(segment: Segment, ratios: Values, rls: Values, criteria: Criteria) -> Segment:
    """From the means at each place."""
    mean, fit = float(ratios.mean()), criteria.fit
    mean_rl = fit.rl(mean) if fit else float(rls.mean()) if np.isfinite(rls).all() else None
    sd = _if_known(ratios.std(ddof=1)) if len(ratios) > 1 else None
    segment = replace(segment, mean_ratio=_if_known(mean), sd_ratio=sd, mean_rl=mean_rl)
    if criteria.uses_rl_column and mean_rl is None:
        # Some readings lie outside their calibration, and they may well be the worst.
        return replace(segment, result=Result.INCONCLUSIVE)
    values = rls if criteria.uses_rl_column else ratios
    value, margin = float(values.mean()), math.hypot(_sampling_error(values), criteria.systematic * values.mean())
    if fit and criteria.min_rl is not None:
        # Only compared and never shown, since it may lie beyond the calibration's range, though the minimum does not.
        value, margin = fit.slope * value + fit.intercept, math.hypot(fit.slope * margin, 2 * fit.error)
    minimum = criteria.min_ratio if criteria.min_rl is None else criteria.min_rl
    if minimum is None:
        result = Result.MEASURED
    else:
        result = (
            Result.INCONCLUSIVE if abs(value - minimum) <= margin else Result.PASS if value > minimum else Result.FAIL
        )
    return replace(segment, result=result, uncertainty=margin)


def _sampling_error(values: Values) -> float:
    """Of the mean, at 95%.

    Where there are enough places, their scatter is taken from neighbour to neighbour. A worn patch is then no doubt
    about the mean, as it would be in their standard deviation, where the worse the wear, the less it could fail.
    """
    if len(values) < 2:
        return 0.0
    variance = np.mean(np.diff(values) ** 2) / 2 if len(values) >= _MANY_PLACES else values.var(ddof=1)
    return student_t(len(values) - 1) * math.sqrt(variance / len(values))


def student_t(degrees: int) -> float:
    """For a 95% interval. From a table, since SciPy would be a quarter of the slim install."""
    table = {math.inf: 1.96, 20: 2.086, 10: 2.228, 7: 2.365, 5: 2.571, 4: 2.776, 3: 3.182, 2: 4.303, 1: 12.706}
    return float(np.interp(1 / degrees, 1 / np.array(list(table)), list(table.values())))
