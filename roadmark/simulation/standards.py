"""Random markings in the proportions of US (MUTCD) and European (German, French, British) standards.

Shapes are in metres: x across the lane from its middle, y ahead from the near end. Each family spans the standards'
sizes, since crews' stencils differ from the drawings as much as the drawings do from each other.
"""

from functools import reduce

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from shapely import affinity

from roadmark.simulation.lettering import LETTERS, block_text
from roadmark.simulation.paint import Stencil

SYMBOLS = ("SA", "LA", "RA", "SLA", "SRA", "DM", "SL", "BL", "CL", "other_arrow", "word", "other")
ARROWS = (*SYMBOLS[:5], "other_arrow")
_WORDINGS = {"SL": ["SLOW"], "BL": ["BUS LANE", "BUS LANE", "LANE BUS"]}  # the US reads from near to far
_OTHER_WORDS = (
    *("STOP", "STOP", "STOP", "ONLY", "ONLY", "ONLY", "AHEAD", "XING", "PED", "KEEP", "CLEAR", "KEEP CLEAR", "YIELD"),
    *("TAXI", "BUS", "BUS", "SCHOOL", "SIGNAL", "EXIT", "LEFT", "TURN", "NO", "BUMP", "ZONE", "POZOR", "FIRE", "RXR"),
    *("BUS STOP", "NO ENTRY", "LOOK", "XING PED", "AHEAD STOP", "MPH"),
)


def standard_symbol(label: str, rng: Generator) -> Stencil:
    if label in _WORDINGS:
        return _words(str(rng.choice(_WORDINGS[label])), rng)
    if label in _DRAWN_APART:
        return _DRAWN_APART[label](rng)
    is_american = rng.random() < 0.6
    shaft = rng.uniform(0.2, 0.36) if is_american else rng.uniform(0.12, 0.24)
    length = rng.uniform(2.4, 4.2) if is_american else rng.uniform(3.5, 6)
    turn = _curved_turn if is_american or rng.random() < 0.3 else _angled_turn
    if label == "SA":
        paint = _straight(shaft, length, is_american, rng)
    elif label == "other_arrow":
        paint = _other_arrow(turn(shaft, length * rng.uniform(0.6, 0.85), rng), shaft, length, is_american, rng)
    elif label in ("LA", "RA"):
        paint = turn(shaft, length * rng.uniform(0.8, 1), rng)
    else:
        paint = _straight(shaft, length * 1.25, is_american, rng) | turn(shaft, length * rng.uniform(0.6, 0.8), rng)
    paint = affinity.translate(paint, -paint.centroid.x)
    if label in ("RA", "SRA"):
        paint = affinity.scale(paint, -1, 1, origin=(0, 0))
    outline = max(shapely.get_parts(paint), key=lambda part: part.area)
    if is_american and rng.random() < 0.25:  # the bridges of a stencil
        paint -= shapely.box(-9, at := rng.uniform(0.25, 0.6) * length, 9, at + 0.08)
    if label in ("SLA", "SRA") and rng.random() < 0.15:  # a branch that is not joined
        paint -= shapely.box(x := _shaft_side(paint, label), -1, x + (0.1 if label == "SRA" else -0.1), 0.8 * length)
    return Stencil(paint, outline)


def other_word(rng: Generator) -> Stencil:
    """Text or a number that is none of CeyMo's classes."""
    if (kind := rng.random()) < 0.25:
        return _words(str(5 * rng.integers(2, 17)), rng)
    made_up = "".join(rng.choice(list(LETTERS), rng.integers(2, 7)))
    word = _words(made_up if kind < 0.5 else str(rng.choice(_OTHER_WORDS)), rng)
    if rng.random() < 0.15:  # in a bay, as at a bus stop
        bay = word.paint.envelope.buffer(0.25, join_style="mitre")
        return Stencil(word.paint | (bay - bay.buffer(-0.12)), bay)
    return word


def _shaft_side(arrow: shapely.Geometry, label: str) -> float:
    left, _, right, _ = (arrow & shapely.box(-9, 0, 9, 0.1)).bounds
    return right if label == "SRA" else left


