"""labelme JSON: CeyMo's ground truth, and the form of roadmark's predictions."""

import base64
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from roadmark.core.errors import naming
from roadmark.core.markings import (
    ANY_CLASS,
    LINE_COLOURS,
    PATTERNS,
    Annotation,
    Marking,
    Points,
    as_points,
    as_size,
    box_around,
)
from roadmark.core.polygons import outlines_of, shape_of
from roadmark.core.taxonomy import LANE_LINE, STOP_LINE, spelling_key
from roadmark.datasets.formats.base import AnnotationFile, Format
from roadmark.datasets.formats.conventions import as_id, is_background, markings_of, parse_tags, pieces_of, tags_of
from roadmark.io.files import json_bytes
from roadmark.io.text import read_json

NO_LINES = "no_lane_lines"  # an image's flag. Without it, an image with no lane line is one that nobody labelled

_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_LINE_KINDS = ("line", "linestrip")
_KINDS_WITHOUT_AREA = ("point", "points", *_LINE_KINDS)
_LINE_LABELS = {spelling_key(label): label for label in (LANE_LINE, STOP_LINE)}
_SHAPE_KEYS = {"label", "points", "group_id", "shape_type", "flags", "score", "mask", "attributes"}


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def _recognises(file: AnnotationFile) -> bool:
    """Datasets hold other JSON files too, but one that is named after an image, and lists none, must be its labels."""
    lists_images = isinstance(file.json, dict) and "images" in file.json
    return is_labelme(file.json) or (file.is_named_after_an_image and not lists_images)


def read(path: Path) -> Annotation:
    with naming(path):
        return parse(read_json(path))


def parse(document: Any) -> Annotation:
    if not is_labelme(document):
        raise ValueError('not a labelme file: it has no list of "shapes"')
    markings: list[Marking] = []
    skipped: list[str] = []
    lines: list[Marking] = []
    for number, shape in enumerate(document["shapes"], 1):
        try:
            parts = _parse_shape(shape, number, skipped)
        except ValueError as error:
            raise ValueError(f"shape {number}: {error}") from error
        for part in parts:
            if part.is_line:
                lines.append(part)
            elif is_background(part.label):  # labelme's way to cut a hole
                markings = [piece for index, m in enumerate(markings) for piece in _cut(m, part, f"{number}.{index}")]
            else:
                markings.append(part)
    tags = parse_tags(document)
    return Annotation(
        markings,
        as_size(document.get("imageWidth"), document.get("imageHeight")),
        image_path=str(document.get("imagePath") or ""),
        embeds_image=bool(document.get("imageData")),
        skipped_shapes=skipped,
        lines=lines if lines or tags["flags"].get(NO_LINES) else None,
        **tags,
    )


def _parse_shape(shape: Any, number: int, skipped: list[str]) -> list[Marking]:
    if not isinstance(shape, dict):
        raise ValueError("it is not an object")
    kind = shape.get("shape_type") or "polygon"
    line_label = _LINE_LABELS.get(spelling_key(str(shape.get("label")))) if kind in _LINE_KINDS else None
    if kind in _KINDS_WITHOUT_AREA and not line_label:
        skipped.append(kind)
        return []
    label, score, group = shape.get("label"), shape.get("score"), as_id(shape.get("group_id"), "group_id")
    if not isinstance(label, str | int) or not str(label).strip():
        raise ValueError("it has no label")
    if score is not None and not (isinstance(score, int | float) and math.isfinite(score)):
        raise ValueError(f"its score {score!r} is not a number")
    if "points" not in shape:
        raise ValueError("it has no points")
    points = as_points(shape["points"])
    polygons = [points] if line_label else _outlines(kind, points, shape.get("mask"), skipped)
    if group is None and len(polygons) > 1:
        group = f"shape {number}"
    attributes = {key: value for key, value in shape.items() if key not in _SHAPE_KEYS and value not in (None, "", [])}
    for nested in (shape.get("attributes"), shape.get("flags")):  # the first is X-AnyLabeling's
        attributes |= nested if isinstance(nested, dict) else {}
    markings = markings_of(line_label or str(label), polygons, attributes, group, score)
    return [_as_line(marking) for marking in markings] if line_label else markings


