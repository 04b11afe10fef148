"""One labelled image as a `tf.train.Example` with the Object Detection API's keys, and back."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from roadmark.core.classes import ClassNames
from roadmark.core.errors import check_version
from roadmark.core.markings import Annotation, Marking, Points, Size, box_around, group_objects
from roadmark.core.masks import trace
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.io.images import decode_frame
from roadmark.ipt.camera import Camera
from roadmark.tfrecord_tools import example_pb2
from roadmark.tfrecord_tools.mask_png import encode_instance_mask
from roadmark.tfrecord_tools.preparation import Origin, PreparedImage

FORMAT_VERSION = 1
_BOX_KEYS = [f"image/object/bbox/{edge}" for edge in ("xmin", "ymin", "xmax", "ymax")]
_TAG_KEYS = {"scenario": "image/scenario", "camera": "image/camera", "vehicle": "image/vehicle"}
_BOX_TOLERANCE = 0.1  # as much as the API lets a box overhang


def encode_example(prepared: PreparedImage, classes: Sequence[str], source_id: int) -> bytes:
    image, size, annotation = prepared.encoded, prepared.size, prepared.annotation
    objects = group_objects(annotation.markings)
    outlines = [[part.polygon for part in parts] for parts in objects]
    labels = [parts[0].label for parts in objects]
    boxes = np.reshape([box_around(np.concatenate(parts) / size)[::2] for parts in outlines], (-1, 4)).clip(0, 1)
    polygons = [polygon for parts in outlines for polygon in parts]
    texts: dict[str, Sequence[str | bytes]] = {
        "image/encoded": [image],
        "image/format": [prepared.image_format],
        "image/filename": [annotation.image_path],
        "image/key/sha256": [hashlib.sha256(image).hexdigest()],
        "image/source_id": [str(source_id)],  # Model Garden needs a number
        "image/object/class/text": labels,
        "image/object/mask": [encode_instance_mask(parts, size) for parts in outlines],
        **{key: [value] for tag, key in _TAG_KEYS.items() if (value := getattr(annotation, tag))},
    }
    if origin := prepared.origin:
        frame = labelme.document_of(replace(origin.annotation, image_path=annotation.image_path))
        texts["roadmark/origin"] = [json_bytes({"view": asdict(origin.camera), "frame": frame})]
    integers = {
        "roadmark/mirrored_copy": [int(prepared.is_mirrored_copy)],
        "roadmark/format_version": [FORMAT_VERSION],
        "image/width": [size[0]],
        "image/height": [size[1]],
        "image/object/class/label": [classes.index(label) + 1 for label in labels],
        "image/polygon/object": [index for index, parts in enumerate(outlines) for _ in parts],
        "image/polygon/length": [len(polygon) for polygon in polygons],
    }
    floats = {
        **dict(zip(_BOX_KEYS, boxes.T.tolist(), strict=True)),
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

    @property
    def is_mirrored_copy(self) -> bool:
        return any(self._values("roadmark/mirrored_copy"))

    @property
    def origin(self) -> Origin | None:
        if (text := self._text("roadmark/origin")) is None:
            return None
        document = json.loads(text)
        return Origin(Camera.from_json(document["view"]), labelme.parse(document["frame"]))

    def require_known_version(self, source: object) -> None:
        for version in self._values("roadmark/format_version"):
            check_version(source, version, FORMAT_VERSION)

    def annotation(self, size: Size, label_map: Mapping[int, str], needs_outlines: bool) -> Annotation:
        """The markings in pixels of an image of `size`: from polygons, or else masks, or else boxes."""
        labels = self._labels(label_map)
        outlines = self._outlines(self._boxes(len(labels)), needs_outlines)
        markings = [Marking(labels[index], polygon * size, group=index) for index, polygon in outlines]
        tags: dict[str, Any] = {tag: self._text(key) for tag, key in _TAG_KEYS.items()}
        return Annotation(markings, size, self._text("image/filename") or "", **tags)

    def _values(self, key: str) -> Sequence[Any]:
        kind = self._features[key].WhichOneof("kind") if key in self._features else None
        return getattr(self._features[key], kind).value if kind else []

    def _text(self, key: str) -> str | None:
        return next((value.decode(errors="replace") for value in self._values(key)), None)

    def _labels(self, label_map: Mapping[int, str]) -> list[str]:
        # As in the API, names win over ids.
        texts = [text.decode(errors="replace") for text in self._values("image/object/class/text")]
        if texts and all(texts):
            names = ClassNames(list(label_map.values()))
            return [names[text] for text in texts]
        ids = self._values("image/object/class/label")
        if unknown := [class_id for class_id in ids if class_id not in label_map]:
            raise ValueError(f"class id {unknown[0]} is not in the label map")
        return [label_map[class_id] for class_id in ids]

    def _boxes(self, count: int) -> Points:
        edges = [list(self._values(key)) for key in _BOX_KEYS]
        if any(len(values) != count for values in edges):
            raise ValueError(f"it has {count} labels, but box edges for {[len(values) for values in edges]}")
        boxes = np.array(edges, dtype=np.float64).T
        if not (np.abs(boxes - 0.5) <= 0.5 + _BOX_TOLERANCE).all():
            raise ValueError(
                f"its boxes span {boxes.min():g} to {boxes.max():g}; they must run from 0 to 1, not in pixels"
            )
        return boxes

    def _outlines(self, boxes: Points, needs_outlines: bool) -> list[tuple[int, Points]]:
        """(index of the object, polygon from 0 to 1) for each part of each object."""
        if lengths := list(self._values("image/polygon/length")):
            points = np.array(self._values("image/polygon/xy")).reshape(-1, 2)
            polygons = np.split(points, np.cumsum(lengths)[:-1])
            return list(zip(self._values("image/polygon/object"), polygons, strict=True))
        if not needs_outlines:
            return [(index, box_around(box.reshape(2, 2))) for index, box in enumerate(boxes)]
        masks = self._values("image/object/mask")
        if len(masks) != len(boxes) or not all(isinstance(mask, bytes) for mask in masks):
            raise ValueError(
                f"it lacks a PNG in image/object/mask for each of its {len(boxes)} objects, and this model "
                "learns from masks; `roadmark records` writes them"
            )
        frames = enumerate(map(decode_frame, masks))
        return [(index, outline / mask.size) for index, mask in frames for outline in trace(mask.pixels[..., 0])]
