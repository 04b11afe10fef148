"""CVAT's own XML, for images and for video. Images are written."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from lxml import etree

from roadmark.core.markings import Annotation, Points, as_points, as_size, turned_box
from roadmark.core.taxonomy import LANE_LINE, Taxonomy
from roadmark.datasets.formats import labelme
from roadmark.datasets.formats.base import AnnotationFile, Format
from roadmark.datasets.formats.conventions import as_id, frame_name, is_set, pieces_of, tags_of
from roadmark.datasets.formats.xml_files import (
    add_children,
    as_xml_text,
    attribute_text,
    attribute_value,
    parse_xml,
    text_at,
)
from roadmark.io.files import read_start
from roadmark.io.images import MAX_PIXELS

Shape = dict[str, Any]  # as labelme has it

MAX_FRAMES = 500_000
_MAX_BYTES, _MAX_TRACKED_SHAPES = 500_000_000, 5_000_000
_IMAGE_TAGS = ("category", "camera", "vehicle", "image_id")  # CVAT passes over XML attributes that it does not know
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def _recognises(file: AnnotationFile) -> bool:
    start = read_start(file.path, 4096).replace(b"\0", b"")
    return bool(re.search(rb"<annotations[\s>].*<(version|meta|image|track)[\s>/]", start, re.DOTALL))


def read(path: Path) -> list[Annotation]:
    root = parse_xml(path, _MAX_BYTES)
    tracked, images = _tracked_shapes(root), []
    video = text_at(root, "meta//source")
    for element in root.iterfind("image"):
        if not (name := element.get("name", "").strip()):
            raise ValueError(f"the image in line {element.sourceline} has no name")
        shapes = [shape for each in element.iterchildren("*") if each.tag != "tag" for shape in _shapes_of(each)]
        document = {key: element.get(key) for key in _IMAGE_TAGS} | {
            "shapes": shapes + tracked.pop((element.get("subset"), as_id(element.get("id"))), []),
            "flags": {tag.get("label", ""): True for tag in element.iterfind("tag")},
        }
        size = as_size(element.get("width"), element.get("height"))
        frame = re.fullmatch(r"frame_(\d{6})(\.\w+)?", name)
        place = (video, int(frame[1])) if frame and video else None
        images.append(_annotation(document, name, size=size, subset=element.get("subset"), video_frame=place))
    images += _frames(root, tracked, video, has_images=bool(images))
    subsets, classes = [each.text for each in root.iterfind("meta/*/subset")], _classes_in(root)
    subset = subsets[0] if len(subsets) == 1 else None
    return [replace(each, subset=each.subset or subset, listed_classes=classes) for each in images]


def _classes_in(root: etree._Element) -> tuple[str, ...]:
    """The declared labels, but for those of tags, lines and points."""
    others = {each.get("label") for tag in ("tag", "polyline", "points") for each in root.iter(tag)} | {LANE_LINE}
    others -= {each.get("label") for tag in ("box", "polygon", "mask", "ellipse") for each in root.iter(tag)}
    labels = (each for each in root.iterfind("meta/*/labels/label") if text_at(each, "type") not in ("tag", "points"))
    return tuple(name for each in labels if (name := text_at(each, "name")) not in others)


def _annotation(document: dict[str, Any], name: str, **fields: Any) -> Annotation:
    try:
        return replace(labelme.parse(document), image_path=name, **fields)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _frames(
    root: etree._Element, tracked: dict[tuple[str | None, Any], list[Shape]], video: str, has_images: bool
) -> Iterator[Annotation]:
    """Every frame of a video task. A project numbers its tasks' frames through, so only those with shapes are known."""
    is_one_task = len(root.findall("meta//task")) <= 1
    size = as_size(*(text_at(root, f"meta//original_size/{side}") for side in ("width", "height")))
    frames = set(tracked)
    if is_one_task and not has_images and (last := text_at(root, "meta//stop_frame")):
        numbers = range(_whole(text_at(root, "meta//start_frame") or 0), _whole(last) + 1, _step(root))
        subset = next((subset for subset, _ in tracked), None)
        frames.update((subset, number) for number in numbers)
    for subset, number in sorted(frames, key=lambda frame: frame[1]):
        document, place = {"shapes": tracked.get((subset, number), [])}, (video, number) if is_one_task else None
        yield _annotation(
            document, frame_name(number), size=size if is_one_task else None, subset=subset, video_frame=place
        )


