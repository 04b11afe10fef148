"""Reads a run's training and validation records. A test split is never read."""

import hashlib
from dataclasses import dataclass

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.ipt.camera import Camera
from roadmark.pipelines.config.schema.pipeline_pb2 import InputReader, Pipeline
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.label_maps import read_label_map
from roadmark.tfrecord_tools.reading import Record, find_shards, read_records
from roadmark.tfrecord_tools.splitting import choose_validation, scene_of


@dataclass(frozen=True)
class TrainingData:
    training: list[Record]
    validation: list[Record]

    def validation_fingerprint(self) -> str:
        """Scores can be compared only between runs that have the same one."""
        documents = [labelme.document_of(record.frame_annotation) for record in self.validation]
        return hashlib.sha256(json_bytes(documents)).hexdigest()[:16]

    def views(self) -> tuple[Camera, ...]:
        """The bird's-eye views of the records; none if they are raw."""
        records = [*self.training, *self.validation]
        if other := next((r for r in records if (r.origin is None) != (records[0].origin is None)), None):
            raise RoadmarkError(f"{other.shard}: is not in the same view, raw or bird's-eye, as {records[0].shard}")
        cameras = dict.fromkeys(record.origin.camera for record in records if record.origin)
        if len({camera.name for camera in cameras}) < len(cameras):
            raise RoadmarkError(f"{records[0].shard}: these records were made with different camera files")
        return tuple(sorted(cameras, key=lambda camera: camera.name))


@dataclass(frozen=True)
class RecordSet:
    """The records that a config names."""

    config: Pipeline
    classes: tuple[str, ...]

    def read(self, needs_outlines: bool) -> TrainingData:
        reader = self.config.train_input_reader
        records = self._records_of(reader, needs_outlines)[:: max(1, reader.sample_1_of_n_examples)]
        if self._has_validation_records:
            return TrainingData(records, self.read_validation(needs_outlines))
        originals = [record for record in records if not record.is_mirrored_copy]
        chosen = choose_validation(
            [record.annotation for record in originals], self.config.eval_config.validation_share
        )
        held = [originals[index] for index in sorted(chosen)]
        scenes = {scene_of(record.annotation.image_path) for record in held}
        training = [record for index, record in enumerate(originals) if index not in chosen]
        training += [r for r in records if r.is_mirrored_copy and scene_of(r.annotation.image_path) not in scenes]
        return TrainingData(training, self._for_validation(held))

    def read_validation(self, needs_outlines: bool) -> list[Record]:
        if not self._has_validation_records:
            return self.read(needs_outlines).validation
        return self._for_validation(self._records_of(self.config.eval_input_reader, needs_outlines))

    def sample(self, at_most: int) -> list[Record]:
        records = self._records_of(self.config.train_input_reader, False, at_most)
        return [record for record in records if not record.is_mirrored_copy]

    @property
    def _has_validation_records(self) -> bool:
        return bool(self.config.eval_input_reader.tf_record_input_reader.input_path)

    def _records_of(self, reader: InputReader, needs_outlines: bool, at_most: int | None = None) -> list[Record]:
        if not (patterns := reader.tf_record_input_reader.input_path):
            raise RoadmarkError("no data: pass --data, or set input_path in train_input_reader")
        label_map = read_label_map(path := reader.label_map_path or self.config.train_input_reader.label_map_path)
        if set(label_map.values()) - set(self.classes):
            raise RoadmarkError(f"{path}: has classes that the training label map lacks")
        return read_records(find_shards(patterns), label_map, needs_outlines, at_most)

    def _for_validation(self, records: list[Record]) -> list[Record]:
        originals = [record for record in records if not record.is_mirrored_copy]
        return originals[:: max(1, self.config.eval_input_reader.sample_1_of_n_examples)]


def checked_for_model(records: list[Record], info: ModelInfo) -> list[Record]:
    """The records, if they are in the model's view and hold only its classes."""
    views = TrainingData(records, []).views()
    if bool(views) != bool(info.birds_eye) or not set(views) <= set(info.birds_eye):
        raise RoadmarkError(f"{records[0].shard}: is not in the view that the model was trained in")
    if unknown := sorted({m.label for record in records for m in record.annotation.markings} - set(info.classes)):
        raise RoadmarkError(f"{records[0].shard}: has the classes {first_few(unknown)}, which the model lacks")
    return records
