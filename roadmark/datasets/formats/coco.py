"""COCO JSON: all of a split's annotations in one file. Classes go by name, never by id."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from roadmark.core.markings import (
    ANY_CLASS,
    Annotation,
    Marking,
    Pixels,
    Points,
    as_points,
    as_size,
    box_around,
    group_objects,
    turned_box,
)
from roadmark.core.polygons import area
from roadmark.datasets.formats.base import Detail, Format
from roadmark.datasets.formats.conventions import as_id, is_background, markings_of, parse_tags, pieces_of, tags_of
from roadmark.io.files import json_bytes
from roadmark.io.images import MAX_PIXELS


def is_coco(document: Any) -> bool:
    keys = ("images", "annotations", "categories")
    return isinstance(document, dict) and all(isinstance(document.get(key), list) for key in keys)


def parse(document: dict[str, Any]) -> list[Annotation]:
    """One annotation for each image that the file lists."""
    try:
        names = {as_id(category["id"]): str(category["name"] or "").strip() for category in document["categories"]}
        images = {
            as_id(image["id"]): Annotation(
                [],
                as_size(image.get("width"), image.get("height")),
                str(image["file_name"]),
                coco_entries=[],
                **parse_tags(image | {"image_id": image.get("image_id", image["id"])}),
            )
            for image in document["images"]
        }
        if len(images) < len(document["images"]) or len(names) < len(document["categories"]):
            raise ValueError("two images or two categories have the same id")
        # Merged files often repeat ids, which must not make one object of two.
        uses = Counter((as_id(entry["image_id"]), as_id(entry.get("id"))) for entry in document["annotations"])
        for number, entry in enumerate(document["annotations"], 1):
            own_id = entry.get("id") if uses[as_id(entry["image_id"]), as_id(entry.get("id"))] == 1 else None
            try:
                _add_entry(entry, as_id(entry.get("group_id", own_id)), number, images, names)
            except ValueError as error:
                raise ValueError(f"annotation {entry.get('id', number)}: {error}") from error
    except KeyError as error:
        raise ValueError(f"an entry lacks the field {error}") from error
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"an entry is not laid out as COCO's are ({error})") from error
    return list(images.values())


def _add_entry(
    entry: dict[str, Any], group: int | str | None, number: int, images: dict[Any, Annotation], names: dict[Any, str]
) -> None:
    for key, known in (("image_id", images), ("category_id", names)):
        if as_id(entry[key]) not in known:
            raise ValueError(f"its {key} {entry[key]!r} is not listed in the file")
    image, label = images[as_id(entry["image_id"])], names[as_id(entry["category_id"])]
    if not label:
        raise ValueError(f"its category {entry['category_id']} has no name")
    if is_background(label):
        image.skipped_shapes.append("background")
        return
    attributes = dict(entry["attributes"]) if isinstance(entry.get("attributes"), dict) else {}  # CVAT's
    # CVAT, which gives every shape an `occluded`, calls each mask a crowd, since COCO keeps run lengths for those.
    is_cvat_mask = isinstance(entry.get("segmentation"), dict) and "occluded" in attributes
    flags = ("ignore", "difficult") if is_cvat_mask else ("ignore", "difficult", "iscrowd")
    attributes |= {key: entry[key] for key in flags if entry.get(key)}
    polygons = _outlines(entry, float(attributes.pop("rotation", None) or 0), image.skipped_shapes)
    group = f"annotation {number}" if group is None and len(polygons) > 1 else group
    score = None if entry.get("score") is None else float(entry["score"])
    if image.coco_entries is not None:
        image.coco_entries.append((label, entry))
    image.markings.extend(markings_of(label, polygons, attributes, group, score))


def _outlines(entry: dict[str, Any], degrees: float, skipped: list[str]) -> list[Points]:
    segmentation = entry.get("segmentation")
    if isinstance(segmentation, dict):
        columns, left = _decode_runs(segmentation)
        return [outline + np.array([left, 0]) for outline in pieces_of(columns, skipped)]
    if not segmentation or not any(segmentation):
        corner, extent = as_points([entry["bbox"][:2], entry["bbox"][2:]])
        return [turned_box(np.array([corner, corner + extent]), degrees)]
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
    if any(len(part) % 2 for part in parts):
        raise ValueError("a polygon has an odd number of coordinates")
    return [as_points([part[::2], part[1::2]], by_axis=True) for part in parts]


def _decode_runs(runs: dict[str, Any]) -> tuple[Pixels, int]:
    """The columns of a mask that hold anything, and the first one's place. Runs go down the columns, gaps first."""
    height, width = runs["size"]
    if not (min(height, width) > 0 and height * width <= MAX_PIXELS):
        raise ValueError(f"its mask size {width}x{height} is out of range")
    counts = _unpack_runs(runs["counts"]) if isinstance(runs["counts"], str) else list(map(int, runs["counts"]))
    if sum(counts) != height * width or min(counts) < 0:
        raise ValueError("its run lengths do not add up to its size")
    counts += [0] * (1 - len(counts) % 2)  # so that the last is a gap
    left = min(counts[0] // height, width - 1)
    counts[0] -= left * height
    counts[-1] = counts[-1] % height if len(counts) > 1 else height
    pixels = np.repeat(np.arange(len(counts)) % 2 == 1, counts)
    return np.ascontiguousarray(pixels.reshape(-1, height).T), left


def _unpack_runs(text: str) -> list[int]:
    """A character holds five bits of a signed number, lowest first, and a sixth that says whether more follow."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - ord("0") for character in text):
        if not 0 <= code < 64 or shift > 60:
            raise ValueError("its packed run lengths are damaged")
        value, shift = value | (code & 31) << shift, shift + 5
        if code < 32:
            value -= (code >= 16) << shift
            counts.append(value + counts[-2] if len(counts) > 2 else value)  # later ones are differences
            value = shift = 0
    return counts


def document_of(annotations: Sequence[Annotation], classes: Sequence[str]) -> dict[str, Any]:
    names = list(classes)
    images: list[dict[str, Any]] = []
    objects: list[tuple[int, list[Marking]]] = []
    for ids, annotation in zip(numbered([a.image_id for a in annotations], "image_id"), annotations, strict=True):
        width, height = annotation.size or (0, 0)
        tags = {key: value for key, value in tags_of(annotation).items() if key != "image_id"}
        images.append(ids | {"file_name": annotation.image_path, "width": width, "height": height} | tags)
        objects += [(ids["id"], parts) for parts in group_objects(annotation.markings)]
    if any(parts[0].label == ANY_CLASS for _, parts in objects):
        names.append(ANY_CLASS)
    entries = [
        ids | {"image_id": image_id, "category_id": names.index(parts[0].label) + 1} | entry_of(parts)
        for ids, (image_id, parts) in zip(numbered([p[0].group for _, p in objects], "group_id"), objects, strict=True)
    ]
    categories = [{"id": n, "name": name, "supercategory": ""} for n, name in enumerate(names, 1)]
    return {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": entries}


def numbered(ids: list[int | str | None], key: str) -> list[dict[str, Any]]:
    """COCO needs distinct whole numbers. Ids that are not all such get new ones, and are kept under `key`."""
    if all(isinstance(each, int) for each in ids) and len(set(ids)) == len(ids):
        return [{"id": each} for each in ids]
    return [{"id": number, key: each} for number, each in enumerate(ids, 1)]


def entry_of(parts: list[Marking]) -> dict[str, Any]:
    polygons = [part.polygon.round(3) for part in parts]
    box = box_around(np.concatenate(polygons))
    attributes = {key: value for part in reversed(parts) for key, value in part.attributes.items()}
    return {
        "segmentation": [polygon.ravel().tolist() for polygon in polygons],
        "bbox": np.concatenate([box[0], box[2] - box[0]]).round(3).tolist(),
        "area": round(sum(map(area, polygons)), 3),
        "iscrowd": int(parts[0].ignored),
        **({} if parts[0].score is None else {"score": parts[0].score}),
        **({"attributes": attributes} if attributes else {}),
    }


FORMAT = Format(
    file="annotations.json",
    recognises=lambda file: is_coco(file.json),
    read=lambda file: parse(file.json),
    encode=lambda annotations, taxonomy: json_bytes(document_of(annotations, taxonomy.names)),
    cannot_hold=(Detail.LINES,),
)
