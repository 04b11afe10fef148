"""Leaves out copies of another split's images. Of test images, training knows only the thumbnails that this needs."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from roadmark.core.errors import RoadmarkError, check_version, first_few
from roadmark.core.progress import map_collecting
from roadmark.datasets.copies import (
    THUMBNAIL_BYTES,
    THUMBNAIL_SOURCE,
    Fingerprint,
    find_copies,
    fingerprint_of,
    thumbnail_of,
)
from roadmark.datasets.loading import Dataset, Sample
from roadmark.datasets.splits import TEST_SPLIT, TRAINING_SPLIT, VALIDATION_SPLIT, split_named
from roadmark.io.files import json_bytes
from roadmark.io.images import read_frame
from roadmark.io.text import read_json
from roadmark.tfrecord_tools.reading import Record, read_fingerprints, shards_by_split

log = logging.getLogger(__name__)

USED_SPLITS = TRAINING_SPLIT, VALIDATION_SPLIT
_FILE, _FORMAT_VERSION = "test_thumbnails.json", 1


def without_copies(records: list[Record], split: str, others: Sequence[Fingerprint], other_split: str) -> list[Record]:
    """The records that are no copies or near copies of `others`. The rest are named."""
    if copies := find_copies(fingerprints(records), others):
        described = [
            f"{records[index].fingerprint.name or 'one'} is {copy.kind} {others[copy.of].name or 'another'}"
            for index, copy in copies.items()
        ]
        message = "Left out of %s, as copies or near copies of %s images: %d images (%s)"
        log.warning(message, split, other_split, len(copies), first_few(described))
    return [record for index, record in enumerate(records) if index not in copies]


def without_test_images(training: list[Record], tests: Sequence[Fingerprint]) -> list[Record]:
    pictures = fingerprints(training)
    # Plain pictures that are all one, or are all in the test split too, are placeholders and give no road away.
    if all(each.is_plain for each in pictures):
        own = {each.thumbnail for each in pictures}
        if len(own) == 1 or len(find_copies(pictures, tests)) == len(pictures):
            return training
    if not (kept := without_copies(training, "training", tests, "test")):
        raise RoadmarkError(
            f"{training[0].shard}: every training image is a copy or near copy of a test image, as `roadmark check` "
            "shows. Test on other drives, or take the test split away"
        )
    return kept


def fingerprints(records: Iterable[Record]) -> list[Fingerprint]:
    return [record.fingerprint for record in records]


def thumbnails_file(dataset: Dataset) -> dict[str, bytes]:
    """A file to keep beside a run's records, by its name, if the dataset has images that training may not use."""
    images: list[Sample | Path] = [
        s for name, split in dataset.splits.items() if name not in USED_SPLITS for s in split
    ]
    for path in dataset.unlabelled_images:
        if path.is_relative_to(dataset.root) and TEST_SPLIT in map(split_named, path.relative_to(dataset.root).parts):
            images.append(path)
    problems: list[str] = []
    found = [[each.name, each.thumbnail.hex()] for each in map_collecting(_fingerprint, images, "Reading", problems)]
    _name_unread(problems)
    return {_FILE: json_bytes({"format_version": _FORMAT_VERSION, "images": found})} if found else {}


def fingerprints_beside(shards: Sequence[Path]) -> list[Fingerprint]:
    """From that file, or from test records, in their folders. A `test.record` that is among them is none."""
    folders, used = sorted({shard.parent.resolve() for shard in shards}), {shard.resolve() for shard in shards}
    beside = [shard for up in folders for shard in shards_by_split(up).get(TEST_SPLIT, [])]
    tests = [[shard] for shard in beside if shard.resolve() not in used]
    problems: list[str] = []
    found = [each for part in map_collecting(read_fingerprints, tests, "Reading", problems) for each in part]
    _name_unread(problems)
    return found + [each for up in folders if (up / _FILE).exists() for each in _read_file(up / _FILE)]


def _fingerprint(image: Sample | Path) -> Fingerprint:
    if isinstance(image, Path):
        return Fingerprint(image.name, thumbnail_of(read_frame(image, THUMBNAIL_SOURCE).pixels))
    return fingerprint_of(image, image.read_image(THUMBNAIL_SOURCE)[1].pixels)


def _read_file(path: Path) -> list[Fingerprint]:
    document = read_json(path, limit=2**32)
    try:
        check_version(path, document.get("format_version"), _FORMAT_VERSION)
        found = [Fingerprint(str(name), bytes.fromhex(text)) for name, text in document["images"]]
        if any(len(each.thumbnail) != THUMBNAIL_BYTES for each in found):
            raise ValueError
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise RoadmarkError(f"{path}: is damaged; delete it, and train with --data DATASET") from error
    return found


def _name_unread(problems: list[str]) -> None:
    if problems:
        log.warning("Test images that cannot be read are not looked for among the others: %s", first_few(problems))
