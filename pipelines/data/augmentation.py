"""Random changes to training images. All geometry is folded into the view's single warp."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.errors import first_few
from roadmark.core.markings import Marking, Pixels, Points, Size, box_around, group_objects
from roadmark.core.taxonomy import Taxonomy
from roadmark.io.images import size_of
from roadmark.ipt.view import MIRROR, Matrix, View, transform_points
from roadmark.pipelines.config.schema import pipeline_pb2 as schema
from roadmark.pipelines.data.repainting.repainter import Repainter
from roadmark.tfrecord_tools.preparation import with_mirrored_labels
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_MIRRORS = {
    "random_horizontal_flip": MIRROR,
    "random_vertical_flip": np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]]),
}
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 1], [0, 0, 1]])
_CROP_ATTEMPTS = 100
_WINDOWS_ANYWHERE = 0.08
_MOST_STRIPS = 16
_SSD_CROPS = [
    schema.SsdRandomCrop.Operation(
        min_object_covered=share,
        overlap_thresh=share,
        min_aspect_ratio=0.5,
        max_aspect_ratio=2,
        min_area=0.1,
        max_area=1,
        random_coef=0.15,
    )
    for share in (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
]
_Crop = schema.RandomCrop | schema.SsdRandomCrop.Operation
_LEVELS = np.arange(256, dtype=np.float32).reshape(256, 1, 1)


@dataclass(frozen=True)
class Shot:
    """How a frame will be looked at, and its markings in frame pixels."""

    view: View
    markings: list[Marking]
    frame_size: Size
    vanishing_point: Points | None = None  # from 0 to 1 across the frame

    def in_view(self) -> list[Marking]:
        return self.view.warp_markings(self.markings, self.frame_size)[0]


class Augmenter:
    def __init__(
        self, options: Sequence[schema.Augmentation], taxonomy: Taxonomy, records: Sequence[Record] = ()
    ) -> None:
        """`records` supply the markings that `random_repaint` pastes."""
        self._moves: list[Callable[[Shot, Generator], Shot]] = []
        self._recolourings: list[Callable[[Pixels, Generator], Pixels]] = []
        self._repainters: list[Repainter] = []
        self.most_strips = 1
        mirrored: dict[str, str] = {}
        for option in options:
            if (kind := option.WhichOneof("kind")) is None:
                raise ValueError("a data_augmentation_options is empty")
            settings = getattr(option, kind)
            if kind in ("random_crop_image", "ssd_random_crop"):
                _check_crops(kind, getattr(settings, "operations", [settings]))
            if kind in _MIRRORS:
                mirrored |= _mirror_images(settings, taxonomy)
                self._moves.append(partial(_flip, _MIRRORS[kind], settings.probability, mirrored))
            elif kind == "random_repaint":
                self._repainters.append(Repainter(settings, taxonomy, records, mirrored))
            elif kind == "random_strips":
                if not 1 <= settings.max_count <= _MOST_STRIPS:
                    raise ValueError(f"random_strips needs a max_count from 1 to {_MOST_STRIPS}")
                self.most_strips = settings.max_count
            elif kind in _MOVES:
                self._moves.append(partial(_MOVES[kind], settings))
            else:
                self._recolourings.append(partial(_RECOLOURINGS[kind], settings))

    def move(self, shot: Shot, rng: Generator) -> Shot:
        for move in self._moves:
            shot = move(shot, rng)
        return shot

    def render(self, pixels: Pixels, shot: Shot, rng: Generator) -> tuple[Pixels, list[Marking]]:
        """The network's input, and the markings in its pixels."""
        image, markings = shot.view.warp_image(pixels), shot.in_view()
        for repaint in self._repainters:
            markings = repaint(image, markings, shot.view, rng, shot.vanishing_point)
        for recolour in self._recolourings:
            image = recolour(image, rng)
        return image, markings


def _mirror_images(options: schema.RandomFlip, taxonomy: Taxonomy) -> dict[str, str]:
    images = taxonomy.with_mirror_pairs((pair.left, pair.right) for pair in options.mirror).mirror_images
    if unpaired := [each.name for each in taxonomy if not each.is_known and each.name not in images]:
        log.info("Images with %s are not mirrored: the config does not say what it mirrors to", first_few(unpaired))
    return images


def _flip(mirror: Matrix, probability: float, mirrored: Mapping[str, str], shot: Shot, rng: Generator) -> Shot:
    if rng.random() >= probability or (markings := with_mirrored_labels(shot.markings, mirrored)) is None:
        return shot
    return replace(shot, view=shot.view.then(mirror), markings=markings)


def _factor(limit: float, rng: Generator) -> float:
    """Between 1 / limit and limit, as often below 1 as above."""
    return float(limit ** rng.uniform(-1, 1))


