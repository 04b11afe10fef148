"""Reads a dataset's annotation files, and pairs what they say with images and splits."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Annotation
from roadmark.core.progress import map_collecting, progress
from roadmark.datasets.discovery import DatasetFiles
from roadmark.datasets.formats import FORMATS, format_named
from roadmark.datasets.formats.base import AnnotationFile, Format
from roadmark.datasets.formats.conventions import frame_name
from roadmark.datasets.samples import Sample
from roadmark.datasets.splits import TRAINING_SPLIT, furthest_from_training, split_named, split_named_within
from roadmark.io.images import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from roadmark.io.video.stills import Stills

log = logging.getLogger(__name__)

Found = dict[Path, list[Annotation] | None]  # a format's files; None for one that is still to be read


def read_splits(files: DatasetFiles, problems: list[str]) -> dict[str, list[Sample]]:
    """Each split's samples. Where images may be lacking, one without gets the name that it would have."""
    default = split_named(files.root.resolve().name) or TRAINING_SPLIT
    formats = {name: format_named(name) for name in ([files.only_format] if files.only_format else FORMATS)}
    placed: list[tuple[Sample, str | None]] = []
    for split, found in _recognise(files, formats, problems).items():
        chosen = _fullest_format(found, split or default)
        placed += _read(files, formats[chosen], found[chosen], _Pairing(files), problems)
    places = []
    if any(sample.annotation.in_shares for sample, _ in placed):
        places = [place for settings in files.yolo.all for place in settings.splits]
        placed += [(sample, None) for sample in _backgrounds(files, [sample for sample, _ in placed], places, problems)]
    listed = files.listed_splits(list(dict.fromkeys(sample.source for sample, _ in placed)), places)
    splits: dict[str, list[Sample]] = defaultdict(list)
    for sample, split in placed:
        votes = [listed.get(sample.source), files.split_of(sample.source), split]
        splits[furthest_from_training(votes) or default].append(sample)
    return _each_image_once(splits, problems)


def _backgrounds(
    files: DatasetFiles, samples: list[Sample], places: list[tuple[str, Path]], problems: list[str]
) -> list[Sample]:
    """In a dataset with a `data.yaml`, an image needs no file to say that it shows nothing.

    That is not believed of a folder that is mostly without labels.
    """
    used, totals = {sample.image_file for sample in samples}, Counter(image.parent for image in files.images)
    labelled = Counter(sample.source.parent for sample in samples)
    failed = {Path(problem.partition(": ")[0]).stem for problem in problems}
    bare = [image for image in files.images if places and image not in used and image.stem not in failed]
    if bare := [image for image in bare if 2 * labelled[image.parent] >= totals[image.parent]]:
        log.warning("Taken to show no marking, having no label file: %d images (%s)", len(bare), first_few(bare))
    return [Sample(image, image, Annotation([], in_shares=True)) for image in bare]


class _Pairing:
    """Finds each annotation's image: a file, or a frame of a video."""

    def __init__(self, files: DatasetFiles) -> None:
        self._files = files
        self._find_video = cache(files.find_video)
        self._stills: dict[Path, Stills] = {}

    def sample(self, path: Path, annotation: Annotation, split: str | None, by_stem: bool) -> Sample | None:
        stated, frame = annotation.image_path, annotation.video_frame
        if image := self._files.find_image(path, stated, split, by_stem=by_stem):
            return Sample(image, path, annotation)
        if annotation.embeds_image:
            return Sample(None, path, annotation)
        if frame and (video := self._find_video(path, frame[0])):
            return self._in_video(video, frame[1], path, annotation)
        if self._files.may_lack_images:
            return Sample(path.with_suffix(".jpg") if by_stem else name_within(path, stated), path, annotation)
        if frame and self._files.images and not annotation.markings:  # it was deleted from its task
            return None
        if frame and not self._files.images:
            raise ValueError(f"its frames were not found; export the images too, or put {frame[0] or 'the video'} here")
        if by_stem:
            raise ValueError("its image was not found, by its stem" + " or by the path that it states" * bool(stated))
        raise ValueError(f"its image {stated} was not found; export the images too")

    def _in_video(self, video: Path, number: int, path: Path, annotation: Annotation) -> Sample:
        from roadmark.io.video.stills import Stills  # late: images need no PyAV

        stills = self._stills[video] = self._stills.get(video) or Stills(video)
        stills.wanted.add(number)
        image = video.with_suffix("") / f"{frame_name(number)}.jpg"
        return Sample(image, path, annotation, unpack=partial(stills.jpeg, number))


def name_within(file: Path, stated_path: str) -> Path:
    """A path for an image that is known only from an annotation `file`."""
    path = file.joinpath(*(part for part in PureWindowsPath(stated_path).parts if part.strip(".") and "\\" not in part))
    return path if path.suffix.lower() in IMAGE_SUFFIXES else Path(f"{path}.jpg")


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


def _read(
    files: DatasetFiles, form: Format, found: Found, pairing: _Pairing, problems: list[str]
) -> Iterator[tuple[Sample, str | None]]:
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
                own = (
                    furthest_from_training([split, split_named_within(annotation.subset)])
                    if annotation.subset
                    else split
                )
                if sample := pairing.sample(path, annotation, own, form.has_file_per_image):
                    yield sample, own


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
