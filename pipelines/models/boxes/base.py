"""What SSD and Faster R-CNN do alike: targets, resizing, serving and taking over weights."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from roadmark.core.markings import Marking, Points, Size, box_around, group_objects
from roadmark.core.masks import coverage
from roadmark.nets.slim import Variables
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays, assign, name_of
from roadmark.pipelines.models.boxes.anchors import Boxes
from roadmark.pipelines.models.boxes.postprocessing import padded
from roadmark.pipelines.models.metadata import ModelInfo

MASK_TARGET_SIDE = 56
_EXTRACTOR = re.compile(r"(FirstStage|SecondStage)?FeatureExtractor/")
_SSD_EXTRA_LAYER = re.compile(r"_[12]_Conv2d_\d_|/fpn/")


class BoxModel(ABC):
    """A subclass runs once on a blank image when it is made, which creates its variables."""

    _learns_masks = False

    def __init__(self, info: ModelInfo, max_detections: int, bfloat16: bool) -> None:
        self.network = Variables()
        self._info = info
        self._max_detections = max_detections
        self._dtype = tf.bfloat16 if bfloat16 else tf.float32

    @abstractmethod
    def detect(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        """The detections, not padded, in one float image of shape (1, height, width, 3)."""

    @abstractmethod
    def _depends_on_classes(self, weight_name: str) -> bool: ...

    def targets(self, markings: list[Marking], size: Size) -> Arrays:
        objects, ignored = (group_objects(m for m in markings if m.ignored == flag) for flag in (False, True))
        corners = _corners_of(objects)
        targets = {
            "count": np.array(len(objects), np.int32),
            "objects/boxes": _as_boxes(corners, size),
            "objects/weights": np.array([parts[0].attributes.get("weight", 1) for parts in objects], np.float32),
            "objects/ignored_boxes": _as_boxes(_corners_of(ignored), size),
            "objects/classes": np.array([self._info.classes.index(parts[0].label) + 1 for parts in objects], np.int32),
        }
        if self._learns_masks:
            side = MASK_TARGET_SIDE  # each mask spans its own box
            masks = targets["objects/masks"] = np.zeros((len(objects), side, side), np.float32)
            for mask, parts, (low, high) in zip(masks, objects, corners, strict=True):
                window, shares = coverage([(part.polygon - low) / (high - low) * side for part in parts], (side, side))
                mask[window] = shares
        return targets

    def serve(self, image: tf.Tensor) -> Tensors:
        """Takes the band out of a whole image, and gives boxes in the whole image, as the API's users expect."""
        height = tf.cast(tf.shape(image)[0], tf.float32)
        top, bottom = self._info.band
        first, last = tf.floor(top * height), tf.math.ceil(bottom * height)
        band = image[tf.cast(first, tf.int32) : tf.cast(last, tf.int32)]
        # TensorFlow 1's rule, without half-pixel centres: the API's checkpoints were trained with it.
        pixels = tf.compat.v1.image.resize_bilinear(band[None], self._input_shape(band))
        detections = self.detect(pixels, tf.constant(-np.inf))
        scale, shift = tf.stack([(last - first) / height, 1.0] * 2), tf.stack([first / height, 0.0] * 2)
        boxes = tf.minimum(detections["detection_boxes"] * scale + shift, 1.0)
        return padded(detections | {"detection_boxes": boxes}, self._max_detections)

    def detect_in_frame(self, frame: tf.Tensor) -> Tensors:
        return self.serve(tf.cast(frame, tf.float32))

    def freeze_statistics(self) -> None:
        self.network.statistics_frozen = True

    def freeze(self) -> None:
        self.network.as_constants = True
        # A function of its own, so that a SavedModel holds its constants once however often it calls it.
        width, height = (None, None) if self._info.size_range else self._info.view.size
        signature = [tf.TensorSpec([1, height, width, 3]), tf.TensorSpec([])]
        self.detect = tf.function(self.detect, input_signature=signature, autograph=False)  # type: ignore[method-assign]

    def fine_tune_from(self, arrays: Arrays, classes: Sequence[str]) -> None:
        """Takes every weight that fits; a classifier's checkpoint names the backbone without the detector's scope."""
        same_classes = not classes or tuple(classes) == self._info.classes
        taken = {}
        for weight in self.network.weights:
            name = name_of(weight)
            array = arrays.get(name, arrays.get(_EXTRACTOR.sub("", name)))
            if array is not None and array.shape == weight.shape:
                if same_classes or not self._depends_on_classes(name):
                    taken[name] = array
            elif _EXTRACTOR.match(name) and name.endswith("weights") and not _SSD_EXTRA_LAYER.search(name):
                raise ValueError(f"these are the weights of another model: {name} is missing or has another shape")
        assign([weight for weight in self.network.weights if name_of(weight) in taken], taken)

    def _input_shape(self, image: tf.Tensor) -> tf.Tensor:
        if self._info.size_range is None:
            return self._info.view.size[::-1]
        shape, (short, long) = tf.cast(tf.shape(image)[:2], tf.float32), self._info.size_range
        scale = tf.minimum(short / tf.reduce_min(shape), long / tf.reduce_max(shape))
        return tf.cast(tf.round(shape * scale), tf.int32)


def _corners_of(objects: list[list[Marking]]) -> list[Points]:
    return [box_around(np.concatenate([part.polygon for part in parts]))[::2] for parts in objects]


def _as_boxes(corners: list[Points], size: Size) -> Boxes:
    return (np.reshape(corners, (-1, 2, 2)) / size)[..., ::-1].reshape(-1, 4).astype(np.float32)
