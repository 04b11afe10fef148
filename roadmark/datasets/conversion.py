"""Writes a dataset in another annotation format, in CeyMo's folder layout."""

import logging
import posixpath
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from os.path import realpath
from pathlib import Path

import numpy as np
import shapely

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import ANY_CLASS, Annotation, Marking, box_around
from roadmark.core.polygons import area, shape_of, without_bridges
from roadmark.core.progress import map_collecting
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import format_named
from roadmark.datasets.formats.base import Detail, Format
from roadmark.datasets.formats.conventions import tags_of
from roadmark.datasets.loading import Dataset, Sample
from roadmark.io.files import PathLike, local_path, read_bytes
from roadmark.io.images import decode_frame, encode_png
from roadmark.io.outputs import OutputFolder

log = logging.getLogger(__name__)


def convert_dataset(dataset: Dataset, to: str, out: PathLike) -> list[str]:
    """Writes the annotations as `labelme`, `coco`, `mask`, `cvat`, `voc` or `yolo`, with copies of the images.

    Returns the problems: the files that were left out, each with the cause.
    """
    form, problems = format_named(to), list(dataset.problems)
    names = {_annotation_name(form, split, sample) for split, samples in dataset.splits.items() for sample in samples}
    top_files = form.top_files(dataset.splits, dataset.taxonomy)
    if form.encode_boxes and all(m.is_box or m.ignored for s in dataset.samples() for m in s.annotation.markings):
        form = replace(form, encode=form.encode_boxes)
    output = OutputFolder(local_path(out), f"convert-{to}")
    written: list[Annotation] = []
    with output.replacing(sorted({*names, *top_files}), problems):
        earlier = list(output.earlier_results())
        _refuse_own_input(dataset, output.folder, earlier)
        for split, samples in dataset.splits.items():
            convert = partial(_convert_sample, output, form, dataset.taxonomy, split)
            done = dict(map_collecting(convert, samples, f"Converting {split}", problems))
            annotations = list(done.values())
            files = form.side_files(annotations, dataset.taxonomy)
            if not form.has_file_per_image:
                files[form.file] = form.encode(annotations, dataset.taxonomy)
            # An earlier file still means the same only beside the same palette, or the like.
            elif _all_held(output.folder / split, files) and _all_held(output.folder, top_files):
                output.keep(_results_of_failures(earlier, split, problems, done))
            for name, content in files.items():
                output.write(f"{split}/{name}", content)
            written += annotations
        for name, content in top_files.items():
            output.write(name, content)
        if not written:
            output.cancel()
    if dropped := sum(len(m.polygon) < 3 for sample in dataset.samples() for m in sample.annotation.markings):
        log.warning("Dropped, having fewer than three points: %d polygons", dropped)
    lost = Counter(detail for annotation in written for detail in form.cannot_hold if _HAS[detail](annotation))
    if lost:
        listed = "; ".join(f"{detail} ({count} of {len(written)} images)" for detail, count in lost.items())
        log.warning("Not kept, since the format %s cannot hold them: %s", to, listed)
    return problems


def _annotation_name(form: Format, split: str, sample: Sample) -> str:
    return f"{split}/{form.file.format(name=sample.name)}"


def _refuse_own_input(dataset: Dataset, out: Path, earlier: list[str]) -> None:
    """Earlier results are replaced, which harms none of the images that stay where they are."""
    inputs = {realpath(sample.annotation_file) for sample in dataset.samples()}
    for split, samples in dataset.splits.items():
        places = {realpath(s.source): realpath(out / split / f"images/{s.name}{s.source.suffix}") for s in samples}
        inputs |= {source for source, target in places.items() if source != target}
    if any(realpath(out / name) in inputs for name in earlier):
        raise RoadmarkError(f"{out}: this would replace the files that it reads; choose another folder")


def _all_held(folder: Path, files: dict[str, bytes]) -> bool:
    return all((folder / name).is_file() and read_bytes(folder / name) == content for name, content in files.items())


def _results_of_failures(earlier: list[str], split: str, problems: list[str], done: Collection[str]) -> list[str]:
    """A problem starts with the name of its file, which has the stem of its results."""
    failed = {Path(problem.partition(": ")[0]).stem for problem in problems} - {Path(name).name for name in done}
    return [name for name in earlier if name.startswith(f"{split}/") and Path(name).stem in failed]


def _convert_sample(
    output: OutputFolder, form: Format, taxonomy: Taxonomy, split: str, sample: Sample
) -> tuple[str, Annotation]:
    image, frame = sample.read_image(at_least=(1, 1))
    if sample.image_file:
        suffix = sample.image_file.suffix
    elif frame.portable_format == "jpeg":
        suffix = ".jpg"
    else:
        image, suffix = encode_png(decode_frame(image).pixels), ".png"
    name, image_name = _annotation_name(form, split, sample), f"{split}/images/{sample.name}{suffix}"
    annotation = replace(
        sample.annotation,
        markings=[marking for marking in sample.annotation.markings if len(marking.polygon) >= 3],
        size=frame.size,
        image_path=posixpath.relpath(image_name, posixpath.dirname(name)),
    )
    if form.has_file_per_image:
        with naming(sample.annotation_file):
            output.write(name, form.encode([annotation], taxonomy))
    output.write(image_name, image)
    return sample.name, annotation


def _any_marking(test: Callable[[Marking], object]) -> Callable[[Annotation], bool]:
    return lambda annotation: any(map(test, annotation.markings))


def _any_touch(annotation: Annotation) -> bool:
    shapes = [shape_of(marking.polygon) for marking in annotation.markings]
    first, second = shapely.STRtree(shapes).query(np.array(shapes, object), "dwithin", distance=1)
    return bool((first != second).any())


_HAS: dict[Detail, Callable[[Annotation], bool]] = {
    Detail.OUTLINE: _any_marking(lambda m: area(m.polygon) < 0.999 * area(box_around(m.polygon))),
    Detail.HOLE: _any_marking(lambda m: len(without_bridges(m.polygon)) > 1),
    Detail.SEPARATION: _any_touch,
    Detail.IGNORED: _any_marking(lambda m: m.ignored),
    Detail.IGNORED_CLASS: _any_marking(lambda m: m.ignored and m.label != ANY_CLASS),
    Detail.ID: _any_marking(lambda m: m.group is not None),
    Detail.FLAGS: _any_marking(lambda m: any(m.attributes.values())),
    Detail.SCORE: _any_marking(lambda m: m.score is not None),
    Detail.IMAGE_TAGS: lambda annotation: bool(tags_of(annotation)),
    Detail.LINES: lambda annotation: bool(annotation.lines),
}
