"""Random changes to training images. All geometry is folded into the view's single warp."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.classes import CEYMO, ClassNames
from roadmark.core.markings import Marking, Pixels
from roadmark.ipt.view import View
from roadmark.pipelines.schema import pipeline_pb2 as schema

log = logging.getLogger(__name__)

_MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])
_LEVELS = np.arange(256, dtype=np.float32).reshape(256, 1, 1)


@dataclass(frozen=True)
class Shot:
    """How a frame will be looked at, and its markings in frame pixels."""

    view: View
    markings: list[Marking]
    frame_size: tuple[int, int]


class Augmenter:
    def __init__(self, options: Sequence[schema.Augmentation], classes: Sequence[str]) -> None:
        self._moves: list[Callable[[Shot, Generator], Shot]] = []
        self._recolourings: list[Callable[[Pixels, Generator], Pixels]] = []
        for option in options:
            if (kind := option.WhichOneof("kind")) is None:
                raise ValueError("a data_augmentation_options is empty")
            settings = getattr(option, kind)
            if kind == "random_horizontal_flip":
                self._moves.append(partial(_flip, settings.probability, mirror_images(settings, classes)))
            elif kind in _MOVES:
                self._moves.append(partial(_MOVES[kind], settings))
            else:
                self._recolourings.append(partial(_RECOLOURINGS[kind], settings))

    def __call__(self, pixels: Pixels, shot: Shot, rng: Generator) -> tuple[Pixels, list[Marking]]:
        """The network's input, and the markings in its pixels."""
        for move in self._moves:
            shot = move(shot, rng)
        image = shot.view.warp_image(pixels)
        for recolour in self._recolourings:
            image = recolour(image, rng)
        return image, shot.view.warp_markings(shot.markings, shot.frame_size)[0]


def mirror_images(options: schema.RandomHorizontalFlip, classes: Sequence[str]) -> dict[str, str]:
    """What each class becomes in a mirror. Classes that must not be mirrored are absent."""
    if options.mirror:
        names = ClassNames(classes)
        pairs = {names[pair.left]: names[pair.right] for pair in options.mirror}
        return pairs | {right: left for left, right in pairs.items()}
    if all(name in CEYMO for name in classes):
        return {name: image for name in classes if (image := CEYMO[name].mirror_image) and image in classes}
    log.info("Markings are not mirrored: random_horizontal_flip does not say which class mirrors to which")
    return {}


def _flip(probability: float, mirrored: Mapping[str, str], shot: Shot, rng: Generator) -> Shot:
    if rng.random() >= probability or any(marking.label not in mirrored for marking in shot.markings):
        return shot
    markings = [replace(marking, label=mirrored[marking.label]) for marking in shot.markings]
    return replace(shot, view=shot.view.then(_MIRROR), markings=markings)


def _factor(limit: float, rng: Generator) -> float:
    """Between 1 / limit and limit, as often below 1 as above."""
    return float(limit ** rng.uniform(-1, 1))


def _affine(options: schema.RandomAffine, shot: Shot, rng: Generator) -> Shot:
    scale = options.min_scale * (options.max_scale / options.min_scale) ** rng.random()
    stretch = _factor(options.max_stretch, rng) ** 0.5
    limits = np.array([options.max_shear, options.max_tilt, options.max_shift_x, options.max_shift_y])
    shear, tilt, *shift = rng.uniform(-limits, limits)
    linear = scale * np.array([[stretch, shear], [tilt, 1 / stretch]])
    offset = 0.5 + np.array(shift) - linear @ [0.5, 0.5]
    return replace(shot, view=shot.view.then(np.vstack([np.column_stack([linear, offset]), [0, 0, 1]])))


def _map_levels(image: Pixels, levels: Pixels) -> Pixels:
    return cv2.LUT(image, np.broadcast_to(levels, (256, 1, 3)).clip(0, 255).round().astype(np.uint8, order="C"))


def _brightness(options: schema.RandomAdjustBrightness, image: Pixels, rng: Generator) -> Pixels:
    return _map_levels(image, _LEVELS + 255 * rng.uniform(-options.max_delta, options.max_delta))


def _contrast(options: schema.RandomAdjustContrast, image: Pixels, rng: Generator) -> Pixels:
    mean = np.array(cv2.mean(image)[:3])
    return _map_levels(image, mean + (_LEVELS - mean) * rng.uniform(options.min_delta, options.max_delta))


def _exposure(options: schema.RandomExposure, image: Pixels, rng: Generator) -> Pixels:
    gains = _factor(options.max_gain, rng) * np.array([_factor(options.max_colour_cast, rng) for _ in "RGB"])
    return _map_levels(image, 255 * gains * (_LEVELS / 255) ** _factor(options.max_gamma, rng))


def _saturation(options: schema.RandomAdjustSaturation, image: Pixels, rng: Generator) -> Pixels:
    factor = rng.uniform(options.min_delta, options.max_delta)
    return cv2.transform(image, factor * np.eye(3) + (1 - factor) / 3)


def _hue(options: schema.RandomAdjustHue, image: Pixels, rng: Generator) -> Pixels:
    angle = 2 * np.pi * rng.uniform(-options.max_delta, options.max_delta)
    about_grey_axis, _ = cv2.Rodrigues(np.full(3, angle / np.sqrt(3)))
    return cv2.transform(image, about_grey_axis)


_MOVES: dict[str, Callable[..., Shot]] = {"random_affine": _affine}
_RECOLOURINGS: dict[str, Callable[..., Pixels]] = {
    "random_adjust_brightness": _brightness,
    "random_adjust_contrast": _contrast,
    "random_adjust_saturation": _saturation,
    "random_adjust_hue": _hue,
    "random_exposure": _exposure,
}
