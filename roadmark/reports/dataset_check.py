"""Counts, problems and a preview of a dataset."""

import os
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from tabulate import tabulate

from roadmark.core.drawing import contact_sheet, draw_markings, draw_tag, shrink
from roadmark.core.errors import first_few
from roadmark.core.markings import Pixels, Size
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.progress import map_collecting
from roadmark.datasets.copies import THUMBNAIL_SOURCE, Fingerprint, find_copies, fingerprint_of
from roadmark.datasets.loading import Dataset, Sample
from roadmark.datasets.splits import TRAINING_SPLIT, VALIDATION_SPLIT
from roadmark.io.files import PathLike, local_path
from roadmark.io.images import Frame, encode_jpeg
from roadmark.io.outputs import OutputFolder

_PREVIEW_FILE = "preview.jpg"
_PREVIEW_COUNT = 12
_TILE_WIDTH = 640
_COPIES_FILE = "copies.txt"
_COPIES_SHOWN = 20


@dataclass
class DatasetCheck:
    dataset: Dataset
    problems: list[str]
    sizes: Counter[Size] = field(default_factory=Counter)
    overhanging: list[Path] = field(default_factory=list)  # an annotation file for each such shape
    empty: list[Path] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)  # a line for each image with a copy or near copy in another split
    placeholders: list[str] = field(default_factory=list)  # the same in two splits, yet taken for no copies
    preview: Path | None = None

    def text(self) -> str:
        splits = self.dataset.splits
        markings = [[m for sample in samples for m in sample.annotation.markings] for samples in splits.values()]
        labels = [Counter(m.label for m in own if not m.ignored) for own in markings]
        rows = [
            ["Images", *map(len, splits.values())],
            [
                "  without markings",
                *(sum(not s.annotation.markings for s in samples) for samples in splits.values()),
            ],
            ["Markings", *(counts.total() for counts in labels)],
        ]
        for each in self.dataset.taxonomy:
            title = each.name if each.description == each.name else f"{each.name} ({each.description})"
            rows.append([f"  {title}", *(counts[each.name] for counts in labels)])
        if any(ignored := [sum(m.ignored for m in own) for own in markings]):
            rows.append(["Ignored regions", *ignored])
        labelled = [[s.annotation.lines for s in own if s.annotation.lines is not None] for own in splits.values()]
        if any(labelled):
            rows.append(["Lane and stop lines", *(sum(not m.ignored for x in own for m in x) for own in labelled)])
            rows.append(["  images where they are labelled", *map(len, labelled)])
        if any(graded := [sum(m.wear is not None for m in own) for own in markings]):
            rows.append(["Markings with a known wear", *graded])
        lines = [tabulate(rows, ["", *splits], preserve_whitespace=True), ""]
        lines.append("Image sizes: " + first_few([f"{w}x{h} ({n})" for (w, h), n in self.sizes.most_common()]))
        if scenarios := Counter(s.annotation.scenario for s in self.dataset.samples() if s.annotation.scenario):
            lines.append("Scenarios: " + ", ".join(f"{name} ({count})" for name, count in scenarios.most_common()))
        for title, paths in {
            "Shapes partly outside their image, which training clips": self.overhanging,
            "Shapes with no area inside their image, which training drops": self.empty,
            "Images without a usable annotation file": self.dataset.unlabelled_images,
            "Images turned by their EXIF tag, which some labelling tools ignore": self.dataset.doubtful_turns,
        }.items():
            if paths:
                lines.append(f"{title}: {len(paths)} ({first_few(list(dict.fromkeys(p.name for p in paths)))})")
        if pairs := self.placeholders:
            lines.append(f"Copies of a plain picture, taken for placeholders: {len(pairs)} ({first_few(pairs)})")
        if self.copies:
            lines.append(
                f"Copies and near copies across splits: {len(self.copies)}. Training leaves out the first of each pair"
            )
            lines += [f"  {line}" for line in self.copies[:_COPIES_SHOWN]]
            if self.preview and len(self.copies) > _COPIES_SHOWN:
                lines.append(f"  All are listed in {self.preview.with_name(_COPIES_FILE)}")
        return "\n".join([*lines, *([f"Preview: {self.preview}"] if self.preview else [])])


