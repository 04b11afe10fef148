"""From the API's detections to markings. It needs no TensorFlow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import cv2
import msgspec
import numpy as np
import shapely

from roadmark.core.markings import Marking, Pixels, Points, Size, box_around
from roadmark.core.masks import trace
from roadmark.core.polygons import area, outlines_of, shape_of
from roadmark.io.images import size_of
from roadmark.pipelines.models.decoding import USUAL, Decoder, Wanted, predict_signature
from roadmark.runtime.interface import Outputs, Runtime, Signature
from roadmark.runtime.metadata import Amount, Share


@dataclass(frozen=True)
class MaskTracing:
    side: Annotated[int, msgspec.Meta(ge=2, le=1024)] = 128  # a mask is enlarged to this first
    level: Share = 0.5
    tolerance: Amount = 1.5

    def pieces_of(self, mask: Pixels) -> list[Points]:
        """From 0 to 1 in the mask's box, on whose edges its first and last values lie."""
        steps = [np.linspace(0, length - 1, self.side, dtype=np.float32) for length in mask.shape[::-1]]
        x, y = np.meshgrid(*steps)
        fine = cv2.remap(np.ascontiguousarray(mask), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return [piece.clip(0, self.side) / self.side for piece in trace(fine > self.level, tolerance=self.tolerance)]


@dataclass(frozen=True)
class BoxDecoder(Decoder):
    """For a graph that gives finished detections."""

    masks: MaskTracing = field(default=MaskTracing(), kw_only=True)
    max_shared_area: Share = field(default=1.0, kw_only=True)

    def signatures(self, class_count: int, size: Size | None) -> list[Signature]:
        return [predict_signature(size, {"detection_boxes": 4})]

    def __call__(
        self, runtime: Runtime, image: Pixels, classes: Sequence[str], threshold: float, wanted: Wanted = USUAL
    ) -> list[Marking]:
        detections = self._detect(runtime, image, threshold)
        return self.markings(detections, classes, size_of(image), threshold, wanted.outlines)

    def markings(
        self, detections: Mapping[str, Pixels], classes: Sequence[str], size: Size, threshold: float, outlines: bool
    ) -> list[Marking]:
        """Boxes as four corners; masks as convex hulls, as in the paper, or as `outlines`."""
        markings = []
        scores, masks = detections["detection_scores"], detections.get("detection_masks")
        for index in np.flatnonzero(scores[: int(detections.get("num_detections", len(scores)))] >= threshold):
            corners = detections["detection_boxes"][index].reshape(2, 2)[:, ::-1].astype(np.float64) * size
            polygon = box_around(corners)
            if masks is not None and (pieces := self.masks.pieces_of(masks[index])):
                within_box = max(pieces, key=area) if outlines else _hull(pieces)
                polygon = corners[0] + within_box * (corners[1] - corners[0])
            class_id = int(detections["detection_classes"][index])
            label = classes[class_id - 1] if 0 < class_id <= len(classes) else str(class_id)
            markings.append(Marking(label, polygon, float(scores[index])))
        return _without_overlaps(markings, self.max_shared_area) if self.max_shared_area < 1 else markings

    def _detect(self, runtime: Runtime, image: Pixels, threshold: float) -> Outputs:
        return runtime.run("predict", image, threshold * 0.999)  # a little lower, as the graph's test is strict


@dataclass(frozen=True)
class ApiDecoder(BoxDecoder):
    """For a SavedModel of the original API."""

    def signatures(self, class_count: int, size: Size | None) -> list[Signature]:
        return [Signature("serving_default", "input_tensor", None, {"detection_boxes": 4})]

    def _detect(self, runtime: Runtime, image: Pixels, threshold: float) -> Outputs:
        return runtime.run("serving_default", image)


def _without_overlaps(best_first: list[Marking], max_share: float) -> list[Marking]:
    """Suppression by IoU misses a piece of a crossing that lies inside the whole."""
    shapes = np.array([shape_of(marking.polygon) for marking in best_first])
    areas, kept = shapely.area(shapes), list[int]()
    for index, shape in enumerate(shapes):
        shared = shapely.area(shapely.intersection(shape, shapes[kept]))
        if not (shared > max_share * np.minimum(areas[kept], areas[index])).any():
            kept.append(index)
    return [best_first[index] for index in kept]


def _hull(pieces: list[Points]) -> Points:
    return outlines_of(shapely.multipoints(np.concatenate(pieces)).convex_hull)[0]
