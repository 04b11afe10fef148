"""Which of an agency's roads each cell of a pass is on."""

import numpy as np
import shapely

from roadmark.survey.condition.runs import runs_of
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.matching import REACH
from roadmark.survey.inventory.lanes import CELL, NONE
from roadmark.survey.register.overlay import Overlay
from roadmark.survey.register.roads import Road

_PARALLEL = 0.8  # a cosine
# Costs are in metres to the side, summed over cells.
_AGAINST = 8.0  # for a road that is drawn the other way, as the other half of a dual carriageway is
_SWITCH = 150.0  # so that a receiver's drift towards a cycle path does not change the road
_BLOCK = 6  # cells that are decided together, if the same roads lie beside them


def id_numbers(roads: list[Road]) -> Values:
    """Equal for the roads of one id. Indexed by NONE, it gives NONE."""
    return np.append(np.unique([road.id for road in roads], return_inverse=True)[1], NONE)


def roads_under(overlay: Overlay, roads: list[Road]) -> Values:
    """For each cell, an index into `roads` or NONE. A drive keeps to one id for as long as that fits."""
    cell, road, cost = _candidates(overlay, roads)
    ids, count = id_numbers(roads)[road], len(overlay.points)
    order = np.lexsort((cost, ids, cell))
    best = order[[first for first, _ in runs_of(cell[order], ids[order])]]
    cell, road, ids, cost = cell[best], road[best], ids[best], cost[best]

    beside = np.bincount(cell, np.sin(ids + 1), count)  # a hash of the ids
    blocks = np.array(runs_of(overlay.drive_of, beside, np.arange(count) // _BLOCK))
    block_of = np.repeat(np.arange(len(blocks)), np.diff(blocks)[:, 0])
    costs = [dict[int, float]() for _ in blocks]
    for block, number, own in zip(block_of[cell].tolist(), ids.tolist(), cost.tolist(), strict=True):
        costs[block][number] = costs[block].get(number, 0) + own
    drives = runs_of(overlay.drive_of[blocks[:, 0]])
    chosen = np.concatenate([_cheapest(costs[first:end]) for first, end in drives])
    road_of, is_chosen = np.full(count, NONE), ids == chosen[block_of[cell]]
    road_of[cell[is_chosen]] = road[is_chosen]
    return road_of


def _candidates(overlay: Overlay, roads: list[Road]) -> tuple[Values, Values, Values]:
    """Cells, roads that run beside them, and the cost of each such pair. A pair may come several times."""
    corners, owners = shapely.get_coordinates([road.line for road in roads], return_index=True)
    chords = np.flatnonzero((np.diff(owners) == 0) & np.diff(corners, axis=0).any(axis=1))
    begins, steps = corners[chords] @ [1, 1j], (corners[chords + 1] - corners[chords]) @ [1, 1j]
    tree = shapely.STRtree(shapely.linestrings(np.stack([corners[chords], corners[chords + 1]], axis=1)))
    x, y = overlay.points.real, overlay.points.imag
    cell, chord = tree.query(shapely.box(x - REACH, y - REACH, x + REACH, y + REACH))
    share = (overlay.points[cell] - begins[chord]) / steps[chord]
    beyond = (share - share.real.clip(0, 1)) * np.abs(steps[chord])  # metres past the chord's end, and to its side
    cosine = (steps[chord] / overlay.headings[cell]).real / np.abs(steps[chord])
    # On the outside of a corner, a cell lies a little past the ends of both chords.
    is_abreast = np.abs(beyond.real) < CELL / 2 + np.abs(beyond.imag) / 3
    fits = (np.abs(beyond) < REACH) & is_abreast & (np.abs(cosine) > _PARALLEL)
    cost = np.abs(beyond.real) + np.abs(beyond.imag) + _AGAINST * (cosine < 0)
    return cell[fits], owners[chords[chord[fits]]], cost[fits]


def _cheapest(costs: list[dict[int, float]]) -> list[int]:
    """By Viterbi's algorithm, from each block's cost for each id beside it."""
    totals, steps = {NONE: 0.0}, []
    for own in costs:
        best = min(totals, key=totals.__getitem__)
        came_from = {
            each: each if totals.get(each, np.inf) < totals[best] + _SWITCH else best for each in own or [NONE]
        }
        totals = {each: totals[old] + _SWITCH * (old != each) + own.get(each, 0) for each, old in came_from.items()}
        steps.append(came_from)
    path = [min(totals, key=totals.__getitem__)]
    for step in reversed(steps[1:]):
        path.append(step[path[-1]])
    return path[::-1]
