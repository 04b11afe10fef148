"""The `random_strips` augmentation. Most rows of a frame show no marking, so an input takes rows from several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, group_objects
from roadmark.core.polygons import clip_markings

_STRIPS_ANYWHERE = 0.1
_LEAST_SHOWN = 0.5  # of an object's height; with less, one arrow looks like another


def stacked_strips(views: Sequence[tuple[Pixels, list[Marking]]], rng: Generator) -> tuple[Pixels, list[Marking]]:
    """One image of the same size from a strip of each, mostly around a marking, and the markings that it shows."""
    if len(views) == 1:
        return views[0]
    height, width = views[0][0].shape[:2]
    edges, strips, shown = np.linspace(0, height, len(views) + 1, dtype=int), [], []
    for (image, markings), start, rows in zip(views, edges[:-1], np.diff(edges), strict=True):
        objects = group_objects(markings)
        spans = np.reshape([_rows_of(parts) for parts in objects], (-1, 2))
        top = _top_of_strip(spans[[not parts[0].ignored for parts in objects]], rows, height, rng)
        strips.append(image[top : top + rows])
        for index, (parts, span) in enumerate(zip(objects, spans, strict=True)):
            is_cut_off = np.ptp(span.clip(top, top + rows)) < _LEAST_SHOWN * min(np.ptp(span), rows)
            shown += [
                replace(
                    piece,
                    polygon=piece.polygon + np.array([0, start - top]),
                    group=f"{start}/{index}",
                    ignored=piece.ignored or (is_cut_off and not piece.is_line),
                )
                for piece in clip_markings(parts, shapely.box(0, top, width, top + rows))[0]
            ]
    return np.concatenate(strips), shown


def _rows_of(parts: list[Marking]) -> tuple[float, float]:
    rows = np.concatenate([part.polygon[:, 1] for part in parts])
    return rows.min(), rows.max()


def _top_of_strip(spans: Pixels, rows: int, height: int, rng: Generator) -> int:
    """The strip holds all of one object's span, or lies within a span that is taller."""
    if not len(spans) or rng.random() < _STRIPS_ANYWHERE:
        return int(rng.integers(height - rows + 1))
    first, last = rng.choice(spans)
    return round(rng.uniform(*np.clip(sorted([last - rows, first]), 0, height - rows)))
