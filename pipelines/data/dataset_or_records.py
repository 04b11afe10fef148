"""Turns what the user gave as data into records that a config names."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.sampling import even_sample
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.loading import Dataset
from roadmark.datasets.splits import TEST_SPLIT, TRAINING_SPLIT, VALIDATION_SPLIT
from roadmark.io.files import PathLike, local_path
from roadmark.ipt.camera import Camera, read_cameras
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.data.leaks import USED_SPLITS, thumbnails_file
from roadmark.pipelines.data.train_val_records import RecordSet, views_of
from roadmark.pipelines.models.builder import options_of
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.as_dataset import load_dataset
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, classes_by_id, read_label_map
from roadmark.tfrecord_tools.reading import find_shards, read_taxonomy, shards_by_split
from roadmark.tfrecord_tools.writing import write_records

log = logging.getLogger(__name__)

SAMPLE_SIZE = 200
RECORDS_FOLDER = "records"  # in a model folder, when training was given a dataset


class DataSource:
    """A dataset, a folder of records, or the records that the config names."""

    def __init__(
        self, config: Pipeline, data: PathLike | Dataset | None = None, renames: Mapping[str, str] | None = None
    ) -> None:
        """Finds the classes and writes nothing."""
        self.config = Pipeline()  # a copy that comes to name the records in use
        self.config.CopyFrom(config)
        self.replaces_validation = False
        reader = self.config.train_input_reader
        if data is None or isinstance(data, Dataset):
            self._dataset = data
        elif _are_ready_records(folder := local_path(data), reader.label_map_path):
            self._dataset = None
            self.use_records_in(folder)
            _name_unused({name: shards[0].name for name, shards in shards_by_split(folder).items()})
        else:
            # An old config's label map may be gone, and the dataset does not need it.
            declared = read_label_map(path).values() if Path(path := reader.label_map_path).is_file() else ()
            self._dataset = load_dataset(folder, list(declared), renames)
        if self._dataset:
            if TRAINING_SPLIT not in (splits := self._dataset.splits):
                raise RoadmarkError(f"{self._dataset.root}: has no training split, only {', '.join(splits)}")
            self.taxonomy = self._dataset.taxonomy
            return
        if renames:
            raise RoadmarkError("--rename applies to a dataset, not to records; pass it to `roadmark records`")
        if not reader.label_map_path:
            raise RoadmarkError("no data: pass --data, or set input_path and label_map_path in train_input_reader")
        label_map, count = read_label_map(reader.label_map_path), options_of(config.model).num_classes
        # The API gives a class to every id, used or not: COCO's 80 names make its 90 classes.
        names = classes_by_id(label_map) if count == max(label_map) else label_map.taxonomy.names
        self.taxonomy = label_map.taxonomy if names == label_map.taxonomy.names else Taxonomy.declared(names)
        with suppress(RoadmarkError):  # not every command needs the records, and those that do will name the cause
            shards = find_shards(reader.tf_record_input_reader.input_path)
            if shards and (stored := read_taxonomy(shards[0])) and stored.names == names:
                self.taxonomy = stored

    @property
    def classes(self) -> tuple[str, ...]:
        return self.taxonomy.names

    @property
    def records(self) -> RecordSet:
        return RecordSet(self.config, self.classes)

    @property
    def is_dataset(self) -> bool:
        return self._dataset is not None

    def can_give(self, views: Sequence[Camera]) -> bool:
        """False when a dataset is to be written in other views than these. Records show theirs only when read."""
        if self._dataset is None:
            return True
        path = self.config.train_input_reader.camera_path
        return (self._view() == "ipt") == bool(views) and (not path or set(views) <= set(read_cameras(path)))

    def _view(self) -> str:
        reader = self.config.train_input_reader
        return "ipt" if reader.view == reader.IPT or (reader.camera_path and not reader.HasField("view")) else "raw"

    def write_missing_records(self, folder: Path, cameras: Sequence[Camera] = (), at_most: int | None = None) -> None:
        """Makes a dataset into records. `cameras` spare the calibration where the views are known."""
        if self._dataset is None:
            return
        reader = self.config.train_input_reader
        splits = {
            name: even_sample(samples, at_most) for name, samples in self._dataset.splits.items() if name in USED_SPLITS
        }
        if at_most is None:
            _name_unused({name: f"{name} ({len(own)} images)" for name, own in self._dataset.splits.items()})
        view, cameras = self._view(), read_cameras(reader.camera_path) if reader.camera_path else cameras
        dataset = replace(self._dataset, splits=splits)
        others = thumbnails_file(self._dataset) if at_most is None else {}
        write_records(
            dataset, folder, view=view, cameras=cameras, mirror=reader.mirrored_copies, strict=True, other_files=others
        )
        self.use_records_in(folder)

    @contextmanager
    def for_model(self, info: ModelInfo, at_most: int | None = None) -> Iterator[RecordSet]:
        """Makes a dataset into temporary records in a trained model's view."""
        reader = self.config.train_input_reader
        reader.view, reader.camera_path, reader.mirrored_copies = (
            reader.IPT if info.birds_eye else reader.RAW,
            "",
            False,
        )
        with TemporaryDirectory() as scratch:
            self.write_missing_records(Path(scratch), info.birds_eye, at_most)
            yield self.records

    def use_records_in(self, folder: Path) -> None:
        shards = shards_by_split(folder := folder.absolute())
        if TRAINING_SPLIT not in shards:
            raise RoadmarkError(f"{folder}: has no training records, only {', '.join(shards)}")
        label_map = self.config.train_input_reader.label_map_path
        if not Path(label_map).is_file():
            label_map = str(folder / LABEL_MAP_FILE)
        if self.config.eval_input_reader.tf_record_input_reader.input_path and VALIDATION_SPLIT not in shards:
            self.replaces_validation = True
        readers = {TRAINING_SPLIT: self.config.train_input_reader, VALIDATION_SPLIT: self.config.eval_input_reader}
        for split, reader in readers.items():
            reader.tf_record_input_reader.input_path[:] = [escape(str(path)) for path in shards.get(split, [])]
            reader.label_map_path = label_map


def _are_ready_records(path: Path, label_map: str) -> bool:
    """Records in any other layout are read as a dataset."""
    return (
        path.is_dir()
        and bool(shards_by_split(path))
        and any(map(Path.is_file, [Path(label_map), path / LABEL_MAP_FILE]))
    )


def _name_unused(splits: Mapping[str, str]) -> None:
    if unused := [title for name, title in splits.items() if name not in (*USED_SPLITS, TEST_SPLIT)]:
        log.warning(
            "Not used, as it may be a test set: %s. Move it into the training split to use it", first_few(unused)
        )


def apply_data_options(config: Pipeline, label_map: PathLike | None, view: str | None, camera: PathLike | None) -> None:
    """Puts the options that describe the data into the config."""
    reader = config.train_input_reader
    if label_map is not None:
        read_label_map(label_map)  # a config's may be missing, but this one may not
        reader.label_map_path = config.eval_input_reader.label_map_path = str(label_map)
    if view is not None or camera is not None:
        reader.view, reader.camera_path = reader.RAW if view == "raw" else reader.IPT, str(camera or "")


def views_of_records(config: Pipeline, data: PathLike | None) -> tuple[Camera, ...]:
    """The bird's-eye views of the training records; none if they are raw, gone, or not records at all."""
    try:
        source = DataSource(
            config,
            data if data and _are_ready_records(local_path(data), config.train_input_reader.label_map_path) else None,
        )
        return views_of(source.records.sample(SAMPLE_SIZE))
    except RoadmarkError:
        return ()
