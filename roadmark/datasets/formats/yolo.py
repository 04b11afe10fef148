"""YOLO's text files: a row for each marking, with its class's number and a box or a polygon from 0 to 1."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from roadmark.core.markings import Annotation, Marking, as_points, box_around
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats.base import AnnotationFile, Detail, Format
from roadmark.datasets.formats.conventions import is_background, markings_of
from roadmark.datasets.formats.yolo_settings import NAME_LISTS, Settings, encode_settings
from roadmark.io.files import MAX_SETTINGS_BYTES, read_start
from roadmark.io.text import read_text

_FURTHEST = 2.0  # a shape may overhang its image, but beyond this it is in pixels
# For an empty mask, Ultralytics writes a class and a score. A row that was cut short has no line end.
_EMPTY_MASK = re.compile(r"\d+ 0\.\d+\r?\n")
_ROW = re.compile(rb"\W*\d+(\.0*)?([ \t,]+-?[\d.,eE+-]+){4}")


def _recognises(file: AnnotationFile) -> bool:
    if file.is_named_after_an_image:
        return True
    if NAME_LISTS.fullmatch(file.path.name):
        return False
    start = read_start(file.path, 256).replace(b"\0", b"")
    return bool(_ROW.match(start)) if start.strip() else "labels" in file.path.parts or not file.dataset.images


def parse(text: str, settings: Settings) -> Annotation:
    annotation = Annotation([], in_shares=True, listed_classes=settings.in_order)
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        if _EMPTY_MASK.fullmatch(line):
            annotation.skipped_shapes.append("empty mask")
        # A comma is a decimal mark unless the row has points for that.
        elif cells := line.partition("#")[0].replace(",", " " if "." in line else ".").split():
            try:
                markings = _parse_row(cells, settings)
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from error
            if is_background(markings[0].label):
                annotation.skipped_shapes.append("background")
            else:
                annotation.markings.extend(markings)
    return annotation


def _parse_row(cells: list[str], settings: Settings) -> list[Marking]:
    try:
        index, *numbers = map(float, cells)
    except ValueError:
        index, numbers = -1.0, []
    if len(numbers) < 4 or not (index >= 0 and index.is_integer()):
        raise ValueError("not a YOLO row: that is a class's number from 0, and then a box or a polygon")
    if len(numbers) == 6 and cells[-1].isdecimal() and numbers[-1] and _is_inside(*numbers[:4]):
        numbers.pop()  # `yolo track` adds a score and an id
    numbers = numbers[:4] if settings.has_keypoints else numbers
    if not all(abs(number) <= _FURTHEST for number in numbers):
        raise ValueError("its numbers must run from 0 to 1 across the image, and not be pixels")
    score = numbers.pop() if len(numbers) % 2 else None
    if len(numbers) == 4:
        x, y, width, height = numbers
        (left, right), (top, bottom) = (x - width / 2, x + width / 2), (y - height / 2, y + height / 2)
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    else:
        points = as_points(np.reshape(numbers, (-1, 2)))
    return markings_of(settings.name_of(int(index)), [points], {}, score=score)


def _is_inside(x: float, y: float, width: float, height: float) -> bool:
    return 0 < width <= 2.001 * min(x, 1 - x) and 0 < height <= 2.001 * min(y, 1 - y)


def _encode(annotations: Sequence[Annotation], taxonomy: Taxonomy, as_boxes: bool = False) -> bytes:
    """Ultralytics refuses a file with a score, or with a point outside its image."""
    (annotation,) = annotations
    assert annotation.size
    rows = []
    for marking in clip_markings([m for m in annotation.markings if not m.ignored], frame_region(annotation.size))[0]:
        points = marking.polygon / annotation.size
        if as_boxes:
            low, high = box_around(points)[::2]
            points = np.array([(low + high) / 2, high - low])
        rows.append(" ".join([str(taxonomy.names.index(marking.label)), *(f"{x:.6f}" for x in points.flat)]) + "\n")
    return "".join(rows).encode()


def _top_files(splits: Collection[str], taxonomy: Taxonomy) -> dict[str, bytes]:
    return {"data.yaml": encode_settings(splits, taxonomy.names)}


FORMAT = Format(
    file="labels/{name}.txt",
    recognises=_recognises,
    read=lambda file: [parse(read_text(file.path, MAX_SETTINGS_BYTES), file.dataset.yolo.for_labels(file.path))],
    encode=_encode,
    encode_boxes=lambda annotations, taxonomy: _encode(annotations, taxonomy, as_boxes=True),
    top_files=_top_files,
    cannot_hold=(Detail.IGNORED, Detail.ID, Detail.FLAGS, Detail.SCORE, Detail.IMAGE_TAGS, Detail.LINES),
)
