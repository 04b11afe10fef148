"""Loads a labelled dataset in any layout and annotation format."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from roadmark.core.errors import NoLabelsError, RoadmarkError, first_few, naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.progress import map_collecting, progress
from roadmark.core.taxonomy import CEYMO, Taxonomy, spelling_key, tidy
from roadmark.datasets.discovery import ImageIndex, SplitFiles, apart_from_kind, find_splits, split_named_within
from roadmark.datasets.formats import coco, colour_mask, labelme, voc
from roadmark.io.files import PathLike, existing_folder, read_bytes, unique_names
from roadmark.io.images import Frame, decode_frame
from roadmark.io.text import read_json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    """One labelled image."""

    image_file: Path | None  # None when the annotation file embeds the image
    annotation_file: Path
    annotation: Annotation
    name: str = ""  # unique within its split

    def read_image(self, at_least: Size | None = None) -> tuple[bytes, Frame]:
        """The image, encoded and decoded, once it is known to be whole and of the stated size."""
        source = self.image_file or self.annotation_file
        encoded = read_bytes(source) if self.image_file else labelme.embedded_image(source)
        with naming(source):
            frame = decode_frame(encoded, at_least)
        if (stated := self.annotation.size) and stated != frame.size:
            raise RoadmarkError(
                f"{self.annotation_file}: states a size of {stated[0]}x{stated[1]}, "
                f"but {source.name} is {frame.size[0]}x{frame.size[1]}"
            )
        return encoded, frame


@dataclass
class Dataset:
    root: Path
    taxonomy: Taxonomy = CEYMO
    splits: dict[str, list[Sample]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # files that could not be used, with the cause
    unlabelled_images: list[Path] = field(default_factory=list)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.taxonomy.names

    def samples(self) -> list[Sample]:
        return [sample for samples in self.splits.values() for sample in samples]


def load_dataset(
    path: PathLike,
    classes: Taxonomy | Sequence[str] | None = None,
    renames: Mapping[str, str] | None = None,
    annotation_format: str | None = None,
) -> Dataset:
    """Reads a dataset's annotations and pairs them with its images.

    Args:
        classes: The class list. By default it is inferred from the labels.
        renames: Old label to new label; an empty new one drops those markings.
        annotation_format: `labelme`, `coco`, `mask` or `voc`. By default, the first that labels most images.
    """
    dataset = Dataset(existing_folder(path))
    splits = find_splits(dataset.root)
    reader = _Reader(splits, annotation_format, dataset.problems)
    for split, files in splits.items():
        reader.read_split(split, files)
    for split, samples in reader.samples.items():
        if paired := _without_doubles(samples, dataset.problems):
            names = unique_names([sample.image_file or sample.annotation_file for sample in paired])
            dataset.splits[split] = [replace(s, name=name) for s, name in zip(paired, names, strict=True)]
    if not dataset.splits and dataset.problems:
        raise RoadmarkError(f"{dataset.root}: no usable labelled image: {first_few(dataset.problems)}")
    if not dataset.splits:
        raise NoLabelsError(
            f"{dataset.root}: no annotations; expected labelme or COCO JSON, VOC XML or mask_annotations/. "
            "Unzip an archive first, and export other formats, such as YOLO's, as COCO"
        )
    _assign_classes(dataset, classes, renames or {})
    _report_leftovers(dataset, [image for files in splits.values() for image in files.images])
    return dataset


class _Reader:
    """Gathers samples by split, in one format for each."""

    def __init__(self, splits: Mapping[str, SplitFiles], annotation_format: str | None, problems: list[str]) -> None:
        self.samples: dict[str, list[Sample]] = defaultdict(list)
        self._images = {split: ImageIndex(files.images) for split, files in splits.items()}
        self._unsorted = ImageIndex(
            image for files in splits.values() for image in files.images if image in files.unsorted
        )
        self._format = annotation_format
        self._problems = problems

    def read_split(self, split: str, files: SplitFiles) -> None:
        images = self._images[split]
        annotations, coco_files = self._read_json_files(files.json, images)
        counts = {
            "labelme": len(annotations),
            "coco": sum(map(len, coco_files.values())),
            "mask": len(files.masks),
            "voc": len(files.xml),
        }
        chosen = self._format or _fullest_format(counts, split)
        if chosen == "coco":
            for path, entries in coco_files.items():
                self._add_coco((path in files.unsorted and split_named_within(path.stem)) or split, path, entries)
            return
        if chosen == "mask":
            found = self._read_masks(files, images)
        else:
            found = self._read_voc(files, images) if chosen == "voc" else annotations
        for path, annotation in found.items():
            with self._collecting(path):
                stated = annotation.image_path
                image = images.by_stem(path, stated) or images.by_stated_path(path, stated)
                if image is None and not annotation.embeds_image:
                    raise ValueError("its image was not found, by its stem or by the path that it states")
                self.samples[split].append(Sample(image, path, annotation))

    def _read_voc(self, files: SplitFiles, images: ImageIndex) -> dict[Path, Annotation]:
        # Cameras leave XML files of their own beside their clips.
        return self._read_all([p for p in files.xml if images.has_stem(p) or voc.looks_like_voc(p)], voc.read)

    def _read_masks(self, files: SplitFiles, images: ImageIndex) -> dict[Path, Annotation]:
        """CVAT puts polygons into the masks and rectangles into XML files, so a class may be in those alone."""
        masks = self._read_all(files.masks, partial(colour_mask.read, palette=colour_mask.read_palette(files.palette)))
        if self._format is None:
            painted = {spelling_key(marking.label) for mask in masks.values() for marking in mask.markings}
            boxes = {apart_from_kind(path): each.markings for path, each in self._read_voc(files, images).items()}
            for path, mask in masks.items():
                own = boxes.get(apart_from_kind(path), [])
                mask.markings.extend(box for box in own if spelling_key(box.label) not in painted)
        return masks

    def _read_all(self, paths: list[Path], read: Callable[[Path], Annotation]) -> dict[Path, Annotation]:
        return dict(map_collecting(lambda path: (path, read(path)), paths, "Reading", self._problems))

    def _read_json_files(
        self, paths: list[Path], images: ImageIndex
    ) -> tuple[dict[Path, Annotation], dict[Path, list[Annotation]]]:
        annotations, coco_files = {}, {}
        for path in progress(paths if self._format in (None, "labelme", "coco") else [], "Reading"):
            with self._collecting(path):
                document = read_json(path)
                if coco.is_coco(document):
                    coco_files[path] = coco.parse(document)
                # Datasets hold other JSON files too; one that is named after an image must be an annotation.
                elif labelme.is_labelme(document) or images.has_stem(path):
                    annotations[path] = labelme.parse(document)
        return annotations, coco_files

    def _add_coco(self, split: str, path: Path, entries: list[Annotation]) -> None:
        images = self._images.get(split, self._unsorted)
        for annotation in entries:
            with self._collecting(path):
                stated = annotation.image_path
                image = images.by_stated_path(path, stated) or self._unsorted.by_stated_path(path, stated)
                if image is None:
                    raise ValueError(f"its image {stated} was not found; export the images too")
                self.samples[split].append(Sample(image, path, annotation))

    @contextmanager
    def _collecting(self, path: Path) -> Iterator[None]:
        try:
            with naming(path):
                yield
        except RoadmarkError as error:
            self._problems.append(str(error))


def _fullest_format(counts: dict[str, int], split: str) -> str:
    """The first format that labels most of the images, so that one stray file cannot hide the rest."""
    chosen = next(
        name for name, count in counts.items() if count > max(counts.values()) / 2 or not any(counts.values())
    )
    if len(set(counts.values()) - {0}) > 1:
        found = ", ".join(f"{count} in {name}" for name, count in counts.items() if count)
        log.warning("The %s split has annotations for %s. Reading %s; --from picks another", split, found, chosen)
    return chosen


def _without_doubles(samples: list[Sample], problems: list[str]) -> list[Sample]:
    """One sample an image. The annotation that has the image's stem wins over one with a stale path."""
    kept: dict[Path, Sample] = {}
    for sample in samples:
        image = sample.image_file or sample.annotation_file
        if (rival := kept.setdefault(image, sample)) is not sample:
            if sample.annotation_file.stem == image.stem != rival.annotation_file.stem:
                kept[image], sample, rival = sample, rival, sample
            problems.append(f"{sample.annotation_file}: {image.name} is also labelled by {rival.annotation_file}")
    return list(kept.values())


def _assign_classes(dataset: Dataset, declared: Taxonomy | Sequence[str] | None, renames: Mapping[str, str]) -> None:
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
    for sample in dataset.samples():
        markings = sample.annotation.markings
        try:
            markings[:] = [
                replace(m, label=dataset.taxonomy.name_of(new)) for m in markings if (new := new_labels[m.label])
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
    if skipped := Counter(kind for sample in samples for kind in sample.annotation.skipped_shapes):
        kinds = ", ".join(f"{count} {kind}" for kind, count in skipped.items())
        log.warning("Skipped, having no area: %d shapes (%s)", skipped.total(), kinds)
