"""Finds a run's training and validation records. A test split is never read."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from glob import escape
from pathlib import Path

from roadmark.core.datasets import Dataset, load_dataset
from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.files import PathLike, existing_folder
from roadmark.core.layout import TRAINING_SPLIT, VALIDATION_SPLIT
from roadmark.pipelines.schema.pipeline_pb2 import InputReader, Pipeline
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, read_label_map
from roadmark.tfrecord_tools.reading import Record, find_shards, read_records, shards_by_split
from roadmark.tfrecord_tools.splitting import choose_validation
from roadmark.tfrecord_tools.writing import write_records

SAMPLE_SIZE = 200
RECORDS_FOLDER = "records"  # in a model folder, when training was given a dataset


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
                declared = list(read_label_map(reader.label_map_path).values()) if reader.label_map_path else None
                data = load_dataset(folder, declared, renames)
        self._dataset = data
        if data is None:
            if renames:
                raise RoadmarkError("--rename applies to a dataset, not to records; pass it to `roadmark records`")
            if not reader.tf_record_input_reader.input_path or not reader.label_map_path:
                raise RoadmarkError("no data: pass --data, or set input_path and label_map_path in train_input_reader")
        elif TRAINING_SPLIT not in data.splits:
            raise RoadmarkError(f"{data.root}: has no training split, only {', '.join(data.splits)}")
        self.classes = data.classes if data else tuple(read_label_map(reader.label_map_path).values())

    def write_missing_records(self, folder: Path, at_most: int | None = None) -> None:
        if self._dataset is None:
            return
        used = {
            name: samples[:: math.ceil(len(samples) / (at_most or len(samples)))]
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
            return read_records(find_shards(reader.tf_record_input_reader.input_path), own_map, needs_outlines)

        records = records_of(config.train_input_reader)
        if config.eval_input_reader.tf_record_input_reader.input_path:
            return TrainingData(records, records_of(config.eval_input_reader))
        held = choose_validation([record.annotation for record in records], config.eval_config.validation_share)
        training = [record for index, record in enumerate(records) if index not in held]
        return TrainingData(training, [records[index] for index in sorted(held)])

    def sample(self, at_most: int) -> list[Record]:
        reader = self._config.train_input_reader
        shards = find_shards(reader.tf_record_input_reader.input_path)
        return read_records(shards, read_label_map(reader.label_map_path), needs_outlines=False, at_most=at_most)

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
            reader.tf_record_input_reader.input_path[:] = [escape(str(path)) for path in shards.get(split, [])]
            reader.label_map_path = label_map


def sample_training_records(
    configs: Sequence[Pipeline], model_dir: Path, data: PathLike | None, classes: Sequence[str], scratch: Path
) -> list[Record]:
    """An even sample of `data`, or else of the first training records that can be found; or nothing."""

    def sample(source: DataSource) -> list[Record]:
        if unknown := [name for name in source.classes if name not in classes]:
            raise RoadmarkError(f"{data}: has the classes {first_few(unknown)}, which the model lacks")
        source.write_missing_records(scratch, SAMPLE_SIZE)
        return source.sample(SAMPLE_SIZE)

    if data is not None:
        is_records = shards_by_split(existing_folder(data))
        return sample(DataSource(Pipeline(), data if is_records else load_dataset(data, classes)))
    # The folder's own records come first, so that a model folder can be moved.
    for config, folder in [(Pipeline(), model_dir / RECORDS_FOLDER), *((config, None) for config in configs)]:
        with suppress(RoadmarkError):
            return sample(DataSource(config, folder))
    return []
