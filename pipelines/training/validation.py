"""Scores a model on records, by the path of `detect` and the rule of `eval`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from roadmark.core.markings import Annotation, Pixels
from roadmark.core.progress import parallel_map, progress
from roadmark.eval.coco import coco_metrics
from roadmark.eval.matching import ImagePair
from roadmark.eval.scores import Evaluation
from roadmark.io.images import size_of
from roadmark.pipelines.config.schema.pipeline_pb2 import EvalConfig
from roadmark.pipelines.inference.detector import Detector
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.runtime.interface import Runtime
from roadmark.tfrecord_tools.reading import Record

_LOWEST_THRESHOLD = 0.04
_LOWEST_COCO_SCORE = 0.001


@dataclass(frozen=True)
class Validation:
    threshold: float  # the one with the best F1
    evaluation: Evaluation  # at that threshold
    coco: dict[str, float]

    def scores(self) -> dict[str, float]:
        return {"f1": self.evaluation.overall.f1, "macro_f1": self.evaluation.macro_f1_present}

    def scalars(self) -> dict[str, float]:
        own = self.scores() | {"threshold": self.threshold}
        return {f"validation/{name}": value for name, value in own.items()} | self.coco

    def text(self) -> str:
        f1, macro_f1 = self.scores().values()
        means = "".join(f", {name} {value:.4f}" for name, value in self.coco.items() if name.endswith("Precision/mAP"))
        return f"validation F1 {f1:.4f}, macro F1 {macro_f1:.4f} at threshold {self.threshold:.2f}{means}"


def network_input(record: Record, info: ModelInfo) -> Pixels:
    view = info.input_view(record.size)
    return view.warp_image(record.read_frame(view.frame_size_needed).pixels)


def predict_record(detector: Detector, record: Record) -> ImagePair:
    """Truth and predictions in the camera's frame, so that markings which a view lost count as missed."""
    truth = record.frame_annotation
    if record.origin:  # it is a bird's-eye image already
        view = record.origin.camera.birds_eye(size_of(image := network_input(record, detector.info)))
        found = view.unwarp_markings(detector.detect_warped(image), truth.size or record.size)
    else:
        found = detector.detect_frame(record.read_frame(detector.size_needed(None)(record.size)), None)
    pair = ImagePair(truth.image_path, truth.markings, found)
    return pair.boxed() if truth.markings and all(marking.is_box for marking in truth.markings) else pair


def predict_records(detector: Detector, records: Sequence[Record]) -> list[ImagePair]:
    return list(progress(parallel_map(partial(predict_record, detector), records), "Validating", total=len(records)))


def validate(runtime: Runtime, info: ModelInfo, records: Sequence[Record], config: EvalConfig) -> Validation:
    lowest = _LOWEST_COCO_SCORE if config.metrics_set else _LOWEST_THRESHOLD
    images = predict_records(Detector(runtime, replace(info, threshold=lowest)), records)
    threshold = max(_LOWEST_THRESHOLD, Evaluation(images, info.classes).best_score_threshold())
    kept = [
        replace(image, predictions=[found for found in image.predictions if (found.score or 0) >= threshold])
        for image in images
    ]
    coco: dict[str, float] = {}
    for metric_set in config.metrics_set:
        truth = [record.frame_annotation for record in records]
        truth = [replace(each, markings=[m for m in each.markings if len(m.polygon) >= 3]) for each in truth]
        found = [Annotation(image.predictions, each.size) for image, each in zip(images, truth, strict=True)]
        coco |= coco_metrics(metric_set, truth, found, info.classes, config.include_metrics_per_category)
    return Validation(threshold, Evaluation(kept, info.classes), coco)
