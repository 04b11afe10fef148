"""Counts, problems and a preview of a dataset."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from tabulate import tabulate

from roadmark.core.classes import CEYMO, class_colours
from roadmark.core.drawing import contact_sheet, draw_markings, draw_tag, shrink
from roadmark.core.errors import first_few
from roadmark.core.markings import Pixels, Size
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.progress import map_collecting
from roadmark.datasets.loading import Dataset, Sample
from roadmark.io.files import PathLike, local_path
from roadmark.io.images import encode_jpeg
from roadmark.io.outputs import OutputFolder

_PREVIEW_FILE = "preview.jpg"
_PREVIEW_COUNT = 12
_TILE_WIDTH = 640


@dataclass
class DatasetCheck:
    dataset: Dataset
    problems: list[str]
    sizes: Counter[Size] = field(default_factory=Counter)
    overhanging: list[Path] = field(default_factory=list)  # an annotation file for each such shape
    empty: list[Path] = field(default_factory=list)
    preview: Path | None = None

    def text(self) -> str:
        splits = self.dataset.splits
        labels = [Counter(m.label for s in samples for m in s.annotation.markings) for samples in splits.values()]
        rows = [
            ["Images", *map(len, splits.values())],
            [
                "  without markings",
                *(sum(not s.annotation.markings for s in samples) for samples in splits.values()),
            ],
            ["Markings", *(counts.total() for counts in labels)],
        ]
        for name in self.dataset.classes:
            title = f"{name} ({CEYMO[name].name})" if name in CEYMO else name
            rows.append([f"  {title}", *(counts[name] for counts in labels)])
        lines = [tabulate(rows, ["", *splits], preserve_whitespace=True), ""]
        lines.append("Image sizes: " + first_few([f"{w}x{h} ({n})" for (w, h), n in self.sizes.most_common()]))
        if scenarios := Counter(s.annotation.scenario for s in self.dataset.samples() if s.annotation.scenario):
            lines.append("Scenarios: " + ", ".join(f"{name} ({count})" for name, count in scenarios.most_common()))
        for title, paths in {
            "Shapes partly outside their image, which training clips": self.overhanging,
            "Shapes with no area inside their image, which training drops": self.empty,
            "Images without a usable annotation file": self.dataset.unlabelled_images,
        }.items():
            if paths:
                lines.append(f"{title}: {len(paths)} ({first_few(list(dict.fromkeys(p.name for p in paths)))})")
        return "\n".join([*lines, *([f"Preview: {self.preview}"] if self.preview else [])])


def check_dataset(dataset: Dataset, out: PathLike) -> DatasetCheck:
    """Decodes every image, and draws a preview into `out` that shows each class."""
    check = DatasetCheck(dataset, list(dataset.problems))

    def measure(sample: Sample) -> tuple[Sample, Size]:
        return sample, sample.read_image(at_least=(1, 1))[1].size

    usable = []
    for sample, size in map_collecting(measure, dataset.samples(), "Checking", check.problems):
        usable.append(sample)
        check.sizes[size] += 1
        for marking in sample.annotation.markings:
            if clip_markings([marking], frame_region(size))[1]:
                check.empty.append(sample.annotation_file)
            elif (marking.polygon < 0).any() or (marking.polygon > size).any():
                check.overhanging.append(sample.annotation_file)
    if usable:
        with OutputFolder(local_path(out), "check").replacing([_PREVIEW_FILE]) as output:
            tiles = [_tile(sample, dataset) for sample in _choose_previews(usable, dataset)]
            output.write(_PREVIEW_FILE, encode_jpeg(contact_sheet(tiles, columns=3)))
        check.preview = output.folder / _PREVIEW_FILE
    return check


def _choose_previews(samples: list[Sample], dataset: Dataset) -> list[Sample]:
    first_with = {m.label: i for i, sample in reversed(list(enumerate(samples))) for m in sample.annotation.markings}
    spread = range(0, len(samples), max(1, len(samples) // _PREVIEW_COUNT))
    indices = dict.fromkeys([*(first_with[name] for name in dataset.classes if name in first_with), *spread])
    return [samples[index] for index in list(indices)[:_PREVIEW_COUNT]]


def _tile(sample: Sample, dataset: Dataset) -> Pixels:
    frame = sample.read_image(at_least=(_TILE_WIDTH, 1))[1]
    pixels = shrink(frame.pixels, _TILE_WIDTH)
    scale = pixels.shape[1] / frame.size[0]
    markings = [replace(marking, polygon=marking.polygon * scale) for marking in sample.annotation.markings]
    tile = draw_markings(pixels, markings, class_colours(dataset.classes))
    draw_tag(tile, sample.name, (0, 0), (32, 32, 32), 0.5)
    return tile
