"""Reads a dataset's annotation files, and pairs what they say with images and splits."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.progress import map_collecting, progress
from roadmark.datasets.discovery import DatasetFiles
from roadmark.datasets.formats import FORMATS, format_named, labelme
from roadmark.datasets.formats.base import AnnotationFile, Format
from roadmark.datasets.splits import TRAINING_SPLIT, furthest_from_training, split_named_within
from roadmark.io.files import read_bytes
from roadmark.io.images import Frame, decode_frame

log = logging.getLogger(__name__)

Found = dict[Path, list[Annotation] | None]  # a format's files; None for one that is still to be read


@dataclass(frozen=True)
class Sample:
    """One labelled image."""

    image_file: Path | None  # None when the annotation file embeds the image
    annotation_file: Path
    annotation: Annotation
    name: str = ""  # unique within its split

    @property
    def source(self) -> Path:
        """The file that holds the image."""
        return self.image_file or self.annotation_file

    def read_image(self, at_least: Size | None = None) -> tuple[bytes, Frame]:
        """The image, encoded and decoded, once it is known to be whole and of the stated size."""
        encoded = read_bytes(self.source) if self.image_file else labelme.embedded_image(self.source)
        with naming(self.source):
            frame = decode_frame(encoded, at_least)
        if (stated := self.annotation.size) and stated != frame.size:
            cause = " once it is turned as its EXIF tag asks" * (frame.orientation > 4)
            raise RoadmarkError(
                f"{self.annotation_file}: states a size of {stated[0]}x{stated[1]}, "
                f"but {self.source.name} is {frame.size[0]}x{frame.size[1]}{cause}"
            )
        return encoded, frame


def read_splits(
    files: DatasetFiles, only_format: str | None, default: str, problems: list[str]
) -> dict[str, list[Sample]]:
    """Each split's samples. Those that no folder, file name or list places are in the `default` one."""
    formats = {name: format_named(name) for name in ([only_format] if only_format else FORMATS)}
    placed: list[tuple[Sample, str | None]] = []
    for split, found in _recognise(files, formats, problems).items():
        chosen = _fullest_format(found, split or default)
        placed += _read(files, formats[chosen], found[chosen], problems)
    listed = files.listed_splits(list(dict.fromkeys(sample.source for sample, _ in placed)))
    splits: dict[str, list[Sample]] = defaultdict(list)
    for sample, split in placed:
        votes = [listed.get(sample.source), files.split_of(sample.source), split]
        splits[furthest_from_training(votes) or default].append(sample)
    return _each_image_once(splits, problems)


def _recognise(
    files: DatasetFiles, formats: dict[str, Format], problems: list[str]
) -> dict[str | None, dict[str, Found]]:
    """The files of each format, in each split's folders."""
    found: dict[str | None, dict[str, Found]] = defaultdict(lambda: {name: {} for name in formats})
    by_suffix = defaultdict(list)
    for name, each in formats.items():
        by_suffix[each.suffix].append((name, each))
    for path in progress(files.others, "Reading", unit=" files"):
        file = AnnotationFile(path, files)
        with _collecting(path, problems):
            for name, each in by_suffix[path.suffix.lower()]:
                if each.recognises(file):
                    # One format will be used, so reading waits, unless it is half done or needed to count images.
                    now = file.is_parsed or not each.has_file_per_image
                    found[files.split_of(path)][name][path] = each.read(file) if now else None
                    break
    return found


def _fullest_format(found: dict[str, Found], split: str) -> str:
    """The first format that labels most of the images, so that one stray file cannot hide the rest."""
    counts = {name: sum(1 if read is None else len(read) for read in each.values()) for name, each in found.items()}
    most = max(counts.values())
    chosen = next(name for name, count in counts.items() if count > most / 2 or not most)
    if len(set(counts.values()) - {0}) > 1:
        listed = ", ".join(f"{count} in {name}" for name, count in counts.items() if count)
        log.warning("The %s split has annotations for %s. Reading %s; --from picks another", split, listed, chosen)
    return chosen


def _read(files: DatasetFiles, form: Format, found: Found, problems: list[str]) -> Iterator[tuple[Sample, str | None]]:
    """Each sample, with the split that its annotation file is in or is named after."""

    def read(path: Path) -> tuple[Path, list[Annotation]]:
        with naming(path):
            return path, form.read(AnnotationFile(path, files))

    waiting = [path for path, annotations in found.items() if annotations is None]
    done = found | dict(map_collecting(read, waiting, "Reading", problems))
    named = {} if form.has_file_per_image else _splits_by_name([path for path in found if not files.split_of(path)])
    for path, annotations in done.items():
        split = files.split_of(path) or named.get(path)
        if not form.has_file_per_image and split == TRAINING_SPLIT:  # train/val.json
            split = furthest_from_training([split, split_named_within(path.stem)])
        for annotation in annotations or ():
            with _collecting(path, problems):
                stated = annotation.image_path
                image = files.find_image(path, stated, split, by_stem=form.has_file_per_image)
                if image is None and not form.has_file_per_image:
                    raise ValueError(f"its image {stated} was not found; export the images too")
                if image is None and not annotation.embeds_image:
                    raise ValueError("its image was not found, by its stem or by the path that it states")
                yield Sample(image, path, annotation), split


def _splits_by_name(paths: list[Path]) -> dict[Path, str | None]:
    """As with folders, `night.json` beside `train.json` is a split of its own."""
    named = {path: split_named_within(path.stem) for path in paths}
    with_training = {path.parent for path, split in named.items() if split == TRAINING_SPLIT}
    return {
        path: split or (path.stem.casefold() if path.parent in with_training else None) for path, split in named.items()
    }


def _each_image_once(splits: dict[str, list[Sample]], problems: list[str]) -> dict[str, list[Sample]]:
    """An image that two splits claim stays out of training. In one split, the annotation with its stem wins."""
    homes: dict[Path, str | None] = {}
    for split, samples in splits.items():
        homes |= {sample.source: furthest_from_training([homes.get(sample.source), split]) for sample in samples}
    kept: dict[str, dict[Path, Sample]] = defaultdict(dict)
    for split, samples in splits.items():
        if moved := [sample.source.name for sample in samples if homes[sample.source] != split]:
            log.warning(
                "Left out of %s, being in another split too: %d images (%s)", split, len(moved), first_few(moved)
            )
        for sample in samples:
            image = sample.source
            if homes[image] == split and (rival := kept[split].setdefault(image, sample)) is not sample:
                if sample.annotation_file.stem == image.stem != rival.annotation_file.stem:
                    kept[split][image], sample, rival = sample, rival, sample
                problems.append(f"{sample.annotation_file}: {image.name} is also labelled by {rival.annotation_file}")
    return {split: list(samples.values()) for split, samples in kept.items()}


@contextmanager
def _collecting(path: Path, problems: list[str]) -> Iterator[None]:
    try:
        with naming(path):
            yield
    except RoadmarkError as error:
        problems.append(str(error))
