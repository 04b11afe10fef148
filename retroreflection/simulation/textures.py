"""The grain of road and paint: generated, or cut from real images."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Size
from roadmark.core.masks import fill
from roadmark.core.progress import map_collecting
from roadmark.datasets.loading import Sample
from roadmark.io.files import PathLike
from roadmark.retroreflection.scene import Plane
from roadmark.tfrecord_tools.as_dataset import load_dataset

_MAX_IMAGES = 2000
_MIN_PAINT_RADIUS = 5
_GAMMA = 2.2


@dataclass(frozen=True)
class Textures:
    """Tiles of linear brightness with a mean of 1."""

    road: tuple[Plane, ...]
    paint: tuple[Plane, ...]


def smooth_noise(cells: Size, size: Size, rng: Generator) -> Plane:
    """Blotches with a spread of about 1, so many across and down."""
    coarse = rng.standard_normal((cells[1] + 1, cells[0] + 1), dtype=np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def spread_tile(tiles: tuple[Plane, ...], size: Size, rng: Generator) -> Plane:
    """One of the tiles, turned and scaled at random and mirrored to fill a frame."""
    tile = tiles[rng.integers(len(tiles))]
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), size[0] / 640 * rng.uniform(1.5, 5))
    matrix[:, 2] = rng.uniform(0, size)
    return cv2.warpAffine(tile, matrix, size, borderMode=cv2.BORDER_REFLECT)


@cache
def generated_textures() -> Textures:
    rng = np.random.default_rng(0)

    def tile(contrast: float) -> Plane:
        octaves = sum(rng.uniform(0, 1) * smooth_noise((n, n), (192, 192), rng) for n in (6, 20, 64, 191))
        values = np.exp(contrast * rng.uniform(0.1, 1) * octaves, dtype=np.float32)
        return values / values.mean()

    return Textures(tuple(tile(0.2) for _ in range(48)), tuple(tile(0.05) for _ in range(24)))


def load_textures(dataset: PathLike | None) -> Textures:
    """The generated tiles, and with a labelled dashcam dataset also tiles of its bare road and its markings."""
    generated = generated_textures()
    if dataset is None:
        return generated
    samples = load_dataset(dataset).samples()[:_MAX_IMAGES]
    tiles = [tile for tiles in map_collecting(lambda s: list(_cut(s)), samples, "Cutting", []) for tile in tiles]
    road, paint = (tuple(tile for is_paint, tile in tiles if is_paint == wanted) for wanted in (False, True))
    if not road:
        raise RoadmarkError(f"{dataset}: no image shows bare road in the middle of its lower part")
    return Textures(generated.road + road[:96], generated.paint + paint[:48])


def _cut(sample: Sample) -> Iterator[tuple[bool, Plane]]:
    """Tiles from one image, each with whether it is paint."""
    frame = sample.read_image()[1]
    linear = (cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255) ** _GAMMA
    (width, height), marked = frame.size, np.zeros(linear.shape, np.uint8)
    for marking in sample.annotation.markings:
        if len(marking.polygon) >= 3:
            window, inside = fill([marking.polygon], frame.size)
            marked[window] |= inside
    ahead = np.s_[int(0.76 * height) : int(0.85 * height), int(0.42 * width) : int(0.58 * width)]
    middle = float(np.median(linear[ahead]))
    # Anything much brighter than the rest is a lane line, which would be unlabelled paint in a simulated frame.
    if not marked[ahead].any() and middle > 0.03 and linear[ahead].max() < 2 * middle:
        # Without its shading, which would be unlabelled shadow, and stronger, as grain is at close range.
        yield False, (linear[ahead] / cv2.GaussianBlur(linear[ahead], (0, 0), 3).clip(1e-3)).clip(0.5, 1.3) ** 2
    bright = marked & (linear > 1.6 * middle)
    _, radius, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(np.pad(bright[1:-1, 1:-1], 1), cv2.DIST_C, 3))
    if (reach := int(radius) - 2) >= _MIN_PAINT_RADIUS:
        patch = linear[y - reach : y + reach + 1, x - reach : x + reach + 1]
        yield True, patch / patch.mean()
