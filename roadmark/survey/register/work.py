"""What to repaint, and its cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.markings import LINE_COLOURS, PATTERNS, condition_of
from roadmark.core.taxonomy import KNOWN
from roadmark.survey.register.lines import RegisteredLine
from roadmark.survey.register.markings import RegisteredMarking
from roadmark.survey.register.rates import Rate, Rates


@dataclass(frozen=True)
class Job:
    paint: RegisteredLine | RegisteredMarking
    kind: str
    length: float | None  # metres: of a line, or of a marking across the road
    area: float | None  # square metres
    rate: Rate | None

    @property
    def cost(self) -> float | None:
        if self.rate is None or self.rate.price is None or self.rate.unit is None:
            return None
        quantity = {"m": self.length, "m2": self.area, "each": 1}[self.rate.unit]
        return None if quantity is None else round(quantity * self.rate.price, 2)


def name_of(marking: RegisteredMarking) -> str:
    """A survey's own name stands, as a user's `SL` need not be slow."""
    if marking.label == marking.row["label"]:
        return str(marking.row.get("name") or marking.label)
    return KNOWN[marking.label].description if marking.label in KNOWN else marking.label


def work_list(
    lines: Sequence[RegisteredLine], markings: Sequence[RegisteredMarking], rates: Rates | None, notes: list[str]
) -> list[Job]:
    """All that is bad and not gone, worst first."""
    jobs = []
    for line in filter(_is_due, lines):
        rate = rates.first_of(_line_kinds(line.pattern, line.colour)) if rates else None
        if rates and rate and rate.price is not None and rate.unit != "m":
            raise RoadmarkError(f"{rates.path}: {rate.kind!r} needs a rate per m, as a line's width is not measured")
        jobs.append(Job(line, f"{line.pattern} {line.colour} line", line.length, None, rate))
    for marking in filter(_is_due, markings):
        rate = rates.first_of(_marking_kinds(marking.label, name_of(marking))) if rates else None
        width, area = (_number(marking.row.get(name)) for name in ("width_m", "area_m2"))
        is_by_length = rate.unit == "m" if rate and rate.unit else marking.label in KNOWN.names_of_kind("line")
        jobs.append(Job(marking, name_of(marking), width if is_by_length else None, area, rate))
    if rates:
        names = [(each.label, name_of(each)) for each in markings] + [(each.name, each.description) for each in KNOWN]
        kinds = [kind for pair in set(names) for kind in _marking_kinds(*pair)]
        kinds += [kind for pair in product(PATTERNS, LINE_COLOURS) for kind in _line_kinds(*pair)]
        if unknown := rates.other_than(kinds):
            notes.append(f"{rates.path.name} has rates for {first_few(unknown, 10)}, but there is no such kind.")
        if unpriced := sorted({job.kind for job in jobs if job.cost is None}):
            notes.append(f"{rates.path.name} has no rate for {first_few(unpriced, 10)}, so the total leaves that out.")
    return sorted(jobs, key=lambda job: (-(job.paint.history.wear or 0), -(job.length or 0)))


def _is_due(paint: RegisteredLine | RegisteredMarking) -> bool:
    return condition_of(paint.history.wear) == "bad" and paint.history.change != "gone"


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) else None


def _line_kinds(pattern: str, colour: str) -> list[str]:
    """What a table of rates may call it, the closest first."""
    return [f"{pattern} {colour}", pattern, colour, "line"]


def _marking_kinds(label: str, name: str) -> list[str]:
    return [label, name, *(word for word in ("arrow", "crossing") if word in name), "marking"]
