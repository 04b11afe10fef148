"""Checks TFRecords once, then reads their images in any order without holding them in memory."""

import glob
import math
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.progress import parallel_map, progress
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.copies import THUMBNAIL_SOURCE, Fingerprint, thumbnail_of
from roadmark.datasets.splits import split_named_within
from roadmark.io.files import local_path
from roadmark.io.images import Frame
from roadmark.io.spool import Reread
from roadmark.tfrecord_tools.examples import Example, Outlines
from roadmark.tfrecord_tools.label_maps import LabelMap
from roadmark.tfrecord_tools.preparation import Origin
from roadmark.tfrecord_tools.record_files import read_record_files

Result = TypeVar("Result")

_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})(.*)")
_RECORD_FILE = re.compile(r"[^.].*\.((tf)?records?|tfrec)(\.gz|\.zlib)?(-\d{5}-of-\d{5})?(\.gz|\.zlib)?")


@dataclass(frozen=True)
class Record:
    """An image's annotation, and where its pixels are."""

    annotation: Annotation
    shard: Path
    reread: Reread
    size: Size
    fingerprint: Fingerprint
    image_checksum: int = 0  # of the encoded image
    origin: Origin | None = None  # of a bird's-eye image
    is_mirrored_copy: bool = False

    @property
    def frame_annotation(self) -> Annotation:
        """The annotation of the camera's own frame."""
        return self.origin.annotation if self.origin else self.annotation

    @property
    def labels(self) -> list[str]:
        """Those of the markings to be learned, which ignored regions are not."""
        return [marking.label for marking in self.annotation.markings if not marking.ignored]

    def read_frame(self, at_least: Size | None = None) -> Frame:
        return Example(self.reread()).read_frame(at_least)


def is_record_file(path: Path) -> bool:
    return bool(_RECORD_FILE.fullmatch(path.name)) and path.is_file()


def shards_by_split(folder: Path) -> dict[str, list[Path]]:
    """The record files in a folder under `train`, `val` and `test`; empty if it holds none."""
    splits: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if is_record_file(path):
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
    shards: Sequence[Path], label_map: Mapping[int, str], outlines: Outlines, at_most: int | None = None
) -> list[Record]:
    """Checks every record's checksum, image and labels, so that training cannot fail on them later.

    With `at_most`, only an even sample is read.
    """

    label_map = label_map if isinstance(label_map, LabelMap) else LabelMap(label_map)

    def check(shard: Path, example: Example, reread: Reread) -> Record:
        frame = example.read_frame(THUMBNAIL_SOURCE)
        annotation, origin = example.annotation(frame.size, label_map, outlines), example.origin
        fingerprint, checksum = _fingerprint(example, origin, frame), zlib.crc32(example.image)
        return Record(annotation, shard, reread, frame.size, fingerprint, checksum, origin, example.is_mirrored_copy)

    stride = math.ceil(sum(1 for _ in read_record_files(shards)) / at_most) if at_most else 1
    return _map_examples(check, islice(read_record_files(shards), 0, None, stride))


def read_fingerprints(shards: Sequence[Path]) -> list[Fingerprint]:
    """It looks at no label."""

    def fingerprint(_shard: Path, example: Example, _reread: Reread) -> Fingerprint:
        return _fingerprint(example, example.origin, example.read_frame(THUMBNAIL_SOURCE))

    return _map_examples(fingerprint, read_record_files(shards))


def read_taxonomy(shard: Path) -> Taxonomy | None:
    """None for records that another tool or version 0.1.0 wrote."""
    return _map_examples(lambda _, example, __: example.taxonomy, islice(read_record_files([shard]), 1))[0]


def _map_examples(
    function: Callable[[Path, Example, Reread], Result], records: Iterable[tuple[Path, int, bytes, Reread]]
) -> list[Result]:
    def apply(record: tuple[Path, int, bytes, Reread]) -> Result:
        shard, number, serialized, reread = record
        with naming(f"{shard}: record {number}"):
            example = Example(serialized)
            example.require_known_version(shard)
            return function(shard, example, reread)

    return list(progress(parallel_map(apply, records), "Checking records"))


def _fingerprint(example: Example, origin: Origin | None, frame: Frame) -> Fingerprint:
    own = thumbnail_of(frame.pixels)
    return Fingerprint(example.file_name, origin.thumbnail if origin and len(origin.thumbnail) == len(own) else own)
