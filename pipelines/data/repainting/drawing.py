"""Draws new paint in perspective: standard symbols and crossings, and lines, covers and words that are no markings."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np
import shapely

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import trace
from roadmark.core.polygons import area, outlines_of
from roadmark.core.taxonomy import LANE_LINE, STOP_LINE, MarkingClass
from roadmark.pipelines.data.repainting.road import MARGIN, Patch, Road
from roadmark.simulation import wide_paint
from roadmark.simulation.paint import Stencil
from roadmark.simulation.standards import ARROWS, SYMBOLS, other_word, standard_symbol

_SHAPES_OF_EACH_CLASS = 150
_MORE_SHAPES = {"word": 4, "other_arrow": 2, "other": 1}  # as many times as of any other class
_LEGIBLE_ROWS, _LEGIBLE_AREA = 8, 55  # pixels
_STRIP = np.array([[-1, 0], [1, 0], [1, 1], [-1, 1]])
_SQUARE = _STRIP * [1, 2] - [0, 1]
_CIRCLE = outlines_of(shapely.Point(0, 0).buffer(1, quad_segs=4))[0]

Placing = Callable[[Points], Points]  # from a shape's metres to the image's pixels


class Shapes:
    """A stock of standard symbols, for the classes that have a stencil."""

    def __init__(self, classes: Iterable[MarkingClass], with_other_words: bool) -> None:
        rng = np.random.default_rng(0)
        self.labels = {each.stencil: each.name for each in classes}
        self.symbols = [
            (stencil, standard_symbol(stencil, rng))
            for stencil in SYMBOLS
            for _ in range(round(_SHAPES_OF_EACH_CLASS * _MORE_SHAPES.get(stencil, 1)) * (stencil in self.labels))
        ]
        with_other_words &= "word" not in self.labels
        self.other_words = [other_word(rng) for _ in range(_SHAPES_OF_EACH_CLASS * with_other_words)]


class Painter:
    """Each method is one try, which may find no free road."""

    def __init__(self, road: Road, shapes: Shapes, wear_probability: float) -> None:
        self._road, self._shapes, self._wear_probability, self._rng = road, shapes, wear_probability, road.rng

    def symbol(self) -> list[Marking]:
        if not self._shapes.symbols:
            return []
        kind, stencil = self._shapes.symbols[self._rng.integers(len(self._shapes.symbols))]
        is_oncoming = self._rng.random() < (0.22 if kind in ARROWS else 0.1 * (kind == "word"))
        # No real image has these kinds, and being wide they seldom find room at once.
        tries, yellow_share = (3, 0.2) if kind in _MORE_SHAPES else (1, 0.03)
        drawn = (self._stencil(self._shapes.labels[kind], stencil, is_oncoming, yellow_share) for _ in range(tries))
        return next(filter(None, drawn), [])

    def other_word(self) -> None:
        """Text that is no class, or STOP would pass for SLOW."""
        if words := self._shapes.other_words:
            self._stencil("", words[self._rng.integers(len(words))], False, 0.03)

    def crossing(self) -> list[Marking]:
        """Ahead, and often with a stop line; or across a side road."""
        rng, stencil = self._rng, wide_paint.crossing(self._rng)
        if rng.random() < 0.15:
            side = rng.choice([-1, 1])
            place = self._placed(side * rng.uniform(2.5, 5), rng.uniform(8, 16), -side * rng.uniform(1, 1.7))
            return self._wide("PC", stencil, place, 0.05)
        x, y = rng.normal(0, 1.5), 3 * 7 ** rng.random()
        drawn = self._wide("PC", stencil, self._placed(x, y, rng.normal(0, 0.06)), 0.15)
        return drawn + (self.stop_line(y - rng.uniform(1.5, 4.5)) if drawn and y > 7.5 and rng.random() < 0.8 else [])

    def stop_line(self, ahead: float | None = None) -> list[Marking]:
        ahead = ahead or self._before_a_crossing() or 4.5 * 3.5 ** self._rng.random()
        place = self._placed(self._rng.normal(0, 1.3), ahead, self._turn(0.12))
        return self._wide(STOP_LINE, wide_paint.stop_line(self._rng), place, 0.02)

    def give_way(self) -> list[Marking]:
        place = self._placed(self._rng.normal(0, 1.5), 4.5 * 2.5 ** self._rng.random(), self._turn(0.15))
        return self._wide("give_way", wide_paint.give_way(self._rng), place, 0.02)

    def zigzag(self) -> list[Marking]:
        place = self._placed(self._rng.choice([-1, 1]) * self._rng.uniform(1.5, 4.5), self._rng.uniform(4, 9))
        return self._wide("other", wide_paint.zigzag(self._rng), place, 0.6)

    def hatching(self) -> list[Marking]:
        rng, hatching = self._rng, wide_paint.hatching(self._rng)
        side = rng.choice([-1, 1])
        place = self._placed(side * rng.uniform(0.9, 3.5), 2.5 * 5 ** rng.random(), self._turn(0.06), (side, 1))
        if not (drawn := self._wide("hatching", hatching.stencil, place, 0.08)):
            return []
        outline = shapely.polygons(drawn[0].polygon).buffer(3)
        borders = shapely.intersection([shapely.linestrings(place(border)) for border in hatching.borders], outline)
        attributes = {**drawn[0].attributes, "pattern": "solid"}
        return drawn + [
            Marking(LANE_LINE, shapely.get_coordinates(part), attributes=attributes, is_line=True)
            for part in shapely.get_parts(borders)
            if part.length > 10 and self._road.lines
        ]

    def dashed_line(self) -> None:
        """Some have the raised studs, or the remains of an older dash, that make a dash look like an arrow."""
        rng = self._rng
        x, half_width, length = rng.normal(0, 5), 0.045 * 4 ** rng.random() ** 1.5, 0.8 * 6 ** rng.random()
        length = 0.15 if rng.random() < 0.1 else length  # a row of studs
        period, dashes = max(1, length) * rng.uniform(1.6, 4), []
        for start in (max(2.5, abs(x)) + rng.uniform(0, min(period, 8)) + period * np.arange(4)).tolist():
            pieces: list[Points] = [_STRIP * [half_width, length]]
            if rng.random() < 0.3:
                at = [rng.uniform(-1, 1) * half_width, length * rng.choice([-0.15, 0.8, 1.05])]
                pieces.append(_STRIP * [rng.uniform(0.04, 0.08), rng.uniform(0.15, 0.2 * length + 0.2)] + at)
            # The image's edge cuts arrows, so it must cut dashes too, or any sliver there would be an arrow.
            placed = map(self._placed(x, start), pieces)
            dashes += [dash for dash in placed if self._road.free_patch(dash, 2, may_be_cut=True)]
        if dashes:
            patch = Patch.over(dashes, self._road.image)
            self._road.paint(patch.window, patch.inside, self._is_worn(), rng.random() < 0.15)
            self._road.reserve(patch)

    def manhole(self) -> None:
        """A round or square cover in a ring of concrete, which looks like a diamond."""
        rng = self._rng
        radius, ring = rng.uniform(0.35, 0.8), _CIRCLE if rng.random() < 0.6 else _SQUARE
        place = self._placed(rng.normal(0, 2.2), 3.5 * 3 ** rng.random(), self._turn(0.1), (radius, radius))
        if patch := self._road.free_patch(place(ring), margin=2):
            cover = patch.covered_by(place(rng.uniform(0.45, 0.75) * ring))
            contrast = 0.15 * 6 ** rng.random() * (patch.inside - cover) - rng.uniform(0, 0.3) * cover
            self._road.brighten(patch.window, cv2.GaussianBlur(contrast, (5, 5), rng.uniform(0.35, 0.9))[..., None])
            self._road.reserve(patch)

    def _before_a_crossing(self) -> float | None:
        label = self._shapes.labels.get("PC")
        outlines = [marking.polygon for marking, *_ in self._road.marked if marking.label == label]
        if not outlines or self._rng.random() < 0.4:
            return None
        return max(4, float(self._road.ground.on_ground(outlines[0])[:, 1].min()) - self._rng.uniform(1.2, 4))

    def _stencil(self, label: str, stencil: Stencil, is_oncoming: bool, yellow_share: float) -> list[Marking]:
        rng = self._rng
        x, y, scale = rng.normal(0, 2.2), 4 * 3.6 ** rng.random(), rng.uniform(0.8, 1.3)
        if rng.random() < 0.3:  # the next lane, where turn arrows mostly lie
            x = rng.choice([-1, 1]) * rng.uniform(2.4, 4.4)
        if is_oncoming:
            x, y, scale = rng.choice([-1, 1]) * rng.uniform(1.8, 4.5), y + scale * stencil.outline.bounds[3], -scale
        place = self._placed(x, y, self._turn(0.1), (scale, scale))
        polygon = place(outlines_of(stencil.outline)[0])
        if np.ptp(polygon[:, 1]) < _LEGIBLE_ROWS or area(polygon) < _LEGIBLE_AREA:
            return []
        if (patch := self._road.free_patch(polygon, MARGIN, may_be_cut=label == "word")) is None:
            return []
        covered = _covered(patch, stencil, place)
        wear = self._road.paint(patch.window, covered, self._is_worn(), rng.random() < yellow_share)
        self._road.reserve(patch)
        return [Marking(label, polygon, attributes={"wear": wear})]

    def _wide(self, kind: str, stencil: Stencil, place: Placing, yellow_share: float) -> list[Marking]:
        """Paint that vehicles and the road's edge may hide in part."""
        if (label := self._shapes.labels.get(kind)) is None:
            return []
        patch = Patch.over([place(outlines_of(stencil.outline)[0])], self._road.image)
        free = self._road.free(patch.window)
        seen = patch.inside * free
        if seen.sum() < max(2 * _LEGIBLE_AREA, 0.65 * patch.inside.sum()) or self._road.is_used(patch):
            return []
        rows, columns = patch.window
        polygon = max(trace(seen > 0.25), key=area, default=np.zeros((0, 2))) + np.array([columns.start, rows.start])
        if area(polygon) < 0.9 * seen.sum() or (kind == "PC" and np.ptp(polygon[:, 0]) < 70):
            return []
        covered = _covered(patch, stencil, place) * free
        wear = self._road.paint(patch.window, covered, self._is_worn(), self._rng.random() < yellow_share)
        self._road.reserve(replace(patch, inside=seen))
        return [Marking(label, polygon, attributes={"wear": wear})]

    def _placed(self, x: float, y: float, turn: float = 0, scale: tuple[float, float] = (1, 1)) -> Placing:
        turning = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        return lambda points: self._road.ground.in_view((points * scale) @ turning + [x, y])

    def _turn(self, most: float) -> float:
        return self._rng.uniform(-most, most)

    def _is_worn(self) -> bool:
        return self._rng.random() < self._wear_probability


def _covered(patch: Patch, stencil: Stencil, place: Placing) -> Pixels:
    rings = [place(outline) for outline in outlines_of(stencil.paint, holes=True)]
    return patch.covered_by(*rings)
