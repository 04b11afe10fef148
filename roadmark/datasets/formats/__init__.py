"""One module for each annotation format, which recognises, reads and writes it."""

from importlib import import_module
from typing import TYPE_CHECKING

from roadmark.core.errors import RoadmarkError

if TYPE_CHECKING:
    from roadmark.datasets.formats.base import Format

# Name and module, with the preferred one first. Modules load late, as the CLI lists the names at every start.
FORMATS = {
    "labelme": "labelme",
    "coco": "coco",
    "mask": "colour_mask",
    "cvat": "cvat",
    "voc": "voc",
    "yolo": "yolo",
}
RECORDS = "records"  # a dataset too, which `tfrecord_tools` reads and writes


def format_named(name: str) -> "Format":
    if name not in FORMATS:
        raise RoadmarkError(f"unknown format {name!r}; the known ones are {', '.join(FORMATS)}")
    found: Format = import_module(f"{__name__}.{FORMATS[name]}").FORMAT
    return found
