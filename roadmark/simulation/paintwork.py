"""The paint of a simulated three-lane road: its lines and markings, how worn they are, and what a year does to them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from roadmark.simulation.road_scene import LANE_WIDTH

_SYMBOLS = ("SA", "LA", "RA", "SLA", "SRA", "DM", "SL", "BL", "CL")
_WEARS = ((0.0, 0.08), (0.32, 0.48), (0.72, 0.85))  # well within each grade
_JUNCTION_WIDTH = 22.0
_STYLES = {  # by line, from the left edge to the right
    0: [("solid", "white"), ("solid", "yellow")],
    1: [("dashed", "white"), ("dashed", "white"), ("solid", "white"), ("double", "yellow"), ("double", "white")],
    2: [("dashed", "white"), ("dashed", "white"), ("solid", "white")],
    3: [("solid", "white")],
}


@dataclass(frozen=True)
class PaintedMarking:
    label: str
    distance: float  # of its middle, along the road
    offset: float  # to the right of the road's middle
    wear: float = 0.0


@dataclass(frozen=True)
class PaintedLine:
    number: int  # from 0 at the left edge to 3 at the right
    start: float
    end: float
    pattern: str
    colour: str
    wear: float

    @property
    def offset(self) -> float:
        return (self.number - 1.5) * LANE_WIDTH


@dataclass(frozen=True)
class Paintwork:
    length: float
    lines: tuple[PaintedLine, ...]
    markings: tuple[PaintedMarking, ...]
    junctions: tuple[tuple[float, float], ...]  # where side roads join, and no line is painted

    @classmethod
    def random(cls, length: float, seed: int) -> "Paintwork":
        rng, lines, markings = np.random.default_rng([seed, 10]), [], []
        junctions = tuple((at, at + _JUNCTION_WIDTH) for at in _places(length - 60, 200, 450, rng))
        for number, styles in _STYLES.items():
            for start, end in np.reshape([-20, *np.ravel(junctions), length + 100], (-1, 2)).tolist():
                style, cuts = styles[rng.integers(len(styles))], _places(end - start - 50, 60, 200, rng)
                for begin, finish in zip([0, *cuts], [*cuts, end - start], strict=True):
                    lines.append(PaintedLine(number, start + begin, start + finish, *style, _wear(rng)))
        for at in _places(length - 25, 30, 70, rng):
            if all(not start - 14 < at < end + 6 for start, end in junctions):
                offset = float(rng.integers(-1, 2)) * LANE_WIDTH
                markings.append(PaintedMarking(str(rng.choice(_SYMBOLS)), at, offset, _wear(rng)))
        markings += [PaintedMarking("PC", start - 5, 0, _wear(rng)) for start, _ in junctions]
        return cls(length, tuple(lines), tuple(sorted(markings, key=lambda each: each.distance)), junctions)

    def a_year_on(self, seed: int) -> "Paintwork":
        """Some paint has worn by a grade, some is repainted, and a few markings are new or gone."""
        rng = np.random.default_rng([seed, 11])

        def aged(wear: float) -> float:
            grade = int(np.searchsorted([low for low, _ in _WEARS], wear, "right")) - 1
            chance = rng.random()
            return wear if chance < 0.5 else _wear(rng, 0 if grade == 2 or (grade and chance < 0.7) else grade + 1)

        markings = [replace(each, wear=aged(each.wear)) for each in self.markings if rng.random() > 0.15]
        markings += [
            PaintedMarking(str(rng.choice(_SYMBOLS)), (one.distance + other.distance) / 2, one.offset)
            for one, other in zip(self.markings, self.markings[1:], strict=False)
            if 45 < other.distance - one.distance < 70 and "PC" not in (one.label, other.label) and rng.random() < 0.35
        ]
        lines = tuple(replace(line, wear=aged(line.wear)) for line in self.lines)
        return replace(self, lines=lines, markings=tuple(sorted(markings, key=lambda each: each.distance)))

    def line_at(self, number: int, distance: float) -> PaintedLine | None:
        return next((each for each in self.lines if each.number == number and each.start <= distance < each.end), None)


def _wear(rng: Generator, grade: int | None = None) -> float:
    return float(rng.uniform(*_WEARS[rng.choice(3, p=(0.55, 0.25, 0.2)) if grade is None else grade]))


def _places(length: float, nearest: float, furthest: float, rng: Generator) -> list[float]:
    places = rng.uniform(nearest, furthest, int(max(0, length) / nearest) + 1).cumsum().round()
    return [place for place in places.tolist() if place < length]
