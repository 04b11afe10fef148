"""What YOLO datasets keep beside their labels: the classes' names, and in `data.yaml` where each split is."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath

import yaml

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.datasets.image_index import shared_start
from roadmark.datasets.splits import TEST_SPLIT, TRAINING_SPLIT, VALIDATION_SPLIT, split_named_within
from roadmark.io.files import MAX_SETTINGS_BYTES, TOO_DEEP
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

YAML_SUFFIXES = (".yaml", ".yml")
NAME_LISTS = re.compile(r".+\.names|_darknet\.labels|(classes|class_names|labels|names)\.txt", re.IGNORECASE)
_SPLIT_KEYS = {"train": TRAINING_SPLIT, "val": VALIDATION_SPLIT, "valid": VALIDATION_SPLIT, "test": TEST_SPLIT}
_FOLDERS_UP = 2  # from labels/val to the dataset's top


@dataclass(frozen=True)
class Settings:
    file: Path | None = None
    names: Mapping[int, str] = field(default_factory=dict)  # without any, classes go by their numbers
    splits: Sequence[tuple[str, Path]] = ()  # folders of images, and files that list them
    has_keypoints: bool = False
    missing: Sequence[str] = ()  # paths of splits that were not found

    @cached_property
    def in_order(self) -> tuple[str, ...]:
        return tuple(self.names.values())

    def name_of(self, index: int) -> str:
        if self.names and index not in self.names:
            raise ValueError(f"class {index} is not among the {len(self.names)} of {self.file or 'the class list'}")
        return self.names.get(index, str(index))


def read_settings(path: Path, as_stated: bool = False) -> Settings | None:
    """None for YAML that is about something else. With `as_stated`, a path that exists beats one beside the file."""
    text = read_text(path, MAX_SETTINGS_BYTES)
    if path.suffix.lower() not in YAML_SUFFIXES:
        return Settings(path, {index: name.strip() for index, name in enumerate(text.splitlines()) if name.strip()})
    pasted = text.expandtabs(2).replace("\xa0", " ")  # as from a web page
    if not re.search(r"""\b(names|nc)["']?\s*:""", text):
        return None
    try:
        document = yaml.load(pasted, yaml.BaseLoader)  # all stays text: a class may be called `no`
    except yaml.YAMLError as error:
        raise RoadmarkError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    except RecursionError as error:
        raise RoadmarkError(f"{path}: {TOO_DEEP}") from error
    if not isinstance(document, dict) or not ("names" in document or {"nc", "train"} <= document.keys()):
        return None
    places = list(_splits_in(document, path, as_stated))
    splits, missing = (
        [(split, place) for split, _, place in places if place],
        [e for _, e, place in places if not place],
    )
    return Settings(path, _names_in(document, path), splits, "kpt_shape" in document, missing)


def _names_in(document: Mapping[str, object], path: Path) -> dict[int, str]:
    names = document.get("names", [])
    names = {str(index): name for index, name in enumerate(names)} if isinstance(names, list) else names
    if not isinstance(names, dict) or not all(
        re.fullmatch(r"\d{1,9}", key) and isinstance(name, str) and name.strip() for key, name in names.items()
    ):
        raise RoadmarkError(f"{path}: its names must be a list, or lines such as `0: arrow`")
    return {int(key): name.strip() for key, name in sorted(names.items(), key=lambda item: int(item[0]))}


def _splits_in(document: Mapping[str, object], path: Path, as_stated: bool) -> Iterator[tuple[str, str, Path | None]]:
    seen = set()
    for key, split in _SPLIT_KEYS.items():
        entries = document.get(key)
        for entry in entries if isinstance(entries, list) else [entries]:
            if isinstance(entry, str) and entry.strip() not in ("", "null", "~"):
                place = _found_here(PureWindowsPath(str(document.get("path", "")), entry), path.parent, as_stated)
                # Ultralytics needs a `val`, so a dataset without one names its training images again.
                if (place or entry) not in seen:
                    seen.add(place or entry)
                    yield split, entry, place


def _found_here(stated: PureWindowsPath, folder: Path, as_stated: bool) -> Path | None:
    """Paths are often those of another machine, so the longest end of one that exists beside the file will do."""
    ends = [stated.parts[start:] for start in range(bool(stated.anchor), len(stated.parts))]
    beside = [folder.joinpath(*end) for end in ends if ".." not in end]
    whole = [] if stated.drive.startswith("\\\\") else [folder / stated.as_posix()]
    # Unlike Path.exists, this takes a name that is too long.
    found = next(filter(os.path.exists, whole + beside if as_stated else beside + whole), None)
    return found and Path(os.path.normpath(found))


def encode_settings(splits: Collection[str], names: Sequence[str]) -> bytes:
    """With no `path`, Ultralytics starts from the file's own folder."""
    places = {split: f"{split}/images" for split in dict.fromkeys(_SPLIT_KEYS.values()) if split in splits}
    if TRAINING_SPLIT in places:
        places.setdefault(VALIDATION_SPLIT, places[TRAINING_SPLIT])
    return yaml.safe_dump(places | {"names": dict(enumerate(names))}, sort_keys=False, allow_unicode=True).encode()


def _among(paths: Iterable[Path]) -> list[Settings]:
    named = [path for path in paths if path.name.lower().endswith(YAML_SUFFIXES) or NAME_LISTS.fullmatch(path.name)]
    return [settings for path in named if (settings := read_settings(path))]


class SettingsOfDataset:
    """All such files in a dataset or just above it. They are read only once something needs them."""

    def __init__(self, root: Path, files: Sequence[Path], given: Settings | None, classes: Sequence[str]) -> None:
        """`given` overrules them. `classes` are for labels that have none."""
        self._root, self._files, self._given = root, files, given
        self._fallback = Settings(names=dict(enumerate(classes)))
        self._for_folder = cache(self._nearest)

    @cached_property
    def all(self) -> list[Settings]:
        found = [self._given] if self._given else _among(self._files) or _among(self._files_above())
        if not found and not self._fallback.names:
            log.warning("%s: has no data.yaml or classes.txt, so classes go by number; pass --label_map", self._root)
        for settings in (each for each in found if each.missing):
            log.warning("%s: these splits were not found: %s", settings.file, first_few(settings.missing))
        return found

    def _files_above(self) -> Iterator[Path]:
        """Only of a folder such as `test/labels`, which is a part of the dataset above it."""
        folder = self._root.resolve()
        for _ in range(_FOLDERS_UP):
            if not (split_named_within(folder.name) or folder.name.casefold() in ("labels", "images", "obj")):
                return
            yield from sorted((folder := folder.parent).glob("[!.]*.*"))

    def for_labels(self, path: Path) -> Settings:
        return self._for_folder(path.parent)

    def _nearest(self, folder: Path) -> Settings:
        def nearness(settings: Settings) -> tuple[int, ...]:
            assert settings.file
            own = settings.file.resolve().parent.parts
            kind = settings.file.suffix in YAML_SUFFIXES, settings.file.name == "obj.names"  # Darknet ships others
            return shared_start(own, folder.resolve().parts), -len(own), *kind

        if not (named := [each for each in self.all if each.names]):
            return self._fallback
        nearest = [each for each in named if nearness(each) == max(map(nearness, named))]
        if any(each.names != nearest[0].names for each in nearest):
            files = first_few([each.file for each in nearest])
            raise RoadmarkError(f"{files}: these name different classes; keep only the right one")
        return nearest[0]
