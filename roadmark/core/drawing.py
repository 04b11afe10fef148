"""Draws markings on pictures."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from roadmark.core.markings import Marking, Pixels, Points, Size
from roadmark.core.polygons import without_bridges
from roadmark.core.polylines import resampled
from roadmark.core.taxonomy import Colour

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FILL_OPACITY = 0.3
_UNNAMED = (0, 255, 255)
_IGNORED = (170, 170, 170)
_CONDITION_COLOURS = {"sound": (0, 200, 150), "worn": (255, 200, 0), "bad": (225, 30, 60), None: (130, 180, 255)}


def draw_markings(pixels: Pixels, markings: Sequence[Marking], colours: Mapping[str, Colour]) -> Pixels:
    """A copy of the image with each marking tinted, outlined and named. One with a condition has that one's colour."""
    picture = pixels.copy()
    scale = max(0.4, picture.shape[1] / 2200)
    drawn = [(m, _whole_pixels(m.polygon), _colour_of(m, colours)) for m in markings if len(m.polygon)]
    for marking, points, colour in drawn:
        left, top = points.min(axis=0).clip(0)
        right, bottom = (points.max(axis=0) + 1).clip(0)
        if not marking.is_line and (window := picture[top:bottom, left:right]).size:
            filled = cv2.fillPoly(window.copy(), [points], colour, offset=(-left, -top))
            opacity = _FILL_OPACITY / 3 if marking.is_graded else _FILL_OPACITY  # so that the wear shows
            window[:] = cv2.addWeighted(filled, opacity, window, 1 - opacity, 0)
        rings = [points] if marking.is_line else [_whole_pixels(ring) for ring in without_bridges(marking.polygon)]
        cv2.polylines(picture, rings, not marking.is_line, colour, max(1, round(2.5 * scale)), cv2.LINE_AA)
    for marking, points, colour in drawn:
        # Lane lines meet far ahead, so their tags go near.
        place = resampled(marking.polygon, 5)[1].astype(int) if marking.is_line else points[points[:, 1].argmin()]
        draw_tag(picture, marking.caption, place.tolist(), colour, scale)
    return picture


def _colour_of(marking: Marking, colours: Mapping[str, Colour]) -> Colour:
    if marking.is_graded and not marking.ignored:
        return _CONDITION_COLOURS[marking.condition]
    return _IGNORED if marking.ignored else colours.get(marking.label, _UNNAMED)


def _whole_pixels(points: Points) -> Pixels:
    return (points - 0.5).round().astype(np.int32)


def draw_tag(picture: Pixels, text: str, above: Sequence[int], colour: Colour, scale: float) -> None:
    """Text on a coloured plate, centred above a point and kept inside the picture."""
    text = text.encode(errors="replace").decode()  # OpenCV crashes on a name that is not valid Unicode
    thickness = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    margin = max(2, height // 4)
    x = max(margin, min(above[0] - width // 2, picture.shape[1] - width - margin))
    y = max(height + margin, min(above[1] - 2 * margin, picture.shape[0] - margin))
    cv2.rectangle(picture, (x - margin, y - height - margin), (x + width + margin, y + margin), colour, cv2.FILLED)
    ink = (0, 0, 0) if np.dot(colour, [0.3, 0.59, 0.11]) > 110 else (255, 255, 255)
    cv2.putText(picture, text, (x, y), _FONT, scale, ink, thickness, cv2.LINE_AA)


def shrink(pixels: Pixels, width: int) -> Pixels:
    """The image at no more than `width`, in its own proportions."""
    while pixels.shape[1] >= 2 * width and len(pixels) > 1:  # halving is several times as fast as other factors
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, len(pixels) // 2))
    factor = min(1.0, width / pixels.shape[1])
    size = round(pixels.shape[1] * factor), max(1, round(pixels.shape[0] * factor))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def contact_sheet(pictures: Sequence[Pixels], columns: int) -> Pixels:
    """The pictures in a grid on dark grey."""
    gap = 4
    cell: Size = max(p.shape[1] for p in pictures) + gap, max(p.shape[0] for p in pictures) + gap
    columns = min(columns, len(pictures))
    sheet = np.full((-(-len(pictures) // columns) * cell[1] + gap, columns * cell[0] + gap, 3), 32, np.uint8)
    for index, picture in enumerate(pictures):
        top, left = gap + index // columns * cell[1], gap + index % columns * cell[0]
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet
