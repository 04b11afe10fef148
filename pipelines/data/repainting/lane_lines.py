"""Wears an image's real lane lines down or paints them out, and draws new ones."""

from dataclasses import replace

import cv2
import numpy as np

from roadmark.core.markings import PATTERNS, Marking, Pixels
from roadmark.core.polylines import near_to_far, resampled
from roadmark.core.taxonomy import LANE_LINE
from roadmark.io.images import size_of
from roadmark.pipelines.data.repainting.ground import FURTHEST, NEAREST
from roadmark.pipelines.data.repainting.road import Patch, Road
from roadmark.simulation.wide_paint import line_strips

_HALF_WIDTH = {"double": 0.42, None: 0.24}  # metres that surely hold a line's paint
_PATTERN_ODDS = (0.3, 0.53, 0.17)
_YELLOW_ODDS = {"solid": 0.2, "dashed": 0.1, "double": 0.45}
_SHORTEST = 20  # rows
_THINNEST = 0.5  # pixels across its course, at the far end


def worn_line(road: Road, line: Marking, is_worn: bool) -> Marking:
    if line.ignored or line.wear is not None:
        return line
    patch, bare = _under(road, line)
    wear = road.wear_down(patch.window, patch.inside, bare, is_worn) if patch.inside.any() else None
    return replace(line, attributes={**line.attributes, "wear": wear})


def erase_line(road: Road, line: Marking) -> None:
    patch, bare = _under(road, line)
    pixels = road.image[patch.window].astype(np.float32)
    is_paint = cv2.blur(pixels[..., 0] - bare[..., 0], (3, 3)) > 2 + 0.04 * bare[..., 0]
    paint = cv2.blur(cv2.dilate(is_paint.astype(np.float32), np.ones((5, 7), np.uint8)), (3, 3)) * patch.inside
    road.image[patch.window] = pixels + (paint * ~road.used(patch.window))[..., None] * (bare - pixels)


def _under(road: Road, line: Marking) -> tuple[Patch, Pixels]:
    """A strip around a line, and the road from beside it, on the side of the car's own lane, moved into its place."""
    points = resampled(near_to_far(line.polygon), 16)
    points[[0, -1]] += (points[[0, -1]] - points[[1, -2]]) * 4 / (np.linalg.norm(points[0] - points[1]) + 1e-3)
    on_ground = road.ground.on_ground(points)
    metres = _HALF_WIDTH.get(line.attributes.get("pattern"), _HALF_WIDTH[None])
    edge = road.ground.in_view(on_ground + np.array([metres, 0])) - road.ground.in_view(on_ground)
    lean = min(6, float(np.ptp(points[:, 0]) / (np.ptp(points[:, 1]) + 1)))
    half = np.abs(edge[:, 0]) + 1.5 + 1.5 * lean
    aside = half[:, None] * [1, 0]
    patch = Patch.over([np.vstack([points - aside, (points + aside)[::-1]])], road.image)
    rows, columns = (np.arange(each.start, each.stop) for each in patch.window)
    shift = -np.sign(on_ground[0, 0]) * 1.7 * np.interp(rows, np.sort(points[:, 1]), half[np.argsort(points[:, 1])])
    x, y = np.broadcast_arrays(columns + shift.round()[:, None], rows[:, None])
    moved = cv2.remap(
        road.image, x.astype(np.float32), y.astype(np.float32), cv2.INTER_NEAREST, None, cv2.BORDER_REFLECT
    )
    return patch, moved


def draw_line(road: Road, x: float, is_worn: bool) -> list[Marking]:
    """Along the longest stretch of free road at this place across it."""
    rng, ahead = road.rng, 1 / np.linspace(1 / NEAREST, 1 / FURTHEST, 90)
    points = road.ground.in_view(np.stack([np.full_like(ahead, x), ahead], axis=1))
    columns, rows = points.astype(int).clip(0, np.subtract(size_of(road.image), 1)).T
    free = road.free((slice(None), slice(None)))
    metre = np.abs(road.ground.in_view(np.stack([np.full_like(ahead, x + 1), ahead], axis=1)) - points)[:, 0]
    is_free = (free[rows, columns] > 0.5) & (np.abs(points - np.transpose([columns, rows])) < 2).all(axis=1)
    is_free &= 0.14 * metre / np.hypot(1, x / 1.4) > _THINNEST
    starts, ends = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2).T
    if not len(starts):
        return []
    first, last = starts[longest := np.argmax(ends - starts)], ends[longest] - 1
    if points[first, 1] - points[last, 1] < _SHORTEST:
        return []
    pattern = str(rng.choice(PATTERNS, p=_PATTERN_ODDS))
    if not (strips := line_strips(pattern, ahead[first], ahead[last], rng)):
        return []
    near, far = min(strip[2] for strip in strips), max(strip[3] for strip in strips)
    patch = Patch.over([road.ground.strip(x + a, x + b, *span) for a, b, *span in strips], road.image)
    is_yellow = rng.random() < _YELLOW_ODDS[pattern]
    wear = road.paint(patch.window, patch.inside, is_worn, is_yellow)
    attributes = {"colour": "yellow" if is_yellow else "white", "wear": wear}
    attributes |= {"pattern": pattern} if pattern != "dashed" or len(strips) > 1 else {}
    polyline = road.ground.strip(x, x, near, far)
    return [Marking(LANE_LINE, polyline[: len(polyline) // 2], attributes=attributes, is_line=True)]
