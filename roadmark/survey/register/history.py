"""What has become of a line or a marking, from the passes that showed its place."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean

from roadmark.core.markings import condition_of

_VISIT = 12 * 3600  # seconds, within which passes show the same paint
_SEASON = 60 * 86400  # a pass that only repeats a recent one does not hide the change since the one before
_LEAP = 0.4  # more than any two cameras differ by, and more than traffic wears off in a season
_FRESH = 0.1  # the most wear that paint of this season shows
# By how much two passes measure the same paint apart. It grows with the wear, as remains differ from camera to camera.
_NOISE, _NOISE_GROWTH = 0.06, 0.6
_WITHIN_GRADE = 0.25  # the least change that counts if the grade stays
_FAINT = 0.5  # paint that is so worn is overlooked in one pass out of four


@dataclass(frozen=True)
class Visit:
    """A pass that saw the paint, or bare road in its place."""

    time: float
    is_there: bool
    wear: float | None = None
    is_graded: bool = False  # by the reader, which overrules the day's other passes

    def __str__(self) -> str:
        state = "none" if not self.is_there else "unknown" if self.wear is None else f"{self.wear:.2f}"
        return f"{self.date}: {state}"

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.time, UTC):%Y-%m-%d}"


class History:
    def __init__(self, passes: Iterable[Visit]) -> None:
        """The paint must be there in one of them."""
        days: list[list[Visit]] = []
        for each in sorted(passes, key=lambda each: each.time):
            days += [[]] if not days or each.time - days[-1][-1].time > _VISIT else []
            days[-1].append(each)
        self.visits = [_merged(day) for day in days]
        self.sightings = sum(each.is_there for day in days for each in day)

    def __str__(self) -> str:
        return "; ".join(map(str, self.visits))

    @property
    def wear(self) -> float | None:
        """The latest that is known, since a drive at night says nothing against an earlier one."""
        return next((each.wear for each in reversed(self.visits) if each.wear is not None), None)

    @property
    def seen(self) -> list[Visit]:
        return [each for each in self.visits if each.is_there]

    @property
    def change(self) -> str:
        """`same` unless two passes show a change, and so also where there is only one."""
        visits = list(self.visits)
        if not visits[-1].is_there:
            if (self.wear or 0) < _FAINT or not visits[-2].is_there:
                return "gone"
            visits.pop()
        telling = [each for each in visits if each.wear is not None or not each.is_there]
        *earlier, now = telling if telling and telling[-1].is_there else [*telling, visits[-1]]
        for before in reversed(earlier):
            change = self._change(before, now)
            if change != "same" or now.time - before.time > _SEASON:
                return change
        return "same"

    def _change(self, before: Visit, now: Visit) -> str:
        if not before.is_there:
            if self.seen[0].time > before.time:
                return "new" if (now.wear or 0) < _FAINT else "same"
            return "repainted" if condition_of(now.wear) == "sound" else "same"
        if before.wear is None or now.wear is None:
            return "same"
        noise = _NOISE + _NOISE_GROWTH * min(before.wear, now.wear)
        if condition_of(before.wear) == condition_of(now.wear):
            noise = max(noise, _WITHIN_GRADE)
        is_soon = now.time - before.time <= _SEASON
        if now.wear - before.wear >= (max(noise, _LEAP) if is_soon else noise):
            return "worse"
        looks_new = now.wear <= _FRESH if is_soon else condition_of(now.wear) == "sound"
        least = noise if looks_new else _LEAP
        return "repainted" if before.wear - now.wear >= least else "same"


def _merged(day: list[Visit]) -> Visit:
    judged = [each for each in day if each.is_graded] or day
    wears = [each.wear for each in judged if each.wear is not None]
    return Visit(day[-1].time, any(each.is_there for each in day), round(fmean(wears), 3) if wears else None)
