"""Reads truth or predictions in any format, with or without their images."""

import json
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Annotation
from roadmark.datasets.discovery import DatasetFiles
from roadmark.datasets.exif_turns import upright, upright_size
from roadmark.datasets.formats import coco, cvat, labelme
from roadmark.datasets.formats.conventions import frame_name
from roadmark.datasets.formats.yolo_settings import YAML_SUFFIXES
from roadmark.datasets.image_index import ImageFinder
from roadmark.datasets.reading import name_within, read_splits
from roadmark.datasets.samples import Sample, by_name
from roadmark.datasets.splits import split_named, split_named_within
from roadmark.io.files import PathLike, list_files
from roadmark.io.text import read_json, read_text
from roadmark.tfrecord_tools.as_dataset import holds_records, read_record_splits

log = logging.getLogger(__name__)

Side = dict[str, Sample]  # by the image's name


def read_sides(
    truth_path: Path,
    predictions_path: Path,
    truth: Side | None,
    predictions: Side | None,
    classes: Sequence[str],
    split: str | None,
    images: PathLike | None,
) -> tuple[Side, Side]:
    """Reads the sides that are still None, and brings both into pixels."""
    true_source = _Source(truth_path, classes) if truth is None else None
    if true_source and not true_source.splits:
        raise RoadmarkError(f"{truth_path}: holds no .json files, and no annotations in another format")
    source = _Source(predictions_path, classes, true_source) if predictions is None else None
    if source:
        predictions = source.chosen_split(split if len(source.splits) > 1 else None) if source.splits else {}
    predictions, finder, nothing = predictions or {}, ImageFinder(images), Annotation([], in_shares=True)
    truth = true_source.chosen_split(split, predictions) if true_source else truth or {}
    if (
        source
        and source.goes_by_number
        and any(not m.label.isdecimal() for s in truth.values() for m in s.annotation.markings)
    ):
        raise RoadmarkError(f"{predictions_path}: gives classes by number; name them with --label_map data.yaml")
    if true_source and not true_source.lists_every_image:  # a background image has no file, but lies among the others
        other = next(iter(truth.values()))
        bare = {
            name: Sample(Path(f"{name}.jpg"), other.annotation_file, nothing)
            for name in predictions.keys() - truth.keys()
        }
        truth |= {name: bare[name] for name in sorted(bare) if not other.source.exists() and finder.find(bare[name])}
    if source and not source.lists_every_image and (truth.keys() & predictions.keys() or not predictions):
        predictions = {name: replace(sample, annotation=nothing) for name, sample in truth.items()} | predictions
    for name in truth.keys() & predictions.keys():
        truth[name], predictions[name] = _in_pixels(truth[name], predictions[name], finder)
    return truth, predictions


def _in_pixels(true: Sample, found: Sample, finder: ImageFinder) -> tuple[Sample, Sample]:
    one, other = true.annotation, found.annotation
    if not (one.in_shares or other.in_shares):
        return true, found
    size = one.size or other.size
    if not size and (image := finder.find(true) or finder.find(found)):
        size = upright_size(image)
    if size:
        return replace(true, annotation=one.in_pixels(size)), replace(found, annotation=other.in_pixels(size))
    if one.in_shares != other.in_shares:
        raise RoadmarkError(f"{true.annotation_file}: YOLO labels need their images' sizes; pass --images")
    return true, found  # an IoU is the same at any size