def _other_arrow(
    left_turn: shapely.Geometry, shaft: float, length: float, is_american: bool, rng: Generator
) -> shapely.Geometry:
    """Left and right, with or without straight on; a U-turn; or one that tells drivers to change lanes."""
    if (kind := rng.random()) < 0.5:
        both = left_turn | affinity.scale(left_turn, -1, 1, origin=(0, 0))
        return both | _straight(shaft, length * 1.2, is_american, rng) if kind < 0.25 else both
    if kind < 0.65:
        radius, angles = rng.uniform(0.35, 0.6), np.linspace(0, np.pi, 9)
        bend = np.stack([radius * (np.cos(angles) - 1), 0.7 * length + 1.6 * radius * np.sin(angles)], axis=1)
        back = affinity.rotate(_straight(shaft, 0.55 * length, False, rng), 180, origin=(0, 0))
        way = shapely.LineString([(0, 0), *bend]).buffer(0.6 * shaft, cap_style="square")
        paint = way | affinity.translate(back, -2 * radius, 0.72 * length)
    else:
        arrow = shapely.segmentize(_straight(shaft, 1.2 * length, is_american, rng), 0.4)
        reach, power = rng.uniform(0.9, 1.8), rng.choice([1, 2, 3])
        paint = shapely.transform(arrow, lambda at: at - reach * (at[:, 1:] / (1.2 * length)) ** power * [1, 0])
    return affinity.scale(paint.buffer(0), rng.choice([-1, 1]))


def _other_symbol(rng: Generator) -> Stencil:
    """A road sign, a cross, chevrons, or a pictogram of a few strokes."""
    scribble = shapely.union_all(
        [
            shapely.LineString(rng.uniform(-0.45, 0.45, (rng.integers(3, 6), 2))).buffer(0.07, 1),
            shapely.Point(rng.uniform(-0.4, 0.4, 2)).buffer(rng.uniform(0.1, 0.3), 3).exterior.buffer(0.06, 1),
        ]
    )
    frames = [
        shapely.LinearRing([(-1.1, -0.6), (1.1, -0.6), (0, 1.3)]),
        shapely.Point(0, 0).buffer(0.85, 5).exterior,
        shapely.box(-0.75, -0.75, 0.75, 0.75).exterior,
    ]
    strokes = [[[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]], [[(-1, y), (0, y + 0.7), (1, y)] for y in (0, 0.8)]]
    shapes = [
        *(frame.buffer(rng.uniform(0.05, 0.11), 1) | scribble for frame in frames),
        *(shapely.MultiLineString(each).buffer(rng.uniform(0.1, 0.2), 1) for each in strokes),
        scribble,
    ]
    return _fitted(shapes[rng.integers(len(shapes))], rng.uniform(1.1, 2.5), rng.uniform(1.8, 5))


def _straight(shaft: float, length: float, is_american: bool, rng: Generator) -> shapely.Geometry:
    head = min(0.55 * length, rng.uniform(1.2, 1.8) if is_american else rng.uniform(1.3, 2.2))
    half = shaft * rng.uniform(1.5, 2.1)
    notch = rng.uniform(0, 0.25) * head if is_american else 0  # swept-back barbs
    base = length - head
    tip = shapely.Polygon([(-half, base), (0, base + notch), (half, base), (0, length)])
    return shapely.box(-shaft / 2, 0, shaft / 2, base + notch + 0.05) | tip


def _curved_turn(shaft: float, length: float, rng: Generator) -> shapely.Geometry:
    """The shaft sweeps round and thickens, and the head points across the lane."""
    reach, head = rng.uniform(0.5, 1.15), length * rng.uniform(0.5, 0.7)
    level, thickness = length - head * rng.uniform(0.42, 0.55), head * rng.uniform(0.24, 0.38)
    start, angles = level * rng.uniform(0.15, 0.65), np.linspace(0, np.pi / 2, 8)
    outer, inner = (
        np.stack([(reach + x) * np.cos(angles) - reach, start + (level + y - start) * np.sin(angles)], axis=1)
        for x, y in np.outer([0.5, -0.5], [shaft, min(thickness, 1.6 * (level - start))])
    )
    body = shapely.Polygon([(shaft / 2, 0), *outer, *inner[::-1], (-shaft / 2, 0)]).buffer(0)
    return body | _side_head(-reach + 0.06, level, head, rng.uniform(0.5, 0.9), rng)


