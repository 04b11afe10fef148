"""Draws new paint in perspective: standard symbols and crossings, and lines, covers and words that are no markings."""

from collections.abc import Iterable
from itertools import groupby

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.polygons import area, outlines_of
from roadmark.core.taxonomy import MarkingClass
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import Matrix, View, scaling, transform_points
from roadmark.pipelines.data.repainting.road import MARGIN, Patch, Road, wear
from roadmark.simulation.paint import Stencil
from roadmark.simulation.standards import SYMBOLS, other_word, standard_crossing, standard_symbol

_SHAPES_OF_EACH_CLASS = 150
_LEGIBLE_ROWS, _LEGIBLE_AREA = 8, 70  # pixels
_CROSSING, _FEWEST_BARS = "PC", 5
_YELLOW = np.array([1, 0.7, -0.15], np.float32)
_STRIP = np.array([[-1, 0], [1, 0], [1, 1], [-1, 1]])
_SQUARE = _STRIP * [1, 2] - [0, 1]
_CIRCLE = outlines_of(shapely.Point(0, 0).buffer(1, quad_segs=4))[0]


class Shapes:
    """A stock of standard symbols, for the classes that have a stencil."""

    def __init__(self, classes: Iterable[MarkingClass], with_other_words: bool) -> None:
        rng, names = np.random.default_rng(0), {each.stencil: each.name for each in classes}
        stencils = [stencil for stencil in SYMBOLS if stencil in names] * _SHAPES_OF_EACH_CLASS
        self.symbols = [(names[stencil], standard_symbol(stencil, rng)) for stencil in stencils]
        self.other_words = [other_word(rng) for _ in range(_SHAPES_OF_EACH_CLASS * with_other_words)]
        self.crossing_label = names.get(_CROSSING)


