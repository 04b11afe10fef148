"""Precision, recall and F1: overall, by class and by scenario."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from roadmark.core.markings import CEYMO_SCENARIOS, Marking
from roadmark.eval.matching import DEFAULT_IOU_THRESHOLD, ImagePair, excusable, match, measure_overlaps

if TYPE_CHECKING:
    from roadmark.eval.coco import CocoScores

SCORE_THRESHOLDS = [step / 50 for step in range(50)]
_CHANCE = 0.005  # of F1
_SMOOTHING = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1])


@dataclass
class Counts:
    matched: int = 0
    true: int = 0
    predicted: int = 0

    @property
    def precision(self) -> float:
        return self.matched / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.matched / self.true if self.true else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall) if self.matched else 0.0

    def to_json(self) -> dict[str, float]:
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "true_positives": self.matched,
            "false_positives": self.predicted - self.matched,
            "false_negatives": self.true - self.matched,
        }


@dataclass(frozen=True)
class Outcome:
    image: int  # its place among the evaluation's
    true: Marking | None
    found: Marking | None

    @property
    def markings(self) -> list[Marking]:
        return [marking for marking in (self.true, self.found) if marking]

    @property
    def labels(self) -> tuple[str | None, str | None]:
        return self.true.label if self.true else None, self.found.label if self.found else None

    @property
    def is_error(self) -> bool:
        return len(set(self.labels)) > 1


class Evaluation:
    """CeyMo's scores for a set of images. Every label must be one of `classes`, but for ignored regions."""

    def __init__(
        self,
        images: Sequence[ImagePair],
        classes: Sequence[str],
        iou_threshold: float = DEFAULT_IOU_THRESHOLD,
        by_boxes: bool = False,
    ) -> None:
        self.images = images = [(image.boxed() if by_boxes else image).with_ignored_apart() for image in images]
        self.by_boxes = by_boxes
        self.coco: dict[str, CocoScores] = {}  # under `box` and `mask`, where they were asked for
        self.classes = tuple(classes)
        self.iou_threshold = iou_threshold
        self._overlaps = measure_overlaps(images, iou_threshold)
        self.matches = [
            match(image, overlaps, iou_threshold, set(range(len(image.predictions))))
            for image, overlaps in zip(images, self._overlaps, strict=True)
        ]
        self._excusable = [excusable(image, iou_threshold) for image in images]
        # For each image, the predictions that count as neither right nor false.
        self.excused = [may - set(found.values()) for may, found in zip(self._excusable, self.matches, strict=True)]

    @cached_property
    def overall(self) -> Counts:
        return self._count(range(len(self.images)))

    @cached_property
    def by_class(self) -> dict[str, Counts]:
        counts = {name: Counts() for name in self.classes}
        for image, matches, excused in zip(self.images, self.matches, self.excused, strict=True):
            for index, marking in enumerate(image.truth):
                counts[marking.label].true += 1
                counts[marking.label].matched += index in matches
            for index, marking in enumerate(image.predictions):
                counts[marking.label].predicted += index not in excused
        return counts

    @cached_property
    def by_scenario(self) -> dict[str, Counts]:
        """Empty when the truth names no scenario."""
        scenarios = [image.scenario or "unspecified" for image in self.images]
        if not any(image.scenario for image in self.images):
            return {}
        official = CEYMO_SCENARIOS if set(scenarios) & set(CEYMO_SCENARIOS) else ()
        return {
            name: self._count(index for index, scenario in enumerate(scenarios) if scenario == name)
            for name in dict.fromkeys([*official, *sorted(set(scenarios))])
        }

    @property
    def present_classes(self) -> list[str]:
        return [name for name, counts in self.by_class.items() if counts.true]

    @property
    def macro_f1(self) -> float:
        """The official mean over all classes, in which one that is absent from the truth counts as 0."""
        return self._mean_f1(self.classes)

    @property
    def macro_f1_present(self) -> float:
        return self._mean_f1(self.present_classes)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """What became of each marking. A missed one and a false one of another class in its place are one outcome."""
        outcomes = []
        for number, (image, overlaps, matches, excused) in enumerate(
            zip(self.images, self._overlaps, self.matches, self.excused, strict=True)
        ):
            unused = set(range(len(image.predictions))) - set(matches.values()) - excused
            unmatched = [[] if index in matches else row for index, row in enumerate(overlaps)]
            paired = matches | match(image, unmatched, self.iou_threshold, unused, same_label=False)
            for index, marking in enumerate(image.truth):
                outcomes.append(Outcome(number, marking, image.predictions[paired[index]] if index in paired else None))
            outcomes += [Outcome(number, None, image.predictions[i]) for i in sorted(unused - set(paired.values()))]
        return outcomes

    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts of (true class, predicted class). None stands for a miss or for a false marking."""
        return Counter(outcome.labels for outcome in self.outcomes)

    @cached_property
    def by_score_threshold(self) -> dict[float, Counts]:
        """The overall counts with predictions below each threshold left out; empty if any has no score."""
        scores = [marking.score for image in self.images for marking in image.predictions]
        if not scores or None in scores:
            return {}
        curve = {threshold: Counts(true=self.overall.true) for threshold in SCORE_THRESHOLDS}
        for image, overlaps, may_excuse in zip(self.images, self._overlaps, self._excusable, strict=True):
            last_kept: set[int] = set()
            matched: set[int] = set()
            for threshold, counts in curve.items():
                kept = {i for i, marking in enumerate(image.predictions) if (marking.score or 0) >= threshold}
                if kept != last_kept:
                    last_kept, matched = kept, set(match(image, overlaps, self.iou_threshold, kept).values())
                counts.matched += len(matched)
                counts.predicted += len(kept - may_excuse | matched) if may_excuse else len(kept)
        return curve

    @property
    def peak_threshold(self) -> float | None:
        """The highest threshold at which F1 is at its best on these images."""
        curve = self.by_score_threshold
        return max(curve, key=lambda threshold: (curve[threshold].f1, threshold)) if curve else None

    def best_score_threshold(self) -> float:
        """On the peak of the F1 curve, which is smoothed, as a few markings make it jagged.

        Of thresholds that chance cannot tell apart, it takes the nearest to 0.5: a low one that gains a marking
        here would add many false ones on a real drive, most of whose frames hold none.
        """
        if not self.by_score_threshold:
            return 0.5
        f1 = np.array([counts.f1 for counts in self.by_score_threshold.values()])
        smooth = np.convolve(np.pad(f1, 4, mode="edge"), _SMOOTHING / _SMOOTHING.sum(), mode="valid")
        peak = np.flatnonzero(smooth >= smooth.max() - _CHANCE)
        return min((SCORE_THRESHOLDS[index] for index in peak), key=lambda threshold: abs(threshold - 0.5))

    def to_json(self) -> dict[str, Any]:
        return {
            "images": len(self.images),
            "iou_threshold": self.iou_threshold,
            **self.overall.to_json(),
            "best_score_threshold": self.peak_threshold,
            "macro_f1": self.macro_f1,
            "macro_f1_present": self.macro_f1_present,
            "classes": {name: counts.to_json() for name, counts in self.by_class.items()},
            "scenarios": {name: counts.to_json() for name, counts in self.by_scenario.items()},
            **({"coco": {kind: scores.to_json() for kind, scores in self.coco.items()}} if self.coco else {}),
        }

    def _count(self, indices: Iterable[int]) -> Counts:
        counts = Counts()
        for index in indices:
            counts.matched += len(self.matches[index])
            counts.true += len(self.images[index].truth)
            counts.predicted += len(self.images[index].predictions) - len(self.excused[index])
        return counts

    def _mean_f1(self, classes: Sequence[str]) -> float:
        return sum(self.by_class[name].f1 for name in classes) / len(classes) if classes else 0.0
