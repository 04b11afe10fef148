"""A dataset's files: which are images, which image an annotation is about, and which split each is in."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath, PureWindowsPath

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.datasets.formats import FORMATS, format_named
from roadmark.datasets.formats.yolo_settings import YAML_SUFFIXES, Settings, SettingsOfDataset, read_settings
from roadmark.datasets.image_index import ImageIndex, name_key, shared_start
from roadmark.datasets.splits import (
    TRAINING_SPLIT,
    UNLISTED_SPLIT,
    furthest_from_training,
    split_named,
    split_named_within,
    splits_of_folders,
)
from roadmark.io.files import existing_folder, list_files, require_present
from roadmark.io.images import IMAGE_SUFFIXES
from roadmark.io.outputs import without_own_results
from roadmark.io.result_lists import ResultList
from roadmark.io.text import read_text
from roadmark.io.video import VIDEO_SUFFIXES

log = logging.getLogger(__name__)

_KIND_FOLDERS = {"images", "jpegimages", "imgs", "img", "annotations", "labels", "imagesets"}
_YOLO_RUN = re.compile("(^|/)runs/(detect|segment|obb|pose|(train|val|predict)(-seg)?/exp[0-9]*)/")
_LIST_SUFFIXES = (".txt", ".lst", ".list", ".csv")


class DatasetFiles:
    def __init__(
        self,
        source: Path,
        problems: list[str],
        only_format: str | None = None,
        classes: Sequence[str] = (),
        *,
        may_lack_images: bool = False,
    ) -> None:
        """`source` is a folder or a `data.yaml`. `classes` are for YOLO labels that come without names."""
        given = _given_settings(source)
        root = _folder_of(given) if given else existing_folder(source)
        self.root, self.only_format = root, "yolo" if given else only_format
        self.may_lack_images = may_lack_images
        formats = [format_named(name) for name in FORMATS]
        paths = _without_own_results(root, _without_yolo_runs(root, list_files(root, problems)))
        self._kinds = _KIND_FOLDERS.union(*(each.folders for each in formats))
        parents = _parents(paths)
        self._folders = {up.parts: [name.casefold() for name in up.relative_to(root).parts] for up in parents}
        if may_lack_images:  # it may be the folder of masks itself
            self._folders[root.parts] = [root.resolve().name.casefold()]
        self._splits = {up.parts: split for up, split in splits_of_folders(root, parents, self._kinds).items()}
        claimed = {(each.suffix, folder) for each in formats for folder in each.folders}
        unwanted = {each.suffix for each in formats} - {format_named(self.only_format or "labelme").suffix}
        self.images: list[Path] = []
        self.others: list[Path] = []
        for path in paths:
            suffix = path.suffix.lower()
            if suffix in IMAGE_SUFFIXES and not any((suffix, name) in claimed for name in self.folders_of(path)):
                self.images.append(path)
            elif not self.only_format or suffix not in unwanted or suffix in _LIST_SUFFIXES:
                self.others.append(path)
        self.yolo = SettingsOfDataset(root, self.others, given, classes)
        self._others_by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.others:
            self._others_by_stem[path.stem].append(path)
        by_split: dict[str | None, list[Path]] = defaultdict(list)
        for image in self.images:
            by_split[self.split_of(image)].append(image)
        self._indexes = {split: ImageIndex(images) for split, images in by_split.items()}

    def folders_of(self, path: Path) -> list[str]:
        """The folders between the root and a file, in lower case."""
        return self._folders[path.parts[:-1]]

    def split_of(self, path: Path) -> str | None:
        """By its folders alone. A stated path may lead out of the dataset, to a folder of which nothing is known."""
        return self._splits.get(path.parts[:-1])

    def twins_of(self, path: Path) -> list[Path]:
        """`Annotations/a.xml` for `SegmentationClass/a.png`, but not another drive's `a`."""
        own = self._apart_from_kind(path)
        return [twin for twin in self._others_by_stem[path.stem] if twin != path and self._apart_from_kind(twin) == own]

    def nearest(self, name: str, path: Path) -> Path | None:
        """Of the files called `name`, the one that shares most of its way with `path`."""
        files = [file for file in self._others_by_stem[Path(name).stem] if file.name == name]
        return max(files, key=lambda file: (shared_start(file.parts, path.parts), -len(file.parts)), default=None)

    def has_image_named_like(self, path: Path) -> bool:
        return any(index.has_stem(path) for index in self._indexes_for(path, self.split_of(path)))

    def find_image(self, file: Path, stated_path: str = "", split: str | None = None, *, by_stem: bool) -> Path | None:
        """The image that an annotation `file` is about. It is looked for in `split` first."""
        indexes = self._indexes_for(file, split or self.split_of(file)) or [ImageIndex([])]
        for index in indexes:
            if image := (by_stem and index.by_stem(file, stated_path)) or index.by_stated_path(file, stated_path):
                return image
        return None

    def find_video(self, file: Path, stated_name: str) -> Path | None:
        """The one of that name, or of the annotation `file`'s, or else the only one beside it."""
        videos = [path for path in self.others if path.suffix.lower() in VIDEO_SUFFIXES]
        for stem in (PureWindowsPath(stated_name).stem, file.stem):
            if named := [path for path in videos if name_key(path.stem) == name_key(stem)]:
                return max(named, key=lambda path: shared_start(path.parts, file.parts))
        beside = [path for path in videos if path.parent == file.parent]
        return beside[0] if len(beside) == 1 and not stated_name else None

    def _indexes_for(self, file: Path, split: str | None) -> list[ImageIndex]:
        # Splits often number their images alike, so a file in one split's folder never borrows from another's.
        order = [split, None] if self.split_of(file) else [split, None, *self._indexes]
        return [self._indexes[each] for each in dict.fromkeys(order) if each in self._indexes]

    def _apart_from_kind(self, path: PurePath) -> tuple[str, ...]:
        return (*(part for part in path.parts[:-1] if part.casefold() not in self._kinds), path.stem)

    def listed_splits(self, images: Sequence[Path], places: Sequence[tuple[str, Path]] = ()) -> dict[Path, str]:
        """The images' splits by lists such as Pascal VOC's `ImageSets/Main/test.txt` or Darknet's `valid.txt`.

        `places` are further lists and folders, each with its split.
        """
        lists = {
            path: split
            for path in self.others
            if path.suffix.lower() in _LIST_SUFFIXES and not self.has_image_named_like(path)
            if (split := split_named_within(path.stem))
        } | {path: split for split, path in places if path.is_file()}
        by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in images if lists else ():
            by_stem[name_key(image.stem)].append(image)
        listed = _splits_by_folder(images, [(split, path) for split, path in places if path.is_dir()])
        with_training_list = set()
        for path, split in lists.items():
            for line in read_text(path).splitlines():
                for image in self._images_meant(line, by_stem, path, split):
                    listed[image] = furthest_from_training([split, listed.get(image)]) or split
                    if split_named(path.stem) == TRAINING_SPLIT or (TRAINING_SPLIT, path) in places:
                        with_training_list.add(image.parent)
        return {image: UNLISTED_SPLIT for image in images if image.parent in with_training_list} | listed

    def _images_meant(self, line: str, by_stem: Mapping[str, list[Path]], file: Path, split: str) -> list[Path]:
        for entry in _entries_in(line):
            if candidates := by_stem.get(name_key(entry.name)) or by_stem.get(name_key(entry.stem)):
                break
        else:
            return []
        stated_folders, stated_split = self._apart_from_kind(entry)[-2::-1], split_named(entry.parent.name)

        def fit(image: Path) -> tuple[int, ...]:
            shared_folders = shared_start(self._apart_from_kind(image)[-2::-1], stated_folders)
            return shared_folders, self.split_of(image) == split, shared_start(image.parts, file.parts)

        fits = {
            image: fit(image)
            for image in candidates
            if not stated_split or self.split_of(image) in (None, stated_split)
        }
        return [image for image in fits if fits[image] == max(fits.values())]


