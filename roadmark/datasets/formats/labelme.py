"""labelme JSON: CeyMo's ground truth, and the form of roadmark's predictions."""

import base64
import math
from pathlib import Path
from typing import Any

import numpy as np

from roadmark.core.errors import naming
from roadmark.core.markings import Annotation, Marking, Points, as_points, as_size, box_around
from roadmark.io.text import read_json

_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_KINDS_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def read(path: Path) -> Annotation:
    with naming(path):
        return parse(read_json(path))


def parse(document: Any) -> Annotation:
    if not is_labelme(document):
        raise ValueError('not a labelme file: it has no list of "shapes"')
    markings: list[Marking] = []
    skipped = []
    for number, shape in enumerate(document["shapes"], 1):
        try:
            if not isinstance(shape, dict):
                raise ValueError("it is not an object")
            kind = shape.get("shape_type") or "polygon"
            if kind in _KINDS_WITHOUT_AREA:
                skipped.append(kind)
            else:
                markings += _parse_shape(shape, kind, number)
        except ValueError as error:
            raise ValueError(f"shape {number}: {error}") from error
    return Annotation(
        markings,
        as_size(document.get("imageWidth"), document.get("imageHeight")),
        image_path=str(document.get("imagePath") or ""),
        embeds_image=bool(document.get("imageData")),
        skipped_shapes=skipped,
        **parse_tags(document),
    )


def parse_tags(document: dict[str, Any]) -> dict[str, Any]:
    """CeyMo's `category`, `camera` and `vehicle` as fields of an `Annotation`."""

    def text(key: str) -> str | None:
        return None if document.get(key) is None else str(document[key]).strip() or None

    scenario = text("category")
    return {"scenario": scenario and scenario.lower(), "camera": text("camera"), "vehicle": text("vehicle")}


def tags_of(annotation: Annotation) -> dict[str, str | int]:
    tags = {"category": annotation.scenario, "camera": annotation.camera, "vehicle": annotation.vehicle}
    # CeyMo numbers its cameras and vehicles.
    return {
        key: int(value) if value.isdecimal() and str(int(value)) == value else value
        for key, value in tags.items()
        if value is not None
    }


def _parse_shape(shape: dict[str, Any], kind: str, number: int) -> list[Marking]:
    label, score, group = shape.get("label"), shape.get("score"), shape.get("group_id")
    if not isinstance(label, str | int) or not str(label).strip():
        raise ValueError("it has no label")
    if score is not None and not (isinstance(score, int | float) and math.isfinite(score)):
        raise ValueError(f"its score {score!r} is not a number")
    if not isinstance(group, int | str | None):
        raise ValueError(f"its group_id {group!r} is not a whole number")
    if "points" not in shape:
        raise ValueError("it has no points")
    polygons = _outlines(kind, as_points(shape["points"]), shape.get("mask"))
    if group is None and len(polygons) > 1:
        group = f"shape {number}"
    return [Marking(str(label), polygon, score, group) for polygon in polygons]


def _outlines(kind: str, points: Points, mask: object) -> list[Points]:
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
    # Imported late: scoring polygons needs no OpenCV, and starts faster without it.
    from roadmark.core.masks import trace
    from roadmark.io.images import decode_frame

    pixels = decode_frame(base64.b64decode(str(mask or ""))).pixels
    return [outline + np.floor(points.min(axis=0)) for outline in trace(pixels[..., 0])]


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
            "shape_type": "polygon",
            "flags": {},
            **({} if marking.score is None else {"score": round(marking.score, 4)}),
        }
        for marking in markings
    ]


def document_of(annotation: Annotation) -> dict[str, Any]:
    width, height = annotation.size or (None, None)
    return {
        "version": "5.0.1",
        "flags": {},
        "shapes": shapes_of(annotation.markings),
        "imagePath": annotation.image_path,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
        **tags_of(annotation),
    }
