"""SSD's post-processing for a LiteRT model, whose graph ends at the logits. It needs no TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Size
from roadmark.pipelines.models.boxes.anchors import SsdAnchors, ssd_anchor_boxes
from roadmark.pipelines.models.boxes.suppression import Suppression

_MAX_EXPONENT = 30.0


@dataclass(frozen=True)
class SsdDecoder:
    anchors: SsdAnchors
    box_scales: tuple[float, ...]
    suppression: Suppression

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "SsdDecoder":
        anchors: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in document["anchors"].items()
        }
        return cls(SsdAnchors(**anchors), tuple(document["box_scales"]), Suppression(**document["suppression"]))

    def __call__(self, outputs: Mapping[str, Pixels], size: Size, threshold: float) -> dict[str, Pixels]:
        """The same detections as the graph's `suppress` gives, but only boxes above `threshold` are decoded."""
        settings, scores = self.suppression, self._scores(outputs["class_logits"])
        passing = (scores > settings.score_threshold) & (scores >= threshold)
        if settings.class_agnostic:
            passing &= scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])
        rows, classes = np.nonzero(passing)
        scores, anchors = scores[rows, classes], ssd_anchor_boxes(self.anchors, size)[rows]
        encodings, extents = outputs["box_encodings"][rows] / self.box_scales, anchors[:, 2:] - anchors[:, :2]
        sizes = np.exp(encodings[:, 2:].clip(max=_MAX_EXPONENT)) * extents
        starts = anchors[:, :2] + (encodings[:, :2] + 0.5) * extents - sizes / 2
        groups = np.zeros_like(classes) if settings.class_agnostic else classes
        limit = settings.total if settings.class_agnostic else settings.per_class
        kept = [np.zeros(0, int)]
        for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            boxes = np.hstack([starts[members], sizes[members]])
            survivors = cv2.dnn.NMSBoxes(boxes.tolist(), scores[members].tolist(), 0, settings.iou_threshold)
            kept.append(members[np.array(survivors, np.intp)[:limit]])
        clipped = np.hstack([starts, starts + sizes]).clip(0, 1)
        order = np.concatenate(kept)
        order = order[(clipped[order, 2:] > clipped[order, :2]).all(axis=1)]
        order = order[np.argsort(-scores[order], kind="stable")][: settings.total]
        return {
            "detection_boxes": clipped[order],
            "detection_scores": scores[order],
            "detection_classes": classes[order] + 1,
        }

    def _scores(self, logits: Pixels) -> Pixels:
        logits = logits / self.suppression.logit_scale
        if self.suppression.score_converter == "SIGMOID":
            return 1 / (1 + np.exp(-logits[:, 1:].clip(min=-_MAX_EXPONENT)))
        if self.suppression.score_converter == "SOFTMAX":
            chances = np.exp(logits - logits.max(axis=1, keepdims=True))
            return chances[:, 1:] / chances.sum(axis=1, keepdims=True)
        return logits[:, 1:]
