"""Writes a dataset in another annotation format, in CeyMo's folder layout."""

import logging
import posixpath
from dataclasses import replace
from functools import partial
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Annotation, Size
from roadmark.core.progress import map_collecting
from roadmark.datasets.formats import coco, colour_mask, labelme, voc
from roadmark.datasets.loading import Dataset, Sample
from roadmark.io.files import PathLike, json_bytes, local_path, read_bytes
from roadmark.io.images import decode_frame, encode_png
from roadmark.io.outputs import OutputFolder

log = logging.getLogger(__name__)

_FILES = {
    "labelme": "{split}/polygon_annotations/{name}.json",
    "voc": "{split}/bbox_annotations/{name}.xml",
    "mask": "{split}/mask_annotations/{name}.png",
    "coco": "{split}/annotations.json",
}


def convert_dataset(dataset: Dataset, to: str, out: PathLike) -> list[str]:
    """Writes the annotations as `labelme`, `voc`, `mask` or `coco`, with copies of the images.

    Returns the problems: the files that were left out, each with the cause.
    """
    if to not in _FILES:
        raise RoadmarkError(f"unknown format {to!r}; the known ones are {', '.join(_FILES)}")
    problems = list(dataset.problems)
    names = {_FILES[to].format(split=split, name=s.name) for split, samples in dataset.splits.items() for s in samples}
    output = OutputFolder(local_path(out), f"convert-{to}")
    with output.replacing(sorted(names)):
        earlier = {(output.folder / name).resolve() for name in output.earlier_results()}
        inputs = {path.resolve() for s in dataset.samples() for path in (s.image_file, s.annotation_file) if path}
        if earlier & inputs:
            raise RoadmarkError(f"{output.folder}: this would replace the files that it reads; choose another folder")
        for split, samples in dataset.splits.items():
            convert = partial(_convert_sample, output, earlier, dataset, split, to)
            annotations = list(map_collecting(convert, samples, f"Converting {split}", problems))
            if to == "coco":
                output.write(_FILES[to].format(split=split), json_bytes(coco.document_of(annotations, dataset.classes)))
            elif to == "mask":
                palette = colour_mask.encode_palette(dataset.taxonomy.colours)
                output.write(f"{split}/mask_annotations/{colour_mask.PALETTE_FILE}", palette)
    if dropped := sum(len(m.polygon) < 3 for sample in dataset.samples() for m in sample.annotation.markings):
        log.warning("Dropped, having fewer than three points: %d polygons", dropped)
    return problems


def _convert_sample(
    output: OutputFolder, earlier: set[Path], dataset: Dataset, split: str, to: str, sample: Sample
) -> Annotation:
    image, frame = sample.read_image(at_least=(1, 1))
    if sample.image_file:
        suffix = sample.image_file.suffix
    elif frame.portable_format == "jpeg":
        suffix = ".jpg"
    else:
        image, suffix = encode_png(decode_frame(image).pixels), ".png"
    image_name, name = (
        f"{split}/images/{sample.name}{suffix}",
        _FILES[to].format(split=split, name=sample.name),
    )
    annotation = replace(
        sample.annotation,
        markings=[marking for marking in sample.annotation.markings if len(marking.polygon) >= 3],
        size=frame.size,
        image_path=posixpath.relpath(image_name, posixpath.dirname(name)),
    )
    if to != "coco":
        with naming(sample.annotation_file):
            output.write(name, _encode(annotation, frame.size, to, dataset))
    # Another format's run may have put the same image here already.
    if (path := (output.folder / image_name).resolve()) in earlier or not path.is_file() or read_bytes(path) != image:
        output.write(image_name, image)
    return annotation


def _encode(annotation: Annotation, size: Size, to: str, dataset: Dataset) -> bytes:
    if to == "labelme":
        return json_bytes(labelme.document_of(annotation), indent=1)
    if to == "voc":
        return voc.encode(annotation)
    return colour_mask.encode(annotation.markings, size, dataset.taxonomy.colours)
