"""What labelling tools mean by certain labels, flags and tags, in whichever format they save them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from roadmark.core.markings import ANY_CLASS, Annotation, Marking, Pixels, Points
from roadmark.core.polygons import area
from roadmark.core.taxonomy import spelling_key

SPECK = "speck"  # among an annotation's `skipped_shapes`
TAGS = ("category", "camera", "vehicle", "image_id", "flags")
_IGNORE_LABELS = {"ignore", "ignored", "ignoreregion", "ignoredregion", "ignoredregions", "dontcare"}
_IGNORE_FLAGS = {"ignore", "ignored", "difficult", "crowd", "iscrowd"}
_SPECK_PIXELS, _SPECK_PIXELS_BESIDE_A_MARKING, _SPECK_SHARE = 4, 25, 0.02


def is_background(label: str) -> bool:
    return spelling_key(label) == "background"


def frame_name(number: int) -> str:
    """What CVAT calls a video's frame."""
    return f"frame_{number:06d}"


def is_set(flag: object) -> bool:
    return str(flag).strip().lower() in ("true", "1", "1.0", "yes")


def markings_of(
    label: str,
    polygons: Sequence[Points],
    attributes: Mapping[str, Any],
    group: int | str | None = None,
    score: float | None = None,
) -> list[Marking]:
    """The parts of one object. Every tool's way to say "ignore this" becomes `Marking.ignored`."""
    if spelling_key(label) in _IGNORE_LABELS:
        label = ANY_CLASS
    others = {key: value for key, value in attributes.items() if spelling_key(key) not in _IGNORE_FLAGS}
    ignored = label == ANY_CLASS or any(is_set(value) for key, value in attributes.items() if key not in others)
    return [Marking(label, polygon, score, group, ignored, others) for polygon in polygons]


def pieces_of(mask: Pixels, skipped: list[str]) -> list[Points]:
    """A mask's outlines, but for the specks that a brush or the tip of a thin polygon leaves."""
    from roadmark.core.masks import trace  # late: scoring polygons needs no OpenCV, and starts faster without it

    areas = [(outline, area(outline)) for outline in trace(mask, holes=True)]
    largest = max((size for _, size in areas), default=0)
    limit = max(_SPECK_PIXELS, min(_SPECK_PIXELS_BESIDE_A_MARKING, _SPECK_SHARE * largest))
    skipped += [SPECK for _, size in areas if size < limit]
    return [outline for outline, size in areas if size >= limit]


def skipped_text(annotations: Iterable[Annotation]) -> str | None:
    skipped = Counter(kind for annotation in annotations for kind in annotation.skipped_shapes)
    kinds = ", ".join(f"{count} {kind}" for kind, count in skipped.items())
    return f"Skipped, marking no area: {skipped.total()} shapes ({kinds})" if skipped else None


def as_id(value: object, name: str = "id") -> int | str | None:
    """The same for 7, 7.0 and "7", as scripts and data frames write them."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        raise ValueError(f"its {name} {value!r} is not a whole number")
    return _number_or_text(value)


def parse_tags(document: Mapping[str, Any]) -> dict[str, Any]:
    """What describes a whole image, CeyMo's `category`, `camera` and `vehicle` above all, as `Annotation` fields."""

    def text(key: str) -> str | None:
        return None if document.get(key) is None else str(document[key]).strip() or None

    scenario, flags = text("category"), document.get("flags")
    return {
        "scenario": scenario and scenario.lower(),
        "camera": text("camera"),
        "vehicle": text("vehicle"),
        "image_id": None if text("image_id") is None else as_id(document["image_id"], "image_id"),
        "flags": {name: is_set(value) for name, value in flags.items()} if isinstance(flags, dict) else {},
    }


def tags_of(annotation: Annotation) -> dict[str, Any]:
    tags = {"category": annotation.scenario, "camera": annotation.camera, "vehicle": annotation.vehicle}
    found: dict[str, Any] = {key: value and _number_or_text(value) for key, value in tags.items()}
    found |= {"image_id": annotation.image_id, "flags": dict(annotation.flags) or None}
    return {key: value for key, value in found.items() if value is not None}


def _number_or_text(text: str) -> int | str:
    return int(text) if text.isdecimal() and str(int(text)) == text else text