class Painter:
    """Paints on one image, as a camera would see it whose horizon lies a little above the image's markings."""

    def __init__(self, road: Road, view: View, wear_probability: float, rng: Generator) -> None:
        self._road, self._wear_probability, self._rng = road, wear_probability, rng
        far = view.unwarp_points(np.array([[view.size[0] / 2, road.far_row]]), (1, 1))[0, 1]
        vanishing_point = np.array([rng.uniform(0.42, 0.58), np.clip(far - rng.uniform(0.03, 0.13), 0.1, 0.9)])
        to_frame = Mounting.from_vanishing_point(vanishing_point, 16 / 9).ground_to_frame()
        self._to_view: Matrix = scaling(*view.size) @ view.frame_to_view @ to_frame
        if np.linalg.det(view.frame_to_view) < 0:  # so that left stays left in a mirrored image
            self._to_view = self._to_view @ scaling(-1, 1)

    def symbol(self, shapes: Shapes) -> Marking | None:
        """One try at drawing a random symbol."""
        if not shapes.symbols:
            return None
        label, stencil = shapes.symbols[self._rng.integers(len(shapes.symbols))]
        return None if (polygon := self._stencil(stencil)) is None else Marking(label, polygon)

    def other_word(self, shapes: Shapes) -> None:
        """One try at drawing text that is no class, or STOP would pass for SLOW."""
        if shapes.other_words:
            self._stencil(shapes.other_words[self._rng.integers(len(shapes.other_words))])

    def _stencil(self, stencil: Stencil) -> Points | None:
        """Its outline, if it found free road."""
        rng = self._rng
        to_view = self._placed(rng.normal(0, 2.2), 4 * 3.2 ** rng.random(), rng.uniform(0.8, 1.3))
        (polygon,) = (transform_points(to_view, outline) for outline in outlines_of(stencil.outline))
        if np.ptp(polygon[:, 1]) < _LEGIBLE_ROWS or area(polygon) < _LEGIBLE_AREA:
            return None
        if (patch := self._road.free_patch(polygon, MARGIN)) is None:
            return None
        covered = np.zeros_like(patch.inside)
        for part in shapely.get_parts(stencil.paint):
            for index, ring in enumerate(shapely.get_rings(part)):
                shares = patch.covered_by(transform_points(to_view, shapely.get_coordinates(ring)))
                covered += -shares if index else shares
        self._apply([(patch, covered.clip(0, 1))], yellow_share=0.03)
        return polygon

    def crossing(self, label: str) -> Marking | None:
        """One try at drawing the longest run of a crossing's bars that the free road takes."""
        rng = self._rng
        to_view = self._placed(0, 4.5 * 3 ** rng.random(), 1)
        bars = [transform_points(to_view, outlines_of(bar)[0]) for bar in standard_crossing(rng)]
        tried = [(bar, patch) for bar in bars for patch in [self._road.free_patch(bar, margin=2)]]
        runs = [[(bar, patch) for bar, patch in run if patch] for _, run in groupby(tried, lambda pair: not pair[1])]
        if len(run := max(runs, key=len)) < _FEWEST_BARS:
            return None
        self._apply([(patch, patch.inside) for _, patch in run], yellow_share=0.2)
        hull = shapely.multipoints(np.concatenate([bar for bar, _ in run])).convex_hull
        self._road.reserve(polygon := outlines_of(hull)[0])
        return Marking(label, polygon)

    def dashed_line(self) -> None:
        """Some have the raised studs, or the remains of an older dash, that make a dash look like an arrow."""
        rng = self._rng
        x, half_width, length = rng.normal(0, 5), 0.045 * 4 ** rng.random() ** 1.5, 0.8 * 6 ** rng.random()
        length = 0.15 if rng.random() < 0.1 else length  # a row of studs
        period, dashes = max(1, length) * rng.uniform(1.6, 4), []
        for start in (max(2.5, abs(x)) + rng.uniform(0, min(period, 8)) + period * np.arange(4)).tolist():
            to_view = self._placed(x, start, 1, max_turn=0)
            pieces: list[Points] = [_STRIP * [half_width, length]]
            if rng.random() < 0.3:
                at = [rng.uniform(-1, 1) * half_width, length * rng.choice([-0.15, 0.8, 1.05])]
                pieces.append(_STRIP * [rng.uniform(0.04, 0.08), rng.uniform(0.15, 0.2 * length + 0.2)] + at)
            # The image's edge cuts arrows, so it must cut dashes too, or any sliver there would be an arrow.
            patches = (self._road.free_patch(transform_points(to_view, piece), 2, may_be_cut=True) for piece in pieces)
            dashes += [(patch, patch.inside) for patch in patches if patch]
        self._apply(dashes, yellow_share=0.15)

    def manhole(self) -> None:
        """A round or square cover in a ring of concrete, which looks like a diamond."""
        rng = self._rng
        radius, ring = rng.uniform(0.35, 0.8), _CIRCLE if rng.random() < 0.6 else _SQUARE
        to_view = self._placed(rng.normal(0, 2.2), 3.5 * 3 ** rng.random(), radius)
        if patch := self._road.free_patch(transform_points(to_view, ring), margin=2):
            cover = patch.covered_by(transform_points(to_view, rng.uniform(0.45, 0.75) * ring))
            contrast = 0.15 * 6 ** rng.random() * (patch.inside - cover) - rng.uniform(0, 0.3) * cover
            self._road.paint(patch, cv2.GaussianBlur(contrast, (5, 5), rng.uniform(0.35, 0.9))[..., None])

    def _placed(self, x: float, y: float, scale: float, max_turn: float = 0.1) -> Matrix:
        turn = self._rng.uniform(-max_turn, max_turn)
        return self._to_view @ [[scale, scale * turn, x], [-scale * turn, scale, y], [0, 0, 1]]

    def _apply(self, pieces: list[tuple[Patch, Pixels]], yellow_share: float) -> None:
        """Symbols and lines get the same paint, so that only their shape tells them apart."""
        rng = self._rng
        contrast = 0.35 * 6 ** rng.random() * (_YELLOW if rng.random() < yellow_share else 1)
        blur, is_worn = rng.uniform(0.35, 0.9), rng.random() < self._wear_probability
        for patch, covered in pieces:
            paint = cv2.GaussianBlur(covered, (5, 5), blur)[..., None]
            self._road.paint(patch, contrast * paint * (1.3 * wear(covered, rng) if is_worn else 1))
