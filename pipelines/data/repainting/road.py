"""The road in one training image: where it is free, and how paint goes on and comes off."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import Window, coverage
from roadmark.core.polygons import area
from roadmark.core.polylines import resampled
from roadmark.io.images import size_of
from roadmark.ipt.view import View
from roadmark.pipelines.data.repainting.ground import Ground
from roadmark.pipelines.data.repainting.wear import choose_wear, contrast_if_sound, paint_left

MARGIN = 4  # pixels of road around a marking
_MAX_WIDTH = 0.33  # of the image; wider markings span the road, and fit nowhere else
_MIN_AREA = 0.0004  # of the image; smaller markings could not be told apart once worn or moved
_YELLOW, _WARMTH = np.array([[1, 0.7, -0.15], [0.05, 0, -0.1]], np.float32)
_COARSE = 4  # pixels, in which the road's surface is found


@dataclass(frozen=True)
class Patch:
    """A polygon's surroundings in an image."""

    window: Window
    inside: Pixels  # the covered share of each pixel
    margin: int = MARGIN

    @classmethod
    def of(cls, polygon: Points, image: Pixels, margin: int = MARGIN) -> "Patch":
        low = np.clip(np.floor(polygon.min(axis=0)) - margin, 0, np.subtract(size_of(image), 1)).astype(int)
        high = np.clip(np.ceil(polygon.max(axis=0)) + margin, low + 1, size_of(image)).astype(int)
        inside = _covered([polygon - low], (high - low)[::-1])
        return cls((slice(low[1], high[1]), slice(low[0], high[0])), inside, margin)

    @classmethod
    def over(cls, polygons: Sequence[Points], image: Pixels) -> "Patch":
        """For paint that may span the image."""
        return cls(*coverage(polygons, size_of(image), fineness=4))

    @cached_property
    def around(self) -> Pixels:
        """True on the polygon and for a margin around it."""
        return cv2.dilate(self.inside, np.ones((2 * self.margin + 1,) * 2, np.uint8)) > 0

    def covered_by(self, *polygons: Points) -> Pixels:
        """Like `inside`, for other polygons in the image's pixels."""
        corner = [self.window[1].start, self.window[0].start]
        return _covered([polygon - corner for polygon in polygons], self.inside.shape)

    def soft_mask(self, reach: int = 1) -> Pixels:
        """The polygon and a little more, as labels are drawn tight around the paint."""
        return cv2.blur(cv2.dilate(self.inside, np.ones((2 * reach + 1,) * 2, np.uint8)), (3, 3))[..., None]

    def road_colour(self, image: Pixels) -> Pixels | None:
        ring = image[self.window][self.around & (self.inside == 0)]
        return np.median(ring[:: 1 + len(ring) // 100], axis=0).astype(np.float32) + 1 if len(ring) else None


def _covered(polygons: Sequence[Points], shape: Pixels | tuple[int, ...]) -> Pixels:
    inside = np.zeros(shape, np.float32)
    window, shares = coverage(polygons, size_of(inside), 8 if inside.size < 4000 else 4)
    inside[window] = shares
    return inside


class Road:
    """The free road in an image: smooth, coloured like the road around its markings, and no further away."""

    def __init__(
        self, image: Pixels, markings: list[Marking], view: View, vanishing_point: Points | None, rng: Generator
    ) -> None:
        """Without a `vanishing_point`, the horizon is taken to lie a little above the image's markings."""
        self.image, self.rng = image, rng
        self.lines = [marking for marking in markings if marking.is_line]
        pairs = [(marking, Patch.of(marking.polygon, image)) for marking in markings if not marking.is_line]
        # An ignored region may lie anywhere and hold anything, so it is only kept free.
        self.marked = [(marking, patch, patch.road_colour(image)) for marking, patch in pairs if not marking.ignored]
        colours = [colour for *_, colour in self.marked if colour is not None]
        self._colours = np.reshape(colours or self._colours_beside_lines(), (-1, 3))
        rows = np.concatenate([marking.polygon[:, 1] for marking in markings if not marking.ignored])
        self.far_row, self._near_row = rows.min(), rows.max()
        self._uses = np.zeros(image.shape[:2], np.uint8)
        for _, patch in pairs:
            self._uses[patch.window] += patch.inside > 0
        if vanishing_point is None:
            far = view.unwarp_points(np.array([[view.size[0] / 2, self.far_row]]), (1, 1))[0, 1]
            vanishing_point = np.array([rng.uniform(0.42, 0.58), far - rng.uniform(0.03, 0.13)])
        self.ground = Ground(view, vanishing_point.clip(0.1, 0.9), rng)

    def _colours_beside_lines(self) -> list[Pixels]:
        points = np.concatenate([resampled(line.polygon, 9) for line in self.lines])
        points[:, 0] += 0.3 * (self.image.shape[1] / 2 - points[:, 0])
        x, y = points.astype(int).clip(0, np.subtract(size_of(self.image), 1)).T
        return [np.median(self.image[y, x], axis=0) + 1]

    @cached_property
    def surface(self) -> Pixels:
        """From 0 to 1 for each pixel: whether it shows road, and no vehicle, verge or bonnet."""
        height, width = self.image.shape[:2]
        small = cv2.resize(self.image, (width // _COARSE, height // _COARSE), interpolation=cv2.INTER_AREA)
        red, green, blue = cv2.split(np.log(cv2.medianBlur(small, 5) + np.float32(1)))
        is_road = np.zeros(green.shape, bool)
        for own in np.log(self._colours[:3]).tolist():
            tint = np.maximum(np.abs(red - green - own[0] + own[1]), np.abs(blue - green - own[2] + own[1]))
            is_road |= (np.abs(green - own[1]) < 0.5) & (tint < 0.13)
        is_road &= cv2.morphologyEx(green, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < 0.3
        is_road &= np.abs(self.ground.across[::_COARSE, ::_COARSE][: len(green), : green.shape[1]]) < 9
        horizon = self.ground.in_view(np.array([[0, 100.0]]))[0, 1]
        lowest = max(self._near_row, self.ground.in_view(np.array([[0, 6.0]]))[0, 1])
        rows = (np.arange(len(green)) + 0.5) * _COARSE
        is_road &= ((rows > horizon) & (rows < lowest))[:, None]
        whole = cv2.morphologyEx(is_road.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 7), np.uint8))
        whole = cv2.morphologyEx(whole, cv2.MORPH_OPEN, np.ones((3, 7), np.uint8))
        return cv2.resize(whole.astype(np.float32), (width, height))

    def free(self, window: Window) -> Pixels:
        """The `surface` where no marking is."""
        return self.surface[window] * ~self.used(window)

    def used(self, window: Window) -> Pixels:
        """True on markings and close to them."""
        return cv2.dilate(self._uses[window], np.ones((5, 7), np.uint8)) > 0

    def is_used(self, patch: Patch) -> bool:
        return bool(self._uses[patch.window][patch.inside > 0].any())

    def free_patch(self, polygon: Points, margin: int, may_be_cut: bool = False) -> Patch | None:
        (left, top), (right, bottom) = polygon.min(axis=0).tolist(), polygon.max(axis=0).tolist()
        width, height = size_of(self.image)
        if may_be_cut and right > 0 and left < width - 1 and top < height - 1:
            left, right, bottom = max(left, 0), min(right, width - 1), min(bottom, height - 1)
        if left < 0 or top < max(0, self.far_row - 0.2 * height) or right >= width or bottom >= height:
            return None
        middle = int(top + bottom) // 2, int(left + right) // 2
        if self._uses[middle] or not self._is_road_colour(self.image[middle] + 1.0):  # most tries end here, cheaply
            return None
        patch = Patch.of(polygon, self.image, margin)
        under = self.image[patch.window][patch.inside > 0.3]
        if len(under) < 3 or self._uses[patch.window][patch.around].any():
            return None
        under = under[:: 1 + len(under) // 200]
        colour = under.mean(axis=0) + 1
        return patch if self._is_road_colour(colour) and under[:, 1].std() <= 0.1 * colour[1] + 1 else None

    def _is_road_colour(self, colour: Pixels) -> bool:
        ratios = np.log(colour / self._colours).tolist()
        return colour.max() <= 200 and any(max(map(abs, rgb)) < 0.45 and max(rgb) - min(rgb) < 0.15 for rgb in ratios)

    def reserve(self, patch: Patch) -> None:
        self._uses[patch.window] += patch.inside > 0

    def brighten(self, window: Window, contrast: Pixels) -> None:
        """`contrast` is how much brighter each pixel becomes, as a share, so shadows and grain show through."""
        self.image[window] = (self.image[window] * (1 + contrast) + np.float32(0.5)).clip(0, 250)

    def paint(self, window: Window, covered: Pixels, is_worn: bool, is_yellow: bool) -> float:
        """Returns its wear. Symbols and lines get the same paint, so that only their shape tells them apart."""
        rng = self.rng
        under = np.average(self.image[window][..., 1], weights=covered + 1e-6) + 1
        contrast = min(0.7 * 3 ** rng.random(), max(0.3, 255 / under - 1))
        left, wear = paint_left(covered, choose_wear(is_worn, contrast, rng), self.ground.across[window], rng)
        paint = cv2.GaussianBlur(contrast * covered * left, (5, 5), rng.uniform(0.35, 0.8))
        tint = _YELLOW if is_yellow else 1 + _WARMTH * rng.uniform(-1, 2)
        self.brighten(window, cv2.transform(paint, tint[:, None]).reshape(*paint.shape, 3))
        return wear

    def wear_down(self, window: Window, paint: Pixels, bare: Pixels, is_worn: bool) -> float | None:
        """Takes real paint off, where `paint` is 1, down to the `bare` road. Returns its wear, if that is known."""
        pixels = self.image[window]
        contrast = (pixels[..., 1] / (bare[..., 1] + np.float32(1)) - 1).clip(0) * paint
        sound = contrast_if_sound(contrast)
        if not is_worn or (seen := sound or float(np.quantile(contrast[paint > 0.5 * paint.max()], 0.8))) < 0.3:
            return None if sound is None else 0.03
        left, wear = paint_left(contrast, choose_wear(True, seen, self.rng), self.ground.across[window], self.rng)
        lost = paint * (1 - left) * (5 * contrast - 0.2).clip(0, 1)
        self.image[window] = (pixels + lost[..., None] * (bare - pixels.astype(np.float32))).clip(0, 255)
        # Paint that was not surely sound has lost at least this much.
        return wear if sound else 0.15 + 0.85 * wear if wear > 0.45 else None

    def erase(self, patch: Patch) -> bool:
        """Paints a marking out with the road around it, unless it lies on or against another."""
        if (self._uses[patch.window] > (patch.inside > 0))[patch.around].any():
            return False
        mask, pixels = patch.soft_mask(reach=2), self.image[patch.window].astype(np.float32)
        bare = (mask < 0.01).astype(np.float32)
        if not bare.any():
            return False
        span = (min(patch.inside.shape) | 1,) * 2
        weights = cv2.blur(bare, span)[..., None]
        fill = (cv2.blur(pixels * bare, span) + 1e-3 * pixels[bare[..., 0] > 0].mean(axis=0)) / (weights + 1e-3)
        fill *= 1 + 0.015 * self.rng.standard_normal(mask.shape, dtype=np.float32)
        self.image[patch.window] = (pixels + mask * (fill - pixels)).clip(0, 255).round()
        self._uses[patch.window] -= patch.inside > 0
        return True


def is_clear_symbol(polygon: Points) -> bool:
    """For a polygon from 0 to 1 across its image."""
    return float(np.ptp(polygon[:, 0])) < _MAX_WIDTH and area(polygon) > _MIN_AREA
