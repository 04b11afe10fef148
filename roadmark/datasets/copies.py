"""Finds copies and near copies among images, which would flatter a score if they lay in two splits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from roadmark.core.markings import Pixels
from roadmark.datasets.loading import Sample
from roadmark.datasets.splits import split_named

THUMBNAIL_SOURCE = (64, 64)  # an image need be decoded no larger for its thumbnail
_SIDE, _LAYOUT_SIDE = 32, 10
THUMBNAIL_BYTES = _SIDE * _SIDE
# Correlations of fine detail. Different roads through one windscreen give 0.25, and one pair in a hundred 0.45.
# Frames of a highway give 0.95 a frame apart, and 0.65 a second apart.
_SAME, _ALIKE, _ALIKE_ONCE_ALIGNED = 0.97, 0.75, 0.8
_NEXT_FRAME = 0.6  # enough for two images whose names follow each other
_VIDEO = 0.5  # if half of all such pairs in a sequence reach it, that is one video
_WORTH_ALIGNING = 0.7  # a correlation of the coarse layout
_FLAT, _NOISE, _BLACK, _RECODING = 0.2, 2, 8, 12  # grey levels
_GROUP, _MOST_GROUPINGS, _MOST_MATCHES = 2048, 12, 4
_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))?\.rf\.\w+$", re.IGNORECASE)
_VIDEO_WORD = re.compile(r"(?<![a-z])(frames?|clip|vid|video|mp4|mov|avi|mkv)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Fingerprint:
    name: str  # a file name, perhaps with folders; empty if it has none
    thumbnail: bytes

    @property
    def is_plain(self) -> bool:
        return _is_plain(_grey(self))


class Copy(NamedTuple):
    of: int
    kind: str  # completes "A is ... B"


def thumbnail_of(pixels: Pixels) -> bytes:
    """Without the black bars that fit a picture to another shape."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    left, top, width, height = cv2.boundingRect((grey > _BLACK).view(np.uint8))
    if 3 * width * height > grey.size:
        grey = grey[top : top + height, left : left + width]
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def fingerprint_of(sample: Sample, pixels: Pixels) -> Fingerprint:
    return Fingerprint(sample.name + sample.source.suffix, thumbnail_of(pixels))


def scene_of(file_name: str) -> str:
    """`141`, `141a` and Roboflow's `141b_jpg.rf.<hash>` are frames of one scene."""
    return re.sub(r"(?<=\d)[a-z]$", "", _source_of(file_name))


def find_copies(images: Sequence[Fingerprint], others: Sequence[Fingerprint], by_name: bool = True) -> dict[int, Copy]:
    """For each of `images` that has one, a copy, near copy or neighbouring frame among `others`."""
    if not images or not others:
        return {}
    pictures, copies = _Pictures(images, others), dict[int, Copy]()
    for first, second, kind in pictures.links(by_name):
        if (index := min(first, second)) < len(images) <= (other := max(first, second)):
            copies.setdefault(index, Copy(other - len(images), kind))
    return dict(sorted(copies.items()))


