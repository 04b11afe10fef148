"""Lays passes over each other: which cells are the same bit of road, and how many lanes apart they were driven.

The earliest pass over a bit of road gives its base cell. Points are complex: metres north, and east as the imaginary
part, so that a point divided by a heading is metres ahead, and to the right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import Proj

from roadmark.survey.condition.lines import unbroken
from roadmark.survey.condition.runs import runs_of
from roadmark.survey.gps.fixes import Values
from roadmark.survey.inventory.lanes import CELL, LANE_WIDTH, NONE, Cells
from roadmark.survey.register.passes import Pass

SAME_PASSAGE = 6  # cells of one drive that lie closer are not two passes
_REACH = 15.0  # metres to the side: two receivers' errors and a few lanes
_ALONG = 0.8 * CELL
_PARALLEL = 0.85  # a cosine
_BLOCK = 20  # cells over which lanes are compared
_SHIFTS = np.arange(-4, 5)  # lanes to the right
# What speaks for and against a shift. The lines decide, and GPS where they cannot.
_AGREES, _DIFFERS, _LACKS = -0.3, 1.0, 0.2
_LANE_OF_GPS, _OTHER_LANE, _HEAD_ON, _SWITCH = 0.25, 0.15, 0.5, 2.0


@dataclass(frozen=True)
class Overlay:
    """The cells of all passes, earliest first, and pairs of a cell and its base, in the order of the cells."""

    passes: Sequence[Pass]
    plane: Proj
    cells: Cells
    pass_of: Values
    drive_of: Values  # one number for cells that follow each other
    points: Values
    headings: Values
    cell: Values
    base: Values
    way: Values  # 1 where the cell was driven as its base was, and -1 against that
    shift: Values  # lanes to the right of the base's

    @property
    def bases(self) -> Values:
        """The cells that stand for the road, which is each bit of it once."""
        return np.asarray(self.cell[self.cell == self.base])

    def places_of(self, points: Values) -> Values:
        """Longitude and latitude."""
        return np.column_stack(self.plane(points.imag, points.real, inverse=True))


def overlay_of(passes: Sequence[Pass]) -> Overlay:
    cells = Cells.joined([each.cells for each in passes])
    pass_of = np.repeat(np.arange(len(passes)), [len(each.cells) for each in passes])
    drives = runs_of(pass_of, unbroken(cells))
    drive_of = np.repeat(np.arange(len(drives)), np.diff(drives)[:, 0])
    longitude, latitude = cells.places[len(passes[0].cells) // 2]
    plane = Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    east, north = plane(*cells.places.T)
    points, index = north + 1j * east, np.arange(len(cells))
    first, end = np.array(drives)[drive_of].T
    headings = np.exp(1j * np.angle(points[np.minimum(index + 2, end - 1)] - points[np.maximum(index - 2, first)]))
    cell, base = _pairs(points, headings, drive_of)
    way = np.where((headings[cell] / headings[base]).real > 0, 1, -1)
    shift, others = np.zeros(len(cell), int), np.flatnonzero(cell != base)
    beside = ((points[cell] - points[base]) / headings[base]).imag
    shift[others] = _shifts(cells, cell[others], base[others], way[others], beside[others])
    return Overlay(passes, plane, cells, pass_of, drive_of, points, headings, cell, base, way, shift)


def _pairs(points: Values, headings: Values, drive_of: Values) -> tuple[Values, Values]:
    """Each base with itself, and with the nearest cell of every other pass by it."""
    shapes = shapely.points(points.real, points.imag)
    is_open, found = np.ones(len(points), bool), []
    # Of the cells that are still open, those of the first drive by a place are bases, and take the others.
    while len(left := np.flatnonzero(is_open)):
        later, earlier = _neighbours(shapes, left, points, headings, drive_of)
        is_open[left], is_base = False, np.zeros(len(points), bool)
        is_base[left] = True
        is_base[later] = False
        is_open[later] = True
        later, earlier = later[is_base[earlier]], earlier[is_base[earlier]]
        is_open[later] = False
        found += [np.stack([later, earlier]), np.tile(np.flatnonzero(is_base), (2, 1))]
    cell, base = np.concatenate(found, axis=1)
    order = np.lexsort((cell, base))
    cell, base = cell[order], base[order]
    is_new = np.append(True, (np.diff(base) != 0) | (np.diff(cell) > SAME_PASSAGE) | (np.diff(drive_of[cell]) != 0))
    nearest = np.lexsort((np.abs(points[cell] - points[base]), is_new.cumsum()))[is_new]
    nearest = nearest[np.lexsort((base[nearest], cell[nearest]))]
    return cell[nearest], base[nearest]


def _neighbours(shapes: Values, left: Values, points: Values, headings: Values, drive_of: Values) -> Values:
    """Pairs of a later and an earlier cell that lie side by side."""
    tree, pairs = shapely.STRtree(shapes[left]), []
    for part in np.array_split(left, len(left) // 20_000 + 1):  # since most of what is near is of no use
        x, y = points[part].real, points[part].imag
        near, other = tree.query(shapely.box(x - _REACH, y - _REACH, x + _REACH, y + _REACH))
        later, earlier = part[near], left[other]
        is_other = (later - earlier > SAME_PASSAGE) | (drive_of[later] > drive_of[earlier])
        later, earlier = later[is_other], earlier[is_other]
        apart = (points[later] - points[earlier]) / headings[earlier]
        is_parallel = np.abs((headings[later] / headings[earlier]).real) > _PARALLEL
        pairs.append(
            np.stack([later, earlier])[:, is_parallel & (abs(apart.real) < _ALONG) & (abs(apart.imag) < _REACH)]
        )
    return np.concatenate(pairs, axis=1)


def _shifts(cells: Cells, cell: Values, base: Values, way: Values, beside: Values) -> Values:
    """The likeliest along each stretch that two passes share. It changes with their lane changes, and seldom else."""
    if not len(cell):
        return cell
    # A cell between two roads has a base in each, so its pairs are numbered and each number taken by itself.
    nth = np.append(0, np.cumsum((np.diff(cell) == 0) & (np.diff(base) > SAME_PASSAGE)))
    order = np.argsort(nth - nth[cell.searchsorted(cell)], kind="stable")
    cell, base, way, beside = cell[order], base[order], way[order], beside[order]
    is_break = (np.abs(np.diff(cell)) > SAME_PASSAGE) | (np.abs(np.diff(base)) > SAME_PASSAGE) | (np.diff(way) != 0)
    chains, lanes = np.append(0, is_break.cumsum()), way * cells.lanes[cell] - cells.lanes[base]
    blocks = np.array(runs_of(chains, lanes, np.arange(len(cell)) // _BLOCK))
    costs = np.stack(
        [np.add.reduceat(_costs(cells, cell, base, way, beside, s), blocks[:, 0]) for s in _SHIFTS.tolist()], 1
    )
    chosen = [
        _cheapest(costs[first:end] / _BLOCK, np.diff(lanes[blocks[first:end, 0]]))
        for first, end in runs_of(chains[blocks[:, 0]])
    ]
    shifts = np.empty(len(cell), int)
    shifts[order] = np.repeat(np.concatenate(chosen), np.diff(blocks)[:, 0])
    return shifts


def _costs(cells: Cells, cell: Values, base: Values, way: Values, beside: Values, shift: int) -> Values:
    costs = _LANE_OF_GPS * (beside / LANE_WIDTH - shift) ** 2
    costs += np.where(way > 0, _OTHER_LANE * abs(shift), _HEAD_ON * (shift == 0))
    for slot in range(max(0, -shift), min(4, 4 - shift)):
        own_slot = np.where(way > 0, slot, 3 - slot)
        own, other = cells.patterns[cell, own_slot], cells.patterns[base, slot + shift]
        are_both = (own != NONE) & (other != NONE)
        is_bare = (own == NONE) & (slot in (1, 2)) & cells.is_clear[cell, (2 * own_slot - 1).clip(0, 4)]
        if slot + shift in (1, 2):
            is_bare |= (other == NONE) & cells.is_clear[base, 2 * (slot + shift) - 1]
        costs += np.where(are_both, np.where(own == other, _AGREES, _DIFFERS), _LACKS * (is_bare & (own != other)))
    return costs


def _cheapest(costs: Values, lane_changes: Values) -> Values:
    """By Viterbi's algorithm, from each block's cost for each shift."""
    totals, steps = costs[0], []
    for own, change in zip(costs[1:], lane_changes.tolist(), strict=True):
        ways = totals + _SWITCH * (_SHIFTS[:, None] != _SHIFTS + change)
        steps.append(ways.argmin(axis=1))
        totals = own + ways.min(axis=1)
    path = [totals.argmin()]
    for step in reversed(steps):
        path.append(step[path[-1]])
    return _SHIFTS[path[::-1]]
