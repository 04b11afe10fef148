"""Recognises a dataset's folders: which files belong to which split, and which image to which annotation."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from roadmark.core.errors import first_few
from roadmark.core.taxonomy import tidy
from roadmark.datasets.formats.colour_mask import PALETTE_FILE
from roadmark.io.files import list_files
from roadmark.io.images import IMAGE_SUFFIXES
from roadmark.io.outputs import listed_results
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

TRAINING_SPLIT = "train"
VALIDATION_SPLIT = "val"
_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAINING_SPLIT),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval"], VALIDATION_SPLIT),
    **dict.fromkeys(["test", "testing"], "test"),
}
_MASK_FOLDERS = {"mask_annotations", "masks", "segmentationclass"}
_INSTANCE_MASK_FOLDER = "segmentationobject"
_KIND_FOLDERS = {"images", "jpegimages", "annotations", "labels", "polygon_annotations", "bbox_annotations"}


@dataclass
class SplitFiles:
    images: list[Path] = field(default_factory=list)
    json: list[Path] = field(default_factory=list)
    xml: list[Path] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    palette: Path | None = None
    unsorted: set[Path] = field(default_factory=set)  # files that are here only for lying in no split's folder


def split_named(name: str) -> str | None:
    """`train`, `val` or `test` for names such as `Valid`, `train2017` and `test_set`."""
    return _SPLIT_NAMES.get(re.sub(r"(?<=[a-z])[ _-]?(20\d\d|set|data|images|split)$", "", name.casefold()))


def split_named_within(name: str) -> str | None:
    """The split in a name such as `instances_val2017` or `train.record`."""
    return next(filter(None, map(split_named, re.split(r"[\W_]+", name))), None)


def apart_from_kind(path: Path) -> tuple[str, ...]:
    """The same for `Annotations/a.xml` and `SegmentationClass/a.png`, but not for another folder's `a`."""
    return tuple(part for part in path.with_suffix("").parts if part.casefold() not in _KIND_FOLDERS | _MASK_FOLDERS)


def find_splits(root: Path) -> dict[str, SplitFiles]:
    """Sorts every file below `root` into a split. Without split folders, all is one split."""
    paths = _without_own_results(root, list_files(root))
    listed = _listed_splits(paths)
    folders = {
        parent: [name.casefold() for name in parent.relative_to(root).parts]
        for parent in {path.parent for path in paths}
    }
    default = split_named(root.resolve().name) or TRAINING_SPLIT
    has_split_folders = any(names and split_named(names[0]) for names in folders.values())

    def split_of(names: list[str]) -> str | None:
        if named := next(filter(None, map(split_named, names)), None):
            return named
        # A folder such as `night/` beside `train/` is a split of its own.
        if has_split_folders and names and names[0] not in _KIND_FOLDERS | _MASK_FOLDERS:
            return names[0]
        return None

    splits_by_folder = {parent: split_of(names) for parent, names in folders.items()}
    palettes: dict[str | None, Path] = {}
    splits: dict[str, SplitFiles] = defaultdict(SplitFiles)
    for path in paths:
        split = splits_by_folder[path.parent] or listed.get(path.stem)
        files, suffix = splits[split or default], path.suffix.lower()
        if split is None:
            files.unsorted.add(path)
        if _INSTANCE_MASK_FOLDER in folders[path.parent]:
            continue
        if suffix == ".png" and _MASK_FOLDERS.intersection(folders[path.parent]):
            files.masks.append(path)
        elif suffix in IMAGE_SUFFIXES:
            files.images.append(path)
        elif suffix == ".json":
            files.json.append(path)
        elif suffix == ".xml":
            files.xml.append(path)
        elif path.name == PALETTE_FILE:
            palettes[split] = path
    for name, files in splits.items():
        files.palette = palettes.get(name, palettes.get(None))
    return dict(splits)


def _without_own_results(root: Path, paths: list[Path]) -> list[Path]:
    """Predictions, overlays and converted copies that were written into a dataset are no part of it."""
    folders = {
        up for parent in {path.parent for path in paths} for up in (parent, *parent.parents) if root in up.parents
    }
    results = {path for folder in folders for path in listed_results(folder, "*") - listed_results(folder, "render")}
    copies = {path for folder in folders for path in listed_results(folder, "convert-*")}
    if not any(path.suffix.lower() in IMAGE_SUFFIXES for path in set(paths) - results):
        results -= copies  # a converted copy is all that there is
    if passed_over := [path for path in paths if path in results]:
        log.info("Passed over, as roadmark's own results: %s", first_few(passed_over))
    return [path for path in paths if path not in results]


def _listed_splits(paths: list[Path]) -> dict[str, str]:
    """Each stem's split, from Pascal VOC's `ImageSets/Main/train.txt` and the like."""
    return {
        line.strip(): split
        for path in paths
        if path.suffix == ".txt" and path.parent.parent.name == "ImageSets" and (split := split_named(path.stem))
        for line in read_text(path).splitlines()
    }


class ImageIndex:
    """Finds the image that an annotation is about."""

    def __init__(self, images: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._folders: set[Path] = set()
        for image in images:
            self._folders.add(image.parent)
            self._by_name[_key(image.stem)].append(image)
            self._by_name[_key(image.name)].append(image)

    def has_stem(self, file: Path) -> bool:
        return _key(file.stem) in self._by_name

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
        # Where images lie beside their annotations, one in another drive's folder is not meant.
        if annotation_file.parent in self._folders:
            candidates = [image for image in candidates if image.is_relative_to(annotation_file.parent)]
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
