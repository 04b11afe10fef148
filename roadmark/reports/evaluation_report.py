"""A self-contained HTML page about an evaluation."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from roadmark.core.drawing import shrink
from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Marking, Size
from roadmark.core.polygons import without_bridges
from roadmark.core.progress import parallel_map
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.image_index import ImageFinder
from roadmark.datasets.samples import Sample
from roadmark.eval.scores import Evaluation, Outcome
from roadmark.io.files import PathLike, replace_own_file
from roadmark.io.images import Frame, encode_jpeg
from roadmark.reports.pages import render_page

MOST_PICTURES, _MOST_ERRORS = 150, 1500
_PICTURE_WIDTH = 1280
_SMALLEST_CLOSE_UP = 0.16  # of the frame's width


@dataclass(frozen=True)
class _Picture:
    size: Size
    jpeg: str | None  # base64; None when the image was not found
    shapes: list[tuple[str, list[str]]]  # matched, found, missed, false or ignored, with its rings


def write_report(evaluation: Evaluation, path: PathLike, images: PathLike | None = None) -> None:
    """Writes the page. `images` is their folder; by default they are looked for beside the true files."""
    by_class, finder = evaluation.by_class, ImageFinder(images)
    classes = sorted(
        by_class, key=lambda name: (not (by_class[name].true or by_class[name].predicted), by_class[name].f1)
    )
    errors = [outcome for outcome in evaluation.outcomes if outcome.is_error]
    shown = _chosen(errors, classes)
    indices = sorted({error.image for error in shown})
    pictures = dict(zip(indices, parallel_map(lambda i: _picture(evaluation, i, finder), indices), strict=True))
    page = render_page(
        "evaluation.html",
        evaluation=evaluation,
        by_class={name: by_class[name] for name in classes},
        class_names={c.name: c.description for c in Taxonomy.declared(evaluation.classes) if c.description != c.name},
        confusion=evaluation.confusion(),
        error_count=len(errors),
        errors=[(error, _close_up(error, pictures[error.image].size)) for error in shown],
        pictures=pictures,
        rings_of=_rings_of,
    )
    replace_own_file(path, page, b"<title>Road marking evaluation</title>")


def _chosen(errors: Sequence[Outcome], classes: Sequence[str]) -> list[Outcome]:
    """Weakest class first. Where there are too many, each class gets its turn."""
    by_class = defaultdict(list)
    for error in errors:
        by_class[error.markings[0].label].append(error)
    images: set[int] = set()
    chosen: list[Outcome] = []
    for error in filter(None, chain.from_iterable(zip_longest(*(by_class[name] for name in classes)))):
        if len(chosen) < _MOST_ERRORS and (error.image in images or len(images) < MOST_PICTURES):
            images.add(error.image)
            chosen.append(error)
    return sorted(chosen, key=lambda error: classes.index(error.markings[0].label))


def _picture(evaluation: Evaluation, index: int, finder: ImageFinder) -> _Picture:
    pair, matches = evaluation.images[index], evaluation.matches[index]
    verdicts = dict.fromkeys(matches.values(), "found") | dict.fromkeys(evaluation.excused[index], "ignored")
    kinds = [("ignored", marking) for marking in pair.ignored]
    kinds += [("matched" if number in matches else "missed", marking) for number, marking in enumerate(pair.truth)]
    kinds += [(verdicts.get(number, "false"), marking) for number, marking in enumerate(pair.predictions)]
    shapes = [(kind, _rings_of(marking)) for kind, marking in kinds]
    if pair.sample and (frame := _frame_of(pair.sample, finder)):
        jpeg = base64.b64encode(encode_jpeg(shrink(frame.pixels, _PICTURE_WIDTH), quality=75)).decode()
        return _Picture(frame.size, jpeg, shapes)
    stated = pair.sample and ((1, 1) if pair.sample.annotation.in_shares else pair.sample.annotation.size)
    return _Picture(stated or (1920, 1080), None, shapes)  # the shapes alone are still worth showing


def _frame_of(sample: Sample, finder: ImageFinder) -> Frame | None:
    with suppress(RoadmarkError):
        if (image := finder.find(sample)) or sample.unpack or sample.annotation.embeds_image:
            return replace(sample, image_file=image).read_image((_PICTURE_WIDTH // 2 + 1, 1))[1]
    return None


def _rings_of(marking: Marking) -> list[str]:
    return [" ".join(f"{x:.5g},{y:.5g}" for x, y in ring) for ring in without_bridges(marking.polygon)]


def _close_up(error: Outcome, size: Size) -> str:
    """An SVG view box around it, in the proportions of 3 by 2."""
    points = np.concatenate([marking.polygon for marking in error.markings]).clip(0, size)
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (np.zeros(2), np.array(size))
    extent = max(_SMALLEST_CLOSE_UP * size[0], *(1.4 * (high - low) * [1, 1.5])) / np.array([1, 1.5])
    extent = np.minimum(extent, size)
    corner = ((low + high - extent) / 2).clip(0, size - extent)
    return " ".join(f"{value:.5g}" for value in (*corner, *extent))
