"""How paint wears away, and how much of it has."""

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Pixels
from roadmark.io.images import size_of

_SOUND, _WORN = (0.0, 0.1), (0.15, 0.85)  # the shares that are lost
_FAINTEST = 0.13  # the contrast that wear leaves at least; less could not be seen
_SOUND_CONTRAST, _SOUND_EVENNESS = 0.62, 0.74


def choose_wear(is_worn: bool, contrast: float, rng: Generator) -> float:
    return min(rng.uniform(*(_WORN if is_worn else _SOUND)), max(0, 1 - _FAINTEST / contrast))


def paint_left(paint: Pixels, wear: float, across: Pixels, rng: Generator) -> tuple[Pixels, float]:
    """The share of the paint that is left in each pixel, and the share of all that is lost, which is about `wear`.

    Paint fades and gets dirty all over, flakes off in patches and specks, and goes first where tyres run.
    `across` is each pixel's place across the road, in metres.
    """
    if not (painted := paint > 0.3 * paint.max()).any():
        return np.ones_like(paint), 0.0
    weights = rng.random(4) ** 2
    tracks = np.cos(across * rng.uniform(3.2, 4.4) + rng.uniform(0, 7)) + 0.6 * np.cos(across * rng.uniform(15, 40))
    exposure = weights[0] * tracks + (0.15 + weights[1]) * noise(paint, (1.5, 1), rng)
    for weight, width in zip(weights[2:], (rng.uniform(3, 7), rng.uniform(10, 40)), strict=True):
        exposure += weight * noise(paint, (width, width / rng.uniform(1.5, 4)), rng)
    faded = wear * rng.random() ** 0.7
    on_paint = exposure[painted]
    level = np.quantile(on_paint[:: 1 + len(on_paint) // 500], (1 - wear) / (1 - faded))
    flaked = 0.5 + (exposure - level) * np.float32(rng.uniform(0.3, 1.3) / (on_paint.std() + 1e-3))
    left = (1 - faded) * (1 - flaked.clip(0, 1))
    return left, float(1 - (left * paint).sum() / paint.sum())


def noise(like: Pixels, grain: tuple[float, float], rng: Generator) -> Pixels:
    """Blotches of so many pixels across and down, with a deviation of about 1."""
    cells = (np.divide(like.shape[:2], np.maximum(grain[::-1], 1)) + 2).astype(int)
    return cv2.resize(rng.standard_normal(cells, dtype=np.float32), size_of(like)) * np.float32(1.4)


def contrast_if_sound(contrast: Pixels) -> float | None:
    """For real paint, from how much brighter than the road each pixel is. Only bright, even paint is surely sound.

    The rest may be worn, or far away, or on a bright road, and so teaches nothing about wear.
    """
    if (paint := contrast > 0.3 * np.sort(contrast, axis=None)[-1 - contrast.size // 500]).sum() < 20:
        return None
    bright = float(np.quantile(values := contrast[paint], 0.8))
    return bright if bright > _SOUND_CONTRAST and values.mean() > _SOUND_EVENNESS * bright else None
