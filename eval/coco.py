"""COCO's metrics, under the Object Detection API's names. They are measured in the camera's frame."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import replace

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from roadmark.core.markings import ANY_CLASS, Annotation
from roadmark.datasets.formats import coco

METRIC_SETS = {"coco_detection_metrics": ("bbox", "DetectionBoxes"), "coco_mask_metrics": ("segm", "DetectionMasks")}
_SIZES = ["(small)", "(medium)", "(large)"]
_NAMES = [
    *(f"Precision/{name}" for name in ["mAP", "mAP@.50IOU", "mAP@.75IOU", *(f"mAP {size}" for size in _SIZES)]),
    *(f"Recall/{name}" for name in ["AR@1", "AR@10", "AR@100", *(f"AR@100 {size}" for size in _SIZES)]),
]


def coco_metrics(
    metric_set: str, truth: Sequence[Annotation], found: Sequence[Annotation], classes: Sequence[str], per_class: bool
) -> dict[str, float]:
    """As in COCO's own code, a metric is -1 where there is no object of its size."""
    kind, prefix = METRIC_SETS[metric_set]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_indexed(truth, classes, kind), _indexed(found, classes, kind), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    metrics = {f"{prefix}_{name}": float(value) for name, value in zip(_NAMES, evaluation.stats, strict=True)}
    for index, name in enumerate(classes if per_class else ()):
        precisions = evaluation.eval["precision"][:, :, index, 0, -1]  # all sizes, 100 detections
        metrics[f"{prefix}_PerformanceByCategory/mAP/{name}"] = float(precisions.mean())
    return metrics


def _indexed(annotations: Sequence[Annotation], classes: Sequence[str], kind: str) -> COCO:
    index = COCO()
    index.dataset = coco.document_of([_for_coco(annotation, classes) for annotation in annotations], classes)
    for number, entry in enumerate(index.dataset["annotations"], 1):
        entry["id"] = number  # COCO's code takes 0 for no match
        if kind == "bbox":
            entry["area"] = entry["bbox"][2] * entry["bbox"][3]  # the API sizes boxes by their own area
    index.createIndex()
    return index


def _for_coco(annotation: Annotation, classes: Sequence[str]) -> Annotation:
    """Images pair by their order, and a region that is ignored for every class is a crowd of each."""
    markings = [
        replace(marking, label=label)
        for marking in annotation.markings
        for label in (classes if marking.label == ANY_CLASS else [marking.label])
    ]
    return replace(annotation, markings=markings, image_id=None)