def check_dataset(dataset: Dataset, out: PathLike) -> DatasetCheck:
    """Decodes every image, and draws a preview into `out` that shows each class."""
    check = DatasetCheck(dataset, list(dataset.problems))

    def measure(entry: tuple[str, Sample]) -> tuple[str, Sample, Frame]:
        return *entry, entry[1].read_image(THUMBNAIL_SOURCE)[1]

    usable, pictures = [], dict[str, list[tuple[Path, Fingerprint]]]()
    entries = [(split, sample) for split, samples in dataset.splits.items() for sample in samples]
    for split, sample, frame in map_collecting(measure, entries, "Checking", check.problems):
        usable.append(sample)
        check.sizes[size := frame.size] += 1
        pictures.setdefault(split, []).append((sample.source, fingerprint_of(sample, frame.pixels)))
        for marking in sample.annotation.markings:
            if clip_markings([marking], frame_region(size))[1]:
                check.empty.append(sample.annotation_file)
            elif (marking.polygon < 0).any() or (marking.polygon > size).any():
                check.overhanging.append(sample.annotation_file)
    _find_copies_across_splits(pictures, check)
    if usable:
        with OutputFolder(local_path(out), "check").replacing([_PREVIEW_FILE]) as output:
            tiles = [_tile(sample, dataset) for sample in _choose_previews(usable, check)]
            output.write(_PREVIEW_FILE, encode_jpeg(contact_sheet(tiles, columns=3)))
            if check.copies:
                output.write(_COPIES_FILE, "".join(f"{line}\n" for line in check.copies).encode(errors="replace"))
        check.preview = output.folder / _PREVIEW_FILE
    return check


def _find_copies_across_splits(pictures: dict[str, list[tuple[Path, Fingerprint]]], check: DatasetCheck) -> None:
    """The first of each pair is the one that gives way: a validation image to any other, a training image to a test."""

    def path(split: str, index: int) -> str:
        return os.path.relpath(pictures[split][index][0], check.dataset.root)

    images = {split: [fingerprint for _, fingerprint in own] for split, own in pictures.items()}
    splits = sorted(pictures, key=lambda split: (split != VALIDATION_SPLIT, split != TRAINING_SPLIT))
    for own, other in combinations(splits, 2):
        if own not in (VALIDATION_SPLIT, TRAINING_SPLIT):
            continue
        copies = find_copies(images[own], images[other])
        by_thumbnail = {image.thumbnail: index for index, image in enumerate(images[other])}
        for index, image in enumerate(images[own]):
            if copy := copies.get(index):
                check.copies.append(f"{path(own, index)} ({own}) is {copy.kind} {path(other, copy.of)} ({other})")
            elif image.thumbnail in by_thumbnail:
                check.placeholders.append(f"{path(own, index)} = {path(other, by_thumbnail[image.thumbnail])}")


def _choose_previews(samples: list[Sample], check: DatasetCheck) -> list[Sample]:
    doubtful = set(check.dataset.doubtful_turns[: _PREVIEW_COUNT // 2])
    turned = [index for index, sample in enumerate(samples) if sample.source in doubtful]
    first_with = {m.label: i for i, sample in reversed(list(enumerate(samples))) for m in sample.annotation.markings}
    spread = range(0, len(samples), max(1, len(samples) // _PREVIEW_COUNT))
    indices = dict.fromkeys(
        [*turned, *(first_with[name] for name in check.dataset.classes if name in first_with), *spread]
    )
    return [samples[index] for index in list(indices)[:_PREVIEW_COUNT]]


def _tile(sample: Sample, dataset: Dataset) -> Pixels:
    frame = sample.read_image(at_least=(_TILE_WIDTH, 1))[1]
    pixels = shrink(frame.pixels, _TILE_WIDTH)
    scale = pixels.shape[1] / frame.size[0]
    annotation = sample.annotation.moved(lambda points: points * scale)
    tile = draw_markings(pixels, annotation.markings + (annotation.lines or []), dataset.taxonomy.colours)
    draw_tag(tile, sample.name, (0, 0), (32, 32, 32), 0.5)
    return tile
