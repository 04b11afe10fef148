"""Checks TFRecords once, then reads their images in any order without holding them in memory."""

import glob
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.progress import parallel_map, progress
from roadmark.datasets.discovery import split_named_within
from roadmark.io.files import local_path
from roadmark.io.images import Frame, decode_frame
from roadmark.tfrecord_tools.examples import Example
from roadmark.tfrecord_tools.preparation import Origin
from roadmark.tfrecord_tools.record_files import read_record_file

_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})(.*)")
_RECORD_FILE = re.compile(r"[^.].*\.(tf)?records?(-\d{5}-of-\d{5})?")


@dataclass(frozen=True)
class Record:
    """An image's annotation, and where its pixels are."""

    annotation: Annotation
    shard: Path
    offset: int
    length: int
    size: Size
    origin: Origin | None = None  # of a bird's-eye image
    is_mirrored_copy: bool = False

    @property
    def frame_annotation(self) -> Annotation:
        """The annotation of the camera's own frame."""
        return self.origin.annotation if self.origin else self.annotation

    def read_frame(self, at_least: Size | None = None) -> Frame:
        with self.shard.open("rb") as file:
            file.seek(self.offset)
            return decode_frame(Example(file.read(self.length)).image, at_least)


def shards_by_split(folder: Path) -> dict[str, list[Path]]:
    """The record files in a folder under `train`, `val` and `test`; empty if it holds none."""
    splits: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if _RECORD_FILE.fullmatch(path.name):
            splits.setdefault(split_named_within(path.name) or path.stem, []).append(path)
    return splits


def find_shards(patterns: Sequence[str]) -> list[Path]:
    """The files that a config's `input_path` patterns name. A set of shards must be complete."""
    shards: list[Path] = []
    for pattern in patterns:
        path = local_path(pattern)
        found = [path] if path.is_file() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not found:
            raise RoadmarkError(f"{pattern}: no such records; `roadmark records` or --data makes them")
        shards += found
    for folder, (prefix, count, suffix) in {
        (shard.parent, match.groups()) for shard in shards if (match := _SHARD.fullmatch(shard.name))
    }:
        names = [f"{prefix}-{index:05d}-of-{count}{suffix}" for index in range(int(count))]
        if missing := [name for name in names if not (folder / name).exists()]:
            raise RoadmarkError(f"{folder}: the records are incomplete; missing {first_few(missing)}")
    return shards


def read_records(
    shards: Sequence[Path], label_map: Mapping[int, str], needs_outlines: bool, at_most: int | None = None
) -> list[Record]:
    """Checks every record's checksum, image and labels, so that training cannot fail on them later.

    With `at_most`, only an even sample is read.
    """

    def check(located: tuple[Path, int, int, bytes]) -> Record:
        shard, number, offset, serialized = located
        with naming(f"{shard}: record {number}"):
            example = Example(serialized)
            example.require_known_version(shard)
            size = decode_frame(example.image, at_least=(1, 1)).size
            annotation = example.annotation(size, label_map, needs_outlines)
            return Record(annotation, shard, offset, len(serialized), size, example.origin, example.is_mirrored_copy)

    stride = math.ceil(sum(1 for shard in shards for _ in _scan(shard)) / at_most) if at_most else 1
    located = islice((entry for shard in shards for entry in _scan(shard)), 0, None, stride)
    return list(progress(parallel_map(check, located), "Checking records"))


def _scan(shard: Path) -> Iterator[tuple[Path, int, int, bytes]]:
    return ((shard, number, *record) for number, record in enumerate(read_record_file(shard), 1))
