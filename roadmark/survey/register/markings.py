"""Each marking once, from all the passes that saw it or its bare place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from roadmark.survey.condition.corrections import Correction, of_markings
from roadmark.survey.inventory.lanes import CELL, LANE_WIDTH
from roadmark.survey.register.history import History, Visit
from roadmark.survey.register.overlay import SAME_PASSAGE, Overlay
from roadmark.survey.register.passes import Pass, Row

_ALONG, _ACROSS, _ACROSS_WIDE = 12.0, 2.4, 8.0  # metres by which two passes may place one marking apart
_SURE = 0.85  # two passes that are so sure of different classes saw different markings
_DOUBTFUL = 0.6  # a marking with less confidence is easily missed, or may never have been there
_VAGUE = ("other_arrow", "other", "word")  # which is also what a marking for oncoming traffic is called


@dataclass(frozen=True)
class RegisteredMarking:
    label: str
    history: History
    survey: Pass  # the latest that saw it well
    row: Row  # of it there
    cell: int  # the overlay's, in that pass


@dataclass(frozen=True)
class _Found:
    label: str
    wear: float | None
    confidence: float
    time: float
    is_wide: bool
    row: Row
    pair: int  # the overlay's, beside it
    right: float  # metres from the base's course
    point: complex
    is_rejected: bool = False
    is_corrected: bool = False  # its class
    is_graded: bool = False


def registered_markings(overlay: Overlay, corrections: Sequence[Correction]) -> list[RegisteredMarking]:
    found = [each for number in range(len(overlay.passes)) for each in _found_in(overlay, number, corrections)]
    by_base, markings = np.argsort(overlay.base, kind="stable"), []
    bases = overlay.base[by_base]
    for group in _groups(overlay, found):
        if any(each.is_rejected for each in group):
            continue
        best = max(group, key=lambda each: (each.label not in _VAGUE, each.wear is not None, each.time))
        base, cell = overlay.base[best.pair], int(overlay.cell[best.pair])
        others = by_base[bases.searchsorted(base) : bases.searchsorted(base, "right")].tolist()
        visits = [Visit(each.time, True, each.wear, each.is_graded) for each in group]
        visits += [
            Visit(float(overlay.cells.times[overlay.cell[pair]]), False)
            for pair in others
            if _saw_bare_road(overlay, pair, best, group)
        ]
        named = max(group, key=lambda each: (each.is_corrected, each.label not in _VAGUE, each.confidence))
        markings.append(
            RegisteredMarking(named.label, History(visits), overlay.passes[overlay.pass_of[cell]], best.row, cell)
        )
    return markings


def _found_in(overlay: Overlay, number: int, corrections: Sequence[Correction]) -> list[_Found]:
    survey, found = overlay.passes[number], []
    first, end = overlay.pass_of[overlay.cell].searchsorted([number, number + 1])
    distances = overlay.cells.distances[overlay.cell[first:end]]
    for sighted, row, distance in survey.markings:
        pair = first + min(int(distances.searchsorted(distance - CELL / 2)), len(distances) - 1)
        cell, base = overlay.cell[pair], overlay.base[pair]
        ahead = (distance - distances[pair - first]) * overlay.headings[cell] + overlay.points[cell]
        lanes = sighted.offset_m / LANE_WIDTH if sighted.lane is None else sighted.lane - overlay.cells.lanes[cell]
        right = LANE_WIDTH * (overlay.shift[pair] + overlay.way[pair] * lanes)
        along = ((ahead - overlay.points[base]) / overlay.headings[base]).real
        point = overlay.points[base] + overlay.headings[base] * (along + 1j * right)
        is_wide = sighted.side == "across"
        found.append(
            _Found(
                sighted.label,
                sighted.wear,
                sighted.confidence,
                sighted.time.timestamp(),
                is_wide,
                row,
                pair,
                right,
                point,
            )
        )
    for index, correction in of_markings(corrections, [sighted for sighted, _, _ in survey.markings]):
        old = found[index]
        found[index] = replace(
            old,
            label=correction.label or old.label,
            wear=correction.wear(old.wear),
            is_rejected=correction.rejected,
            is_corrected=old.is_corrected or bool(correction.label),
            is_graded=old.is_graded or bool(correction.condition),
        )
    return found


def _groups(overlay: Overlay, found: list[_Found]) -> Iterator[list[_Found]]:
    """The best fits are joined first, and no two that one pass lists apart."""
    shapes = shapely.points([each.point.real for each in found], [each.point.imag for each in found])
    near = shapely.STRtree(shapes).query(shapes, "dwithin", _ALONG).T.tolist() if found else []
    fits = [(_misfit(overlay, found[one], found[other]), one, other) for one, other in near if one < other]
    group_of = [[index] for index in range(len(found))]
    for _, one, other in sorted(fit for fit in fits if fit[0] < np.inf):
        ours, theirs = group_of[one], group_of[other]
        if not any(_is_one_passage(overlay, found[a].pair, found[b].pair) for a in ours for b in theirs):
            ours += theirs
            for index in theirs:
                group_of[index] = ours
    return ([found[index] for index in group] for first, group in enumerate(group_of) if group[0] == first)


def _misfit(overlay: Overlay, one: _Found, other: _Found) -> float:
    apart = (one.point - other.point) / overlay.headings[overlay.base[one.pair]]
    turn = (overlay.headings[overlay.cell[one.pair]] / overlay.headings[overlay.cell[other.pair]]).real
    is_same, is_wide = one.label == other.label, one.is_wide or other.is_wide
    are_sure = min(one.confidence, other.confidence) > _SURE and one.label not in _VAGUE and other.label not in _VAGUE
    if (
        abs(turn) < 0.5
        or abs(apart.imag) > (_ACROSS_WIDE if is_wide and is_same else _ACROSS)
        or (not is_same and (is_wide or (are_sure and turn > 0)))
    ):
        return np.inf
    return float(abs(apart.real) + (1 if is_wide else 4) * abs(apart.imag) + 4 * (not is_same))


def _is_one_passage(overlay: Overlay, one: int, other: int) -> bool:
    cells = overlay.cell[one], overlay.cell[other]
    return bool(overlay.pass_of[cells[0]] == overlay.pass_of[cells[1]] and abs(cells[0] - cells[1]) <= SAME_PASSAGE)


def _saw_bare_road(overlay: Overlay, pair: int, best: _Found, group: list[_Found]) -> bool:
    """With a view as good as the one that showed the marking: a symbol is often missed from the other direction."""
    if any(_is_one_passage(overlay, pair, each.pair) for each in group):
        return False
    if max(each.confidence for each in group) < _DOUBTFUL:
        return False
    lane = 0 if best.is_wide else round(overlay.way[pair] * (best.right / LANE_WIDTH - overlay.shift[pair]))
    if abs(lane) > 1 or not (best.is_wide or overlay.way[pair] == overlay.way[best.pair]):
        return False
    cell = overlay.cell[pair]
    around = slice(max(0, cell - 1), cell + 2)
    is_inside = cell > 0 and cell + 1 < len(overlay.cells) and np.ptp(overlay.drive_of[around]) == 0
    return bool(is_inside and overlay.cells.is_clear[around, 2 + 2 * lane].all())