def _given_settings(source: Path) -> Settings | None:
    if source.suffix.lower() not in YAML_SUFFIXES or source.is_dir():
        return None
    if not (settings := read_settings(require_present(source), as_stated=True)):
        raise RoadmarkError(f"{source}: not a YOLO dataset's settings: it has no names")
    if not settings.splits:
        raise RoadmarkError(f"{source}: none of its train, val and test was found; put it at the top of its dataset")
    return settings


def _folder_of(settings: Settings) -> Path:
    """The one that holds all splits, with the labels beside their images."""
    tops = [_top_of_list(path) if path.is_file() else path.absolute() for _, path in settings.splits]
    top = Path(os.path.commonpath(tops))
    return next((up.parent for up in (top, *top.parents[:2]) if up.name.casefold() == "images"), top)


def _top_of_list(path: Path) -> Path:
    """Lists may lie in a folder of their own."""
    folder = path.absolute().parent
    return folder if any(each.is_dir() or each.suffix in IMAGE_SUFFIXES for each in folder.iterdir()) else folder.parent


def _splits_by_folder(images: Sequence[Path], places: Sequence[tuple[str, Path]]) -> dict[Path, str]:
    named = {path.resolve(): split for split, path in places}
    others = UNLISTED_SPLIT if TRAINING_SPLIT in named.values() else None
    by_parent = {
        parent: next((named[up] for up in (parent.resolve(), *parent.resolve().parents) if up in named), others)
        for parent in ({image.parent for image in images} if named else ())
    }
    return {image: split for image in images if (split := by_parent.get(image.parent))}


