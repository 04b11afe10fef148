"""From the API's detections to markings. It needs no TensorFlow."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import shapely

from roadmark.core.markings import Marking, Pixels, Points, Size, box_around
from roadmark.core.masks import trace
from roadmark.core.polygons import area, outlines_of

_FINE_SIDE = 128


def decode_detections(
    detections: Mapping[str, Pixels], classes: Sequence[str], size: Size, threshold: float, outlines: bool
) -> list[Marking]:
    """Boxes as four corners; masks as convex hulls, as in the paper, or as `outlines`. In the view's pixels."""
    markings = []
    scores = detections["detection_scores"]
    for index in np.flatnonzero(scores[: int(detections.get("num_detections", len(scores)))] >= threshold):
        corners = detections["detection_boxes"][index].reshape(2, 2)[:, ::-1].astype(np.float64) * size
        polygon = box_around(corners)
        if "detection_masks" in detections and (pieces := _mask_pieces(detections["detection_masks"][index])):
            shape = max(pieces, key=area) if outlines else _hull(pieces)
            polygon = corners[0] + shape / _FINE_SIDE * (corners[1] - corners[0])
        class_id = int(detections["detection_classes"][index])
        label = classes[class_id - 1] if 0 < class_id <= len(classes) else str(class_id)
        markings.append(Marking(label, polygon, float(scores[index])))
    return markings


def _mask_pieces(mask: Pixels) -> list[Points]:
    # A mask's first and last values lie on its box's edges.
    steps = [np.linspace(0, length - 1, _FINE_SIDE, dtype=np.float32) for length in mask.shape[::-1]]
    x, y = np.meshgrid(*steps)
    fine = cv2.remap(np.ascontiguousarray(mask), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return [piece.clip(0, _FINE_SIDE) for piece in trace(fine > 0.5, tolerance=1.5)]


def _hull(pieces: list[Points]) -> Points:
    return outlines_of(shapely.multipoints(np.concatenate(pieces)).convex_hull)[0]
