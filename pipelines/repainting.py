"""Augmentation that changes the paint itself: worn markings, markings from other images, and dashed lines.

A dashcam image holds one or two markings and few lines that resemble them. With more of both in each image, a
short run learns faint paint, and learns that a dash is no arrow.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.images import size_of
from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import Window, coverage
from roadmark.core.polygons import area
from roadmark.core.progress import parallel_map
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import MIRROR, Matrix, View, scaling, transform_points, warp_pixels
from roadmark.pipelines.schema.pipeline_pb2 import RandomRepaint
from roadmark.tfrecord_tools.reading import Record

_MAX_SOURCE_IMAGES = 3000
_MAX_WIDTH = 0.33  # of the image; wider markings span the road, and fit nowhere else
_MIN_AREA = 0.0004  # of the image; smaller markings could not be told apart once worn or moved
_STAMP_FRAME_SIZE = (640, 512)
_MARGIN = 4  # pixels of road around a marking
_MIN_CONTRAST = 0.25
_ATTEMPTS = 4


@dataclass(frozen=True)
class Stamp:
    """A marking, cut out of its image."""

    label: str
    contrast: Pixels  # how much brighter than the road each pixel is, as a share; 0 outside the marking
    polygon: Points  # in those pixels
    to_frame: Matrix  # from those pixels to its own frame, from 0 to 1


@dataclass(frozen=True)
class _Patch:
    """A polygon's surroundings in an image."""

    window: Window
    inside: Pixels  # the covered share of each pixel
    around: Pixels  # true on the polygon and for a margin around it

    @classmethod
    def of(cls, polygon: Points, image: Pixels, margin: int = _MARGIN) -> "_Patch":
        low = np.clip(np.floor(polygon.min(axis=0)) - margin, 0, np.subtract(size_of(image), 1)).astype(int)
        high = np.clip(np.ceil(polygon.max(axis=0)) + margin, low + 1, size_of(image)).astype(int)
        inside = np.zeros((high - low)[::-1], np.float32)
        window, shares = coverage([polygon - low], size_of(inside))
        inside[window] = shares
        around = cv2.dilate(inside, np.ones((2 * margin + 1,) * 2, np.uint8)) > 0
        return cls((slice(low[1], high[1]), slice(low[0], high[0])), inside, around)

    def soft_mask(self) -> Pixels:
        """The polygon and a little more, as labels are drawn tight around the paint."""
        return cv2.blur(cv2.dilate(self.inside, np.ones((3, 3), np.uint8)), (3, 3))[..., None]

    def road_colour(self, image: Pixels) -> Pixels | None:
        ring = image[self.window][self.around & (self.inside == 0)]
        return np.median(ring[:: 1 + len(ring) // 100], axis=0).astype(np.float32) + 1 if len(ring) else None


class Repainter:
    def __init__(self, options: RandomRepaint, records: Sequence[Record], mirrored: Mapping[str, str]) -> None:
        self._options = options
        self._mirrored = mirrored
        sources = records[:: 1 + len(records) // _MAX_SOURCE_IMAGES] if options.max_pasted else []
        self._stamps = [stamp for stamps in parallel_map(_cut_stamps, sources) for stamp in stamps]
        labels = [stamp.label for stamp in self._stamps]
        counts = dict(zip(*np.unique(labels, return_counts=True), strict=True))
        self._cumulative_odds = np.cumsum([counts[label] ** -0.5 for label in labels])  # rare classes come up more

    def __call__(self, image: Pixels, markings: list[Marking], view: View, rng: Generator) -> list[Marking]:
        """Changes `image`, which `view` made, in place. Returns its markings, old and new."""
        if not markings:
            return markings  # nothing shows where the road is
        road = _Road(image, markings)
        for marking, patch, colour in road.marked:
            if (
                _is_clear_symbol(marking.polygon / view.size)
                and colour is not None
                and rng.random() < self._options.wear_probability
            ):
                paint = (image[patch.window] - colour).clip(0) * patch.soft_mask()
                image[patch.window] = (image[patch.window] - paint * (1 - _wear(patch.inside, rng))).round()
        pasted: list[Marking] = []
        wanted = rng.integers(self._options.max_pasted + 1) if self._stamps else 0
        for _ in range(_ATTEMPTS * wanted):
            if len(pasted) < wanted and (marking_or_none := self._paste(road, view, rng)):
                pasted.append(marking_or_none)
        for _ in range(rng.integers(self._options.max_dashed_lines + 1)):
            _paint_dashes(road, view, rng)
        return markings + pasted

    def _paste(self, road: "_Road", view: View, rng: Generator) -> Marking | None:
        stamp = self._stamps[np.searchsorted(self._cumulative_odds, rng.random() * self._cumulative_odds[-1])]
        # It stays near its own place in the frame, where its perspective is right.
        scale, (x, y) = rng.uniform(0.8, 1.2, 2), size_of(stamp.contrast)
        within = np.array([[scale[0], rng.uniform(-0.15, 0.15), 0], [0, scale[1], 0], [0, 0, 1]])
        within[:2, 2] = np.array([x, y]) / 2 - within[:2, :2] @ [x / 2, y / 2]
        shift = np.array([[1, 0, rng.uniform(-0.06, 0.06)], [0, 1, rng.uniform(-0.05, 0.04)], [0, 0, 1]])
        mirror = rng.random() < 0.5 if stamp.label in self._mirrored else np.linalg.det(view.frame_to_view) < 0
        matrix = (
            scaling(*view.size)
            @ view.frame_to_view
            @ (MIRROR if mirror else np.eye(3))
            @ shift
            @ stamp.to_frame
            @ within
        )
        polygon = transform_points(matrix, stamp.polygon)
        if (patch := road.claim(polygon, _MARGIN)) is None:
            return None
        rows, columns = patch.window
        to_patch = np.array([[1, 0, -columns.start], [0, 1, -rows.start], [0, 0, 1]]) @ matrix
        contrast = warp_pixels(stamp.contrast, to_patch, size_of(patch.inside))
        road.brighten(
            patch, contrast * (_wear(patch.inside, rng) if rng.random() < self._options.wear_probability else 1)
        )
        return Marking(self._mirrored[stamp.label] if np.linalg.det(matrix) < 0 else stamp.label, polygon)


class _Road:
    """The free road in an image: smooth, coloured like the road around its markings, and no further away."""

    def __init__(self, image: Pixels, markings: list[Marking]) -> None:
        self._image = image
        patches = [_Patch.of(marking.polygon, image) for marking in markings]
        self.marked = [
            (marking, patch, patch.road_colour(image)) for marking, patch in zip(markings, patches, strict=True)
        ]
        self._colours = np.reshape([colour for *_, colour in self.marked if colour is not None], (-1, 3))
        self.far_row = min(marking.polygon[:, 1].min() for marking in markings)
        self._taken = np.zeros(image.shape[:2], bool)
        for patch in patches:
            self._taken[patch.window] |= patch.inside > 0

    def claim(self, polygon: Points, margin: int) -> _Patch | None:
        height = len(self._image)
        within = (polygon >= [0, self.far_row - 0.2 * height]).all() and (polygon <= size_of(self._image)).all()
        if not within or (polygon < 0).any():
            return None
        patch = _Patch.of(polygon, self._image, margin)
        under = self._image[patch.window][patch.inside > 0.3]
        if len(under) < 3 or self._taken[patch.window][patch.around].any():
            return None
        colour = under.mean(axis=0) + 1
        ratios = np.log(colour / self._colours)
        alike = (np.abs(ratios).max(axis=1) < 0.45) & (np.ptp(ratios, axis=1) < 0.15)
        if not alike.any() or under[:, 1].std() > 0.1 * colour[1] + 1 or colour.max() > 200:
            return None
        self._taken[patch.window] |= patch.inside > 0
        return patch

    def brighten(self, patch: _Patch, contrast: Pixels) -> None:
        self._image[patch.window] = (self._image[patch.window] * (1 + contrast)).clip(0, 245).round()


def _cut_stamps(record: Record) -> list[Stamp]:
    pixels, stamps = record.read_frame(_STAMP_FRAME_SIZE).pixels, []
    groups = [marking.group for marking in record.annotation.markings]
    for marking in record.annotation.markings:
        if not _is_clear_symbol(marking.polygon / record.size) or groups.count(marking.group) > 1:
            continue
        polygon = marking.polygon / record.size * size_of(pixels)
        patch = _Patch.of(polygon, pixels)
        if (colour := patch.road_colour(pixels)) is None or not patch.inside.any():
            continue
        contrast = (pixels[patch.window] / colour - 1).clip(0, 2) * patch.soft_mask()
        if np.percentile(contrast[patch.inside > 0], 80) > _MIN_CONTRAST:
            left, top = patch.window[1].start, patch.window[0].start
            to_frame = scaling(*1 / np.array(size_of(pixels))) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
            stamps.append(Stamp(marking.label, contrast, polygon - [left, top], to_frame))
    return stamps


def _is_clear_symbol(polygon: Points) -> bool:
    return float(np.ptp(polygon[:, 0])) < _MAX_WIDTH and area(polygon) > _MIN_AREA


def _wear(like: Pixels, rng: Generator) -> Pixels:
    """The share of the paint that is left, in blotches."""
    blotches = rng.standard_normal(np.add(like.shape, 7) // rng.integers(2, 8), dtype=np.float32)
    left = rng.uniform(0.3, 0.8) * (1 + rng.uniform(0, 0.6) * cv2.resize(blotches, size_of(like)))
    return left.clip(0.05, 1)[..., None]


def _paint_dashes(road: _Road, view: View, rng: Generator) -> None:
    far = view.unwarp_points(np.array([[view.size[0] / 2, road.far_row]]), (1, 1))[0, 1]
    vanishing_point = np.array([rng.uniform(0.42, 0.58), np.clip(far - rng.uniform(0.03, 0.13), 0.1, 0.9)])
    to_frame = Mounting.from_vanishing_point(vanishing_point, 16 / 9).ground_to_frame()
    to_view = scaling(*view.size) @ view.frame_to_view @ to_frame
    x, half_width, length = rng.uniform(-4.5, 4.5), 0.05 * 4 ** rng.random(), 0.8 * 5 ** rng.random()
    contrast, period = rng.uniform(0.4, 1.6), length * rng.uniform(1.6, 3.5)
    for start in (rng.uniform(2.5, 2.5 + period) + period * np.arange(6)).tolist():
        corners = np.array([[-1, 0], [1, 0], [1, 1], [-1, 1]]) * [half_width, length] + [x, start]
        if patch := road.claim(transform_points(to_view, corners), margin=2):
            road.brighten(patch, contrast * cv2.GaussianBlur(patch.inside, (3, 3), 0.55)[..., None])
