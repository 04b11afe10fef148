"""SSD's post-processing, from the logits on. It needs no TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Size
from roadmark.io.images import size_of
from roadmark.pipelines.models.boxes.anchors import SsdAnchors, ssd_anchor_boxes
from roadmark.pipelines.models.boxes.decoder import BoxDecoder
from roadmark.pipelines.models.boxes.suppression import Suppression
from roadmark.pipelines.models.decoding import predict_signature
from roadmark.runtime.interface import Outputs, Runtime, Signature
from roadmark.runtime.metadata import Amount

_MAX_EXPONENT = 30.0


@dataclass(frozen=True)
class SsdDecoder(BoxDecoder):
    anchors: SsdAnchors
    box_scales: tuple[Amount, Amount, Amount, Amount]
    suppression: Suppression

    def signatures(self, class_count: int, size: Size | None) -> list[Signature]:
        return [predict_signature(size, {"box_encodings": 4, "class_logits": class_count + 1})]

    def _detect(self, runtime: Runtime, image: Pixels, threshold: float) -> Outputs:
        return self.detections(runtime.run("predict", image, threshold), size_of(image), threshold)

    def detections(self, outputs: Mapping[str, Pixels], size: Size, threshold: float) -> Outputs:
        """The same detections as the graph's `suppress` gives, but only the best boxes are ever decoded."""
        settings, scores = self.suppression, self._scores(outputs["class_logits"])
        passing = (scores > settings.score_threshold) & (scores >= threshold)
        if settings.class_agnostic:
            passing &= scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])
        candidates, flat = np.flatnonzero(passing), scores.ravel()
        # A box can be suppressed only by a better one, so once the best few fill the list, the rest cannot matter.
        count = 2 * settings.total
        while True:
            best = (
                candidates[np.argpartition(-flat[candidates], count)[:count]] if count < len(candidates) else candidates
            )
            best = best[np.argsort(-flat[best], kind="stable")]
            rows, classes = np.divmod(best, scores.shape[1])
            boxes = self._decode(outputs["box_encodings"][rows], ssd_anchor_boxes(self.anchors, size)[rows])
            kept = self._survivors(boxes, classes)
            if len(kept) == settings.total or count >= len(candidates):
                break
            count *= 4
        return {
            "detection_boxes": boxes[kept].clip(0, 1),
            "detection_scores": flat[best[kept]],
            "detection_classes": classes[kept] + 1,
        }

    def _decode(self, encodings: Pixels, anchors: Pixels) -> Pixels:
        offsets, extents = encodings / self.box_scales, anchors[:, 2:] - anchors[:, :2]
        centres = anchors[:, :2] + (offsets[:, :2] + 0.5) * extents
        halves = np.exp(offsets[:, 2:].clip(max=_MAX_EXPONENT)) * extents / 2
        return np.hstack([centres - halves, centres + halves])

    def _survivors(self, boxes: Pixels, classes: Pixels) -> Pixels:
        """The indices of the detections among boxes that are sorted, best first."""
        settings, kept = self.suppression, np.zeros(len(boxes), bool)
        groups = np.zeros_like(classes) if settings.class_agnostic else classes
        for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            rectangles = np.hstack([boxes[members, :2], boxes[members, 2:] - boxes[members, :2]]).tolist()
            chosen = cv2.dnn.NMSBoxes(rectangles, list(range(len(members), 0, -1)), 0, settings.iou_threshold)
            kept[members[chosen[: settings.total if settings.class_agnostic else settings.per_class]]] = True
        has_area = (boxes[:, 2:].clip(0, 1) > boxes[:, :2].clip(0, 1)).all(axis=1)
        return np.flatnonzero(kept & has_area)[: settings.total]

    def _scores(self, logits: Pixels) -> Pixels:
        logits = logits / self.suppression.logit_scale
        if self.suppression.score_converter == "SIGMOID":
            return 1 / (1 + np.exp(-logits[:, 1:].clip(min=-_MAX_EXPONENT)))
        if self.suppression.score_converter == "SOFTMAX":
            chances = np.exp(logits - logits.max(axis=1, keepdims=True))
            return chances[:, 1:] / chances.sum(axis=1, keepdims=True)
        return logits[:, 1:]
