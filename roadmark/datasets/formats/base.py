"""What a format's module provides, and what it is given."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadmark.core.markings import Annotation
from roadmark.core.taxonomy import Taxonomy
from roadmark.io.text import read_json

if TYPE_CHECKING:
    from roadmark.datasets.discovery import DatasetFiles


class Detail(StrEnum):
    """What markings may have and a format may not hold, in the words of `convert`'s warning."""

    OUTLINE = "outlines, which become boxes"
    HOLE = "holes"
    SEPARATION = "borders between markings that touch or overlap"
    IGNORED = "ignored regions"
    IGNORED_CLASS = "classes of ignored regions"
    ID = "ids"
    FLAGS = "flags and attributes"
    SCORE = "scores"
    IMAGE_TAGS = "ids, flags and tags of images"
    LINES = "lane lines and stop lines that are polylines"


@dataclass(frozen=True)
class AnnotationFile:
    """A file of a dataset, as it is offered to each format."""

    path: Path
    dataset: "DatasetFiles"

    @cached_property
    def json(self) -> Any:
        """Parsed once, however many formats look at it."""
        return read_json(self.path)

    @property
    def is_parsed(self) -> bool:
        return "json" in vars(self)

    @property
    def is_named_after_an_image(self) -> bool:
        return self.dataset.has_image_named_like(self.path)


@dataclass(frozen=True)
class Format:
    """Each module has one, as `FORMAT`. Its functions raise `ValueError` for bad content."""

    file: str  # where `convert` writes within a split: with `{name}` a file for each image, else one for all
    recognises: Callable[[AnnotationFile], bool]  # asked only of files with the suffix of `file`
    read: Callable[[AnnotationFile], list[Annotation]]  # one for each image
    encode: Callable[[Sequence[Annotation], Taxonomy], bytes]  # the content of one `file`
    # Further files of a split, by name, such as a palette.
    side_files: Callable[[Sequence[Annotation], Taxonomy], dict[str, bytes]] = lambda annotations, taxonomy: {}
    top_files: Callable[[Collection[str], Taxonomy], dict[str, bytes]] = lambda splits, taxonomy: {}  # above splits
    encode_boxes: Callable[[Sequence[Annotation], Taxonomy], bytes] | None = None  # for a dataset with nothing else
    folders: tuple[str, ...] = ()  # in lower case; they are no splits, and its files in them are no images
    cannot_hold: tuple[Detail, ...] = ()  # `convert` says when these are lost

    @property
    def suffix(self) -> str:
        return Path(self.file).suffix

    @property
    def has_file_per_image(self) -> bool:
        return "{name}" in self.file
