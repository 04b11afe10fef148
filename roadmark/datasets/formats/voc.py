"""Pascal VOC XML: a box for each object. Coordinates are kept as written, as the Object Detection API does."""

from pathlib import Path, PurePosixPath

import numpy as np
from lxml import etree

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Annotation, Marking, as_points, as_size, group_objects, turned_box
from roadmark.datasets.formats.labelme import parse_tags, tags_of
from roadmark.io.files import MAX_SETTINGS_BYTES, read_bytes
from roadmark.io.text import read_text

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def looks_like_voc(path: Path) -> bool:
    return b"<annotation" in read_bytes(path)


def read(path: Path) -> Annotation:
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True
    )
    try:
        root = etree.fromstring(read_text(path, MAX_SETTINGS_BYTES).strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise RoadmarkError(f"{path}: not valid XML ({error.msg})") from error
    with naming(path):
        if next(root.iter(etree.Entity), None) is not None:
            raise ValueError("it uses XML entities, which are never resolved; write the text out")
        if etree.QName(root).localname != "annotation":
            raise ValueError("not a Pascal VOC file: it does not start with <annotation>. From CVAT, export as COCO")
        return Annotation(
            [_parse_object(item, number) for number, item in enumerate(root.iterfind("{*}object"), 1)],
            as_size(_text(root, "{*}size/{*}width"), _text(root, "{*}size/{*}height")),
            image_path=_text(root, "{*}filename"),
            **parse_tags({key: _text(root, "{*}" + key) for key in ("category", "camera", "vehicle")}),
        )


def _text(element: etree._Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _parse_object(element: etree._Element, number: int) -> Marking:
    if not (label := _text(element, "{*}name")):
        raise ValueError(f"object {number} has no <name>")
    edges = [_text(element, "{*}bndbox/{*}" + edge) for edge in _EDGES]
    degrees = _text(element, "{*}attributes/{*}attribute[{*}name='rotation']/{*}value")  # CVAT's
    corners = {etree.QName(each).localname: each.text for each in element.iterfind("{*}polygon/{*}*")}  # Roboflow's
    outline = [[corners[tag], corners.get(f"y{tag[1:]}")] for tag in corners if tag.startswith("x")]
    try:
        if len(outline) >= 3:
            return Marking(label, as_points(outline))
        return Marking(label, turned_box(as_points([edges[:2], edges[2:]]), float(degrees or 0)))
    except ValueError as error:
        cause = "<polygon> needs pairs of numbers" if outline else f"<bndbox> needs four numbers, but has {edges}"
        raise ValueError(f"object {number}: {cause}") from error


def encode(annotation: Annotation) -> bytes:
    def add(parent: etree._Element, **children: object) -> None:
        for tag, value in children.items():
            etree.SubElement(parent, tag).text = str(value)

    width, height = annotation.size or (0, 0)
    root = etree.Element("annotation")
    add(root, folder="images", filename=PurePosixPath(annotation.image_path).name, **tags_of(annotation))
    add(etree.SubElement(root, "size"), width=width, height=height, depth=3)
    for parts in group_objects(annotation.markings):
        points = np.concatenate([part.polygon for part in parts])
        # Whole numbers, because most readers of this format call int() on them.
        edges = np.concatenate([np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))]).astype(int)
        element = etree.SubElement(root, "object")
        add(element, name=parts[0].label, pose="Unspecified", truncated=0, difficult=0)
        add(etree.SubElement(element, "bndbox"), **dict(zip(_EDGES, edges, strict=True)))
    return etree.tostring(root, encoding="utf-8", pretty_print=True)