class _Source:
    """A folder or one file. Its samples are in `splits`, by their images' names."""

    def __init__(self, path: Path, classes: Sequence[str], truth: "_Source | None" = None) -> None:
        """Predictions may give classes and images by number, which then are those of `classes` or of the `truth`."""
        self.path, self._truth = path, truth
        self.numbered_classes: list[str] = list(classes or (truth.numbered_classes if truth else ()))
        self._coco_files: list[Path] = []
        self.goes_by_number = False
        self.lists_every_image = (
            path.name != "labels"
        )  # or else an image that it lacks is one in which nothing was found
        problems: list[str] = []
        splits = self._read_folder(problems) if path.is_dir() or path.suffix.lower() in YAML_SUFFIXES else None
        splits = splits or self._read_lone_files(problems)
        if problems:  # a score of some of the images would pass for that of all
            raise RoadmarkError("\n  ".join(dict.fromkeys(problems)))
        self.splits = {split: by_name(samples) for split, samples in splits.items() if samples}

    def chosen_split(self, name: str | None, predicted: Collection[str] = ()) -> Side:
        """The one that is named, or the only one, or the only one that has all the `predicted` images."""
        fitting = [split for split, samples in self.splits.items() if predicted and samples.keys() >= set(predicted)]
        fitting = [split for split in fitting if len(self.splits[split]) == len(predicted)] or fitting
        if name is None and len(self.splits) == 1:
            return next(iter(self.splits.values()))
        if name is not None and (known := split_named(name) or name) in self.splits:
            return self.splits[known]
        if name is None and len(fitting) == 1:
            log.info("Scoring the %s split of %s", fitting[0], self.path)
            return self.splits[fitting[0]]
        advice = "choose one with --split" if name is None else f"none is {name}"
        raise RoadmarkError(f"{self.path}: has the splits {', '.join(self.splits)}; {advice}")

    def _read_folder(self, problems: list[str]) -> dict[str, list[Sample]]:
        files = DatasetFiles(self.path, problems, classes=self.numbered_classes, may_lack_images=True)
        splits = read_splits(files, problems)
        samples = [sample for own in splits.values() for sample in own]
        self._note_classes(samples)
        if any(sample.annotation.in_shares for sample in samples):
            self.lists_every_image, self.goes_by_number = False, not self.numbered_classes
        listing = {sample.annotation_file for sample in samples if sample.annotation.coco_entries is not None}
        self._coco_files = sorted(listing)
        return {
            split: [replace(each, annotation=upright(each.annotation, each.source)[0]) for each in own]
            for split, own in splits.items()
        }

    def _read_lone_files(self, problems: list[str]) -> dict[str, list[Sample]]:
        if holds_records(self.path):
            dataset, listed = read_record_splits(self.path, self.numbered_classes, in_frame=True)
            problems += dataset.problems
            self.numbered_classes = self.numbered_classes or list(listed)
            return dataset.splits
        files = [self.path]
        if self.path.is_dir():
            files = [path for path in list_files(self.path) if path.suffix.lower() in (".json", ".jsonl")]
        samples = []
        for path in files:
            with naming(path):
                samples += [Sample(name_within(path, a.image_path), path, a) for a in self._annotations_in(path)]
        self._note_classes(samples)
        splits = defaultdict(list)
        for sample in samples:
            splits[split_named_within(sample.annotation.subset or sample.annotation_file.stem) or "all"].append(sample)
        return splits

    def _note_classes(self, samples: list[Sample]) -> None:
        """Predictions from a model that learned from this data number them so, unless the user says otherwise."""
        listed = next(filter(None, (sample.annotation.listed_classes for sample in samples)), ())
        self.numbered_classes = self.numbered_classes or list(listed)

    def _annotations_in(self, path: Path) -> list[Annotation]:
        if path.suffix.lower() == ".xml":
            return cvat.read(path)
        if path.suffix.lower() == ".jsonl":  # what `detect` gives for a video
            frames = [json.loads(line) for line in read_text(path).splitlines() if line.strip()]
            return [replace(labelme.parse(each), image_path=frame_name(n)) for n, each in enumerate(frames)]
        if path.suffix.lower() != ".json":
            raise ValueError("one file must be COCO's JSON, CVAT's XML, records or a data.yaml; or name a folder")
        if coco.is_coco(document := read_json(path)):
            self._coco_files = [path]
            return coco.parse(document)
        if isinstance(document, list):
            listings = self._truth._coco_files if self._truth else []
            if len(listings) != 1:
                raise ValueError("a list of COCO results goes by ids, so it can be scored only against one COCO file")
            return coco.parse(read_json(listings[0]) | {"annotations": document})
        if path == self.path:
            raise ValueError("not a COCO file. Of labelme files, name the folder")
        return []
