"""Finds the image that an annotation is about."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from roadmark.core.errors import first_few
from roadmark.core.taxonomy import tidy
from roadmark.datasets.samples import Sample
from roadmark.io.files import PathLike, existing_folder, list_files
from roadmark.io.images import IMAGE_SUFFIXES


class ImageIndex:
    def __init__(self, images: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._folders: set[Path] = set()
        for image in images:
            self._folders.add(image.parent)
            self._by_name[name_key(image.stem)].append(image)
            self._by_name[name_key(image.name)].append(image)

    def has_stem(self, file: Path) -> bool:
        return name_key(file.stem) in self._by_name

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
        # Label Studio states the address that it showed the image from.
        for name in (stated.name, unquote(stated.name.partition("?")[0])):
            if image := self._nearest(name, annotation_file, stated.parent.parts, name):
                return image
        return None

    def _nearest(self, name: str, annotation_file: Path, folders: tuple[str, ...], stated: str) -> Path | None:
        def nearness(image: Path) -> tuple[int, ...]:
            return (
                shared_start(image.parent.parts, annotation_file.parent.parts),
                shared_start(image.parent.parts[::-1], folders[::-1]),
                name_key(image.name) == name_key(stated),
                name in (image.stem, image.name),
            )

        candidates = self._by_name.get(name_key(name), [])
        # Where images lie beside their annotations, one in another drive's folder is not meant.
        if annotation_file.parent in self._folders:
            candidates = [image for image in candidates if image.is_relative_to(annotation_file.parent)]
        if len(candidates) > 1:
            best = max(map(nearness, candidates))
            candidates = [image for image in candidates if nearness(image) == best]
        if len(candidates) > 1:
            raise ValueError(f"it could be about any of {first_few(candidates)}; rename one")
        return candidates[0] if candidates else None


class ImageFinder:
    """For annotations that were read by themselves: looks in a given folder, or else where images usually are."""

    def __init__(self, folder: PathLike | None) -> None:
        self._folder = None if folder is None else existing_folder(folder)
        self._index_near = cache(self._index)

    def find(self, sample: Sample) -> Path | None:
        if sample.image_file and os.path.isfile(sample.image_file):  # noqa: PTH113 - as above
            return sample.image_file
        file, stated = sample.annotation_file.absolute(), sample.annotation.image_path
        index = self._index_near(self._folder or file.parent)
        with suppress(ValueError):
            return index.by_stem(file.with_name(sample.source.name), stated) or index.by_stated_path(file, stated)
        return None

    def _index(self, folder: Path) -> ImageIndex:
        beside = Path(*("images" if part == "labels" else part for part in folder.parts))
        usual = {folder} if self._folder else {folder / "images", folder.parent / "images", *{beside} - {folder}}
        paths = {*folder.glob("*.*"), *(path for each in usual for path in list_files(each, []))}
        return ImageIndex(path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)


def name_key(name: str) -> str:
    """Equal for file names that Windows or macOS would take for the same."""
    return tidy(name).casefold()


def shared_start(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
