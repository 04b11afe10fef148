"""Loads a labelled dataset in any layout and annotation format."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadmark.core.errors import NoLabelsError, RoadmarkError, first_few, naming
from roadmark.core.markings import ANY_CLASS
from roadmark.core.taxonomy import CEYMO, Taxonomy, spelling_key, tidy
from roadmark.datasets.discovery import DatasetFiles
from roadmark.datasets.exif_turns import upright, upright_size
from roadmark.datasets.formats import FORMATS, RECORDS
from roadmark.datasets.formats.conventions import is_background, skipped_text
from roadmark.datasets.reading import read_splits
from roadmark.datasets.samples import Sample as Sample
from roadmark.io.files import PathLike, local_path, unique_names

log = logging.getLogger(__name__)


@dataclass
class Dataset:
    root: Path
    taxonomy: Taxonomy = CEYMO
    splits: dict[str, list[Sample]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # files that could not be used, with the cause
    unlabelled_images: list[Path] = field(default_factory=list)
    doubtful_turns: list[Path] = field(default_factory=list)  # images whose labels may ignore their EXIF tag
    is_birds_eye: bool = False  # as records may be

    @property
    def classes(self) -> tuple[str, ...]:
        return self.taxonomy.names

    def samples(self) -> list[Sample]:
        return [sample for samples in self.splits.values() for sample in samples]

    def require_camera_frames(self) -> None:
        if self.is_birds_eye:
            raise RoadmarkError(f"{self.root}: these records are in bird's-eye view already; use their own dataset")


def load_annotation_files(
    path: PathLike,
    classes: Taxonomy | Sequence[str] | None = None,
    renames: Mapping[str, str] | None = None,
    annotation_format: str | None = None,
) -> Dataset:
    """`roadmark.load_dataset`, for all but records."""
    problems: list[str] = []
    names = classes.names if isinstance(classes, Taxonomy) else classes or ()
    files = DatasetFiles(local_path(path), problems, annotation_format, names)
    dataset = Dataset(files.root, problems=problems, splits=read_splits(files, problems))
    lists = {id(each := sample.annotation.listed_classes): each for sample in dataset.samples()}
    listed = [name for names in lists.values() for name in names]
    finish_dataset(dataset, classes, renames, list(dict.fromkeys(listed)))
    _report_leftovers(dataset, files.images)
    return dataset


def finish_dataset(
    dataset: Dataset, classes: Taxonomy | Sequence[str] | None, renames: Mapping[str, str] | None, listed: Sequence[str]
) -> Dataset:
    """Names its samples and settles its classes. `listed` are those that its files number, in that order."""
    for split, samples in list(dataset.splits.items()):
        names = unique_names([sample.source for sample in samples])
        finished = (_finished(*pair, dataset) for pair in zip(samples, names, strict=True))
        dataset.splits[split] = list(filter(None, finished))
    dataset.splits = {split: samples for split, samples in dataset.splits.items() if samples}
    dataset.problems[:] = dict.fromkeys(dataset.problems)  # many masks share one palette
    if not dataset.splits and dataset.problems:
        raise RoadmarkError(f"{dataset.root}: no usable labelled image: {first_few(dataset.problems)}")
    if not dataset.splits:
        raise NoLabelsError(
            f"{dataset.root}: no annotations; the formats that are read are {', '.join(FORMATS)} and {RECORDS}. "
            "Unzip an archive first"
        )
    _assign_classes(dataset, classes, renames or {}, listed)
    return dataset


def _finished(sample: Sample, name: str, dataset: Dataset) -> Sample | None:
    annotation = sample.annotation
    if sample.image_file and not sample.unpack:
        annotation, is_doubtful = upright(annotation, sample.image_file)
        dataset.doubtful_turns += [sample.image_file] * is_doubtful
    try:
        annotation = annotation.in_pixels(upright_size(sample.source)) if annotation.in_shares else annotation
    except RoadmarkError as error:
        dataset.problems.append(str(error))
        return None
    return replace(sample, annotation=annotation, name=name)


def _in_listed_order(taxonomy: Taxonomy, listed: Sequence[str]) -> Taxonomy:
    """A model's class numbers then follow the data's own. CeyMo's classes keep CeyMo's."""
    names = {spelling_key(name): name for name in listed if name and name != ANY_CLASS and not is_background(name)}
    if not names or taxonomy.names[: len(CEYMO)] == CEYMO.names:
        return taxonomy
    with suppress(ValueError):  # two of its names are one class
        ordered = Taxonomy.declared(names.values())
        if all(name in ordered for name in taxonomy.names):
            return ordered
    return taxonomy


def _assign_classes(
    dataset: Dataset, declared: Taxonomy | Sequence[str] | None, renames: Mapping[str, str], listed: Sequence[str]
) -> None:
    labels = [marking.label for sample in dataset.samples() for marking in sample.annotation.markings]
    as_labelled = Taxonomy.inferred(labels)

    def key(label: str) -> str:
        return as_labelled[label].name if label in as_labelled else spelling_key(label)

    keys, rules = set(map(key, set(labels))), {key(old): tidy(new) for old, new in renames.items()}
    if unused := [old for old in renames if key(old) not in keys]:
        log.warning("%s: no marking is labelled %s, so there is nothing to rename", dataset.root, first_few(unused))
    new_labels = {label: rules.get(key(label), label) for label in set(labels)}
    with naming("the class list"):
        if declared:
            dataset.taxonomy = declared if isinstance(declared, Taxonomy) else Taxonomy.declared(declared)
        else:
            dataset.taxonomy = Taxonomy.inferred(filter(None, map(new_labels.get, labels)))
            dataset.taxonomy = _in_listed_order(dataset.taxonomy, [rules.get(key(name), name) for name in listed])
            if dataset.classes[: len(CEYMO)] == CEYMO.names and (further := dataset.classes[len(CEYMO) :]):
                log.info("Classes besides CeyMo's: %s. --rename OLD=NEW maps one to another", first_few(further))
    for sample in dataset.samples():
        markings = sample.annotation.markings
        try:
            markings[:] = [
                m if name == m.label else replace(m, label=name, ignored=m.ignored or name == ANY_CLASS)
                for m in markings
                if (name := new_labels[m.label] and dataset.taxonomy.name_of(new_labels[m.label]))
            ]
        except ValueError as error:
            raise RoadmarkError(
                f"{sample.annotation_file}: {error}. Correct it, map it with --rename OLD=NEW, drop it with "
                "--rename OLD=, or declare your own classes with --label_map"
            ) from error


def _report_leftovers(dataset: Dataset, images: list[Path]) -> None:
    samples = dataset.samples()
    used = {sample.image_file for sample in samples}
    dataset.unlabelled_images = [image for image in images if image not in used]
    if left := dataset.unlabelled_images:
        log.warning("Left out, having no usable annotation file: %d images (%s)", len(left), first_few(left))
    if turned := dataset.doubtful_turns:
        log.warning(
            "Taken as labelled upright, though some tools ignore the turn in their EXIF tag: %d images (%s). "
            "`roadmark check` draws them",
            len(turned),
            first_few(turned),
        )
    if skipped := skipped_text(sample.annotation for sample in samples):
        log.warning("%s", skipped)
