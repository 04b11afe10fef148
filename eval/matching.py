"""CeyMo's rule for pairing true markings with predicted ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from roadmark.core.markings import ANY_CLASS, Marking
from roadmark.core.polygons import shape_of, without_bridges
from roadmark.core.progress import parallel_map
from roadmark.datasets.samples import Sample

DEFAULT_IOU_THRESHOLD = 0.3
_ROUNDING, _SHAPES_AT_ONCE = 1 + 1e-9, 500
_IGNORED_SHARE = 0.5  # of a prediction

Overlaps = list[list[tuple[int, float]]]  # for each true marking: (index of a prediction, IoU), in file order


@dataclass(frozen=True)
class ImagePair:
    """The truth and the predictions for one image."""

    name: str
    truth: list[Marking]
    predictions: list[Marking]
    scenario: str | None = None
    sample: Sample | None = None  # the truth's, which leads to the image
    ignored: list[Marking] = field(default_factory=list)

    def boxed(self) -> "ImagePair":
        """An arrow at a slant fills a third of its box, so an outline cannot be judged against a box."""
        truth, predictions = ([marking.boxed() for marking in side] for side in (self.truth, self.predictions))
        return replace(self, truth=truth, predictions=predictions)

    def with_ignored_apart(self) -> "ImagePair":
        """An ignored region in the truth is nothing to find, and one among the predictions claims nothing."""
        truth, predictions = ([m for m in side if not m.ignored] for side in (self.truth, self.predictions))
        ignored = self.ignored + [marking for marking in self.truth if marking.ignored]
        return replace(self, truth=truth, predictions=predictions, ignored=ignored)


def excusable(image: ImagePair, iou_threshold: float) -> set[int]:
    """The predictions that are not false if unmatched: they would match an ignored region, or lie mostly in such."""
    found: set[int] = set()
    if not image.ignored:
        return found
    regions = _shapes(image.ignored)
    for index, (marking, shape) in enumerate(zip(image.predictions, _shapes(image.predictions), strict=True)):
        own = regions[[region.label in (marking.label, ANY_CLASS) for region in image.ignored]]
        shared = shapely.intersection(own, shape)
        matches = shapely.area(shared) > iou_threshold * (shapely.area(own) + shape.area - shapely.area(shared))
        if matches.any() or shapely.union_all(shared).area > _IGNORED_SHARE * shape.area:
            found.add(index)
    return found


def measure_overlaps(images: Sequence[ImagePair], above: float = 0.0) -> list[Overlaps]:
    """Polygon IoUs for all images at once, because Shapely is fast only on arrays. Those not `above` may be missing."""
    truth = _shapes([marking for image in images for marking in image.truth])
    predictions = _shapes([marking for image in images for marking in image.predictions])
    truth_starts = np.cumsum([0] + [len(image.truth) for image in images]).tolist()
    prediction_starts = np.cumsum([0] + [len(image.predictions) for image in images]).tolist()
    truth_boxes, prediction_boxes = shapely.bounds(truth), shapely.bounds(predictions)
    pairs = [np.zeros((0, 3), int)]
    for (t0, t1), (p0, p1) in zip(pairwise(truth_starts), pairwise(prediction_starts), strict=True):
        a, b = truth_boxes[t0:t1, None], prediction_boxes[p0:p1]
        touching = np.argwhere(((a[..., :2] < b[:, 2:]) & (b[:, :2] < a[..., 2:])).all(axis=-1))
        pairs.append(touching[:, [0, 1, 1]] + [t0, p0, 0])
    rows, columns, within_image = np.concatenate(pairs).T
    a, b, areas = (
        truth_boxes[rows],
        prediction_boxes[columns],
        [shapely.area(truth)[rows], shapely.area(predictions)[columns]],
    )
    most = np.min([(np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).prod(axis=1), *areas], axis=0)
    may_match = most * _ROUNDING > above * (areas[0] + areas[1] - most)
    rows, columns, within_image, both = (each[may_match] for each in (rows, columns, within_image, areas[1] + areas[0]))
    shared = shapely.area(_on_all_cores(shapely.intersection, predictions[columns], truth[rows]))
    ious = shared / (both - shared)
    overlaps: Overlaps = [[] for _ in truth]
    for row, index, iou in zip(rows.tolist(), within_image.tolist(), ious.tolist(), strict=True):
        overlaps[row].append((index, iou))
    return [overlaps[start:end] for start, end in pairwise(truth_starts)]


def _shapes(markings: list[Marking]) -> NDArray[np.object_]:
    shapes = np.full(len(markings), shapely.Polygon())
    if drawn := [index for index, marking in enumerate(markings) if len(marking.polygon) >= 3]:
        outlines = [markings[index].polygon for index in drawn]
        owners = np.repeat(np.arange(len(drawn)), [len(outline) for outline in outlines])
        shapes[drawn] = shapely.polygons(shapely.linearrings(np.concatenate(outlines), indices=owners))
    for index in np.flatnonzero(~shapely.is_valid(shapes)):
        polygon = markings[index].polygon
        if len(without_bridges(polygon)) > 1 and shapely.get_num_interior_rings(shape := shape_of(polygon)):
            shapes[index] = shape
    # The official script repairs every polygon this way, valid or not.
    return _on_all_cores(partial(shapely.buffer, distance=0), shapes)


def _on_all_cores(function: Callable[..., NDArray[np.object_]], *shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    parts = zip(*(np.array_split(each, 1 + len(each) // _SHAPES_AT_ONCE) for each in shapes), strict=True)
    return np.concatenate(list(parallel_map(lambda part: function(*part), parts)))


def match(
    image: ImagePair, overlaps: Overlaps, iou_threshold: float, available: set[int], same_label: bool = True
) -> dict[int, int]:
    """Index of a true marking to index of its prediction, out of those `available`.

    In file order, each true marking takes the unused prediction with the highest IoU, if that is
    strictly above the threshold. Scores play no part.
    """
    unused = set(available)
    matches = {}
    for truth_index, candidates in enumerate(overlaps):
        label, best = image.truth[truth_index].label, iou_threshold
        for index, iou in candidates:
            if iou > best and index in unused and (not same_label or image.predictions[index].label == label):
                matches[truth_index], best = index, iou
        unused.discard(matches.get(truth_index, -1))
    return matches