def _step(root: etree._Element) -> int:
    return max(1, _whole(text_at(root, "meta//frame_filter").partition("=")[2] or 1))


def _whole(text: object) -> int:
    if not re.fullmatch(r"\s*\d{1,9}\s*", str(text)) or int(str(text)) > MAX_FRAMES:
        raise ValueError(f"the frame number {text!r} is not a whole number up to the limit of {MAX_FRAMES:,}")
    return int(str(text))


def _tracked_shapes(root: etree._Element) -> dict[tuple[str | None, Any], list[Shape]]:
    """By subset and frame. CVAT lists every frame of a track; other tools list only those where it was moved."""
    tracked: dict[tuple[str | None, Any], list[Shape]] = defaultdict(list)
    step, count = _step(root), 0
    for track in root.iterfind("track"):
        listed = {_whole(each.get("frame")): each for each in track.iterchildren("*") if each.tag != "attribute"}
        for first, last in pairwise([*sorted(listed), max(listed, default=0) + 1]):
            if is_set(listed[first].get("outside")):
                continue
            if (count := count + (last - first) // step) > _MAX_TRACKED_SHAPES:
                raise ValueError(f"its tracks have more than the limit of {_MAX_TRACKED_SHAPES:,} shapes")
            shapes = _shapes_of(listed[first], track)
            following = _shapes_of(listed[last], track) if last - first > step and last in listed else []
            for frame in range(first, last, step):
                tracked[track.get("subset"), frame] += _between(shapes, following, (frame - first) / (last - first))
    return tracked


def _between(shapes: list[Shape], following: list[Shape], share: float) -> list[Shape]:
    if not share or [len(each["points"]) for each in shapes] != [len(each["points"]) for each in following]:
        return shapes
    pairs = zip(shapes, following, strict=True)
    return [one | {"points": one["points"] + share * (other["points"] - one["points"])} for one, other in pairs]


def _shapes_of(element: etree._Element, track: etree._Element | None = None) -> list[Shape]:
    owner = element if track is None else track
    notes = (each for parent in (owner, element) for each in parent.iterchildren("attribute"))
    attributes = {each.get("name", ""): attribute_value((each.text or "").strip()) for each in notes}
    attributes = {key: value for key, value in attributes.items() if value not in ("", "__undefined__")}
    attributes |= {"occluded": True} if is_set(element.get("occluded")) else {}
    score = attributes.pop("score") if isinstance(attributes.get("score"), int | float) else None
    try:
        kind, outlines = _outlines(element)
    except (TypeError, ValueError, OverflowError) as error:
        cause = "it lacks a coordinate" if isinstance(error, TypeError) else error
        raise ValueError(f"the {element.tag} in line {element.sourceline}: {cause}") from error
    group = as_id(owner.get("group_id")) or (None if track is None else f"track {track.get('id')}")
    group = group or (f"line {element.sourceline}" if len(outlines) > 1 else None)
    shape = {"label": owner.get("label"), "shape_type": kind, "group_id": group, "score": score}
    return [shape | {"points": points, "attributes": attributes} for points in outlines]


def _outlines(element: etree._Element) -> tuple[str, list[Points]]:
    def pairs(*names: str) -> Points:
        return as_points([[float(element.get(x)), float(element.get(y))] for x, y in map(str.split, names)])

    degrees = float(element.get("rotation") or 0)
    if element.tag == "box":
        return "polygon", [turned_box(pairs("xtl ytl", "xbr ybr"), degrees)]
    if element.tag in ("polygon", "polyline"):
        points = as_points([point.split(",") for point in element.get("points", "").strip("; ").split(";")])
        return "polygon" if element.tag == "polygon" else "linestrip", [points]
    if element.tag == "ellipse":
        middle, radii = pairs("cx cy", "rx ry")
        ring = (radii[0] * np.cos(_ANGLES) + 1j * radii[1] * np.sin(_ANGLES)) * np.exp(1j * np.radians(degrees))
        return "polygon", [middle + np.column_stack([ring.real, ring.imag])]
    if element.tag != "mask":  # points, skeletons and cuboids
        return "points", [np.zeros((0, 2))]
    corner, (width, height) = pairs("left top", "width height").astype(int)
    runs = np.array(element.get("rle", "").split(","), np.int64)  # along the rows, gaps first
    if not 0 < width * height <= MAX_PIXELS or runs.min() < 0 or sum(runs.tolist()) != width * height:
        raise ValueError("its run lengths do not add up to its size, or that is out of range")
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    return "polygon", [outline + corner for outline in pieces_of(mask, [])]


def encode(annotations: Sequence[Annotation], taxonomy: Taxonomy) -> bytes:
    root = etree.Element("annotations")
    add_children(root, version="1.1")
    task = etree.SubElement(etree.SubElement(root, "meta"), "task")
    add_children(task, size=len(annotations), mode="annotation")
    for number, annotation in enumerate(annotations):
        (width, height), tags = annotation.size or (0, 0), tags_of(annotation)
        flags = [name for name, is_on in tags.pop("flags", {}).items() if is_on]
        name = PurePosixPath(annotation.image_path).relative_to("images")
        image = _add(root, "image", id=number, name=name, width=width, height=height, **tags)
        for flag in flags:
            _add(image, "tag", label=flag)
        markings = [*annotation.markings, *(annotation.lines or ())]
        shapes = labelme.shapes_of(markings)
        spare = 1 + max((shape["group_id"] or 0 for shape in shapes), default=0)  # to CVAT, group 0 is none
        for marking, shape in zip(markings, shapes, strict=True):
            notes = dict(marking.attributes) | ({"ignore": True} if marking.ignored else {})
            fields: dict[str, object] = {"label": marking.label, "occluded": int(is_set(notes.pop("occluded", 0)))}
            fields |= {} if shape["group_id"] is None else {"group_id": shape["group_id"] or spare}
            if marking.is_box:
                edges = np.concatenate([np.min(shape["points"], axis=0), np.max(shape["points"], axis=0)]).tolist()
                element = _add(image, "box", **fields, **dict(zip(("xtl", "ytl", "xbr", "ybr"), edges, strict=True)))
            else:
                points = ";".join(f"{x},{y}" for x, y in shape["points"])
                element = _add(image, "polyline" if marking.is_line else "polygon", **fields, points=points)
            for key, value in (notes | {"score": shape.get("score")}).items():
                if value is not None:
                    _add(element, "attribute", name=key).text = as_xml_text(attribute_text(value))
    _declare_labels(task, root, taxonomy)
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def _declare_labels(task: etree._Element, root: etree._Element, taxonomy: Taxonomy) -> None:
    """CVAT takes only the labels and attributes that a file declares."""
    declared: dict[str, dict[str, str]] = {as_xml_text(name): {} for name in taxonomy.names}
    for shape in root.iterfind("image/*"):
        kinds = {each.get("name"): "checkbox" if each.text in ("true", "false") else "text" for each in shape}
        declared.setdefault(shape.get("label"), {}).update(kinds)
    labels = etree.SubElement(task, "labels")
    for name, kinds in declared.items():
        add_children(label := etree.SubElement(labels, "label"), name=name, type="any")
        attributes = etree.SubElement(label, "attributes")
        for key, kind in kinds.items():
            default = "false" * (kind == "checkbox")
            fields = {"name": key, "mutable": False, "input_type": kind, "default_value": default, "values": default}
            add_children(etree.SubElement(attributes, "attribute"), **fields)


def _add(parent: etree._Element, tag: str, **attributes: object) -> etree._Element:
    return etree.SubElement(parent, tag, {key: as_xml_text(value) for key, value in attributes.items()})


FORMAT = Format(file="annotations.xml", recognises=_recognises, read=lambda file: read(file.path), encode=encode)