def _entries_in(line: str) -> Iterator[PureWindowsPath]:
    """What may name an image in a list's line: all of it, a cell with an image's suffix, or what precedes a label."""
    cells = [cell.strip(" \"'") for cell in re.split("[,;\t]", line)]
    named = [cell for cell in cells if PurePath(cell).suffix.lower() in IMAGE_SUFFIXES]
    starts = [cells[0].rpartition(" ")[0].strip(), cells[0].partition(" ")[0]]
    return map(PureWindowsPath, filter(None, [line.strip(), *named, *([] if named else cells[:1]), *starts]))


def _parents(paths: list[Path]) -> list[Path]:
    return [Path(*parts) for parts in {path.parts[:-1] for path in paths}]  # far faster than each `parent`


def _without_yolo_runs(root: Path, paths: list[Path]) -> list[Path]:
    """Ultralytics leaves its predictions where it is run, and they look just like labels."""
    depth = len(root.parts)
    kept = [path for path in paths if not ("runs" in path.parts and _YOLO_RUN.search("/".join(path.parts[depth:])))]
    if len(kept) < len(paths):
        log.info("Passed over, as the results of YOLO runs: %d files", len(paths) - len(kept))
    return kept


def _without_own_results(root: Path, paths: list[Path]) -> list[Path]:
    """Predictions, overlays and converted copies in a dataset's subfolders are no part of it until they are edited."""
    folders = {up for path in _parents(paths) for up in (path, *path.parents) if root in up.parents}
    listed = {folder / name for folder in folders for each in ResultList.all_in(folder) for name in each.files}
    if not listed:
        return paths
    results = listed - set(without_own_results(listed, keep_converted=False))
    if not any(path.suffix.lower() in IMAGE_SUFFIXES and path not in results for path in paths):
        results = listed - set(without_own_results(listed))  # a converted copy is all that there is
    if passed_over := [path for path in paths if path in results]:
        log.info("Passed over, as roadmark's own results: %s", first_few(passed_over))
    return [path for path in paths if path not in results]
