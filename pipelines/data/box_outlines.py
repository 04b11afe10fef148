"""Outlines for markings that are labelled only with a box, from the paint inside it."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.masks import trace
from roadmark.core.polygons import area
from roadmark.core.progress import parallel_map, progress
from roadmark.core.taxonomy import Taxonomy
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_SIDE, _MARGIN = 64, 16  # every box is looked at as a square of this size, with road around it
_BOX = (slice(_MARGIN, _MARGIN + _SIDE),) * 2
_FAINTEST = 0.04  # how much brighter than the road paint is, as a share
_SPAN = 0.75  # of the box, each way: what a piece must reach to be the whole marking


def with_boxes_outlined(records: Sequence[Record], taxonomy: Taxonomy) -> list[Record]:
    def outlined(record: Record) -> Record:
        if not any(map(_needs_outline, markings := record.annotation.markings)):
            return record
        frame = record.read_frame().pixels
        markings = [
            replace(m, polygon=outline_in_box(frame, m.polygon, taxonomy[m.label].kind == "symbol"))
            if _needs_outline(m)
            else m
            for m in markings
        ]
        return replace(record, annotation=replace(record.annotation, markings=markings))

    if not (count := sum(_needs_outline(m) for record in records for m in record.annotation.markings)):
        return list(records)
    log.info("%d markings are labelled with boxes; their outlines are taken from the paint inside", count)
    return list(progress(parallel_map(outlined, records), "Outlining boxes", total=len(records)))


def _needs_outline(marking: Marking) -> bool:
    return marking.is_box and not marking.ignored


def outline_in_box(frame: Pixels, box: Points, is_symbol: bool) -> Points:
    """It touches all four sides. Where no paint shows, it is the box."""
    low, high = box.min(axis=0), box.max(axis=0)
    contrast = _contrast(frame, low, high)
    level = max(_FAINTEST, 0.35 * np.quantile(contrast[_BOX], 0.97))
    paint = (contrast > level).view(np.uint8)
    paint = (_without_passing_lines(paint) if is_symbol else paint)[_BOX]
    pieces = sorted(trace(cv2.morphologyEx(paint, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), 1, True), key=area)
    if not pieces:
        return box
    outline = pieces[-1]
    if not is_symbol or np.ptp(outline, axis=0).min() < _SPAN * _SIDE:
        points = np.concatenate([piece for piece in pieces if area(piece) > 0.03 * area(outline)])
        outline = cv2.convexHull(points.astype(np.float32))[:, 0].astype(float)
    if np.ptp(outline, axis=0).min() < _SIDE / 3:
        return box
    return low + (outline - outline.min(axis=0)) / np.ptp(outline, axis=0) * (high - low)


def _contrast(frame: Pixels, low: Points, high: Points) -> Pixels:
    """How much brighter than the road each pixel of the box and its margin is."""
    side, step = _SIDE + 2 * _MARGIN, (high - low) / _SIDE
    fineness = int(np.clip(step.max(), 1, 4))  # against aliasing
    to_frame = np.column_stack([np.diag(step / fineness), low - _MARGIN * step + step / fineness / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(frame, to_frame, (side * fineness,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    grey = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
    # Whatever is narrower or lower than the box goes, so shadows and the fall of light stay with the road.
    road = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((_SIDE * 3 // 4 | 1,) * 2, np.uint8)), (15, 15))
    contrast = (grey + 8) / (road + 8) - 1
    return contrast - np.quantile(contrast, 0.35)


def _without_passing_lines(paint: Pixels) -> Pixels:
    """A lane line that crosses a corner of the box lies mostly outside it."""
    count, pieces = cv2.connectedComponents(paint)
    inside, whole = (np.bincount(each.ravel(), minlength=count) for each in (pieces[_BOX], pieces))
    is_own = inside > 0.6 * whole
    is_own[0] = False
    return is_own.take(pieces.astype(int)).view(np.uint8) if inside[is_own].sum() > 0.3 * inside[1:].sum() else paint
