"""Opens whatever holds labelled images as a dataset: annotation files, or else records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from roadmark.core.errors import NoLabelsError, RoadmarkError, naming
from roadmark.core.progress import progress
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import RECORDS
from roadmark.datasets.image_index import shared_start
from roadmark.datasets.loading import Dataset, finish_dataset, load_annotation_files
from roadmark.datasets.reading import name_within
from roadmark.datasets.samples import Sample
from roadmark.datasets.splits import TRAINING_SPLIT, furthest_from_training, split_named_within, splits_of_folders
from roadmark.io.files import PathLike, list_files, local_path
from roadmark.io.images import decode_frame, encode_jpeg, stored_size_and_turn
from roadmark.io.spool import Reread
from roadmark.tfrecord_tools.examples import Example, Outlines
from roadmark.tfrecord_tools.label_maps import LabelMap, read_label_map
from roadmark.tfrecord_tools.reading import find_shards, is_record_file
from roadmark.tfrecord_tools.record_files import read_record_files

_PNG = b"\x89PNG"


def load_dataset(
    path: PathLike,
    classes: Taxonomy | Sequence[str] | None = None,
    renames: Mapping[str, str] | None = None,
    annotation_format: str | None = None,
) -> Dataset:
    """Reads a dataset's annotations and pairs them with its images.

    Args:
        path: A folder, YOLO's `data.yaml`, or a record file.
        classes: The class list. By default it comes from the data.
        renames: Old label to new label; an empty new one drops those markings.
        annotation_format: `labelme`, `coco`, `mask`, `cvat`, `voc`, `yolo` or `records`. By default, the first
            that labels most images.
    """
    if annotation_format != RECORDS and not is_record_file(root := local_path(path)):
        try:
            return load_annotation_files(root, classes, renames, annotation_format)
        except NoLabelsError:
            if annotation_format or not holds_records(root):
                raise
    names = classes.names if isinstance(classes, Taxonomy) else classes or ()
    dataset, listed = read_record_splits(local_path(path), names)
    return finish_dataset(dataset, classes, renames, listed)


def holds_records(path: Path) -> bool:
    return any(map(is_record_file, [path, *list_files(path, [])]))


def read_record_splits(root: Path, classes: Sequence[str], in_frame: bool = False) -> tuple[Dataset, Sequence[str]]:
    """The samples, and the classes of the records' label map.

    Args:
        classes: For records that have neither names nor a label map.
        in_frame: Of a bird's-eye record, give the annotation of the camera's frame, and no image.
    """
    files = list_files(root) if root.is_dir() else [root, *root.parent.glob("[!.]*.pbtxt")]
    if not (shards := find_shards([str(path) for path in files if is_record_file(path)])):
        raise NoLabelsError(f"{root}: holds no records")
    dataset, listed = Dataset(root), dict[str, None]()
    by_folder = splits_of_folders(root if root.is_dir() else root.parent, {shard.parent for shard in shards})
    named = {
        shard: furthest_from_training([by_folder[shard.parent], split_named_within(shard.name)]) for shard in shards
    }
    for shard, split in named.items():
        # As with folders, what lies beside the training records may be a test set.
        split = split or (shard.name.partition(".")[0] if TRAINING_SPLIT in named.values() else TRAINING_SPLIT)
        label_map = _label_map_near(shard, files) or (LabelMap(dict(enumerate(classes, 1))) if classes else None)
        listed |= dict.fromkeys(label_map.values() if label_map else ())
        try:
            for _, number, serialized, reread in progress(read_record_files([shard]), "Reading records"):
                with naming(f"{shard}: record {number}"):
                    (example := Example(serialized)).require_known_version(shard)
                    if not example.is_mirrored_copy:
                        dataset.is_birds_eye |= example.origin is not None
                        sample = _sample(example, shard, number, reread, label_map, in_frame)
                        dataset.splits.setdefault(split, []).append(sample)
        except RoadmarkError as error:
            dataset.problems.append(str(error))
    return dataset, list(listed)


def _label_map_near(shard: Path, files: Sequence[Path]) -> LabelMap | None:
    def nearness(path: Path) -> tuple[int, bool]:
        return shared_start(path.parts, shard.parts), "label" in path.name.lower()

    maps = [path for path in files if path.suffix == ".pbtxt" and path.name != "graph.pbtxt"]
    return read_label_map(max(maps, key=nearness)) if maps else None


def _sample(
    example: Example, shard: Path, number: int, reread: Reread, label_map: LabelMap | None, in_frame: bool
) -> Sample:
    size, turn = stored_size_and_turn(example.image)
    image = name_within(shard, example.file_name or f"{shard.name.partition('.')[0]}_{number}")
    image = image.with_suffix(".png" if example.image.startswith(_PNG) and turn == 1 else ".jpg")
    if in_frame and (origin := example.origin):
        return Sample(image, shard, origin.annotation)
    annotation = example.annotation(size, label_map, Outlines.WANTED)
    # In records, every object has a number, but only parts need to share one.
    groups = [marking.group for marking in annotation.markings]
    markings = [m if groups.count(m.group) > 1 else replace(m, group=None) for m in annotation.markings]
    return Sample(image, shard, replace(annotation, markings=markings), unpack=partial(_image_of, reread, turn))


def _image_of(reread: Reread, turn: int) -> bytes:
    """Labels in records are for the pixels as they are stored, so a turn in the image's EXIF tag must go."""
    image = Example(reread()).image
    return image if turn == 1 else encode_jpeg(decode_frame(image, as_stored=True).pixels, 95)
