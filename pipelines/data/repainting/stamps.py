"""Markings cut out of training images, to be pasted into others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.progress import parallel_map
from roadmark.core.sampling import even_sample
from roadmark.io.images import size_of
from roadmark.ipt.view import MIRROR, Matrix, View, scaling, transform_points, warp_pixels
from roadmark.pipelines.data.repainting.road import MARGIN, Patch, Road, is_clear_symbol
from roadmark.pipelines.data.repainting.wear import choose_wear, contrast_if_sound, paint_left
from roadmark.tfrecord_tools.reading import Record

_MAX_SOURCE_IMAGES = 3000
_FRAME_SIZE = (640, 512)
_MIN_CONTRAST = 0.25


@dataclass(frozen=True)
class _Stamp:
    label: str
    contrast: Pixels  # how much brighter than the road each pixel is, as a share; 0 outside the marking
    polygon: Points  # in those pixels
    to_frame: Matrix  # from those pixels to its own frame, from 0 to 1
    sound_contrast: float | None


class Stamps:
    def __init__(self, records: Sequence[Record], mirrored: Mapping[str, str], wear_probability: float) -> None:
        self._mirrored, self._wear_probability = mirrored, wear_probability
        sources = even_sample(records, _MAX_SOURCE_IMAGES)
        self._stamps = [stamp for stamps in parallel_map(_cut_stamps, sources) for stamp in stamps]
        labels = [stamp.label for stamp in self._stamps]
        counts = dict(zip(*np.unique(labels, return_counts=True), strict=True))
        self._cumulative_odds = np.cumsum([counts[label] ** -0.5 for label in labels])  # rare classes come up more

    def paste(self, road: Road, view: View, rng: Generator) -> list[Marking]:
        """One try at pasting a random marking."""
        if not self._stamps:
            return []
        stamp = self._stamps[np.searchsorted(self._cumulative_odds, rng.random() * self._cumulative_odds[-1])]
        # It stays near its own place in the frame, where its perspective is right.
        scale, (x, y) = rng.uniform(0.8, 1.2, 2), size_of(stamp.contrast)
        within = np.array([[scale[0], rng.uniform(-0.15, 0.15), 0], [0, scale[1], 0], [0, 0, 1]])
        within[:2, 2] = np.array([x, y]) / 2 - within[:2, :2] @ [x / 2, y / 2]
        shift = np.array([[1, 0, rng.uniform(-0.06, 0.06)], [0, 1, rng.uniform(-0.05, 0.04)], [0, 0, 1]])
        mirror = rng.random() < 0.5 if stamp.label in self._mirrored else np.linalg.det(view.frame_to_view) < 0
        to_view = scaling(*view.size) @ view.frame_to_view @ (MIRROR if mirror else np.eye(3))
        matrix = to_view @ shift @ stamp.to_frame @ within
        polygon = transform_points(matrix, stamp.polygon)
        if (patch := road.free_patch(polygon, MARGIN)) is None:
            return []
        rows, columns = patch.window
        to_patch = np.array([[1, 0, -columns.start], [0, 1, -rows.start], [0, 0, 1]]) @ matrix
        contrast = warp_pixels(stamp.contrast, to_patch, size_of(patch.inside))
        wear = 0.03
        if rng.random() < self._wear_probability:
            wanted = choose_wear(True, stamp.sound_contrast or 2 * _MIN_CONTRAST, rng)
            left, wear = paint_left(contrast[..., 1], wanted, road.ground.across[patch.window], rng)
            contrast *= left[..., None]
        road.brighten(patch.window, contrast)
        road.reserve(patch)
        label = self._mirrored[stamp.label] if np.linalg.det(matrix) < 0 else stamp.label
        return [Marking(label, polygon, attributes={"wear": wear if stamp.sound_contrast else None})]


def _cut_stamps(record: Record) -> list[_Stamp]:
    pixels, stamps = record.read_frame(_FRAME_SIZE).pixels, []
    groups = [marking.group for marking in record.annotation.markings]
    for marking in record.annotation.markings:
        is_part = marking.group is not None and groups.count(marking.group) > 1
        if marking.ignored or is_part or not is_clear_symbol(marking.polygon / record.size):
            continue
        polygon = marking.polygon / record.size * size_of(pixels)
        patch = Patch.of(polygon, pixels)
        if (colour := patch.road_colour(pixels)) is None or not patch.inside.any():
            continue
        contrast = (pixels[patch.window] / colour - 1).clip(0, 2) * patch.soft_mask()
        if np.percentile(contrast[patch.inside > 0], 80) > _MIN_CONTRAST:
            left, top = patch.window[1].start, patch.window[0].start
            to_frame = scaling(*1 / np.array(size_of(pixels))) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
            sound = None if marking.wear else contrast_if_sound(contrast[..., 1])
            stamps.append(_Stamp(marking.label, contrast, polygon - [left, top], to_frame, sound))
    return stamps
