"""COCO's box and mask AP. They are measured in the camera's frame."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import hotcoco
import numpy as np

from roadmark.core.markings import ANY_CLASS, Annotation, group_objects
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import coco

Entry = dict[str, Any]

METRIC_SETS = {"coco_detection_metrics": ("bbox", "DetectionBoxes"), "coco_mask_metrics": ("segm", "DetectionMasks")}
NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")
_SIZES = ["(small)", "(medium)", "(large)"]
_API_NAMES = [
    *(f"Precision/{name}" for name in ["mAP", "mAP@.50IOU", "mAP@.75IOU", *(f"mAP {size}" for size in _SIZES)]),
    *(f"Recall/{name}" for name in ["AR@1", "AR@10", "AR@100", *(f"AR@100 {size}" for size in _SIZES)]),
]


@dataclass(frozen=True)
class CocoScores:
    """As in COCO's own code, a score is -1 where there is no such object."""

    overall: dict[str, float]  # by `NAMES`
    by_class: dict[str, float]  # AP

    def to_json(self) -> dict[str, Any]:
        return {**self.overall, "classes": self.by_class}


def box_and_mask_scores(
    truth: Sequence[Annotation], found: Sequence[Annotation], taxonomy: Taxonomy
) -> dict[str, CocoScores]:
    """Under `box`, and under `mask` unless a side has only boxes."""
    if any(each.in_shares for each in truth):
        raise ValueError("COCO's scores need the images' sizes; pass --images")
    sides = _Sides(truth, found, taxonomy)
    markings = [[marking for each in side for marking in each.markings] for side in (truth, found)]
    has_masks = not any(side and all(marking.is_box for marking in side) for side in markings)
    has_masks = has_masks or all(each.coco_entries is not None for each in [*truth, *found])
    has_masks = has_masks and all(entry.get("segmentation") for entry in [*sides.true, *sides.found])
    return {"box": sides.scores("bbox")} | ({"mask": sides.scores("segm")} if has_masks else {})


def coco_metrics(
    metric_set: str, truth: Sequence[Annotation], found: Sequence[Annotation], classes: Sequence[str], per_class: bool
) -> dict[str, float]:
    """Under the Object Detection API's names."""
    (kind, prefix), sides = METRIC_SETS[metric_set], _Sides(truth, found, Taxonomy.own(classes))
    for entry in sides.true if kind == "bbox" else ():
        entry["area"] = entry["bbox"][2] * entry["bbox"][3]  # the API sizes boxes by their own area
    for entry in sides.found if kind == "segm" else ():
        del entry["bbox"]  # and masks by theirs
    scores = sides.scores(kind)
    metrics = {f"{prefix}_{name}": value for name, value in zip(_API_NAMES, scores.overall.values(), strict=True)}
    by_class = {f"{prefix}_PerformanceByCategory/mAP/{name}": value for name, value in scores.by_class.items()}
    return metrics | (by_class if per_class else {})


class _Sides:
    """The truth as a COCO file and the predictions as a list of results. Images pair by their order."""

    def __init__(self, truth: Sequence[Annotation], found: Sequence[Annotation], taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        # Equal scores rank by their images' ids.
        ids = [entry["id"] for entry in coco.numbered([each.image_id for each in truth], "image_id")]
        places = np.argsort(np.argsort(np.array(ids, object))).tolist()
        self._sizes = {place: a.size or b.size for place, a, b in zip(places, truth, found, strict=True)}
        self.true, self.found = (
            [entry for place, each in zip(places, side, strict=True) for entry in self._entries(each, place)]
            for side in (truth, found)
        )
        self.found = [entry for entry in self.found if not entry.pop("iscrowd")]
        for number, entry in enumerate(self.true, 1):
            entry["id"] = number  # COCO's code takes 0 for no match

    def _entries(self, annotation: Annotation, image_id: int) -> Iterator[Entry]:
        """A COCO file's own are used as they are: traced, a mask would differ by some pixels."""
        stated = annotation.coco_entries
        if stated is None:
            objects = group_objects(marking for marking in annotation.markings if len(marking.polygon) >= 3)
            stated = [(parts[0].label, coco.entry_of(parts)) for parts in objects]
        names = self._taxonomy.names
        for label, entry in stated:
            # A region that is ignored for every class is a crowd of each.
            for name in (
                names if label == ANY_CLASS else [self._taxonomy.name_of(label)] if label in self._taxonomy else ()
            ):
                own = {key: entry[key] for key in ("bbox", "segmentation", "area") if entry.get(key) not in (None, [])}
                yield own | {
                    "image_id": image_id,
                    "category_id": names.index(name),
                    "iscrowd": int(bool(entry.get("iscrowd"))),
                    "score": 1.0 if entry.get("score") is None else float(entry["score"]),
                }

    def scores(self, kind: str) -> CocoScores:
        if kind == "segm" and not all(self._sizes.values()):
            raise ValueError("mask AP needs the images' sizes, which neither side states")
        images = [
            {"id": place, "file_name": "", "width": (size or (0, 0))[0], "height": (size or (0, 0))[1]}
            for place, size in self._sizes.items()
        ]
        categories = [{"id": index, "name": name} for index, name in enumerate(self._taxonomy.names)]
        for entry in self.true:
            entry.setdefault("area", float(np.prod(entry.get("bbox", [0])[-2:])))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                index = hotcoco.COCO({"images": images, "categories": categories, "annotations": self.true})
                evaluation = hotcoco.COCOeval(index, index.loadRes(self.found), kind)
                evaluation.evaluate()
                evaluation.accumulate()
                evaluation.summarize()
        except (TypeError, RuntimeError, OverflowError) as error:
            raise ValueError(f"an entry is not laid out as COCO's are ({error})") from error
        precisions = np.asarray((evaluation.eval or {})["precision"])[..., 0, -1]  # all sizes, 100 detections
        by_class = dict(zip(self._taxonomy.names, precisions.mean(axis=(0, 1)).tolist(), strict=True))
        return CocoScores(dict(zip(NAMES, map(float, evaluation.stats), strict=True)), by_class)
