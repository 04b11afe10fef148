"""The road in one training image: where it is free, and how paint goes on and comes off."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import Window, coverage
from roadmark.core.polygons import area
from roadmark.io.images import size_of

MARGIN = 4  # pixels of road around a marking
_MAX_WIDTH = 0.33  # of the image; wider markings span the road, and fit nowhere else
_MIN_AREA = 0.0004  # of the image; smaller markings could not be told apart once worn or moved


@dataclass(frozen=True)
class Patch:
    """A polygon's surroundings in an image."""

    window: Window
    inside: Pixels  # the covered share of each pixel
    around: Pixels  # true on the polygon and for a margin around it

    @classmethod
    def of(cls, polygon: Points, image: Pixels, margin: int = MARGIN) -> "Patch":
        low = np.clip(np.floor(polygon.min(axis=0)) - margin, 0, np.subtract(size_of(image), 1)).astype(int)
        high = np.clip(np.ceil(polygon.max(axis=0)) + margin, low + 1, size_of(image)).astype(int)
        inside = _covered(polygon - low, (high - low)[::-1])
        around = cv2.dilate(inside, np.ones((2 * margin + 1,) * 2, np.uint8)) > 0
        return cls((slice(low[1], high[1]), slice(low[0], high[0])), inside, around)

    def covered_by(self, polygon: Points) -> Pixels:
        """Like `inside`, for another polygon in the image's pixels."""
        return _covered(polygon - [self.window[1].start, self.window[0].start], self.inside.shape)

    def soft_mask(self, reach: int = 1) -> Pixels:
        """The polygon and a little more, as labels are drawn tight around the paint."""
        return cv2.blur(cv2.dilate(self.inside, np.ones((2 * reach + 1,) * 2, np.uint8)), (3, 3))[..., None]

    def road_colour(self, image: Pixels) -> Pixels | None:
        ring = image[self.window][self.around & (self.inside == 0)]
        return np.median(ring[:: 1 + len(ring) // 100], axis=0).astype(np.float32) + 1 if len(ring) else None


def _covered(polygon: Points, shape: Pixels | tuple[int, ...]) -> Pixels:
    inside = np.zeros(shape, np.float32)
    window, shares = coverage([polygon], size_of(inside))
    inside[window] = shares
    return inside


class Road:
    """The free road in an image: smooth, coloured like the road around its markings, and no further away."""

    def __init__(self, image: Pixels, markings: list[Marking]) -> None:
        self._image = image
        patches = [Patch.of(marking.polygon, image) for marking in markings]
        # An ignored region may lie anywhere and hold anything, so it is only kept free.
        pairs = zip(markings, patches, strict=True)
        self.marked = [(marking, patch, patch.road_colour(image)) for marking, patch in pairs if not marking.ignored]
        self._colours = np.reshape([colour for *_, colour in self.marked if colour is not None], (-1, 3))
        self.far_row = min(marking.polygon[:, 1].min() for marking, *_ in self.marked)
        self._uses = np.zeros(image.shape[:2], np.uint8)
        for patch in patches:
            self._uses[patch.window] += patch.inside > 0

    def free_patch(self, polygon: Points, margin: int, may_be_cut: bool = False) -> Patch | None:
        (left, top), (right, bottom) = polygon.min(axis=0).tolist(), polygon.max(axis=0).tolist()
        width, height = size_of(self._image)
        if may_be_cut and right > 0 and left < width - 1 and top < height - 1:
            left, right, bottom = max(left, 0), min(right, width - 1), min(bottom, height - 1)
        if left < 0 or top < max(0, self.far_row - 0.2 * height) or right >= width or bottom >= height:
            return None
        middle = int(top + bottom) // 2, int(left + right) // 2
        if self._uses[middle] or not self._is_road_colour(self._image[middle] + 1.0):  # most tries end here, cheaply
            return None
        patch = Patch.of(polygon, self._image, margin)
        under = self._image[patch.window][patch.inside > 0.3]
        if len(under) < 3 or self._uses[patch.window][patch.around].any():
            return None
        under = under[:: 1 + len(under) // 200]
        colour = under.mean(axis=0) + 1
        return patch if self._is_road_colour(colour) and under[:, 1].std() <= 0.1 * colour[1] + 1 else None

    def _is_road_colour(self, colour: Pixels) -> bool:
        ratios = np.log(colour / self._colours).tolist()
        return colour.max() <= 200 and any(max(map(abs, rgb)) < 0.45 and max(rgb) - min(rgb) < 0.15 for rgb in ratios)

    def reserve(self, polygon: Points) -> None:
        patch = Patch.of(polygon, self._image)
        self._uses[patch.window] += patch.inside > 0

    def paint(self, patch: Patch, contrast: Pixels) -> None:
        """`contrast` is how much brighter each pixel becomes, as a share, so shadows and grain show through."""
        self._uses[patch.window] += patch.inside > 0
        self._image[patch.window] = (self._image[patch.window] * (1 + contrast)).clip(0, 250).round()

    def fade(self, patch: Patch, colour: Pixels, rng: Generator) -> None:
        paint = (self._image[patch.window] - colour).clip(0) * patch.soft_mask()
        self._image[patch.window] = (self._image[patch.window] - paint * (1 - wear(patch.inside, rng))).round()

    def erase(self, patch: Patch, rng: Generator) -> bool:
        """Paints a marking out with the road around it, unless it lies on or against another."""
        if (self._uses[patch.window] > (patch.inside > 0))[patch.around].any():
            return False
        mask, pixels = patch.soft_mask(reach=2), self._image[patch.window].astype(np.float32)
        bare = (mask < 0.01).astype(np.float32)
        if not bare.any():
            return False
        span = (min(patch.inside.shape) | 1,) * 2
        weights = cv2.blur(bare, span)[..., None]
        fill = (cv2.blur(pixels * bare, span) + 1e-3 * pixels[bare[..., 0] > 0].mean(axis=0)) / (weights + 1e-3)
        fill *= 1 + 0.015 * rng.standard_normal(mask.shape, dtype=np.float32)
        self._image[patch.window] = (pixels + mask * (fill - pixels)).clip(0, 255).round()
        self._uses[patch.window] -= patch.inside > 0
        return True


def is_clear_symbol(polygon: Points) -> bool:
    """For a polygon from 0 to 1 across its image."""
    return float(np.ptp(polygon[:, 0])) < _MAX_WIDTH and area(polygon) > _MIN_AREA


def wear(like: Pixels, rng: Generator) -> Pixels:
    """The share of the paint that is left, in blotches."""
    blotches = rng.standard_normal(np.add(like.shape, 7) // rng.integers(2, 8), dtype=np.float32)
    left = rng.uniform(0.3, 0.8) * (1 + rng.uniform(0, 0.6) * cv2.resize(blotches, size_of(like)))
    return left.clip(0.05, 1)[..., None]
