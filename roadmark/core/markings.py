"""The data types that everything else passes around.

Coordinates are (x, y) in pixels from the top left corner of the top left pixel, so a frame spans
(0, 0) to (width, height). Sizes are (width, height).
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]
Points = NDArray[np.floating[Any]]  # (n, 2)
Pixels = NDArray[Any]  # an RGB image is uint8 (height, width, 3); a mask is (height, width)

MAX_POINTS = 100_000
MAX_COORDINATE = 1_000_000
ANY_CLASS = "__ignore__"  # the label of a region that is ignored for every class; it is no class itself
CEYMO_SCENARIOS = ("normal", "crowded", "dazzle light", "night", "rain", "shadow")
PATTERNS, LINE_COLOURS = ("solid", "dashed", "double"), ("white", "yellow")
CONDITIONS, WEAR_LIMITS = ("sound", "worn", "bad"), (0.2, 0.6)
USUAL_WEAR = {"sound": 0.05, "worn": 0.4, "bad": 0.75}


def condition_of(wear: float | None) -> str | None:
    return None if wear is None else CONDITIONS[bisect_right(WEAR_LIMITS, wear)]


@dataclass(frozen=True, eq=False)
class Marking:
    """A class label and an outline, with a score from 0 to 1 when a detector found it.

    A lane line has a polyline in place of the outline, and the `attributes` `pattern`, `colour` and `side`.
    """

    label: str
    polygon: Points
    score: float | None = None
    group: int | str | None = None  # shared by the parts of one object
    ignored: bool = False  # COCO's crowd, VOC's difficult: neither a marking to find nor background
    attributes: Mapping[str, Any] = field(default_factory=dict)  # flags and notes from a labelling tool
    is_line: bool = False

    @property
    def is_box(self) -> bool:
        """Whether its outline is an upright rectangle, as that of a label without an outline is."""
        if len(self.polygon) != 4 or self.is_line:
            return False
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = self.polygon.tolist()
        return (x0, x1, y0, y2) == (x3, x2, y1, y3) or (x0, x2, y0, y1) == (x1, x3, y3, y2)

    def boxed(self) -> "Marking":
        return replace(self, polygon=box_around(self.polygon)) if len(self.polygon) else self

    @property
    def wear(self) -> float | None:
        """The share of its paint that is lost, where that is known. A grade that someone set overrules the number."""
        wear, grade = self.attributes.get("wear"), self.attributes.get("condition")
        is_share = isinstance(wear, int | float) and not isinstance(wear, bool) and 0 <= wear <= 1
        grade = next((each for each in CONDITIONS if self.attributes.get(each) is True), str(grade).strip().lower())
        if grade in CONDITIONS and not (is_share and condition_of(wear) == grade):
            return USUAL_WEAR[grade]
        return wear if is_share else None

    @property
    def condition(self) -> str | None:
        return condition_of(self.wear)

    @property
    def is_graded(self) -> bool:
        """Whether a detector has judged its paint, even if it could not tell."""
        return self.score is not None and "condition" in self.attributes

    def with_wear(self, wear: float | None) -> "Marking":
        wear = None if wear is None else round(wear, 3)
        return replace(self, attributes={**self.attributes, "wear": wear, "condition": condition_of(wear)})

    @property
    def caption(self) -> str:
        if self.ignored:
            return "ignored" if self.label == ANY_CLASS else f"{self.label}, ignored"
        name = self.attributes.get("pattern", self.label) if self.is_line else self.label
        if self.is_graded:
            return name if self.wear is None else f"{name}: {self.condition} {self.wear:.0%}"
        return name if self.score is None else f"{name} {self.score:.2f}"


@dataclass(frozen=True)
class Annotation:
    """What an annotation file says about one image."""

    markings: list[Marking]
    size: Size | None = None
    image_path: str = ""  # as the file states it, which may be stale
    scenario: str | None = None  # CeyMo's `category`
    camera: str | None = None
    vehicle: str | None = None
    embeds_image: bool = False
    skipped_shapes: list[str] = field(default_factory=list)  # the kinds of those that mark no area
    image_id: int | str | None = None  # COCO's
    flags: Mapping[str, bool] = field(default_factory=dict)  # labelme's, for the whole image
    lines: list[Marking] | None = None  # lane and stop lines as polylines; None where nobody labelled them
    in_shares: bool = False  # its points run from 0 to 1, as YOLO's do until the image's size is known
    listed_classes: tuple[str, ...] = field(default=(), compare=False, repr=False)  # in the order of its file
    subset: str | None = None  # the split, as CVAT's projects name it
    video_frame: tuple[str, int] | None = None  # a video's name, which may be empty, and the frame's number in it
    # As a COCO file has them, each with its label.
    coco_entries: list[tuple[str, dict[str, Any]]] | None = field(default=None, compare=False, repr=False)

    def in_pixels(self, size: Size) -> "Annotation":
        return replace(self.moved(lambda points: points * size), size=size, in_shares=False) if self.in_shares else self

    def moved(self, move: Callable[[Points], Points]) -> "Annotation":
        def all_moved(markings: list[Marking]) -> list[Marking]:
            return [replace(marking, polygon=move(marking.polygon)) for marking in markings]

        return replace(self, markings=all_moved(self.markings), lines=self.lines and all_moved(self.lines))


def as_points(values: object, *, by_axis: bool = False) -> Points:
    """Checks coordinates that came from a file: pairs, or `by_axis` all x and then all y."""
    try:
        points = np.array(values, dtype=np.float64, order="F").T if by_axis else np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError("its points are not pairs of numbers") from error
    if points.size == 0:
        return points.reshape(0, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError("its points are not pairs of numbers")
    if len(points) > MAX_POINTS:
        raise ValueError(f"it has more than the limit of {MAX_POINTS:,} points")
    if not np.abs(points).max() <= MAX_COORDINATE:
        raise ValueError(f"a coordinate is missing, not finite or beyond {MAX_COORDINATE:,}")
    return points


def as_size(width: Any, height: Any) -> Size | None:
    """Checks a stated image size. Tools write 0 or nothing when they do not know it."""
    try:
        size = round(float(width or 0)), round(float(height or 0))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the image size {width!r} by {height!r} is not two numbers") from error
    return size if min(size) > 0 else None


def box_around(points: Points) -> Points:
    """The four corners, clockwise from the top left, of the upright box that holds `points`."""
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=np.float64)


def turned_box(corners: Points, degrees: float) -> Points:
    """The box around `corners`, turned clockwise about its middle, as CVAT stores a rotated one."""
    box, angle = box_around(corners), np.radians(degrees)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return as_points((box - box.mean(axis=0)) @ turn + box.mean(axis=0)) if degrees else box


def group_objects(markings: Iterable[Marking]) -> list[list[Marking]]:
    """Joins markings that share a label and a group, in the order of their first parts."""
    objects: dict[object, list[Marking]] = {}
    for index, marking in enumerate(markings):
        key = index if marking.group is None else (marking.label, marking.group, marking.ignored)
        objects.setdefault(key, []).append(marking)
    return list(objects.values())
