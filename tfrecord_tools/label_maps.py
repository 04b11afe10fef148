"""Label maps: `label_map.pbtxt` files, YOLO's `data.yaml`, or plain lists of names."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from google.protobuf import text_format

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats.yolo_settings import YAML_SUFFIXES, Settings, read_settings
from roadmark.io.files import MAX_SETTINGS_BYTES, TOO_DEEP, PathLike, local_path
from roadmark.io.text import read_text
from roadmark.tfrecord_tools import label_map_pb2
from roadmark.tfrecord_tools.label_map_pb2 import LabelMapItem

LABEL_MAP_FILE = "label_map.pbtxt"
_MAX_ID = 100_000
_CODE = re.compile("/[mg]/")


class LabelMap(dict[int, str]):
    """Class names by id, in the order of the ids."""

    def __init__(self, names: Mapping[int, str], other_names: Mapping[str, int] | None = None) -> None:
        """`other_names` are what records may call the classes too, such as each one's `display_name`."""
        self.taxonomy = Taxonomy.declared(names[class_id] for class_id in sorted(names))
        super().__init__(zip(sorted(names), self.taxonomy.names, strict=True))
        self._other_names = {name: self[class_id] for name, class_id in (other_names or {}).items()}

    def name_of(self, text: str) -> str:
        return self._other_names.get(text) or self.taxonomy.name_of(text)


def read_label_map(path: PathLike) -> LabelMap:
    """A `background` with id 0 is no class."""
    try:
        items = _items_in(local_path(path))
    except text_format.ParseError as error:
        raise RoadmarkError(f"{path}: not a valid label map ({error})") from error
    except RecursionError as error:
        raise RoadmarkError(f"{path}: {TOO_DEEP}") from error
    items = [item for item in items if item.id or not _is_background(item.name, item.display_name)]
    names: dict[int, str] = {}
    with naming(path):
        for item in items:
            # COCO's label maps have codes such as /m/01g317 for names.
            name = (_CODE.match(item.name) and item.display_name) or item.name or item.display_name
            if not name.strip() or not item.HasField("id") or not 0 <= item.id <= _MAX_ID:
                raise ValueError(f"every item needs a name and an id from 0 to {_MAX_ID:,}")
            if names.setdefault(item.id, name) != name:
                raise ValueError(f"{names[item.id]!r} and {name!r} both have id {item.id}")
        if not names:
            raise ValueError("the label map lists no class")
        # A text that is one class's name and another's display name means the higher id to the API.
        spellings = sorted((item.id, text) for item in items for text in (item.name, item.display_name) if text)
        return LabelMap(names, {text: class_id for class_id, text in spellings})


def _is_background(*names: str) -> bool:
    return any(name.strip("_ ").casefold() == "background" for name in names)


def _items_in(path: Path) -> Sequence[LabelMapItem]:
    text, suffix = read_text(path, MAX_SETTINGS_BYTES), path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        names_by_index = (read_settings(path) or Settings()).names
        return [LabelMapItem(name=name, id=index + 1) for index, name in names_by_index.items()]
    if suffix in (".txt", ".names") and "{" not in text:  # a name on each line, perhaps with CVAT's colour
        names = [line.partition(":")[0].strip() for line in text.splitlines() if not line.startswith("#")]
        names = [name for name in names if name.strip("_").casefold() not in ("", "background", "ignore")]
        return [LabelMapItem(name=name, id=class_id) for class_id, name in enumerate(names, 1)]
    # Fields for keypoints and the like say nothing about the classes.
    return text_format.Parse(text, label_map_pb2.LabelMap(), allow_unknown_field=True).item


def classes_by_id(label_map: Mapping[int, str], count: int = 0) -> tuple[str, ...]:
    """The classes of a model of the original API, which has one for every id from 1. Unnamed ones go by their id."""
    return tuple(label_map.get(class_id, str(class_id)) for class_id in range(1, max([count, *label_map]) + 1))


def encode_label_map(classes: Sequence[str]) -> bytes:
    items = [LabelMapItem(name=name, id=class_id) for class_id, name in enumerate(classes, 1)]
    return text_format.MessageToString(label_map_pb2.LabelMap(item=items), as_utf8=True).encode()
