"""Decides what may be drawn as no marking. It must not resemble a class of the user's own, whatever that is called."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points, box_around
from roadmark.core.polygons import area
from roadmark.core.sampling import even_sample
from roadmark.core.taxonomy import DASHED_LINE, MANHOLE, OTHER_WORD, Taxonomy
from roadmark.pipelines.data.repainting.road import Patch
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_EXAMPLES = 24  # of each class
_TELLING_SHARE = 0.2  # of them; wrongly sparing a look-alike costs far less than wrongly drawing it
_FEWEST_LETTERS = 3


def safe_lookalikes(taxonomy: Taxonomy, records: Sequence[Record]) -> set[str]:
    """The taxonomy's look-alikes, without those that the examples of a class which it does not know resemble."""
    safe, own = taxonomy.lookalikes, {each.name for each in taxonomy if not each.is_known}
    examples = defaultdict(list)
    for record in records if safe else ():
        for marking in record.annotation.markings:
            if marking.label in own and len(marking.polygon) >= 3:
                examples[marking.label].append((record, marking))
    for label, all_examples in examples.items():
        sample = even_sample(all_examples, _EXAMPLES)
        votes = Counter(lookalike for example in sample for lookalike in _resembled_by(*example))
        for lookalike in sorted(each for each in safe if votes[each] >= _TELLING_SHARE * len(sample)):
            log.info(
                "No %s is drawn as an example of no marking: %s looks like one", lookalike.replace("_", " "), label
            )
            safe.remove(lookalike)
    return safe


def _resembled_by(record: Record, marking: Marking) -> set[str]:
    image = record.read_frame().pixels
    patch, polygon = Patch.of(marking.polygon, image), marking.polygon
    resembled = {DASHED_LINE} if _is_strip_along_road(polygon) else set()
    if (road := patch.road_colour(image)) is None or not (inside := patch.inside > 0.5).any():
        return resembled
    contrast = image[patch.window][..., 1] / road[1] - 1
    if np.median(contrast[inside]) < -0.1:  # paint is never darker than the road
        resembled.add(MANHOLE)
    pieces = _paint_pieces(inside & (contrast > max(0.1, contrast[inside].max() / 2)))
    are_bars = all(area(piece) > 0.8 * cv2.contourArea(cv2.convexHull(piece.astype(np.float32))) for piece in pieces)
    if len(pieces) >= _FEWEST_LETTERS and not are_bars:
        resembled.add(OTHER_WORD)
    # A box says nothing of the shape in it, and an outline may run around a double line.
    is_box = area(polygon) > 0.95 * area(box_around(polygon))
    if pieces and (is_box or len(pieces) == 2) and all(map(_is_strip_along_road, pieces)):
        resembled.add(DASHED_LINE)
    return resembled


def _paint_pieces(paint: Pixels) -> list[Points]:
    """The outlines of all but the specks."""
    contours, _ = cv2.findContours(paint.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(contour) for contour in contours]
    return [each[:, 0].astype(float) for each, size in zip(contours, areas, strict=True) if size > max(areas) / 5]


def _is_strip_along_road(polygon: Points) -> bool:
    """Long, thin, and not across the picture as stop lines and foreshortened words are."""
    corners = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32)))
    short, long = sorted(np.diff(corners[:3], axis=0), key=np.linalg.norm)
    length, width = float(np.linalg.norm(long)), float(np.linalg.norm(short))
    is_thin = length**2 > 12 * area(polygon) or (length > 2.5 * width and area(polygon) > 0.5 * length * width)
    return bool(is_thin and abs(long[1]) > 0.15 * length)
