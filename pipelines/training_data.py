"""Finds a run's training and validation records. A test split is never read."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from glob import escape
from pathlib import Path

from roadmark.core.datasets import Dataset, load_dataset
from roadmark.core.errors import RoadmarkError
from roadmark.core.files import PathLike, existing_folder
from roadmark.core.layout import TRAINING_SPLIT, VALIDATION_SPLIT
from roadmark.pipelines.schema.pipeline_pb2 import InputReader, Pipeline
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, read_label_map
from roadmark.tfrecord_tools.reading import Record, find_shards, read_records, shards_by_split
from roadmark.tfrecord_tools.splitting import choose_validation
from roadmark.tfrecord_tools.writing import write_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    training: list[Record]
    validation: list[Record]


class DataSource:
    """A dataset, a folder of records, or the records that the config names."""

    def __init__(
        self,
        config: Pipeline,
        data: PathLike | Dataset | None = None,
        renames: Mapping[str, str] | None = None,
    ) -> None:
        """Finds the classes and writes nothing. `config` is updated to name the records in use."""
        self._config = config
        reader = config.train_input_reader
        if data is not None and not isinstance(data, Dataset):
            if shards_by_split(folder := existing_folder(data)):
                data = self._use_records_in(folder)
            else:
                declared = (
                    list(read_label_map(reader.label_map_path).values()) if reader.label_map_path else None
                )
                data = load_dataset(folder, declared, renames)
        self._dataset = data
        if data is None:
            if renames:
                raise RoadmarkError(
                    "--rename applies to a dataset, not to records; pass it to `roadmark records`"
                )
            if not reader.tf_record_input_reader.input_path or not reader.label_map_path:
                raise RoadmarkError(
                    "no data: pass --data, or set input_path and label_map_path in train_input_reader"
                )
        elif TRAINING_SPLIT not in data.splits:
            raise RoadmarkError(f"{data.root}: has no training split, only {', '.join(data.splits)}")
        self.classes = data.classes if data else tuple(read_label_map(reader.label_map_path).values())

    def write_missing_records(self, folder: Path) -> None:
        if self._dataset is None:
            return
        used = {
            name: samples
            for name, samples in self._dataset.splits.items()
            if name in (TRAINING_SPLIT, VALIDATION_SPLIT)
        }
        if problems := write_records(replace(self._dataset, splits=used), folder).problems:
            raise RoadmarkError("\n".join([*problems, "Training did not start: mend or remove these files"]))
        self._use_records_in(folder)

    def read(self, needs_outlines: bool) -> TrainingData:
        config = self._config
        label_map = read_label_map(config.train_input_reader.label_map_path)

        def records_of(reader: InputReader) -> list[Record]:
            own_map = read_label_map(reader.label_map_path) if reader.label_map_path else label_map
            if set(own_map.values()) - set(label_map.values()):
                raise RoadmarkError(f"{reader.label_map_path}: has classes that the training label map lacks")
            return read_records(
                find_shards(reader.tf_record_input_reader.input_path), own_map, needs_outlines
            )

        records = records_of(config.train_input_reader)
        if config.eval_input_reader.tf_record_input_reader.input_path:
            return TrainingData(records, records_of(config.eval_input_reader))
        held = choose_validation(
            [record.annotation for record in records], config.eval_config.validation_share
        )
        training = [record for index, record in enumerate(records) if index not in held]
        return TrainingData(training, [records[index] for index in sorted(held)])

    def _use_records_in(self, folder: Path) -> None:
        shards = shards_by_split(folder := folder.absolute())
        if TRAINING_SPLIT not in shards:
            raise RoadmarkError(f"{folder}: has no training records, only {', '.join(shards)}")
        label_map = self._config.train_input_reader.label_map_path
        if (folder / LABEL_MAP_FILE).exists() or not label_map:
            label_map = str(folder / LABEL_MAP_FILE)
        readers = {
            TRAINING_SPLIT: self._config.train_input_reader,
            VALIDATION_SPLIT: self._config.eval_input_reader,
        }
        for split, reader in readers.items():
            reader.tf_record_input_reader.input_path[:] = [
                escape(str(path)) for path in shards.get(split, [])
            ]
            reader.label_map_path = label_map