def _affine(options: schema.RandomAffine, shot: Shot, rng: Generator) -> Shot:
    if options.probability < 1 and rng.random() >= options.probability:
        return shot
    scale = options.min_scale * (options.max_scale / options.min_scale) ** rng.random()
    stretch = _factor(options.max_stretch, rng) ** 0.5
    limits = np.array([options.max_shear, options.max_tilt, options.max_shift_x, options.max_shift_y])
    shear, tilt, *shift = rng.uniform(-limits, limits)
    squash = options.max_squash ** (rng.random() * np.array([[0.6], [-0.4]])) if options.max_squash > 1 else 1
    linear = scale * squash * np.array([[stretch, shear], [tilt, 1 / stretch]])
    fixed = np.array([0.5, options.fixed_row])
    offset = fixed + shift - linear @ fixed
    return replace(shot, view=shot.view.then(np.vstack([np.column_stack([linear, offset]), [0, 0, 1]])))


def _window(options: schema.RandomWindow, shot: Shot, rng: Generator) -> Shot:
    width, height = shot.view.size
    if (share := options.height / height) >= 1:
        return shot
    top = rng.uniform(0, 1 - share)
    if (markings := [m for m in shot.markings if not (m.ignored or m.is_line)]) and rng.random() >= _WINDOWS_ANYWHERE:
        middle = markings[rng.integers(len(markings))].polygon.mean(axis=0) / shot.frame_size
        row, last_row = transform_points(shot.view.frame_to_view, np.array([middle, [0.5, 1]]))[:, 1]
        top = min(row - share * rng.uniform(0.15, 0.85), max(row, last_row) - 0.9 * share)
    window = View.band(top, top + share, (width, options.height))
    return replace(shot, view=replace(shot.view.then(window.frame_to_view), size=window.size))


def _quarter_turn(options: schema.RandomRotation90, shot: Shot, rng: Generator) -> Shot:
    return replace(shot, view=shot.view.then(_QUARTER_TURN)) if rng.random() < options.probability else shot


def _check_crops(kind: str, crops: Sequence[_Crop]) -> None:
    """The API stops at these too."""
    for crop in crops:
        if not (min(crop.min_aspect_ratio, crop.max_aspect_ratio) > 0 and 0 < crop.min_area <= crop.max_area <= 1):
            raise ValueError(
                f"{kind} needs min_aspect_ratio and max_aspect_ratio above 0, and 0 < min_area <= max_area <= 1; "
                "in its operations, a field that is left out is 0"
            )


def _crop(options: _Crop, shot: Shot, rng: Generator) -> Shot:
    """A window that holds enough of one object. Objects of which it holds too little are left out."""
    if rng.random() < options.random_coef:
        return shot
    wanted, ignored = ([m for m in shot.markings if m.ignored == flag] for flag in (False, True))
    objects = [(parts, replace(shot, markings=parts).in_view()) for parts in group_objects(wanted)]
    objects = [(parts, seen) for parts, seen in objects if seen]
    corners = [box_around(np.concatenate([part.polygon for part in seen]))[::2] for _, seen in objects]
    boxes = np.reshape(corners, (-1, 1, 2, 2)) / shot.view.size
    ratios = rng.uniform(options.min_aspect_ratio, options.max_aspect_ratio, _CROP_ATTEMPTS)
    ratios *= shot.frame_size[1] / shot.frame_size[0]
    # As in TensorFlow, the height is drawn evenly among those that fit, and not the area.
    lowest = (options.min_area / ratios) ** 0.5
    highest = np.minimum((options.max_area / ratios) ** 0.5, np.minimum(1, 1 / ratios))
    heights = lowest + rng.random(_CROP_ATTEMPTS) * (highest - lowest)
    sizes = np.stack([heights * ratios, heights], axis=1)
    starts = rng.random(sizes.shape) * (1 - sizes)
    shared = (np.minimum(boxes[:, :, 1], starts + sizes) - np.maximum(boxes[:, :, 0], starts)).clip(0).prod(axis=-1)
    covered = shared / (boxes[:, :, 1] - boxes[:, :, 0]).prod(axis=-1) + 1e-9  # by object and attempt
    # Where there is no object, TensorFlow takes the whole image for one.
    holds_one = (covered.max(axis=0) if objects else sizes.prod(axis=1)) >= options.min_object_covered
    if not (usable := (lowest <= highest) & holds_one).any():
        return shot
    (width, height), (left, top) = sizes[chosen := usable.argmax()], starts[chosen]
    window = np.array([[1 / width, 0, -left / width], [0, 1 / height, -top / height], [0, 0, 1]])
    kept = [
        parts for (parts, _), shares in zip(objects, covered, strict=True) if shares[chosen] >= options.overlap_thresh
    ]
    return replace(shot, view=shot.view.then(window), markings=[part for parts in kept for part in parts] + ignored)


