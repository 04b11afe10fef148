"""Picks the crops that the verifier learns from: the first network's proposals, and what else looks like paint."""

from collections.abc import Iterator
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Pixels
from roadmark.ipt.view import Matrix
from roadmark.pipelines.models.paint_net.crops import crop_to_image, cut_crop
from roadmark.pipelines.models.paint_net.decoder import Piece, find_pieces
from roadmark.pipelines.models.paint_net.learning.targets import IGNORED

_CROPS_PER_IMAGE, _MOST_TRUE, _MOST_PROPOSED = 8, 5, 12
_MATCH, _NO_MATCH = 0.33, 0.15  # IoU with a true symbol; what lies between teaches nothing
_AROUND = np.ones((5, 5), np.uint8)
_JITTER = np.array([[0.08, 0.08, 0.05], [0.02, 0.06, 0.05], [0, 0, 0]])
_WIDER_THAN_PAINT = np.ones((1, 15), np.uint8)

Item = TypeVar("Item")
_Example = tuple[Matrix, int]  # where a crop lies, and the symbol that it shows, or 0, or IGNORED
_CORNER = np.array([[16.0, 0, 16], [0, 16, 16]])  # for an image that holds nothing at all


def mine_crops(
    images: Pixels, paint: Pixels, symbols: Pixels, labels: Pixels, seeds: Pixels, no_marking: int
) -> tuple[Pixels, Pixels]:
    """The same number of crops from each image of a batch, and their classes.

    Args:
        paint: The first network's logits for symbols.
        symbols: On the same grid, which symbol each cell belongs to, from 1, or `IGNORED`.
        labels: For each image, the classes of those symbols.
    """
    crops, classes = [], []
    for image, logits, owners, own_labels, seed in zip(images, paint, symbols, labels, seeds, strict=True):
        rng = np.random.default_rng(seed)
        for to_image, owner in _choose(image, logits, owners, rng):
            jitter = np.eye(3) + _JITTER * rng.standard_normal((3, 3))
            crops.append(cut_crop(image, to_image @ jitter))
            classes.append(own_labels[owner - 1] if owner > 0 else owner or no_marking)
    return np.stack(crops), np.array(classes, np.int32)


def _choose(image: Pixels, logits: Pixels, owners: Pixels, rng: Generator) -> list[_Example]:
    ignored, owners = owners == IGNORED, owners.clip(0)
    areas = np.bincount(owners.ravel())
    pieces = list(find_pieces((logits > rng.uniform(-3.5, 0)).view(np.uint8)))
    judged = list(_judged(_draw(pieces, min(len(pieces), _MOST_PROPOSED), rng), owners, areas, ignored))
    true, false = ([example for example in judged if bool(example[1]) == is_true] for is_true in (True, False))
    for owner in sorted(set(np.flatnonzero(areas >= 4).tolist()) - {owner for _, owner in true} - {0}):
        true.append((crop_to_image((owners == owner).view(np.uint8), (0, 0)), owner))
    pieces = list(find_pieces((_bright_cells(image, owners.shape, rng) & (owners == 0) & ~ignored).view(np.uint8)))
    pieces.sort(key=lambda piece: -logits[piece.window].max() - rng.gumbel() - np.log(piece.filled.size))
    hardest = _judged(pieces[:_CROPS_PER_IMAGE], cv2.dilate(owners.astype(np.uint16), _AROUND), areas, ignored)
    false += [example for example in hardest if not example[1]]
    chosen = _draw(true, min(2 * len(true), _MOST_TRUE), rng)
    fillers = false or true or [(_CORNER, IGNORED if ignored.any() else 0)]
    return (chosen + _CROPS_PER_IMAGE * fillers)[:_CROPS_PER_IMAGE]


def _judged(pieces: list[Piece], owners: Pixels, areas: Pixels, ignored: Pixels) -> Iterator[_Example]:
    """Those that clearly match a symbol, or clearly none."""
    for piece in pieces:
        shared = np.bincount(owners[piece.window][piece.filled > 0], minlength=len(areas))
        overlaps = (shared / np.maximum(areas + shared.sum() - shared, 1))[1:]
        if overlaps.max(initial=0) >= _MATCH:
            yield crop_to_image(piece.filled, piece.corner), int(overlaps.argmax()) + 1
        elif (
            overlaps.max(initial=0) < _NO_MATCH
            and shared[1:].sum() < 0.3 * shared.sum()
            and not ignored[piece.window][piece.filled > 0].any()
        ):
            yield crop_to_image(piece.filled, piece.corner), 0


def _bright_cells(image: Pixels, shape: tuple[int, ...], rng: Generator) -> Pixels:
    """Lines, kerbs and glints. The first network soon ignores those of its own roads, but not those of others."""
    grey = cv2.resize(np.ascontiguousarray(image[..., 1]), shape[::-1], interpolation=cv2.INTER_AREA)
    road = cv2.morphologyEx(grey, cv2.MORPH_OPEN, _WIDER_THAN_PAINT)
    is_smooth = cv2.morphologyEx(road, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) < 0.25 * road
    return is_smooth & (grey > road * np.float32(rng.uniform(1.15, 1.5)) + 4)


def _draw(examples: list[Item], count: int, rng: Generator) -> list[Item]:
    """Each once before any twice."""
    return [examples[index] for index in np.resize(rng.permutation(len(examples)), count)] if examples else []
