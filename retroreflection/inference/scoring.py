"""Scores a model on labelled frames: the paper's two tables, and the error of the ratio."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

from roadmark.core.errors import RoadmarkError
from roadmark.core.progress import map_collecting
from roadmark.io.files import PathLike
from roadmark.retroreflection.inference.estimator import Estimator, Segmentation
from roadmark.retroreflection.io.labels import LabelledFrame, load_labels
from roadmark.retroreflection.measurement import measure
from roadmark.retroreflection.models.metadata import LINE_NET
from roadmark.retroreflection.scene import Scene, Status, crop_around

CLASSES = ("background", "plate", "marking")
_CLOSE = 0.02


@dataclass(frozen=True)
class FrameScore:
    truth: Status
    status: Status
    crop_error: float | None = None  # as a share of the frame's height
    confusion: NDArray[np.int64] | None = None  # pixels, by true and found class
    ratio_error: float | None = None  # relative
    refused_by_checks: bool = False  # after the network had let it pass


@dataclass
class EstimatorScores:
    backbone: str
    frames: list[FrameScore]
    held_out: bool  # the frames are from a val or test folder
    problems: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """A figure is None where there was nothing to measure it on."""
        frames = self.frames
        totals, accepted = Counter(f.truth for f in frames), Counter(f.truth for f in frames if f.status == Status.OK)
        confusion = sum((f.confusion for f in frames if f.confusion is not None), np.zeros((3, 3), np.int64))
        unions = confusion.sum(axis=0) + confusion.sum(axis=1) - confusion.diagonal()
        ious = (confusion.diagonal() / unions.clip(1)).tolist()
        errors = [abs(f.ratio_error) for f in frames if f.ratio_error is not None]
        return {
            "backbone": self.backbone,
            "accuracy": _mean([(f.truth == Status.OK) == (f.status == Status.OK) for f in frames]),
            "network_accuracy": _mean(
                [(f.truth == Status.OK) == (f.status == Status.OK or f.refused_by_checks) for f in frames]
            ),
            "crop_error": _mean([f.crop_error for f in frames if f.crop_error is not None]),
            "iou": dict(zip([*CLASSES, "mean"], [*ious, _mean(ious)] if confusion.any() else [None] * 4, strict=True)),
            "frames": {str(kind): totals[kind] for kind in Status if totals[kind]},
            "accepted": {str(kind): accepted[kind] / totals[kind] for kind in Status if totals[kind]},
            "usable_refused_as": Counter(str(f.status) for f in frames if f.status != f.truth == Status.OK),
            "ratio_error": {
                "median": float(np.median(errors)) if errors else None,
                "95th_percentile": float(np.percentile(errors, 95)) if errors else None,
                "within_2_percent": _mean([error <= _CLOSE for error in errors]),
            },
        }

    def text(self) -> str:
        scores = self.to_json()
        refused = ", ".join(f"{count} {status}" for status, count in scores["usable_refused_as"].most_common())
        kinds = [[kind, count, scores["accepted"][kind]] for kind, count in scores["frames"].items()]
        tables = [
            (
                [[self.backbone, scores["accuracy"], scores["network_accuracy"], scores["crop_error"]]],
                ["Gate", "Accuracy", "Without the checks", "MAE of h/height"],
                ("", ".2%", ".2%", ".4f"),
            ),
            ([["IoU", *scores["iou"].values()]], ["Masks", *map(str.capitalize, scores["iou"])], ".4f"),
            (kinds, ["Label", "Frames", "Given a reading"], ".1%"),
            ([["Error", *scores["ratio_error"].values()]], ["Ratio", "Median", "95th percentile", "Within 2%"], ".2%"),
        ]
        parts = [tabulate(rows, headers, floatfmt=formats, missingval="-") for rows, headers, formats in tables]
        return "\n\n".join(parts + ([f"Usable frames that were refused: {refused}"] if refused else []))


def evaluate_estimator(dataset: PathLike, estimator: Estimator) -> EstimatorScores:
    """On the frames under `val` or `test` if there are any, and else on all.

    The true ratio is a simulated drive's own, or else is measured inside the labels.
    """
    labels, problems = load_labels(dataset), list[str]()
    frames = list(
        map_collecting(lambda f: _score(f, estimator), labels.held_out or labels.training, "Scoring", problems)
    )
    if not frames:
        raise RoadmarkError(problems[0])
    return EstimatorScores(estimator.info.backbone, frames, bool(labels.held_out), problems)


def _score(frame: LabelledFrame, estimator: Estimator) -> FrameScore:
    view, rows = frame.read()
    reading = estimator.read(view.luminance, found := estimator.segment(view.luminance))
    refused_by_checks = found.status == Status.OK != reading.status
    if frame.status != Status.OK:
        return FrameScore(frame.status, reading.status, refused_by_checks=refused_by_checks)
    height = len(view.luminance)
    crop = rows if rows.stop - rows.start == crop_around(0, height).stop else view.crop
    rows = slice(max(rows.start, crop.start), min(rows.stop, crop.stop))
    ratio = frame.ratio or measure(view.luminance, view.plate > 0.5, view.line > 0.5, crop).ratio
    # As in the paper, masks are scored on the true crop, whatever the gate said. line_net's do not depend on one.
    masks = found if estimator.info.backbone == LINE_NET else estimator.segment(view.luminance, crop)
    return FrameScore(
        frame.status,
        reading.status,
        abs(found.crop.start - crop.start) / height,
        _confusion(view, masks, rows),
        reading.ratio / ratio - 1 if reading.ratio and ratio else None,
        refused_by_checks,
    )


def _confusion(truth: Scene, found: Segmentation, rows: slice) -> NDArray[np.int64]:
    true, predicted = (np.where(masks.plate[rows] > 0.5, 1, 2 * (masks.line[rows] > 0.5)) for masks in (truth, found))
    return np.bincount((3 * true + predicted).ravel(), minlength=9).reshape(3, 3)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
