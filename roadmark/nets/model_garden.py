"""The parts of `tf-models-official` that roadmark uses, imported quietly."""

import warnings

import roadmark.nets.tensorflow  # noqa: F401 - it must set up TensorFlow before Model Garden imports it
from roadmark.core.quiet import native_logs_hidden

with native_logs_hidden(), warnings.catch_warnings(action="ignore"):
    from official.vision.ops import box_matcher, box_ops, iou_similarity

__all__ = ["box_matcher", "box_ops", "iou_similarity"]
