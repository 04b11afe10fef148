"""A run's training and validation records. Of a test split only the pictures are read, to keep their copies out."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.datasets.copies import scene_of
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.ipt.camera import Camera
from roadmark.pipelines.config.schema.pipeline_pb2 import InputReader, Pipeline
from roadmark.pipelines.data.held_back import fingerprints_beside
from roadmark.pipelines.data.leaks import fingerprints, split_off_validation, without_copies
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.label_maps import read_label_map
from roadmark.tfrecord_tools.reading import Record, find_shards, read_fingerprints, read_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    training: list[Record]
    validation: list[Record]

    def validation_fingerprint(self) -> str:
        """Scores can be compared only between runs that have the same one."""
        documents = [labelme.document_of(record.frame_annotation) for record in self.validation]
        return hashlib.sha256(json_bytes(documents)).hexdigest()[:16]

    def views(self) -> tuple[Camera, ...]:
        return views_of([*self.training, *self.validation])


@dataclass(frozen=True)
class RecordSet:
    """The records that a config names."""

    config: Pipeline
    classes: tuple[str, ...]

    def read(self, needs_outlines: bool) -> TrainingData:
        reader = self.config.train_input_reader
        records = self._records_of(reader, needs_outlines)[:: max(1, reader.sample_1_of_n_examples)]
        tests = fingerprints_beside(_shards_of(reader) + _shards_of(self.config.eval_input_reader))
        if not (training := without_copies(_originals(records), "training", tests, "test")):
            raise RoadmarkError(
                f"{records[0].shard}: every training image is a copy or near copy of a test image, as `roadmark check` "
                "shows. Test on other drives, or take the test split away"
            )
        validation = []
        if self._has_validation_records:
            validation = _originals(self._records_of(self.config.eval_input_reader, needs_outlines))
            validation = without_copies(validation, "validation", fingerprints(training), "training")
            if not (validation := without_copies(validation, "validation", tests, "test")):
                log.warning("No validation image is left, so training scenes are set aside instead")
        if not validation:
            training, validation = split_off_validation(training, self.config.eval_config.validation_share)
        return TrainingData(_with_mirrored_copies(training, records), self._for_validation(validation))

    def read_validation(self, needs_outlines: bool) -> list[Record]:
        """For scoring alone, for which the training records may be gone, or be the very ones to score."""
        if not self._has_validation_records:
            return self.read(needs_outlines).validation
        records = _originals(self._records_of(self.config.eval_input_reader, needs_outlines))
        with suppress(RoadmarkError):
            trained_on = read_fingerprints(_shards_of(self.config.train_input_reader))
            if not (unseen := without_copies(records, "validation", trained_on, "training")):
                log.warning("As that would leave none, all are scored. The score says nothing about other roads")
            records = unseen or records
        return self._for_validation(records)

    def sample(self, at_most: int) -> list[Record]:
        return _originals(self._records_of(self.config.train_input_reader, False, at_most))

    @property
    def _has_validation_records(self) -> bool:
        return bool(self.config.eval_input_reader.tf_record_input_reader.input_path)

    def _records_of(self, reader: InputReader, needs_outlines: bool, at_most: int | None = None) -> list[Record]:
        if not (shards := _shards_of(reader)):
            raise RoadmarkError("no data: pass --data, or set input_path in train_input_reader")
        label_map = read_label_map(path := reader.label_map_path or self.config.train_input_reader.label_map_path)
        if set(label_map.values()) - set(self.classes):
            raise RoadmarkError(f"{path}: has classes that the training label map lacks")
        return read_records(shards, label_map, needs_outlines, at_most)

    def _for_validation(self, records: list[Record]) -> list[Record]:
        return records[:: max(1, self.config.eval_input_reader.sample_1_of_n_examples)]


def _shards_of(reader: InputReader) -> list[Path]:
    return find_shards(reader.tf_record_input_reader.input_path)


def _originals(records: list[Record]) -> list[Record]:
    return [record for record in records if not record.is_mirrored_copy]


def _with_mirrored_copies(training: list[Record], records: list[Record]) -> list[Record]:
    """All `records` that are among the `training` images or mirror one of them, in their own order."""
    kept = set(map(id, training))
    barred = {scene_of(record.fingerprint.name) for record in _originals(records) if id(record) not in kept}
    return [r for r in records if id(r) in kept or (r.is_mirrored_copy and scene_of(r.fingerprint.name) not in barred)]


def views_of(records: list[Record]) -> tuple[Camera, ...]:
    """The bird's-eye views of the records; none if they are raw."""
    if other := next((r for r in records if (r.origin is None) != (records[0].origin is None)), None):
        raise RoadmarkError(f"{other.shard}: is not in the same view, raw or bird's-eye, as {records[0].shard}")
    cameras = dict.fromkeys(record.origin.camera for record in records if record.origin)
    if len({camera.name for camera in cameras}) < len(cameras):
        raise RoadmarkError(f"{records[0].shard}: these records were made with different camera files")
    return tuple(sorted(cameras, key=lambda camera: camera.name))


def checked_for_model(records: list[Record], info: ModelInfo) -> list[Record]:
    """The records, if they are in the model's view and hold only its classes."""
    views = views_of(records)
    if bool(views) != bool(info.birds_eye) or not set(views) <= set(info.birds_eye):
        raise RoadmarkError(f"{records[0].shard}: is not in the view that the model was trained in")
    if unknown := sorted({label for record in records for label in record.labels} - set(info.classes)):
        raise RoadmarkError(f"{records[0].shard}: has the classes {first_few(unknown)}, which the model lacks")
    return records
