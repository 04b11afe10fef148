"""Colour masks: a PNG with one colour a class on black.

The colours are CeyMo's unless a `labelmap.txt` lies beside the masks, with lines of `name:R,G,B::`.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Annotation, Marking, Size
from roadmark.core.masks import fill, trace
from roadmark.core.polygons import area
from roadmark.core.taxonomy import CEYMO, Colour
from roadmark.io.files import MAX_SETTINGS_BYTES
from roadmark.io.images import encode_png, read_frame
from roadmark.io.text import read_text

PALETTE_FILE = "labelmap.txt"
_PALETTE_LINE = re.compile(r"(.+?):\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*(:.*)?")


def read_palette(path: Path | None) -> dict[str, Colour]:
    if path is None:
        return CEYMO.colours
    palette = {}
    for number, line in enumerate(read_text(path, MAX_SETTINGS_BYTES).splitlines(), 1):
        if match := _PALETTE_LINE.fullmatch(line.strip()):
            palette[match[1]] = (int(match[2]), int(match[3]), int(match[4]))
        elif line.strip() and not line.lstrip().startswith("#"):
            raise RoadmarkError(f"{path}: line {number} is not of the form name:R,G,B::")
    return {name: colour for name, colour in palette.items() if any(colour)}


def encode_palette(palette: Mapping[str, Colour]) -> bytes:
    return "".join(f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in palette.items()).encode()


def read(path: Path, palette: Mapping[str, Colour]) -> Annotation:
    frame = read_frame(path)
    left, top, width, height = cv2.boundingRect(frame.pixels.reshape(frame.size[1], -1))
    left, right = left // 3, (left + width + 2) // 3
    painted = frame.pixels[top : top + height, left:right].astype(np.int32)
    codes = painted[..., 0] << 16 | painted[..., 1] << 8 | painted[..., 2]
    labels = {colour: label for label, colour in palette.items()}
    markings = []
    for code in np.unique(codes[codes > 0]).tolist():
        colour = (code >> 16, code >> 8 & 255, code & 255)
        if colour not in labels:
            raise RoadmarkError(
                f"{path}: the colour {colour} is no class's. Save masks without smoothing, and name "
                f"colours other than CeyMo's in a {PALETTE_FILE} beside them"
            )
        outlines = (outline + np.array([left, top]) for outline in trace(codes == code))
        markings += [Marking(labels[colour], outline.clip(0, frame.size)) for outline in outlines]
    return Annotation(markings, frame.size)


def encode(markings: list[Marking], size: Size, palette: Mapping[str, Colour]) -> bytes:
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    # Largest first, so that an arrow inside a junction box stays visible.
    for marking in sorted(markings, key=lambda marking: -area(marking.polygon)):
        window, inside = fill([marking.polygon], size)
        pixels[window][inside] = palette[marking.label]
    return encode_png(pixels)
