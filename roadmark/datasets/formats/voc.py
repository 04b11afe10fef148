"""Pascal VOC XML: a box for each object. Coordinates are kept as written, as the Object Detection API does."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from lxml import etree

from roadmark.core.errors import naming
from roadmark.core.markings import Annotation, Marking, as_points, as_size, group_objects, turned_box
from roadmark.datasets.formats.base import AnnotationFile, Detail, Format
from roadmark.datasets.formats.conventions import TAGS, is_background, is_set, markings_of, parse_tags, tags_of
from roadmark.datasets.formats.xml_files import add_children, attribute_text, attribute_value, parse_xml, text_at
from roadmark.io.files import MAX_SETTINGS_BYTES, read_bytes

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_NO_POSE = "Unspecified"


def _recognises(file: AnnotationFile) -> bool:
    # Cameras leave XML files of their own beside their clips.
    return file.is_named_after_an_image or b"<annotation" in read_bytes(file.path)


def read(path: Path) -> Annotation:
    with naming(path):
        root = parse_xml(path, MAX_SETTINGS_BYTES)
        if etree.QName(root).localname != "annotation":
            raise ValueError("not a Pascal VOC file: it does not start with <annotation>")
        objects = [_parse_object(item, number) for number, item in enumerate(root.iterfind("{*}object"), 1)]
        return Annotation(
            [marking for marking in objects if not is_background(marking.label)],
            as_size(text_at(root, "{*}size/{*}width"), text_at(root, "{*}size/{*}height")),
            image_path=text_at(root, "{*}filename"),
            skipped_shapes=["background" for marking in objects if is_background(marking.label)],
            **parse_tags({key: text_at(root, "{*}" + key) for key in TAGS} | {"flags": _parse_attributes(root)}),
        )


def _parse_attributes(element: etree._Element) -> dict[str, Any]:
    """CVAT's way to add to the format."""
    entries = element.iterfind("{*}attributes/{*}attribute")
    return {text_at(each, "{*}name"): attribute_value(text_at(each, "{*}value")) for each in entries}


def _parse_object(element: etree._Element, number: int) -> Marking:
    if not (label := text_at(element, "{*}name")):
        raise ValueError(f"object {number} has no <name>")
    attributes = _parse_attributes(element)
    for flag in ("truncated", "occluded", "difficult", "Difficult"):
        if is_set(text_at(element, "{*}" + flag)):
            attributes[flag] = True
    if (pose := text_at(element, "{*}pose")) not in ("", _NO_POSE):
        attributes["pose"] = pose
    degrees = attributes.pop("rotation", 0)
    group = attributes.pop("group_id") if isinstance(attributes.get("group_id"), int | str) else None
    score = attributes.pop("score") if isinstance(attributes.get("score"), float) else None
    edges = [text_at(element, "{*}bndbox/{*}" + edge) for edge in _EDGES]
    corners = {etree.QName(each).localname: each.text for each in element.iterfind("{*}polygon/{*}*")}  # Roboflow's
    outline = [[corners[tag], corners.get(f"y{tag[1:]}")] for tag in corners if tag.startswith("x")]
    try:
        box = len(outline) < 3
        polygon = turned_box(as_points([edges[:2], edges[2:]]), float(degrees or 0)) if box else as_points(outline)
    except (TypeError, ValueError, OverflowError) as error:
        cause = "<polygon> needs pairs of numbers" if outline else f"<bndbox> needs four numbers, but has {edges}"
        raise ValueError(f"object {number}: {cause}") from error
    return markings_of(label, [polygon], attributes, group, score)[0]


def encode(annotation: Annotation) -> bytes:
    width, height = annotation.size or (0, 0)
    root, tags = etree.Element("annotation"), tags_of(annotation)
    add_children(root, folder="images", filename=PurePosixPath(annotation.image_path).name)
    _add_attributes(root, tags.pop("flags", {}))
    add_children(root, **tags)
    add_children(etree.SubElement(root, "size"), width=width, height=height, depth=3)
    for parts in group_objects(annotation.markings):
        first, points = parts[0], np.concatenate([part.polygon for part in parts])
        # Whole numbers, because most readers of this format call int() on them.
        edges = np.concatenate([np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))]).astype(int)
        attributes = {key: value for part in reversed(parts) for key, value in part.attributes.items()}
        element = etree.SubElement(root, "object")
        add_children(element, name=first.label, pose=attributes.pop("pose", _NO_POSE))
        add_children(element, truncated=int(is_set(attributes.pop("truncated", 0))), difficult=int(first.ignored))
        if is_set(attributes.get("occluded")):
            add_children(element, occluded=int(is_set(attributes.pop("occluded"))))
        add_children(etree.SubElement(element, "bndbox"), **dict(zip(_EDGES, edges, strict=True)))
        score = None if first.score is None else float(first.score)
        own = {key: value for key, value in {"group_id": first.group, "score": score}.items() if value is not None}
        _add_attributes(element, attributes | own)
    return etree.tostring(root, encoding="utf-8", pretty_print=True)


def _add_attributes(parent: etree._Element, attributes: Mapping[str, Any]) -> None:
    if attributes:
        element = etree.SubElement(parent, "attributes")
        for name, value in attributes.items():
            text = value if isinstance(value, bool) else attribute_text(value)
            add_children(etree.SubElement(element, "attribute"), name=name, value=text)


FORMAT = Format(
    file="bbox_annotations/{name}.xml",
    recognises=_recognises,
    read=lambda file: [read(file.path)],
    encode=lambda annotations, taxonomy: encode(annotations[0]),
    folders=("bbox_annotations",),
    cannot_hold=(Detail.OUTLINE, Detail.HOLE, Detail.LINES),
)
