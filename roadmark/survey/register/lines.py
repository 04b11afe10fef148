"""Each lane line once, in pieces that have one pattern, condition and change."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadmark.core.markings import LINE_COLOURS, PATTERNS, condition_of
from roadmark.survey.condition.corrections import CorrectedCells
from roadmark.survey.condition.lines import CROSSROADS
from roadmark.survey.condition.runs import runs_of, without_short_runs
from roadmark.survey.gps.fixes import Values
from roadmark.survey.inventory.lanes import CELL, LANE_WIDTH, NONE
from roadmark.survey.register.history import History, Visit
from roadmark.survey.register.overlay import Overlay
from roadmark.survey.register.passes import Pass, Row

_SHORTEST = 4  # cells. A shorter piece is where two passes place the same end differently
_JUMP = 3  # cells that a line may skip


@dataclass(frozen=True)
class RegisteredLine:
    points: Values  # on the overlay's plane, in the direction of the pass that its row is from
    length: float
    pattern: str
    colour: str
    history: History
    survey: Pass  # the latest that saw it
    row: Row  # of its stretch there
    chainages: tuple[float, float]  # of its ends, in that survey
    time: float  # at which that passed its start
    roads: tuple[int, int]  # at its ends, in the agency's network, and of one id; or NONE


@dataclass(frozen=True)
class _Views:
    """What each pass showed of each line in each base cell, in the order of drives, lines, cells and time."""

    base: Values
    number: Values  # of the line, as its base numbers it
    cell: Values
    slot: Values  # in the cell
    way: Values
    stretch: Values
    is_graded: Values  # by the reader


def registered_lines(
    overlay: Overlay, corrected: CorrectedCells, road_of: Values, id_of: Values
) -> list[RegisteredLine]:
    """`road_of` is by cell, and `id_of` by road. They only cut a piece where the id changes."""
    views, cells = _views(overlay, corrected), overlay.cells
    if not len(views.base):
        return []
    places = np.array(runs_of(views.base, views.number))  # of one line in one cell
    # Places with the same views have the same history, and get it once.
    wear, patterns = cells.wear[views.cell, views.slot], cells.patterns[views.cell, views.slot]
    parts = overlay.drive_of[views.cell], views.stretch, patterns, np.nan_to_num(1000 * wear, nan=-1)
    keys = np.add.reduceat(np.sin(np.column_stack(parts) @ np.sqrt([2, 3, 5, 7]) + 1), places[:, 0])  # a hash
    base, number = views.base[places[:, 0]], views.number[places[:, 0]]
    is_break = (np.diff(base) > _JUMP) | (np.diff(number) != 0) | (np.diff(overlay.drive_of[base]) != 0)
    lines = []
    for first, end in runs_of(np.append(0, is_break.cumsum())):
        for own, history, view in _pieces(overlay, views, places[first:end], keys[first:end]):
            bases = views.base[own[:, 0]]
            roads = road_of[_cells_beside(overlay, views, own, view)]
            for a, b in runs_of(id_of[roads]):
                lines.append(_piece(overlay, views, bases[a:b], history, view, roads[a:b]))
    return lines


def _cells_beside(overlay: Overlay, views: _Views, places: Values, view: int) -> Values:
    """Those of the passage that gave a view, since each direction may have a road of its own."""
    others = np.arange(places[0, 0], places[-1, 1])
    is_own = overlay.drive_of[views.cell[others]] == overlay.drive_of[views.cell[view]]
    own = others[is_own & (views.way[others] == views.way[view])]
    own = own if len(own) else others
    return np.asarray(views.cell[own[views.base[own].searchsorted(views.base[places[:, 0]]).clip(max=len(own) - 1)]])


def _views(overlay: Overlay, corrected: CorrectedCells) -> _Views:
    cells, side = overlay.cells, np.repeat([0, 1], len(overlay.cell))
    cell, base, way, shift = (np.tile(each, 2) for each in (overlay.cell, overlay.base, overlay.way, overlay.shift))
    number = cells.lanes[base] + shift + np.where(way > 0, side, 1 - side)
    place = base * (np.ptp(number) + 1) + number - number.min()
    is_bare = cells.is_clear[:, [1, 3]].copy()
    for own in (0, 1):  # two passes seldom agree on where a line ends at a junction
        for first, end in runs_of(cells.patterns[:, 1 + own] == NONE, overlay.drive_of):
            is_bare[first:end, own] &= end - first > CROSSROADS
    is_telling = (cells.patterns[cell, 1 + side] != NONE) | is_bare[cell, side]
    kept = np.flatnonzero(is_telling & ~np.isin(place, place[corrected.is_rejected[cell, side]]))
    kept = kept[np.lexsort([each[kept] for each in (cells.times[cell], base, number, overlay.drive_of[base])])]
    stretch = np.concatenate([each.stretch_of for each in overlay.passes])[cell, side]
    return _Views(
        *(each[kept] for each in (base, number, cell, 1 + side, way, stretch, corrected.is_graded[cell, side]))
    )


def _pieces(overlay: Overlay, views: _Views, places: Values, keys: Values) -> Iterator[tuple[Values, History, int]]:
    """Of one line: each one's places, which are ranges of the views, its history, and the view that stands for it."""
    outcomes: dict[object, int] = {None: 0}
    codes, histories = np.zeros(len(places), int), {}
    for first, end in runs_of(keys):
        if found := _history_at(overlay, views, range(*places[(first + end) // 2])):
            history, view = histories[first, end] = found
            looks = overlay.cells.patterns, overlay.cells.colours
            outcome = *(each[views.cell[view], views.slot[view]] for each in looks), condition_of(history.wear)
            outcome += history.change, history.visits[-1].date
            codes[first:end] = outcomes.setdefault(outcome, len(outcomes))
    pieces = runs_of(smooth := without_short_runs(codes, _SHORTEST))
    longest: dict[int, tuple[int, int]] = {}  # the part of each piece whose history it shows
    for first, end in histories:
        if smooth[middle := (first + end) // 2] == codes[middle]:
            index = bisect_right(pieces, (middle, len(places) + 1)) - 1
            longest[index] = max(longest.get(index, (0, 0)), (first, end), key=lambda span: span[1] - span[0])
    for index, span in longest.items():
        (first, end), (history, view) = pieces[index], histories[span]
        if end - first >= _SHORTEST or (end - first > 1 and history.change == "same" and len(pieces) == 1):
            yield places[first:end], history, view


def _history_at(overlay: Overlay, views: _Views, own: range) -> tuple[History, int] | None:
    """With the view that stands for it: the latest that judged it, or else that saw it."""
    visits = []
    for view in own:
        at = views.cell[view], views.slot[view]
        wear = float(overlay.cells.wear[at])
        is_there = bool(overlay.cells.patterns[at] != NONE)
        time, is_graded = float(overlay.cells.times[at[0]]), bool(views.is_graded[view])
        visits.append(Visit(time, is_there, wear if is_there and wear >= 0 else None, is_graded))
    best = max(range(len(own)), key=lambda n: (visits[n].is_there, visits[n].wear is not None, n))
    return (History(visits), own[best]) if visits[best].is_there else None


def _piece(
    overlay: Overlay, views: _Views, bases: Values, history: History, view: int, roads: Values
) -> RegisteredLine:
    cells, cell, way = overlay.cells, int(views.cell[view]), int(views.way[view])
    middles = overlay.points[bases]
    ends = middles[[0, -1]] + overlay.headings[bases[[0, -1]]] * [-CELL / 2, CELL / 2]
    headings = overlay.headings[[bases[0], *bases, bases[-1]]]
    # Beside the base's course, where it is painted.
    offsets = LANE_WIDTH * (views.number[view] - cells.lanes[[bases[0], *bases, bases[-1]]] - 0.5)
    points = np.concatenate([ends[:1], middles, ends[1:]]) + 1j * headings * offsets
    survey, at = overlay.passes[overlay.pass_of[cell]], (cell, views.slot[view])
    ahead = np.sort(way * (CELL * (bases[[0, -1]] - views.base[view]) + [-CELL / 2, CELL / 2]))
    distances = cells.distances[cell] + ahead
    return RegisteredLine(
        points[::way],
        float(bases[-1] - bases[0] + 1) * CELL,
        PATTERNS[cells.patterns[at]],
        LINE_COLOURS[cells.colours[at]],
        history,
        survey,
        survey.stretches[views.stretch[view]],
        (survey.chainage.at(distances[0]), survey.chainage.at(distances[1])),
        float(np.interp(distances[0], survey.cells.distances, survey.cells.times)),
        (int(roads[::way][0]), int(roads[::way][-1])),
    )
