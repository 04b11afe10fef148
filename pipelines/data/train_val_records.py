"""A run's training and validation records. Of a test split only the pictures are read, to keep their copies out."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.taxonomy import LANE_LINE
from roadmark.datasets.copies import scene_of
from roadmark.datasets.formats import labelme
from roadmark.engine.resuming import Checksums
from roadmark.io.files import json_bytes
from roadmark.ipt.camera import Camera
from roadmark.pipelines.config.schema.pipeline_pb2 import InputReader, Pipeline
from roadmark.pipelines.data.leaks import fingerprints, fingerprints_beside, without_copies, without_test_images
from roadmark.pipelines.data.validation_split import split_off_by_name, split_off_validation
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.examples import Outlines
from roadmark.tfrecord_tools.label_maps import read_label_map
from roadmark.tfrecord_tools.reading import Record, find_shards, read_fingerprints, read_records

log = logging.getLogger(__name__)

# A checkpoint's images by split. They are None for a new run, and empty for one of version 0.1.0.
EarlierImages = Mapping[str, Checksums] | None


@dataclass(frozen=True)
class TrainingData:
    training: list[Record]
    validation: list[Record]

    def validation_fingerprint(self) -> str:
        """Scores can be compared only between runs that have the same one."""
        documents = [labelme.document_of(record.frame_annotation) for record in self.validation]
        return hashlib.sha256(json_bytes(documents)).hexdigest()[:16]

    @property
    def has_lines(self) -> bool:
        return any(line.label == LANE_LINE for record in self.training for line in record.annotation.lines or ())

    def views(self) -> tuple[Camera, ...]:
        return views_of([*self.training, *self.validation])


@dataclass(frozen=True)
class RecordSet:
    """The records that a config names."""

    config: Pipeline
    classes: tuple[str, ...]

    def read(self, outlines: Outlines, earlier: EarlierImages = None) -> TrainingData:
        """No image that a run has `earlier` trained on passes to its validation."""
        reader = self.config.train_input_reader
        records = self._records_of(reader, outlines)[:: max(1, reader.sample_1_of_n_examples)]
        tests = fingerprints_beside(_shards_of(reader) + _shards_of(self.config.eval_input_reader))
        training = without_test_images(_originals(records), tests)
        validation = []
        if self._has_validation_records:
            validation = _originals(self._records_of(self.config.eval_input_reader, outlines))
            validation = without_copies(validation, "validation", fingerprints(training), "training")
            if not (validation := without_copies(validation, "validation", tests, "test")):
                log.warning("No validation image is left, so training scenes are set aside instead")
        if not validation and any(record.annotation.markings for record in training):  # lines are not scored
            training, validation = _set_aside(training, self.config.eval_config.validation_share, earlier)
        trained_on = _only_in("training", earlier)
        training = _with_mirrored_copies(training, records) + [r for r in validation if r.image_checksum in trained_on]
        validation = [record for record in validation if record.image_checksum not in trained_on]
        return TrainingData(training, self._for_validation(validation))

    def read_validation(self, outlines: Outlines, earlier: EarlierImages = None) -> list[Record]:
        """For scoring alone, for which the training records may be gone, or be the very ones to score."""
        if not self._has_validation_records:
            return self.read(outlines, earlier).validation
        records = _originals(self._records_of(self.config.eval_input_reader, outlines))
        with suppress(RoadmarkError):
            trained_on = read_fingerprints(_shards_of(self.config.train_input_reader))
            if not (unseen := without_copies(records, "validation", trained_on, "training")):
                log.warning("As that would leave none, all are scored. The score says nothing about other roads")
            records = unseen or records
        return self._for_validation(records)

    def sample(self, at_most: int) -> list[Record]:
        return _originals(self._records_of(self.config.train_input_reader, Outlines.UNUSED, at_most))

    @property
    def _has_validation_records(self) -> bool:
        return bool(self.config.eval_input_reader.tf_record_input_reader.input_path)

    def _records_of(self, reader: InputReader, outlines: Outlines, at_most: int | None = None) -> list[Record]:
        if not (shards := _shards_of(reader)):
            raise RoadmarkError("no data: pass --data, or set input_path in train_input_reader")
        label_map = read_label_map(path := reader.label_map_path or self.config.train_input_reader.label_map_path)
        if set(label_map.values()) - set(self.classes):
            raise RoadmarkError(f"{path}: has classes that the training label map lacks")
        return read_records(shards, label_map, outlines, at_most)

    def _for_validation(self, records: list[Record]) -> list[Record]:
        return records[:: max(1, self.config.eval_input_reader.sample_1_of_n_examples)]


def _shards_of(reader: InputReader) -> list[Path]:
    return find_shards(reader.tf_record_input_reader.input_path)


def _originals(records: list[Record]) -> list[Record]:
    return [record for record in records if not record.is_mirrored_copy]


def _set_aside(records: list[Record], share: float, earlier: EarlierImages) -> tuple[list[Record], list[Record]]:
    """Training and validation records. An image that a run has seen stays on its side."""
    if earlier == {}:
        return split_off_by_name(records, share)
    sides = split_off_validation(records, share)
    if not earlier or share <= 0:
        return sides
    trained_on, validated_on = _only_in("training", earlier), _only_in("validation", earlier)

    def settled(side: list[Record], own: set[int], others: set[int]) -> list[Record]:
        chosen = {id(record) for record in side if record.image_checksum not in others}
        return [record for record in records if id(record) in chosen or record.image_checksum in own]

    return settled(sides[0], trained_on, validated_on), settled(sides[1], validated_on, trained_on)


def _only_in(split: str, earlier: EarlierImages) -> set[int]:
    """Checksums of pixels. A placeholder's may be on both sides, and then says nothing."""
    sides = {name: {pixels for pixels, _ in images} for name, images in (earlier or {}).items()}
    return sides.pop(split, set()).difference(*sides.values())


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
