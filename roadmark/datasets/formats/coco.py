"""COCO JSON: all of a split's annotations in one file. Classes go by name, never by id."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roadmark.core.markings import (
    Annotation,
    Marking,
    Points,
    as_points,
    as_size,
    box_around,
    group_objects,
    turned_box,
)
from roadmark.core.masks import trace
from roadmark.core.polygons import area
from roadmark.datasets.formats.labelme import parse_tags, tags_of
from roadmark.io.images import MAX_PIXELS


def is_coco(document: Any) -> bool:
    keys = ("images", "annotations", "categories")
    return isinstance(document, dict) and all(isinstance(document.get(key), list) for key in keys)


def parse(document: dict[str, Any]) -> list[Annotation]:
    """One annotation for each image that the file lists."""
    try:
        names = {str(category["id"]): str(category["name"] or "").strip() for category in document["categories"]}
        images = {
            str(image["id"]): Annotation(
                [],
                as_size(image.get("width"), image.get("height")),
                str(image["file_name"]),
                **parse_tags(image),
            )
            for image in document["images"]
        }
        if len(images) < len(document["images"]) or len(names) < len(document["categories"]):
            raise ValueError("two images or two categories have the same id")
        for number, entry in enumerate(document["annotations"], 1):
            try:
                _add_entry(entry, number, images, names)
            except ValueError as error:
                raise ValueError(f"annotation {entry.get('id', number)}: {error}") from error
    except KeyError as error:
        raise ValueError(f"an entry lacks the field {error}") from error
    except (TypeError, AttributeError) as error:
        raise ValueError(f"an entry is not laid out as COCO's are ({error})") from error
    return list(images.values())


def _add_entry(entry: dict[str, Any], number: int, images: dict[str, Annotation], names: dict[str, str]) -> None:
    for key, known in (("image_id", images), ("category_id", names)):
        if str(entry[key]) not in known:
            raise ValueError(f"its {key} {entry[key]!r} is not listed in the file")
    if not names[str(entry["category_id"])]:
        raise ValueError(f"its category {entry['category_id']} has no name")
    polygons = _outlines(entry)
    label, group = names[str(entry["category_id"])], number if len(polygons) > 1 else None
    score = None if entry.get("score") is None else float(entry["score"])
    images[str(entry["image_id"])].markings.extend(Marking(label, part, score, group) for part in polygons)


def _outlines(entry: dict[str, Any]) -> list[Points]:
    segmentation = entry.get("segmentation")
    if isinstance(segmentation, dict):
        return trace(_decode_runs(segmentation))
    if not segmentation or not any(segmentation):
        corner, extent = as_points([entry["bbox"][:2], entry["bbox"][2:]])
        attributes = entry.get("attributes")
        degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0
        return [turned_box(np.array([corner, corner + extent]), degrees)]
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
    if any(len(part) % 2 for part in parts):
        raise ValueError("a polygon has an odd number of coordinates")
    return [as_points(list(zip(part[::2], part[1::2], strict=True))) for part in parts]


def _decode_runs(runs: dict[str, Any]) -> np.ndarray:
    from pycocotools import mask as run_lengths

    height, width = runs["size"]
    if not 0 < height * width <= MAX_PIXELS:
        raise ValueError(f"its mask size {width}x{height} is out of range")
    if isinstance(runs["counts"], list):
        if sum(runs["counts"]) != height * width or min(runs["counts"]) < 0:
            raise ValueError("its run lengths do not add up to its size")
        runs = run_lengths.frPyObjects(runs, height, width)
    return np.ascontiguousarray(run_lengths.decode(runs))


def document_of(annotations: Sequence[Annotation], classes: Sequence[str]) -> dict[str, Any]:
    images: list[dict[str, Any]] = []
    entries: list[dict[str, Any]] = []
    for image_id, annotation in enumerate(annotations, 1):
        width, height = annotation.size or (0, 0)
        image = {"id": image_id, "file_name": annotation.image_path, "width": width, "height": height}
        images.append(image | tags_of(annotation))
        for parts in group_objects(annotation.markings):
            ids = {
                "id": len(entries) + 1,
                "image_id": image_id,
                "category_id": classes.index(parts[0].label) + 1,
            }
            entries.append(ids | _entry_of([replace(part, polygon=part.polygon.round(3)) for part in parts]))
    categories = [{"id": n, "name": name, "supercategory": ""} for n, name in enumerate(classes, 1)]
    return {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": entries}


def _entry_of(parts: list[Marking]) -> dict[str, Any]:
    box = box_around(np.concatenate([part.polygon for part in parts]))
    return {
        "segmentation": [part.polygon.ravel().tolist() for part in parts],
        "bbox": np.concatenate([box[0], box[2] - box[0]]).round(3).tolist(),
        "area": round(sum(area(part.polygon) for part in parts), 3),
        "iscrowd": 0,
        **({} if parts[0].score is None else {"score": parts[0].score}),
    }
