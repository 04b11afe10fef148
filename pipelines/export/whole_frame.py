"""The graph that stands alone: from a whole frame to the API's detections in it."""

from collections.abc import Callable

import numpy as np

from roadmark.core.markings import Size
from roadmark.ipt.view import BIRDS_EYE_SIZE, View
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.resampling import sample, size_of
from roadmark.runtime.interface import Signature

WHOLE_FRAME = Signature("detect", "input_tensor", None, {"detection_boxes": 4})
_MAP_STEP = 4  # pixels of the view; between these points the way to the frame is taken as straight


def whole_frame_function(model: DetectionModel, info: ModelInfo, size: Size | None = None) -> Callable[..., Tensors]:
    """It takes uint8 (1, height, width, 3), of any size or of this one."""

    def detect(input_tensor: tf.Tensor) -> Tensors:
        if info.birds_eye:  # of several cameras, the first is the one for any
            view = info.birds_eye[0].birds_eye(info.input_view(BIRDS_EYE_SIZE).size)
            detections = _through_view(input_tensor[0], view, model)
        else:
            detections = model.detect_in_frame(input_tensor[0])
        return {name: values[None] for name, values in detections.items()}

    spec = tf.TensorSpec([1, *(size or (None, None))[::-1], 3], tf.uint8, "input_tensor")
    function: Callable[..., Tensors] = tf.function(detect, input_signature=[spec], autograph=False)
    return function


def _through_view(frame: tf.Tensor, view: View, model: DetectionModel) -> Tensors:
    """One map holds the lens and the homography, for the way there and the way back."""
    steps = -(-np.array(view.size) // _MAP_STEP)
    grid = np.stack(np.meshgrid(*(np.linspace(0, 1, count + 1) for count in steps)), axis=-1)
    to_frame = tf.constant(view.unwarp_points(grid.reshape(-1, 2) * view.size, (1, 1)).reshape(grid.shape), tf.float32)

    def in_frame(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        return sample(to_frame, x * float(steps[0]) + 0.5, y * float(steps[1]) + 0.5)

    places = in_frame(*tf.meshgrid(*((tf.range(float(length)) + 0.5) / length for length in view.size)))
    inside = tf.reduce_min(tf.cast((places > 0) & (places < 1), tf.float32), axis=2, keepdims=True)
    detections = model.detect_in_frame(sample(frame, *tf.unstack(places * size_of(frame), axis=2)) * inside)
    boxes = detections["detection_boxes"]
    corners = in_frame(tf.gather(boxes, [1, 3, 3, 1], axis=1), tf.gather(boxes, [0, 0, 2, 2], axis=1))
    edges = tf.concat([tf.reduce_min(corners, axis=1), tf.reduce_max(corners, axis=1)], axis=1)
    is_found = tf.cast(tf.range(float(boxes.shape[0])) < detections["num_detections"], tf.float32)
    boxes = tf.clip_by_value(tf.gather(edges, [1, 0, 3, 2], axis=1), 0, 1) * is_found[:, None]
    # A mask fills its box in the view, and not the box around that in the frame.
    return {name: values for name, values in detections.items() if name != "detection_masks"} | {
        "detection_boxes": boxes
    }