def _angled_turn(shaft: float, length: float, rng: Generator) -> shapely.Geometry:
    reach, head = rng.uniform(0.3, 0.6), length * rng.uniform(0.4, 0.6)
    level, thickness, rise = length - head / 2, head * rng.uniform(0.25, 0.4), reach * rng.uniform(0.3, 3)
    ends = [(shaft / 2, level - rise), (-reach, level)]
    bend = shapely.Polygon(
        [*((x, y + thickness / 2) for x, y in ends), *((x, y - thickness / 2) for x, y in ends[::-1])]
    )
    body = shapely.box(-shaft / 2, 0, shaft / 2, max(0.1, level - rise)) | bend
    return body | _side_head(-reach + 0.04, level, head, rng.uniform(0.28, 0.55), rng)


def _side_head(x: float, y: float, length: float, width: float, rng: Generator) -> shapely.Polygon:
    lean, lift = rng.uniform(-0.02, 0.18) * width, rng.uniform(-0.08, 0.2) * length
    return shapely.Polygon([(x - lean, y - length / 2), (x + lean, y + length / 2), (x - width, y + lift)])


def _diamond(rng: Generator) -> Stencil:
    half, length = rng.uniform(0.38, 0.75), rng.uniform(2.5, 5)
    outer = shapely.Polygon([(0, 0), (half, length / 2), (0, length), (-half, length / 2)])
    inner = 1 - rng.uniform(0.13, 0.22) / half
    return Stencil(outer - affinity.scale(outer, inner, inner), outer)


def _words(wording: str, rng: Generator) -> Stencil:
    lines = wording.split()
    if rng.random() < 0.7:
        letters = block_text(lines, rng.uniform(0.9, 1.5), rng.uniform(0.7, 1.6), rng.uniform(3, 8))
    else:
        letters = _round_text(lines, rng)
    width = min(3.6, max(map(len, lines)) ** 0.7 * rng.uniform(0.7, 1.1))
    return _fitted(letters, width, len(lines) * rng.uniform(1.4, 2.8))


def _round_text(lines: list[str], rng: Generator) -> shapely.Geometry:
    canvas, pitch = np.zeros((140, 160), np.uint8), int(rng.integers(28, 42))
    for row, line in enumerate(lines):
        cv2.putText(canvas, line, (80 - 10 * len(line), 40 + row * pitch), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,), 2)
    contours = cv2.findContours((canvas > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = [shapely.Polygon(contour[:, 0] * [1, -1]).buffer(0) for contour in contours if len(contour) > 2]
    letters = reduce(shapely.symmetric_difference, rings).buffer(rng.uniform(0.4, 1.3), join_style="mitre")
    return letters.simplify(0.6)


def _bicycle(rng: Generator) -> Stencil:
    """Seen from the side, facing either way. Some have a rider."""
    rear, front, crank, saddle, bars, hip, neck = np.array(
        [[-1.6, 0], [1.6, 0], [-0.1, 0], [-0.8, 1.5], [1.0, 1.5], [-0.6, 2], [0.2, 3]]
    ) + rng.normal(0, 0.08, (7, 2))
    strokes = [[rear, saddle, bars, crank, rear], [front, bars + 0.4 * (bars - front)]]
    circles = [(rear, 1.0), (front, 1.0)]
    if rng.random() < 0.25:
        strokes, circles = [[crank, hip, neck, bars]], [*circles, (neck + 0.4, 0.25)]
    elif rng.random() < 0.6:
        strokes.append([crank, 1.25 * saddle, 1.25 * saddle - [0.4, 0]])
    lines = [*map(shapely.LineString, strokes), *(shapely.Point(at).buffer(size, 4).exterior for at, size in circles)]
    paint = affinity.scale(shapely.union_all(lines).buffer(rng.uniform(0.1, 0.2), 1), rng.choice([-1, 1]))
    return _fitted(paint, rng.uniform(0.9, 1.6), rng.uniform(1.5, 2.8))


def _fitted(paint: shapely.Geometry, width: float, length: float) -> Stencil:
    left, near, right, far = paint.bounds
    paint = affinity.translate(paint, -(left + right) / 2, -near)
    paint = affinity.scale(paint, width / (right - left), length / (far - near), origin=(0, 0))
    return Stencil(paint, paint.convex_hull)


_DRAWN_APART = {"DM": _diamond, "CL": _bicycle, "word": other_word, "other": _other_symbol}
