"""One labelled image as a `tf.train.Example` with the Object Detection API's keys, and back."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from google.protobuf.message import DecodeError

from roadmark.core.errors import check_version
from roadmark.core.markings import ANY_CLASS, Annotation, Marking, Pixels, Points, Size, box_around, group_objects
from roadmark.core.masks import trace
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.io.images import Frame, decode_frame, size_of
from roadmark.ipt.camera import Camera
from roadmark.tfrecord_tools import example_pb2
from roadmark.tfrecord_tools.label_maps import LabelMap
from roadmark.tfrecord_tools.mask_png import encode_instance_mask
from roadmark.tfrecord_tools.preparation import Origin, PreparedImage

FORMAT_VERSION = 2
_BOX_KEYS = [f"image/object/bbox/{edge}" for edge in ("xmin", "ymin", "xmax", "ymax")]
_TAG_KEYS = {"scenario": "image/scenario", "camera": "image/camera", "vehicle": "image/vehicle"}
_WEIGHT_KEY = "image/object/weight"
_IGNORE_KEYS = [f"image/object/{flag}" for flag in ("is_crowd", "difficult", "group_of")]
_ANY_CLASS_KEY = "roadmark/object/any_class"
_LINES_KEY, _WEAR_KEY, _UNKNOWN_WEAR = "roadmark/lines", "roadmark/object/wear", -1
_BOX_RANGE = -1, 1.1  # the API lets a box overhang


class Outlines(IntEnum):
    """What a reader does with the masks of records that have no polygons."""

    UNUSED = 0
    NEEDED = 1
    WANTED = 2  # boxes will do where there are none


def encode_example(prepared: PreparedImage, taxonomy: Taxonomy, source_id: int) -> bytes:
    image, size, annotation = prepared.encoded, prepared.size, prepared.annotation
    objects = group_objects(annotation.markings)
    outlines = [[part.polygon for part in parts] for parts in objects]
    # The API drops an object without a known class, which would make an ignored region background.
    labels = [taxonomy.names[0] if parts[0].label == ANY_CLASS else parts[0].label for parts in objects]
    ignored = [int(parts[0].ignored) for parts in objects]
    boxes = np.reshape([box_around(np.concatenate(parts) / size)[::2] for parts in outlines], (-1, 4)).clip(0, 1)
    polygons = [polygon for parts in outlines for polygon in parts]
    texts: dict[str, Sequence[str | bytes]] = {
        "image/encoded": [image],
        "image/format": [prepared.image_format],
        "image/filename": [annotation.image_path],
        "image/key/sha256": [hashlib.sha256(image).hexdigest()],
        "image/source_id": [str(source_id)],  # Model Garden needs a number
        "image/object/class/text": labels,
        "roadmark/taxonomy": [_taxonomy_text(taxonomy)],
        "image/object/mask": [encode_instance_mask(parts, size) for parts in outlines],
        **{key: [value] for tag, key in _TAG_KEYS.items() if (value := getattr(annotation, tag))},
    }
    if annotation.lines is not None:
        texts[_LINES_KEY] = [json_bytes({"shapes": labelme.shapes_of(annotation.lines)})]
    if origin := prepared.origin:
        frame = labelme.document_of(replace(origin.annotation, image_path=annotation.image_path))
        texts["roadmark/origin"] = [json_bytes({"view": asdict(origin.camera), "frame": frame})]
        texts["roadmark/origin_thumbnail"] = [origin.thumbnail]
    integers = {
        "roadmark/mirrored_copy": [int(prepared.is_mirrored_copy)],
        "roadmark/format_version": [FORMAT_VERSION],
        "image/width": [size[0]],
        "image/height": [size[1]],
        "image/object/class/label": [taxonomy.names.index(label) + 1 for label in labels],
        "image/object/is_crowd": ignored,
        "image/object/difficult": ignored,
        _ANY_CLASS_KEY: [int(parts[0].label == ANY_CLASS) for parts in objects],
        "image/polygon/object": [index for index, parts in enumerate(outlines) for _ in parts],
        "image/polygon/length": [len(polygon) for polygon in polygons],
    }
    floats = {
        **dict(zip(_BOX_KEYS, boxes.T.tolist(), strict=True)),
        _WEIGHT_KEY: [1.0 - flag for flag in ignored],  # all that the API's training goes by
        _WEAR_KEY: [_UNKNOWN_WEAR if parts[0].wear is None else parts[0].wear for parts in objects],
        "image/polygon/xy": [value for polygon in polygons for value in (polygon / size).ravel().tolist()],
    }
    example = example_pb2.Example()
    features = example.features.feature
    for key, values in texts.items():
        features[key].bytes_list.value.extend(
            value if isinstance(value, bytes) else value.encode(errors="replace") for value in values
        )
    for key, numbers in integers.items():
        features[key].int64_list.value.extend(numbers)
    for key, numbers in floats.items():
        features[key].float_list.value.extend(numbers)
    return example.SerializeToString(deterministic=True)


@lru_cache(maxsize=1)
def _taxonomy_text(taxonomy: Taxonomy) -> str:
    return json.dumps(taxonomy.to_json(), separators=(",", ":"))


class Example:
    """Reads an example that roadmark or any script for the API wrote. Bad content raises `ValueError`."""

    def __init__(self, serialized: bytes) -> None:
        try:
            self._features = example_pb2.Example.FromString(serialized).features.feature
        except DecodeError as error:
            raise ValueError("it is not a tf.train.Example") from error

    @property
    def image(self) -> bytes:
        if not (values := self._values("image/encoded")):
            raise ValueError("it has no image/encoded")
        return values[0]

    def read_frame(self, at_least: Size | None = None) -> Frame:
        """As TensorFlow decodes it, which takes no notice of EXIF."""
        return decode_frame(self.image, at_least, as_stored=True)

    @property
    def file_name(self) -> str:
        return self._text("image/filename") or ""

    @property
    def taxonomy(self) -> Taxonomy | None:
        text = self._text("roadmark/taxonomy")
        return None if text is None else Taxonomy.from_json(json.loads(text))

    @property
    def is_mirrored_copy(self) -> bool:
        return any(self._values("roadmark/mirrored_copy"))

    @property
    def origin(self) -> Origin | None:
        if (text := self._text("roadmark/origin")) is None:
            return None
        document = json.loads(text)
        if not (isinstance(document, dict) and {"view", "frame"} <= document.keys()):
            raise ValueError("its roadmark/origin lacks a view or a frame")
        thumbnail = next(iter(self._values("roadmark/origin_thumbnail")), b"")
        return Origin(Camera.from_json(document["view"]), labelme.parse(document["frame"]), thumbnail)

    def require_known_version(self, source: object) -> None:
        for version in self._values("roadmark/format_version"):
            check_version(source, version, FORMAT_VERSION)

    def annotation(self, size: Size, label_map: LabelMap | None, use: Outlines) -> Annotation:
        """The markings in pixels of an image of `size`: from polygons, or else masks, or else boxes."""
        labels = self._labels(label_map)
        boxes, weights = self._boxes(len(labels)), self._weights(len(labels))
        of_any_class = self._for_each_object(_ANY_CLASS_KEY, len(labels), 0)
        wears = self._for_each_object(_WEAR_KEY, len(labels), _UNKNOWN_WEAR)
        outlines, markings = self._outlines(boxes, size, use), []
        for index, (label, box, weight) in enumerate(zip(labels, boxes, weights, strict=True)):
            if not (parts := outlines.get(index)):  # its mask is empty, but it is no background
                parts, weight = [box_around(box.reshape(2, 2))], 0
            if of_any_class[index]:
                label, weight = ANY_CLASS, 0
            attributes = {} if weight in (0, 1) else {"weight": weight}
            attributes |= {"wear": wears[index]} if 0 <= wears[index] <= 1 else {}
            markings += [Marking(label, part * size, None, index, not weight, attributes) for part in parts]
        tags: dict[str, Any] = {tag: self._text(key) for tag, key in _TAG_KEYS.items()}
        if (lines := self._text(_LINES_KEY)) is not None:
            tags["lines"] = labelme.parse(json.loads(lines)).lines or []
        return Annotation(markings, size, self.file_name, **tags)

    def _values(self, key: str) -> Sequence[Any]:
        kind = self._features[key].WhichOneof("kind") if key in self._features else None
        return getattr(self._features[key], kind).value if kind else []

    def _text(self, key: str) -> str | None:
        return next((value.decode(errors="replace") for value in self._values(key)), None)

    def _labels(self, label_map: LabelMap | None) -> list[str]:
        # As in the API, names win over ids.
        texts = [text.decode(errors="replace") for text in self._values("image/object/class/text")]
        if texts and all(texts):
            return [label_map.name_of(text) for text in texts] if label_map else texts
        ids = self._values("image/object/class/label")
        if label_map is None:
            return list(map(str, ids))
        if unknown := [class_id for class_id in ids if class_id not in label_map]:
            raise ValueError(f"class id {unknown[0]} is not in the label map")
        return [label_map[class_id] for class_id in ids]

    def _boxes(self, count: int) -> Points:
        edges = [list(self._values(key)) for key in _BOX_KEYS]
        if any(len(values) != count for values in edges):
            raise ValueError(f"it has {count} labels, but box edges for {[len(values) for values in edges]}")
        boxes = np.array(edges, dtype=np.float64).T
        if not ((boxes >= _BOX_RANGE[0]) & (boxes <= np.float32(_BOX_RANGE[1]))).all():
            raise ValueError(
                f"its boxes span {boxes.min():g} to {boxes.max():g}; they must run from 0 to 1, not in pixels"
            )
        return boxes

    def _weights(self, count: int) -> list[float]:
        """0 for an ignored region."""
        weights = self._for_each_object(_WEIGHT_KEY, count, 1)
        if others := [weight for weight in weights if not 0 <= weight < np.inf]:
            raise ValueError(f"it has an {_WEIGHT_KEY} of {others[0]:g}")
        flags = [self._for_each_object(key, count, 0) for key in _IGNORE_KEYS]
        return [0 if any(own) else weight for weight, *own in zip(weights, *flags, strict=True)]

    def _for_each_object(self, key: str, count: int, default: int) -> list[Any]:
        if all(value == default for value in self._values(key)):  # some scripts write one 0 for the whole image
            return [default] * count
        if len(values := list(self._values(key))) != count or isinstance(values[0], bytes):
            raise ValueError(f"{key} does not hold one number for each of its {count} objects")
        return values

    def _outlines(self, boxes: Points, size: Size, use: Outlines) -> dict[int, list[Points]]:
        """The parts of each object, from 0 to 1, by its index."""
        if lengths := list(self._values("image/polygon/length")):
            points, outlines = np.array(self._values("image/polygon/xy")).reshape(-1, 2), defaultdict(list)
            polygons = np.split(points, np.cumsum(lengths)[:-1])
            for index, polygon in zip(self._values("image/polygon/object"), polygons, strict=True):
                outlines[index].append(polygon)
            return outlines
        if use == Outlines.UNUSED or (use == Outlines.WANTED and not self._values("image/object/mask")):
            return {index: [box_around(box.reshape(2, 2))] for index, box in enumerate(boxes)}
        masks = enumerate(self._masks(len(boxes), size))
        return {index: [outline / size_of(mask) for outline in trace(mask, holes=True)] for index, mask in masks}

    def _masks(self, count: int, size: Size) -> Iterable[Pixels]:
        """The API's PNG_MASKS or its NUMERICAL_MASKS."""
        values = self._values("image/object/mask")
        if len(values) == count and all(isinstance(value, bytes) for value in values):
            return (cv2.cvtColor(decode_frame(png, as_stored=True).pixels, cv2.COLOR_RGB2GRAY) for png in values)
        if len(values) == count * size[0] * size[1] and not isinstance(values[0], bytes):
            return iter(np.array(values, np.float32).reshape(count, size[1], size[0]))
        raise ValueError(
            f"it lacks a PNG or numerical mask in image/object/mask for each of its {count} objects, and this model "
            "learns from masks; `roadmark records` writes them"
        )