def group_scenes(images: Sequence[Fingerprint]) -> list[list[int]]:
    """The indices of images that belong together: copies, frames of one scene, and whole videos."""
    leaders = list(range(len(images)))

    def leader_of(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    named: dict[str, int] = {}
    links = [(named.setdefault(scene_of(image.name), i), i) for i, image in enumerate(images) if image.name]
    for first, second, *_ in [*links, *(_Pictures(images).links() if images else ())]:
        leaders[leader_of(first)] = leader_of(second)
    scenes = defaultdict(list)
    for index in range(len(images)):
        scenes[leader_of(index)].append(index)
    return list(scenes.values())


def _source_of(file_name: str) -> str:
    """The name without its suffix, the folders of splits, and what Roboflow adds to each of its variants."""
    if not file_name:
        return ""
    path = PureWindowsPath(file_name)  # takes both kinds of slash
    folders = [folder for folder in path.parent.parts if not split_named(folder)]
    return str(PurePosixPath(*folders, _ROBOFLOW.sub("", path.stem.removesuffix(".mirrored"))))


class _Pictures:
    """One split's images, or two splits' one after the other."""

    def __init__(self, first: Sequence[Fingerprint], second: Sequence[Fingerprint] = ()) -> None:
        self._images = [*first, *second]
        self._sources = [_source_of(image.name) for image in self._images]
        self._in_second = np.arange(len(self._images)) >= len(first)
        self._details = np.empty((len(self._images), THUMBNAIL_BYTES), np.float16)
        self._layouts = np.empty((len(self._images), _LAYOUT_SIDE**2), np.float16)
        self._is_plain = np.empty(len(self._images), bool)
        for index, image in enumerate(self._images):
            grey = _grey(image)
            self._details[index], self._is_plain[index] = _mirror_halves(_detail_of(grey)), _is_plain(grey)
            self._layouts[index] = _mirror_halves(_layout_of(grey))

    def links(self, by_name: bool = True) -> Iterator[tuple[int, int, str]]:
        """Pairs, the surest kinds first."""
        yield from self._identical()
        yield from self._alike()
        if self._in_second.any():
            yield from self._alike_once_aligned()
        if by_name:
            yield from self._roboflow_variants()
            yield from self._neighbouring_frames()

    def _pairs(self, keys: Sequence[object]) -> Iterator[tuple[int, int]]:
        """Each image with the last one that has its key, which is in the second split if any is."""
        last = {key: index for index, key in enumerate(keys)}
        return ((index, last[key]) for index, key in enumerate(keys) if key and last[key] != index)

    def _identical(self) -> Iterator[tuple[int, int, str]]:
        # A plain picture that one split holds under several names is a placeholder, and shows no place.
        uses = Counter(zip((image.thumbnail for image in self._images), self._in_second, strict=True))
        repeated = {thumbnail for (thumbnail, _), count in uses.items() if count > 1}
        keys = [
            (image.thumbnail, source or index) if is_plain and image.thumbnail in repeated else image.thumbnail
            for index, (image, source, is_plain) in enumerate(
                zip(self._images, self._sources, self._is_plain, strict=True)
            )
        ]
        return ((*pair, "a copy of") for pair in self._pairs(keys))

    def _alike(self) -> Iterator[tuple[int, int, str]]:
        for value, first, second in sorted(self._matches(self._details, _ALIKE, _MOST_MATCHES), reverse=True):
            is_plain = self._is_plain[first] or self._is_plain[second]  # then all that counts lies in a few pixels
            if not is_plain or 0 < np.abs(_grey(self._images[first]) - _grey(self._images[second])).max() <= _RECODING:
                yield first, second, "a copy of" if value >= _SAME else "nearly the same as"

    def _alike_once_aligned(self) -> Iterator[tuple[int, int, str]]:
        best: dict[int, int] = {}
        for _, first, second in sorted(self._matches(self._layouts, _WORTH_ALIGNING, 1), reverse=True):
            best.setdefault(first, second)
        for first, second in best.items():
            if not (self._is_plain[first] or self._is_plain[second]):
                one, other = _grey(self._images[first]), _grey(self._images[second])
                other = max(other, other[:, ::-1].copy(), key=lambda grey: np.vdot(_layout_of(one), _layout_of(grey)))
                if _likeness_once_aligned(one, other) >= _ALIKE_ONCE_ALIGNED:
                    yield first, second, "nearly the same as"

    def _matches(self, vectors: NDArray[np.float16], least: float, count: int) -> Iterator[tuple[float, int, int]]:
        """For each image, its best matches among the other split's, or their mirror images, and how good they are."""
        for group in _groups(np.hsplit(vectors, 2)[0]):
            rows, columns = group, group
            if self._in_second.any():
                rows, columns = group[~self._in_second[group]], group[self._in_second[group]]
            (even, odd), (other_even, other_odd) = (
                np.hsplit(vectors[i].astype(np.float32), 2) for i in (rows, columns)
            )
            likeness = even @ other_even.T + np.abs(odd @ other_odd.T)
            likeness[rows[:, None] == columns] = 0
            for _ in range(count if likeness.size else 0):
                best = np.arange(len(rows)), likeness.argmax(axis=1)
                found = zip(likeness[best].tolist(), rows.tolist(), columns[best[1]].tolist(), strict=True)
                yield from (match for match in found if match[0] >= least)
                likeness[best] = 0

    def _roboflow_variants(self) -> Iterator[tuple[int, int, str]]:
        """They may be cropped, turned or in a mosaic, so only their names tell."""
        varied = {source for source, image in zip(self._sources, self._images, strict=True) if ".rf." in image.name}
        keys = [source if source in varied else "" for source in self._sources]
        return ((*pair, "made from the same source as") for pair in self._pairs(keys))

    def _neighbouring_frames(self) -> Iterator[tuple[int, int, str]]:
        sequences = defaultdict(list)
        for index, source in enumerate(self._sources):
            if match := re.fullmatch(r"(.*?)(\d{1,18})(\D*)", re.sub(r"(?<=\d)[a-z]$", "", source)):
                sequences[f"{match[1]} {match[3]}"].append((int(match[2]), index))
        for name, frames in sequences.items():
            if not (pairs := [(m - n, one, other) for (n, one), (m, other) in pairwise(sorted(frames)) if n != m]):
                continue
            likeness = [self._likeness(one, other) for _, one, other in pairs]
            # Numbers that are in both splits were counted apart, and are not of one video.
            first, second = ({n for n, index in frames if self._in_second[index] == side} for side in (False, True))
            counted_apart = 2 * len(first & second) > min(len(first), len(second))
            is_video = not counted_apart and (_VIDEO_WORD.search(name) or np.median(likeness) >= _VIDEO)
            # Between two splits, a longer step is a gap that the user left.
            longest_step = 2 * np.median([step for step, *_ in pairs]) if self._in_second.any() else np.inf
            for (step, one, other), value in zip(pairs, likeness, strict=True):
                if value >= _NEXT_FRAME or (is_video and step <= longest_step):
                    yield one, other, "the frame next to"

    def _likeness(self, first: int, second: int) -> float:
        if self._is_plain[first] or self._is_plain[second]:
            return 0.0
        return float(self._details[first].astype(np.float32) @ self._details[second])


def _groups(vectors: NDArray[np.float16]) -> Iterator[NDArray[np.intp]]:
    """Small groups of indices, such that two vectors which are alike will very likely meet in one.

    Comparing all with all would take quadratic time. So they are halved along random directions, in several ways.
    """
    halvings, rng = ((len(vectors) - 1) // _GROUP).bit_length(), np.random.default_rng(0)
    for _ in range(min(_MOST_GROUPINGS, 3 * halvings) or 1):
        groups = [np.arange(len(vectors))]
        for along in (vectors @ rng.standard_normal((vectors.shape[1], halvings), np.float32)).T:
            ordered = (group[np.argsort(along[group], stable=True)] for group in groups)
            groups = [half for group in ordered for half in np.array_split(group, 2)]
        yield from groups


def _grey(image: Fingerprint) -> Pixels:
    return np.frombuffer(image.thumbnail, np.uint8).reshape(_SIDE, _SIDE).astype(np.float32)


def _is_plain(grey: Pixels) -> bool:
    """Mostly flat or mostly noise, as no photograph is."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1)
    detail = np.median(np.abs(grey - smooth))
    return bool(detail < _FLAT or detail > np.median(np.abs(smooth - np.median(smooth))))


def _detail_of(grey: Pixels) -> Pixels:
    """Every part of the picture counts the same, so that a shared bonnet or horizon cannot make two roads alike."""
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 1)
    return detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2) + _NOISE**2)


def _layout_of(grey: Pixels) -> Pixels:
    """Coarse enough to outlast a crop. Each row counts against its own mean, as all roads have a sky above them."""
    coarse = cv2.resize(cv2.GaussianBlur(grey, (0, 0), 1.5), (_LAYOUT_SIDE, _LAYOUT_SIDE), interpolation=cv2.INTER_AREA)
    return coarse - 0.7 * coarse.mean(axis=1, keepdims=True) - 0.3 * coarse.mean()


def _mirror_halves(picture: Pixels) -> Pixels:
    """A unit vector. A mirror leaves its first half as it is, and changes the sign of the second."""
    left, right = np.hsplit(picture, 2)
    vector = np.concatenate([left + right[:, ::-1], left - right[:, ::-1]], axis=None)
    return vector / (np.linalg.norm(vector) + 1e-3)


def _likeness_once_aligned(one: Pixels, other: Pixels) -> float:
    try:
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3
        _, warp = cv2.findTransformECC(one, other, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, stop)
    except cv2.error:  # nothing fits
        return 0.0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(other, warp, one.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpAffine(np.ones_like(other), warp, one.shape, flags=flags) > 0.9
    first, second = _detail_of(one)[shared], _detail_of(aligned)[shared]
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-3)) * (shared.mean() > 0.5)
