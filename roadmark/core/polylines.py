"""Lane lines as polylines, which run from their near end to their far one, and so up the picture."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from roadmark.core.markings import Marking, Pixels, Points

_HEADING_LENGTH = 45  # pixels at an end, from which its direction is taken
_MISS, _MISS_PER_GAP = 2.5, 0.09  # pixels by which a stroke may lie beside the way that another points
_LEAST_COSINE = 0.9
_SURE_LENGTH = 14  # pixels, from which a stroke has a direction of its own
_DISTINCT_LEANS = 0.4
_WIDEST_OFFSET, _WIDEST_LANE = 2.6, 4.0  # in heights of the camera


def length_of(line: Points) -> float:
    return float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())


def near_to_far(line: Points) -> Points:
    return line if line[0, 1] >= line[-1, 1] else line[::-1]


def resampled(line: Points, count: int) -> Points:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    return np.stack([np.interp(np.linspace(0, along[-1], count), along, values) for values in line.T], axis=1)


def strokes_in(mask: Pixels) -> list[Points]:
    """The middle of each row of each strip in a mask. Where strips meet or part, their strokes end."""
    rows, edges = np.nonzero(np.diff(mask[::-1].view(np.int8), axis=1, prepend=np.int8(0), append=np.int8(0)))
    runs: list[list[tuple[int, int]]] = [[] for _ in mask]
    for row, start, end in zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True):
        runs[row].append((start, end))
    strokes: list[list[tuple[float, float]]] = []
    below: dict[tuple[int, int], list[tuple[float, float]]] = {}
    for row, own_runs in enumerate(runs):
        touched = [[other for other in below if other[0] <= end and start <= other[1]] for start, end in own_runs]
        reached = {}
        for run, others in zip(own_runs, touched, strict=True):
            if len(others) == 1 and sum(others[0] in each for each in touched) == 1:
                reached[run] = below[others[0]]
            else:
                strokes.append(reached.setdefault(run, []))
            reached[run].append((sum(run) / 2, len(mask) - row - 0.5))
        below = reached
    return [np.array(stroke) for stroke in strokes]


def join_strokes(strokes: Sequence[Points], widest_gap: float) -> list[list[int]]:
    """Which strokes continue each other, as the dashes of a line do. Each list runs from near to far."""
    chains: list[tuple[list[int], Points]] = []
    for index in sorted(range(len(strokes)), key=lambda index: -strokes[index][0, 1]):
        misses = [_miss(points, strokes[index], widest_gap) for _, points in chains]
        if misses and min(misses) < 1:
            members, points = chains[best := int(np.argmin(misses))]
            chains[best] = [*members, index], np.concatenate([points, strokes[index]])
        else:
            chains.append(([index], strokes[index]))
    return [members for members, _ in chains]


def _miss(near: Points, far: Points, widest_gap: float) -> float:
    """Below 1 if `far` continues `near`."""
    step = far[0] - near[-1]
    if step[1] > 0 or (gap := float(np.hypot(*step))) > widest_gap:
        return np.inf
    ahead, onward = -_heading(near[::-1]), _heading(far)
    lengths = np.hypot(*ahead), np.hypot(*onward)
    if min(lengths) > _SURE_LENGTH and ahead @ onward < _LEAST_COSINE * lengths[0] * lengths[1]:
        return np.inf
    x, y = way = ahead + onward
    if way @ step < -_MISS * np.hypot(x, y) or not way.any():
        return np.inf
    return float(abs(x * step[1] - y * step[0]) / np.hypot(x, y) / (_MISS + _MISS_PER_GAP * gap))


def _heading(line: Points) -> Points:
    """From its first point to one a little way on."""
    beyond = np.flatnonzero(np.hypot(*(line - line[0]).T) > _HEADING_LENGTH)
    return line[beyond[0] if len(beyond) else -1] - line[0]


def near_course(line: Points) -> tuple[float, float]:
    """x = start + lean * y, fitted to its nearer part. On a flat road, `lean` is its offset in camera heights."""
    x, y = resampled(line, 12)[:9].T
    lean = float(np.cov(x, y)[0, 1] / (np.var(y, ddof=1) + 1e-9))
    return float(x.mean() - lean * y.mean()), lean


def meeting_point(lines: Sequence[Points]) -> Points | None:
    """Where the nearer parts of lane lines meet, if they agree on a point beyond them all."""
    courses = []
    for line in lines:
        start, lean = near_course(line)
        x, y = resampled(line, 12)[:9].T
        crookedness = np.abs(x - start - lean * y).mean() / np.hypot(1, lean) / (length_of(line) + 1e-9)
        courses.append((start, lean, np.ptp(y) / (1 + (100 * crookedness) ** 2)))
    meetings = [
        (first[0] + first[1] * y, y, min(first[2], second[2]) ** 2)
        for first, second in combinations(courses, 2)
        if abs(first[1] - second[1]) > _DISTINCT_LEANS
        for y in [(second[0] - first[0]) / (first[1] - second[1])]
    ]
    if not any(weight for *_, weight in meetings):
        return None
    *coordinates, weights = np.transpose(meetings)
    point = np.array([np.quantile(values, 0.5, weights=weights, method="inverted_cdf") for values in coordinates])
    far, near = min(line[:, 1].min() for line in lines), max(line[:, 1].max() for line in lines)
    return point if -0.15 < (far - point[1]) / (near - far) < 0.8 else None


def with_sides(markings: list[Marking]) -> list[Marking]:
    """Names the two lane lines that bound the car's own lane. Points must be the frame's pixels."""
    offsets = {marking: near_course(marking.polygon)[1] for marking in markings if marking.is_line}
    sides = {}
    for side, sign in (("left", -1), ("right", 1)):
        if near := [line for line, offset in offsets.items() if 0 <= sign * offset < _WIDEST_OFFSET]:
            sides[min(near, key=lambda line: sign * offsets[line])] = side
    if sum(abs(offsets[line]) for line in sides) > _WIDEST_LANE:
        del sides[max(sides, key=lambda line: abs(offsets[line]))]
    return [
        replace(marking, attributes={**marking.attributes, "side": sides[marking]}) if marking in sides else marking
        for marking in markings
    ]
