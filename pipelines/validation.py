"""Scores a model on records, by the same decoding and the same rule as `detect` and `eval`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roadmark.core.progress import parallel_map, progress
from roadmark.core.tensorflow import tf
from roadmark.eval.matching import ImagePair
from roadmark.eval.scores import Evaluation
from roadmark.pipelines.model_info import ModelInfo, Network
from roadmark.pipelines.models.base import DetectionModel
from roadmark.tfrecord_tools.reading import Record

_LOWEST_SCORE = 0.02


@dataclass(frozen=True)
class Validation:
    threshold: float  # the one with the best F1
    evaluation: Evaluation  # at that threshold


def as_network(model: DetectionModel) -> Network:
    predict = tf.function(lambda image: model.predict(tf.cast(image[None], tf.float32)), autograph=False)
    return lambda image: {name: np.asarray(output)[0] for name, output in predict(image).items()}


def predict_records(network: Network, info: ModelInfo, records: Sequence[Record], threshold: float) -> list[ImagePair]:
    def predict(record: Record) -> ImagePair:
        frame, truth = record.read_frame(info.view.frame_size_needed), record.annotation
        found = info.decode(network(info.view.warp_image(frame.pixels)), frame.size, threshold)
        return ImagePair(truth.image_path, truth.markings, found, truth.scenario)

    return list(progress(parallel_map(predict, records), "Validating", total=len(records)))


def validate(network: Network, info: ModelInfo, records: Sequence[Record]) -> Validation:
    images = predict_records(network, info, records, _LOWEST_SCORE)
    threshold = max(_LOWEST_SCORE, Evaluation(images, info.classes).best_score_threshold())
    kept = [
        replace(image, predictions=[found for found in image.predictions if (found.score or 0) >= threshold])
        for image in images
    ]
    return Validation(threshold, Evaluation(kept, info.classes))