def _as_line(marking: Marking) -> Marking:
    if len(marking.polygon) < 2:
        raise ValueError("a line needs two points")
    attributes = dict(marking.attributes)
    for key, known in (("pattern", PATTERNS), ("colour", LINE_COLOURS)):
        # labelme's window offers only boxes to tick, so a flag of that name says the same.
        stated = attributes.get(key) or attributes.get(key.replace("our", "or"))
        if value := str(stated or next((name for name in known if attributes.get(name) is True), "")).strip().lower():
            if value not in known:
                raise ValueError(f"its {key} is {stated!r}, and not one of {', '.join(known)}")
            attributes[key] = value
    return replace(marking, attributes=attributes, is_line=True)


def _outlines(kind: str, points: Points, mask: object, skipped: list[str]) -> list[Points]:
    if kind in ("polygon", "oriented_rectangle", "rotation"):
        return [points]
    if kind not in ("rectangle", "circle", "mask"):
        raise ValueError(f"unknown shape_type {kind!r}")
    if len(points) < 2:
        raise ValueError(f"a {kind} needs two points")
    if kind == "rectangle":
        return [box_around(points)]
    if kind == "circle":
        radius = np.linalg.norm(points[1] - points[0])
        return [points[0] + radius * np.stack([np.cos(_CIRCLE_ANGLES), np.sin(_CIRCLE_ANGLES)], axis=1)]
    from roadmark.io.images import decode_frame  # late: scoring polygons needs no OpenCV

    pixels = decode_frame(base64.b64decode(str(mask or ""))).pixels
    return [outline + np.floor(points.min(axis=0)) for outline in pieces_of(pixels[..., 0], skipped)]


def _cut(marking: Marking, background: Marking, place: str) -> list[Marking]:
    """What background that is drawn over a marking leaves of it."""
    shape, cover = shape_of(marking.polygon), shape_of(background.polygon)
    if not shape.intersects(cover):
        return [marking]
    pieces = outlines_of(shape.difference(cover), holes=True)
    group = f"shape {place}" if marking.group is None and len(pieces) > 1 else marking.group
    return [replace(marking, polygon=piece, group=group) for piece in pieces]


def embedded_image(path: Path) -> bytes:
    with naming(path):
        return base64.b64decode(str(read_json(path)["imageData"]))


def shapes_of(markings: list[Marking]) -> list[dict[str, Any]]:
    # labelme takes only whole numbers as groups.
    taken = [marking.group for marking in markings if isinstance(marking.group, int)]
    named = dict.fromkeys(marking.group for marking in markings if isinstance(marking.group, str))
    numbers: dict[object, int] = {name: n for n, name in enumerate(named, max(taken, default=0) + 1)}
    return [
        {
            "label": marking.label,
            "points": marking.polygon.round(3).tolist(),
            "group_id": numbers.get(marking.group, marking.group),
            "shape_type": "linestrip" if marking.is_line else "polygon",
            **_attributes_of(marking),
            **({} if marking.score is None else {"score": round(marking.score, 4)}),
        }
        for marking in markings
    ]


def _attributes_of(marking: Marking) -> dict[str, Any]:
    """labelme shows flags as boxes to tick, and keeps any other key of a shape when it saves."""
    fields: dict[str, Any] = {"flags": {"ignore": True} if marking.ignored and marking.label != ANY_CLASS else {}}
    for key, value in marking.attributes.items():
        if isinstance(value, bool):
            fields["flags"][key] = value
        else:
            (fields.setdefault("attributes", {}) if key in _SHAPE_KEYS else fields)[key] = value
    return fields


def document_of(annotation: Annotation) -> dict[str, Any]:
    width, height = annotation.size or (None, None)
    return {
        "version": "5.0.1",
        "flags": {},
        "shapes": shapes_of([*annotation.markings, *(annotation.lines or ())]),
        "imagePath": annotation.image_path,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
        **tags_of(annotation),
    }


FORMAT = Format(
    file="polygon_annotations/{name}.json",
    recognises=_recognises,
    read=lambda file: [parse(file.json)],
    encode=lambda annotations, taxonomy: json_bytes(document_of(annotations[0]), indent=1),
    folders=("polygon_annotations",),
)
