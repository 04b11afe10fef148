"""Recognises a dataset's folders: which files belong to which split, and which image to which annotation."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from roadmark.core.classes import tidy
from roadmark.core.errors import first_few
from roadmark.core.files import list_files
from roadmark.core.formats.colour_mask import PALETTE_FILE
from roadmark.core.images import IMAGE_SUFFIXES

TRAINING_SPLIT = "train"
VALIDATION_SPLIT = "val"
_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAINING_SPLIT),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval"], VALIDATION_SPLIT),
    **dict.fromkeys(["test", "testing"], "test"),
}
_MASK_FOLDERS = {"mask_annotations", "masks", "segmentationclass"}
_KIND_FOLDERS = {"images", "jpegimages", "annotations", "labels", "polygon_annotations", "bbox_annotations"}


@dataclass
class SplitFiles:
    images: list[Path] = field(default_factory=list)
    json: list[Path] = field(default_factory=list)
    xml: list[Path] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    palette: Path | None = None


def split_named(name: str) -> str | None:
    """`train`, `val` or `test` for names such as `Valid` and `train2017`."""
    return _SPLIT_NAMES.get(re.sub(r"(?<=[a-z])20\d\d$", "", name.casefold()))


def split_named_within(name: str) -> str | None:
    """The split in a name such as `instances_val2017` or `train.record`."""
    return next(filter(None, map(split_named, re.split(r"[\W_]+", name))), None)


def find_splits(root: Path) -> dict[str, SplitFiles]:
    """Sorts every file below `root` into a split. Without split folders, all is one split."""
    paths = list_files(root)
    folders = {
        parent: [name.casefold() for name in parent.relative_to(root).parts]
        for parent in {path.parent for path in paths}
    }
    default = split_named(root.resolve().name) or TRAINING_SPLIT
    has_split_folders = any(names and split_named(names[0]) for names in folders.values())

    def split_of(names: list[str]) -> str:
        if named := next(filter(None, map(split_named, names)), None):
            return named
        # A folder such as `night/` beside `train/` is a split of its own.
        if has_split_folders and names and names[0] not in _KIND_FOLDERS | _MASK_FOLDERS:
            return names[0]
        return default

    splits_by_folder = {parent: split_of(names) for parent, names in folders.items()}
    splits: dict[str, SplitFiles] = defaultdict(SplitFiles)
    for path in paths:
        files, suffix = splits[splits_by_folder[path.parent]], path.suffix.lower()
        if suffix == ".png" and _MASK_FOLDERS.intersection(folders[path.parent]):
            files.masks.append(path)
        elif suffix in IMAGE_SUFFIXES:
            files.images.append(path)
        elif suffix == ".json":
            files.json.append(path)
        elif suffix == ".xml":
            files.xml.append(path)
        elif path.name == PALETTE_FILE:
            files.palette = path
    return dict(splits)


class ImageIndex:
    """Finds the image that an annotation is about."""

    def __init__(self, images: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for image in images:
            self._by_name[_key(image.stem)].append(image)
            self._by_name[_key(image.name)].append(image)

    def by_stem(self, annotation_file: Path, stated_path: str = "") -> Path | None:
        """The image with the annotation file's stem. The stated path only settles a tie."""
        stated = PureWindowsPath(stated_path).name
        return self._nearest(annotation_file.stem, annotation_file, annotation_file.parent.parts, stated)

    def by_stated_path(self, annotation_file: Path, stated_path: str) -> Path | None:
        stated = PureWindowsPath(stated_path)  # takes both kinds of slash
        if stated.suffix.lower() in IMAGE_SUFFIXES and not stated_path.startswith(("\\\\", "//")):
            path = Path(os.path.normpath(annotation_file.parent / stated.as_posix()))
            if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it takes a name that is too long
                return path
        return self._nearest(stated.name, annotation_file, stated.parent.parts, stated.name)

    def _nearest(self, name: str, annotation_file: Path, folders: tuple[str, ...], stated: str) -> Path | None:
        def nearness(image: Path) -> tuple[int, ...]:
            return (
                _shared_start(image.parent.parts, annotation_file.parent.parts),
                _shared_start(image.parent.parts[::-1], folders[::-1]),
                _key(image.name) == _key(stated),
                name in (image.stem, image.name),
            )

        candidates = self._by_name.get(_key(name), [])
        if len(candidates) > 1:
            best = max(map(nearness, candidates))
            candidates = [image for image in candidates if nearness(image) == best]
        if len(candidates) > 1:
            raise ValueError(f"it could be about any of {first_few(candidates)}; rename one")
        return candidates[0] if candidates else None


def _key(name: str) -> str:
    return tidy(name).casefold()


def _shared_start(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
