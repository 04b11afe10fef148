"""The shapes of CeyMo's classes, in metres: x across the lane from its middle, y ahead from the near end."""

from dataclasses import dataclass
from functools import cache

import shapely
from shapely import affinity

from roadmark.core.taxonomy import CEYMO

Stroke = list[tuple[float, float]]

# Letters as strokes in a unit square.
_LETTERS: dict[str, list[Stroke]] = {
    "A": [[(0, 0), (0.5, 1), (1, 0)], [(0.2, 0.35), (0.8, 0.35)]],
    "B": [[(0, 0.5), (1, 0.6), (1, 0.9), (0, 1), (0, 0), (1, 0.1), (1, 0.4), (0, 0.5)]],
    "E": [[(1, 1), (0, 1), (0, 0), (1, 0)], [(0, 0.5), (0.8, 0.5)]],
    "L": [[(0, 1), (0, 0), (1, 0)]],
    "N": [[(0, 0), (0, 1), (1, 0), (1, 1)]],
    "O": [[(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]],
    "S": [[(1, 1), (0, 1), (0, 0.5), (1, 0.5), (1, 0), (0, 0)]],
    "U": [[(0, 1), (0, 0), (1, 0), (1, 1)]],
    "W": [[(0, 1), (0.2, 0), (0.5, 0.6), (0.8, 0), (1, 1)]],
}
_ROAD_HALF_WIDTH = 4.8


@dataclass(frozen=True)
class Stencil:
    paint: shapely.Geometry
    outline: shapely.Polygon  # what CeyMo's labels would enclose


@cache
def stencil(label: str) -> Stencil:
    if label in ("RA", "SRA"):
        mirrored = affinity.scale(stencil(str(CEYMO[label].mirror_image)).paint, -1, 1, origin=(0, 0))
        return Stencil(mirrored, mirrored)
    paint = _PAINTERS[label]()
    return Stencil(paint, paint if label in ("SA", "LA", "SLA") else paint.convex_hull)


def _strokes(strokes: list[Stroke], width: float) -> shapely.Geometry:
    return shapely.MultiLineString(strokes).buffer(width / 2, cap_style="square", join_style="mitre", mitre_limit=2)


def _straight_arrow() -> shapely.Geometry:
    return shapely.box(-0.12, 0, 0.12, 2.9) | shapely.Polygon([(-0.4, 2.8), (0.4, 2.8), (0, 4.6)])


def _left_turn(start: float) -> shapely.Geometry:
    bend = shapely.Polygon([(0.12, start), (0.12, start + 0.8), (-0.6, start + 1.5), (-0.6, start + 0.7)])
    head = shapely.Polygon([(-0.55, start + 0.1), (-0.55, start + 2.1), (-1.0, start + 1.2)])
    return shapely.box(-0.12, 0, 0.12, start + 0.5) | bend | head


def _diamond() -> shapely.Geometry:
    outer = shapely.Polygon([(0, 0), (0.65, 1.3), (0, 2.6), (-0.65, 1.3)])
    return outer - affinity.scale(outer, 0.6, 0.6)


def _crossing() -> shapely.Geometry:
    return shapely.union_all([shapely.box(x - 0.28, 0, x + 0.28, 3) for x in range(-4, 5)])


def _junction_box() -> shapely.Geometry:
    box = shapely.box(-_ROAD_HALF_WIDTH, 0, _ROAD_HALF_WIDTH, 6)
    hatching: list[Stroke] = [[(x, 0), (x + lean, 6)] for x in range(-12, 13, 2) for lean in (-6, 6)]
    return (_strokes(hatching, 0.13) & box) | (box - box.buffer(-0.18))


def _text(*lines: str) -> shapely.Geometry:
    strokes = [
        [((column - len(line) / 2 + 0.15 + 0.65 * x) * 0.62, 0.75 * row + 0.5 * y) for x, y in stroke]
        for row, line in enumerate(reversed(lines))
        for column, letter in enumerate(line)
        for stroke in _LETTERS[letter]
    ]
    return affinity.scale(_strokes(strokes, 0.11), 1, 3.2, origin=(0, 0))


def _bicycle() -> shapely.Geometry:
    wheels = [shapely.Point(x, 0.26).buffer(0.26).exterior.buffer(0.035) for x in (-0.42, 0.42)]
    frame = _strokes(
        [[(-0.42, 0.26), (-0.2, 0.62), (0.28, 0.62), (0, 0.26), (-0.42, 0.26)], [(0.42, 0.26), (0.24, 0.78)]],
        0.07,
    )
    return affinity.scale(shapely.union_all([*wheels, frame]), 1, 2.6, origin=(0, 0))


_PAINTERS = {
    "SA": _straight_arrow,
    "LA": lambda: _left_turn(2.2),
    "SLA": lambda: _straight_arrow() | _left_turn(0.6),
    "DM": _diamond,
    "PC": _crossing,
    "JB": _junction_box,
    "SL": lambda: _text("SLOW"),
    "BL": lambda: _text("BUS", "LANE"),
    "CL": _bicycle,
}
