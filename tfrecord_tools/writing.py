"""Writes a dataset as sharded TFRecords."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from roadmark.core.datasets import Dataset, Sample
from roadmark.core.errors import WriteError
from roadmark.core.files import PathLike, local_path
from roadmark.core.images import decode_frame, encode_jpeg
from roadmark.core.outputs import OutputFolder
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.progress import map_collecting
from roadmark.core.tensorflow import tf
from roadmark.tfrecord_tools.examples import encode_example
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, encode_label_map

log = logging.getLogger(__name__)

IMAGES_PER_SHARD = 250


@dataclass
class RecordsSummary:
    folder: Path
    images: dict[str, int] = field(default_factory=dict)  # by split
    dropped_shapes: int = 0  # without area, or outside their image
    problems: list[str] = field(default_factory=list)  # files that were left out, with the cause


def write_records(dataset: Dataset, out: PathLike) -> RecordsSummary:
    """Writes `<split>.record-*-of-*` for every split, and `label_map.pbtxt`."""
    summary = RecordsSummary(local_path(out), problems=list(dataset.problems))
    # Any other shard here would be read along with the new ones.
    claimed = [LABEL_MAP_FILE, *(path.name for path in summary.folder.glob("[!.]*.record*"))]
    with OutputFolder(summary.folder, "records").replacing(claimed) as output:
        first_id = 1
        for split, samples in dataset.splits.items():
            _write_shards(_encode_split(dataset, split, first_id, summary), split, output)
            first_id += len(samples)
        output.write(LABEL_MAP_FILE, encode_label_map(dataset.classes))
    if summary.dropped_shapes:
        log.warning("Dropped, having no area inside their image: %d shapes", summary.dropped_shapes)
    return summary


def _write_shards(examples: Iterator[bytes], split: str, output: OutputFolder) -> None:
    # Bad images are left out, so the number of shards is known only at the end.
    shards: list[Path] = []
    try:
        for first in examples:
            shards.append(output.staged_path(f"{split}.record-{len(shards):05d}"))
            with tf.io.TFRecordWriter(str(shards[-1].absolute())) as writer:
                for example in chain([first], islice(examples, IMAGES_PER_SHARD - 1)):
                    writer.write(example)
    except tf.errors.OpError as error:
        cause = error.message.rpartition("; ")[2]
        raise WriteError(f"{output.folder / shards[-1].name}: cannot be written ({cause})") from error
    for shard in shards:
        shard.rename(f"{shard}-of-{len(shards):05d}")


def _encode_split(dataset: Dataset, split: str, first_id: int, summary: RecordsSummary) -> Iterator[bytes]:
    def encode(numbered: tuple[int, Sample]) -> tuple[bytes, int]:
        source_id, sample = numbered
        # The smallest decode proves that the image is whole.
        image, frame = sample.read_image(at_least=(1, 1))
        image_format = frame.portable_format
        if image_format is None:  # TensorFlow would read it sideways, or not at all
            image, image_format = encode_jpeg(decode_frame(image).pixels, quality=97), "jpeg"
        markings, dropped = clip_markings(sample.annotation.markings, frame_region(frame.size))
        file_name = sample.name + (sample.image_file.suffix if sample.image_file else f".{image_format}")
        annotation = replace(sample.annotation, markings=markings, image_path=file_name)
        return encode_example(image, image_format, frame.size, annotation, dataset.classes, source_id), dropped

    summary.images[split] = 0
    numbered = list(enumerate(dataset.splits[split], first_id))
    for example, dropped in map_collecting(encode, numbered, f"Writing {split}", summary.problems):
        summary.images[split] += 1
        summary.dropped_shapes += dropped
        yield example