def _ssd_crop(options: schema.SsdRandomCrop, shot: Shot, rng: Generator) -> Shot:
    operations = options.operations or _SSD_CROPS
    return _crop(operations[int(rng.integers(len(operations)))], shot, rng)


def _grey(options: schema.RandomRgbToGray, image: Pixels, rng: Generator) -> Pixels:
    return cv2.transform(image, np.array([[0.299, 0.587, 0.114]] * 3)) if rng.random() < options.probability else image


def _shadows(options: schema.RandomShadows, image: Pixels, rng: Generator) -> Pixels:
    if rng.random() >= options.probability:
        return image
    blotches = cv2.resize(rng.standard_normal(rng.integers(3, 25, 2)), (160, 64), interpolation=cv2.INTER_CUBIC)
    light = 255 - 255 * rng.uniform(0.25, 0.65) * (blotches * rng.uniform(2, 8)).clip(0, 1)
    light = cv2.cvtColor(cv2.resize(light.astype(np.uint8), size_of(image)), cv2.COLOR_GRAY2RGB)
    return cv2.multiply(image, light, scale=1 / 255)


def _blur(options: schema.RandomBlur, image: Pixels, rng: Generator) -> Pixels:
    if (chance := rng.random()) >= options.probability:
        if chance >= options.probability + options.sharpen_probability:
            return image
        strength = rng.uniform(0.4, 1.8)
        return cv2.addWeighted(
            image, 1 + strength, cv2.GaussianBlur(image, (5, 5), rng.uniform(0.7, 1.5)), -strength, 0
        )
    soft = cv2.GaussianBlur(image, (5, 5), sigmaX=rng.uniform(0.3, 1.1), sigmaY=rng.uniform(0.3, 1.1))
    noise = rng.integers(0, 2 + rng.integers(12), image.shape[:2], np.uint8)
    return cv2.add(soft, cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB))


def _map_levels(image: Pixels, levels: Pixels) -> Pixels:
    return cv2.LUT(image, np.broadcast_to(levels, (256, 1, 3)).clip(0, 255).round().astype(np.uint8, order="C"))


def _brightness(options: schema.RandomAdjustBrightness, image: Pixels, rng: Generator) -> Pixels:
    return _map_levels(image, _LEVELS + 255 * rng.uniform(-options.max_delta, options.max_delta))


def _contrast(options: schema.RandomFactor, image: Pixels, rng: Generator) -> Pixels:
    mean = np.array(cv2.mean(image)[:3])
    return _map_levels(image, mean + (_LEVELS - mean) * rng.uniform(options.min_delta, options.max_delta))


def _exposure(options: schema.RandomExposure, image: Pixels, rng: Generator) -> Pixels:
    if options.probability < 1 and rng.random() >= options.probability:
        return image
    gains = _factor(options.max_gain, rng) * np.array([_factor(options.max_colour_cast, rng) for _ in "RGB"])
    return _map_levels(image, 255 * gains * (_LEVELS / 255) ** _factor(options.max_gamma, rng))


def _saturation(options: schema.RandomFactor, image: Pixels, rng: Generator) -> Pixels:
    factor = rng.uniform(options.min_delta, options.max_delta)
    red, green, blue = cv2.split(image)
    value = cv2.cvtColor(cv2.max(cv2.max(red, green), blue), cv2.COLOR_GRAY2RGB)  # HSV's, which stays as it is
    return cv2.addWeighted(image, factor, value, 1 - factor, 0)


def _hue(options: schema.RandomAdjustHue, image: Pixels, rng: Generator) -> Pixels:
    hsv = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)
    turned = cv2.add(hsv, np.array([[360 * (rng.uniform(-options.max_delta, options.max_delta) % 1), 0, 0, 0]]).T)
    return cv2.convertScaleAbs(cv2.cvtColor(turned, cv2.COLOR_HSV2RGB))


_MOVES: dict[str, Callable[..., Shot]] = {
    "random_affine": _affine,
    "random_window": _window,
    "random_rotation90": _quarter_turn,
    "random_crop_image": _crop,
    "ssd_random_crop": _ssd_crop,
}
_RECOLOURINGS: dict[str, Callable[..., Pixels]] = {
    "random_adjust_brightness": _brightness,
    "random_adjust_contrast": _contrast,
    "random_adjust_saturation": _saturation,
    "random_adjust_hue": _hue,
    "random_exposure": _exposure,
    "random_rgb_to_gray": _grey,
    "random_shadows": _shadows,
    "random_blur": _blur,
}
