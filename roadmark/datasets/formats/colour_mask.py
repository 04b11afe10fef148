"""Colour masks: a PNG with one colour a class on black.

The colours are CeyMo's unless the dataset has a `labelmap.txt`, with lines of `name:R,G,B::`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import ANY_CLASS, Annotation, Marking, Pixels, Size
from roadmark.core.masks import fill
from roadmark.core.polygons import area, shape_of
from roadmark.core.taxonomy import CEYMO, Colour, Taxonomy, spelling_key
from roadmark.datasets.formats import voc
from roadmark.datasets.formats.base import AnnotationFile, Detail, Format
from roadmark.datasets.formats.conventions import is_background, markings_of, pieces_of
from roadmark.io.files import MAX_SETTINGS_BYTES
from roadmark.io.images import encode_png, read_frame
from roadmark.io.text import read_text

PALETTE_FILE = "labelmap.txt"
_PALETTE_LINE = re.compile(r"(.+?):\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*(:.*)?")
_CLASS_FOLDERS, _INSTANCE_FOLDER = ("mask_annotations", "masks", "segmentationclass"), "segmentationobject"
_BLACK, _VOID = (0, 0, 0), (224, 224, 192)  # the second is Pascal VOC's
_VOID_NAMES = {"void", "unlabeled", "unlabelled"}
_MOST_INSTANCES = 1000


def read_palette(path: Path | None) -> dict[str, Colour]:
    if path is None:
        return CEYMO.colours
    palette = {}
    for number, line in enumerate(read_text(path, MAX_SETTINGS_BYTES).splitlines(), 1):
        if match := _PALETTE_LINE.fullmatch(line.strip()):
            palette[match[1].strip()] = (int(match[2]), int(match[3]), int(match[4]))
        elif line.strip() and not line.lstrip().startswith("#"):
            raise RoadmarkError(f"{path}: line {number} is not of the form name:R,G,B::")
    return palette


def _label_of(colour: Colour, palette: Mapping[str, Colour]) -> str | None:
    """None for background. That is black, unless the palette gives it another colour and black to a class."""
    names = [name for name, listed in palette.items() if listed == colour]
    if any(map(is_background, names)) or (colour == _BLACK and not (names and any(map(is_background, palette)))):
        return None
    if len(names) > 1:
        raise ValueError(f"the colour {colour} stands for both {names[0]} and {names[1]} in its {PALETTE_FILE}")
    if not names and colour != _VOID:
        raise ValueError(
            f"the colour {colour} is no class's. Save masks without smoothing, and name "
            f"colours other than CeyMo's in a {PALETTE_FILE} beside them"
        )
    return ANY_CLASS if not names or spelling_key(names[0]) in _VOID_NAMES else names[0]


def _codes(pixels: Pixels) -> Pixels:
    wide = pixels.astype(np.int32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def read(path: Path, palette: Mapping[str, Colour], instance_mask: Path | None = None) -> Annotation:
    """An `instance_mask`, with a colour for each object, parts those that touch and joins the pieces of one."""
    frame = read_frame(path)
    instances = read_frame(instance_mask).pixels if instance_mask else None
    annotation = Annotation([], frame.size)
    with naming(path):
        if instances is not None and instances.shape != frame.pixels.shape:
            raise ValueError(f"it has another size than {instance_mask}")
        left, top, width, height = cv2.boundingRect(frame.pixels.reshape(frame.size[1], -1))
        if _label_of(_BLACK, palette):
            left, top, width, height = 0, 0, 3 * frame.size[0], frame.size[1]
        window = slice(top, top + height), slice(left // 3, (left + width + 2) // 3)
        codes, corner = _codes(frame.pixels[window]), np.array([left // 3, top])
        numbers = None if instances is None else _codes(instances[window])
        present = [0, *np.unique(codes[codes > 0]).tolist()]
        labels = {code: _label_of((code >> 16, code >> 8 & 255, code & 255), palette) for code in present}
        kinds = Taxonomy.inferred(palette)
        for code, label in labels.items():
            if label is None:
                continue
            mask = codes == code
            if label in kinds and kinds[label].kind == "area":
                mask = _with_what_it_holds(mask, np.isin(codes, [key for key, name in labels.items() if not name]))
            for group, own in _objects(mask, None if label == ANY_CLASS else numbers, len(annotation.markings)):
                outlines = [each + corner for each in pieces_of(own, annotation.skipped_shapes)]
                annotation.markings.extend(markings_of(label, [o.clip(0, frame.size) for o in outlines], {}, group))
    return annotation


def _with_what_it_holds(mask: Pixels, background: Pixels) -> Pixels:
    """An arrow on a junction box hides it, and is no hole in it."""
    _, gaps = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4)
    return ~np.isin(gaps[1:-1, 1:-1], np.append(gaps[1:-1, 1:-1][background], gaps[0, 0]))


def _objects(mask: Pixels, numbers: Pixels | None, first: int) -> Iterator[tuple[int | None, Pixels]]:
    if numbers is None:
        yield None, mask
        return
    if len(found := np.unique(numbers[mask]).tolist()) > _MOST_INSTANCES:
        raise ValueError(f"its instance mask has more than the limit of {_MOST_INSTANCES} colours in one class")
    for group, number in enumerate(found, first + 1):
        yield group if number else None, mask & (numbers == number)


def _read_in_dataset(file: AnnotationFile) -> list[Annotation]:
    twins = file.dataset.twins_of(file.path)
    instance_mask = next((path for path in twins if _INSTANCE_FOLDER in file.dataset.folders_of(path)), None)
    annotation = read(file.path, read_palette(file.dataset.nearest(PALETTE_FILE, file.path)), instance_mask)
    # CVAT puts polygons into the masks and rectangles into XML files, so a marking may be in those alone.
    boxes = [box for path in twins if path.suffix.lower() == ".xml" for box in voc.read(path).markings]
    annotation.markings.extend(_unpainted(boxes, annotation.markings))
    return [annotation]


def _unpainted(boxes: list[Marking], painted: list[Marking]) -> list[Marking]:
    """The boxes that hold no paint of their class, nor, if they are difficult, of an ignored region."""
    names = Taxonomy.inferred(marking.label for marking in [*boxes, *painted])

    def name(marking: Marking) -> str:
        return names[marking.label].name if marking.label in names else marking.label

    def holds(box: Marking, paint: Marking) -> bool:
        is_alike = name(box) == name(paint) or (box.ignored and paint.ignored)
        return is_alike and shapely.intersects(shape_of(box.polygon), shape_of(paint.polygon))

    return [box for box in boxes if not any(holds(box, paint) for paint in painted)]


def encode(markings: list[Marking], size: Size, palette: Mapping[str, Colour]) -> bytes:
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    # Ignored regions and then the largest first, so that an arrow inside a junction box stays visible.
    for marking in sorted(markings, key=lambda marking: (not marking.ignored, -area(marking.polygon))):
        window, inside = fill([marking.polygon], size)
        pixels[window][inside] = _VOID if marking.ignored else palette[marking.label]
    return encode_png(pixels)


def _encode_one(annotations: Sequence[Annotation], taxonomy: Taxonomy) -> bytes:
    (annotation,) = annotations
    assert annotation.size
    return encode(annotation.markings, annotation.size, taxonomy.colours)


def _side_files(annotations: Sequence[Annotation], taxonomy: Taxonomy) -> dict[str, bytes]:
    has_void = any(marking.ignored for annotation in annotations for marking in annotation.markings)
    palette = taxonomy.colours | ({"ignored": _VOID} if has_void else {})
    lines = "".join(f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in palette.items())
    return {f"mask_annotations/{PALETTE_FILE}": lines.encode(errors="replace")}


FORMAT = Format(
    file="mask_annotations/{name}.png",
    recognises=lambda file: any(folder in _CLASS_FOLDERS for folder in file.dataset.folders_of(file.path)),
    read=_read_in_dataset,
    encode=_encode_one,
    side_files=_side_files,
    folders=(*_CLASS_FOLDERS, _INSTANCE_FOLDER),
    cannot_hold=(
        Detail.SEPARATION,
        Detail.IGNORED_CLASS,
        Detail.ID,
        Detail.FLAGS,
        Detail.SCORE,
        Detail.IMAGE_TAGS,
        Detail.LINES,
    ),
)
