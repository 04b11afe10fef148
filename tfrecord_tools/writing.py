"""Writes a dataset as sharded TFRecords."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.core.progress import map_collecting
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.loading import Dataset, Sample
from roadmark.datasets.splits import TRAINING_SPLIT
from roadmark.io.files import PathLike, local_path, writing
from roadmark.io.outputs import OutputFolder
from roadmark.ipt.calibration import calibrate
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.tfrecord_tools.examples import encode_example
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, encode_label_map
from roadmark.tfrecord_tools.preparation import mirrored_copy, prepare
from roadmark.tfrecord_tools.record_files import write_record_file

log = logging.getLogger(__name__)

IMAGES_PER_SHARD = 250
CAMERA_FILE = "views.json"  # for reference; each record carries its own view


@dataclass
class RecordsSummary:
    folder: Path
    images: dict[str, int] = field(default_factory=dict)  # by split
    dropped_shapes: int = 0  # without area, or outside their image or view
    problems: list[str] = field(default_factory=list)  # files that were left out, with the cause


def write_records(
    dataset: Dataset,
    out: PathLike,
    *,
    view: str | None = None,
    cameras: Sequence[Camera] = (),
    mirror: bool = False,
    strict: bool = False,
    other_files: Mapping[str, bytes] | None = None,
) -> RecordsSummary:
    """Writes `<split>.record-*-of-*` for every split, and `label_map.pbtxt`.

    Args:
        view: `raw`, or `ipt` for the bird's-eye view. By default `ipt` with `cameras`, and `raw` without.
        cameras: The views to use. Without them, `ipt` is calibrated on the training split.
        mirror: Add the paper's mirrored copies to the training split.
        strict: If a file cannot be used, raise and leave `out` as it was. By default it is named and left out.
        other_files: By name. They appear together with the records.
    """
    if view not in (None, "raw", "ipt") or (view == "raw" and cameras):
        raise RoadmarkError("the view is raw or ipt, and only ipt takes a camera file")
    dataset.require_camera_frames()
    if mirror and not dataset.taxonomy.mirror_images:
        raise RoadmarkError(f"{dataset.root}: none of its classes has a known mirror image, so none can be mirrored")
    summary = RecordsSummary(local_path(out), problems=list(dataset.problems))
    # Any other shard here would be read along with the new ones.
    claimed = [LABEL_MAP_FILE, *(path.name for path in summary.folder.glob("[!.]*.record*"))]
    with OutputFolder(summary.folder, "records").replacing(claimed, summary.problems) as output:
        if view == "ipt" and not cameras:
            calibrations = calibrate(dataset)
            log.info("%s", "\n".join(result.text() for result in calibrations))
            cameras = [result.camera for result in calibrations]
        source_ids = count(1, 2)  # the even ones are for mirrored copies
        for split, samples in dataset.splits.items():
            encode = partial(_encode, dataset.taxonomy, cameras, mirror and split == TRAINING_SPLIT)
            results = map_collecting(
                encode, list(zip(samples, source_ids, strict=False)), f"Writing {split}", summary.problems
            )
            _write_shards(_counted(results, split, summary), split, output)
        if summary.problems and (strict or not any(summary.images.values())):
            raise RoadmarkError("\n  ".join(["mend or remove these files first:", *summary.problems]))
        output.write(LABEL_MAP_FILE, encode_label_map(dataset.classes))
        for name, content in (other_files or {}).items():
            output.write(name, content)
        if cameras:
            output.write(CAMERA_FILE, encode_cameras(cameras))
    if summary.dropped_shapes:
        log.warning("Dropped, having no area inside their image or view: %d shapes", summary.dropped_shapes)
    return summary


def _write_shards(examples: Iterator[bytes], split: str, output: OutputFolder) -> None:
    # Bad images are left out, so the number of shards is known only at the end.
    shards: list[Path] = []
    for first in examples:
        shards.append(output.staged_path(f"{split}.record-{len(shards):05d}"))
        with writing(output.folder / shards[-1].name):
            write_record_file(shards[-1], chain([first], islice(examples, IMAGES_PER_SHARD - 1)))
    for shard in shards:
        shard.rename(f"{shard}-of-{len(shards):05d}")


def _encode(
    taxonomy: Taxonomy, cameras: Sequence[Camera], mirror: bool, numbered: tuple[Sample, int]
) -> tuple[list[bytes], int]:
    sample, source_id = numbered
    image = prepare(sample, cameras)
    images = filter(None, [image, mirrored_copy(image, taxonomy) if mirror else None])
    return [
        encode_example(each, taxonomy, number) for number, each in enumerate(images, source_id)
    ], image.dropped_shapes


def _counted(results: Iterator[tuple[list[bytes], int]], split: str, summary: RecordsSummary) -> Iterator[bytes]:
    summary.images[split] = 0
    for examples, dropped in results:
        summary.images[split] += len(examples)
        summary.dropped_shapes += dropped
        yield from examples
