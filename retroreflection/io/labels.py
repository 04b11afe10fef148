"""Labelled luminance frames: in the folders of the paper's authors, or with labelme polygons."""

import io
import logging
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Size
from roadmark.core.masks import coverage
from roadmark.datasets.formats import labelme
from roadmark.datasets.formats.conventions import SPECK
from roadmark.datasets.splits import TEST_SPLIT, TRAINING_SPLIT, VALIDATION_SPLIT, splits_of_folders
from roadmark.io.files import PathLike, existing_folder, list_files, read_bytes
from roadmark.io.images import size_of
from roadmark.io.tables import Table
from roadmark.io.text import read_json
from roadmark.retroreflection.io import frames as layout
from roadmark.retroreflection.io.luminance import map_npy, read_luminance
from roadmark.retroreflection.scene import CROP_SHARE, SCENE_KINDS, Plane, Scene, Status, rows_of

log = logging.getLogger(__name__)

PLATE, MARKING = "plate", "marking"


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    status: Status
    ratio: float | None = None  # the true one, if the frame is simulated
    polygons: Path | None = None
    mask: Path | None = None
    crop_top: Path | None = None

    def read(self) -> tuple[Scene, slice]:
        """The frame with its masks, and the rows in which the line is labelled. An unusable frame has none."""
        luminance = read_luminance(self.path)
        size = size_of(luminance)
        if self.status != Status.OK:
            return Scene(luminance, np.zeros_like(luminance), np.zeros_like(luminance)), slice(0, 0)
        with naming(self.polygons or self.mask):
            plate, line, rows = _read_polygons(self.polygons, size) if self.polygons else self._read_mask(size)
            if plate.max() < 0.5 or line[rows].max(initial=0) < 0.5:
                raise ValueError("a usable frame needs a plate, and a marking level with it")
        return Scene(luminance, plate, line), rows

    def _read_mask(self, size: Size) -> tuple[Plane, Plane, slice]:
        assert self.mask
        try:
            with Image.open(io.BytesIO(read_bytes(self.mask))) as image:
                if image.width != size[0] or image.height > size[1]:
                    raise ValueError(f"it is {image.width}x{image.height}, but its frame is {size[0]}x{size[1]}")
                classes = np.asarray(image.getchannel(0))
        except (OSError, Image.DecompressionBombError) as error:
            raise ValueError("damaged, or not an image") from error
        if classes.max() > 2:
            raise ValueError(f"it holds the value {classes.max()}; masks have 0 background, 1 plate and 2 marking")
        top = 0 if len(classes) == size[1] else self._read_crop_top(size[1] - len(classes))
        whole, rows = np.zeros(size[::-1], np.uint8), slice(top, top + len(classes))
        whole[rows] = classes
        return (whole == 1).astype(np.float32), (whole == 2).astype(np.float32), rows

    def _read_crop_top(self, lowest: int) -> int:
        if self.crop_top is None:
            raise ValueError(f"it is a crop, but there is no {layout.CROP_TOPS}/{self.path.stem}.npy with its top row")
        with naming(self.crop_top):
            top = float(map_npy(self.crop_top).item())
            if not 0 <= top <= lowest or 0 < top < 1:
                raise ValueError(f"the crop's top must be a row from 0 to {lowest}, not {top:g}")
        return round(top)


@dataclass
class Labels:
    training: list[LabelledFrame] = field(default_factory=list)
    held_out: list[LabelledFrame] = field(default_factory=list)  # in any split but the training one


def load_labels(dataset: PathLike) -> Labels:
    root = existing_folder(dataset)
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for path in list_files(root):
        if path.suffix.lower() == ".json" or path.parent.name in (layout.MASKS, layout.CROP_TOPS):
            by_stem[path.stem].append(path)
    frames = layout.list_frames(root)
    truths = {drive: _read_truth(drive / layout.TRUTH_TABLE) for drive in set(map(layout.drive_of, frames))}
    namesakes: dict[str, list[Path]] = defaultdict(list)
    for path in frames:
        namesakes[path.stem].append(path)
    labels, unlabelled = Labels(), []
    held_out = _held_out_folders(root, {path.parent for path in frames})
    for path in frames:
        own = [label for label in by_stem[path.stem] if _nearest(label, namesakes[path.stem]) == path]
        if frame := _labelled(path, own, *truths[layout.drive_of(path)].get(path.name, (None, None))):
            (labels.held_out if path.parent in held_out else labels.training).append(frame)
        else:
            unlabelled.append(path.name)
    if len(unlabelled) == len(frames):
        raise RoadmarkError(
            f"{root}: no frame is labelled. Put labelme files beside the frames (see `roadmark retro previews`), "
            f"or use the folders {layout.USABLE}, {layout.UNUSABLE}, {layout.CROP_TOPS} and {layout.MASKS}"
        )
    if unlabelled:
        log.warning("Left out %d frames without a label: %s", len(unlabelled), first_few(unlabelled))
    return labels


def _held_out_folders(root: Path, folders: set[Path]) -> set[Path]:
    """Drives beside `val/` are for training, unless a folder is named for that."""
    splits = splits_of_folders(root, folders, (layout.USABLE, layout.UNUSABLE))
    others = set(splits.values()) - {None, TRAINING_SPLIT}
    held_out = others if TRAINING_SPLIT in splits.values() else others & {VALIDATION_SPLIT, TEST_SPLIT}
    if unexpected := sorted(map(str, held_out - {VALIDATION_SPLIT, TEST_SPLIT})):
        log.warning("Held out, lying beside the training folder: %s", first_few(unexpected))
    return {folder for folder, split in splits.items() if split in held_out}


def _nearest(label: Path, frames: list[Path]) -> Path:
    """Of frames with one stem, the one that shares most of its path with a label file."""
    shared = [len(set(frame.parents) & set(label.parents)) for frame in frames]
    if shared.count(max(shared)) > 1:
        raise RoadmarkError(f"{label}: could belong to any of {first_few(frames)}")
    return frames[shared.index(max(shared))]


def _labelled(path: Path, files: list[Path], kind: Status | None, ratio: float | None) -> LabelledFrame | None:
    if path.parent.name == layout.UNUSABLE:
        return LabelledFrame(path, kind if kind and kind != Status.OK else Status.UNUSABLE)
    if polygons := next((file for file in files if file.suffix.lower() == ".json"), None):
        with naming(polygons):
            return LabelledFrame(path, status, ratio, polygons) if (status := _status_in(polygons)) else None
    if path.parent.name != layout.USABLE:
        return None
    in_folder = {file.parent.name: file for file in files}
    if layout.MASKS not in in_folder:
        raise RoadmarkError(f"{path}: is among the usable frames, but there is no {layout.MASKS}/{path.stem}.png")
    return LabelledFrame(path, Status.OK, ratio, None, in_folder[layout.MASKS], in_folder.get(layout.CROP_TOPS))


def _status_in(path: Path) -> Status | None:
    """Usable with both polygons and no flag. None if there were flags to tick, and the frame was passed over."""
    annotation = labelme.parse(document := read_json(path))
    if any(marking.ignored for marking in annotation.markings):
        raise ValueError("has an ignored region; outline only what is sure, or flag the frame as unusable")
    names = {marking.label.strip().lower() for marking in annotation.markings}
    if stray := sorted(names - {PLATE, MARKING}):
        raise ValueError(f"has the label {first_few(stray)}; the known ones are {PLATE} and {MARKING}")
    flags = document.get("flags") if isinstance(document.get("flags"), dict) else {}
    ticked = ["_".join(name.lower().split()) for name, value in flags.items() if value]
    if stray := [name for name in ticked if name not in (*SCENE_KINDS, Status.UNUSABLE)]:
        raise ValueError(f"has the flag {stray[0]}; the known ones are {', '.join(SCENE_KINDS)} and {Status.UNUSABLE}")
    if kinds := [Status(name) for name in ticked if name != Status.OK]:
        return kinds[0] if len(kinds) == 1 else Status.UNUSABLE
    if shapes := [kind for kind in annotation.skipped_shapes if kind != SPECK]:
        raise ValueError(f"has a {shapes[0]}, which covers no area; draw polygons")
    if names == {MARKING}:
        raise ValueError(f"has a {MARKING} but no {PLATE}; outline the plate, or flag the frame as unusable")
    if flags and not names:
        return None
    return Status.OK if len(names) == 2 else Status.UNUSABLE


def _read_polygons(path: Path, size: Size) -> tuple[Plane, Plane, slice]:
    annotation = labelme.read(path)
    scale = np.divide(size, annotation.size or size)  # the preview may be smaller than the frame
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise ValueError(
            f"it was drawn on a picture of {annotation.size}, which has not the shape of the frame, {size}"
        )
    masks = {name: np.zeros(size[::-1], np.float32) for name in (PLATE, MARKING)}
    for marking in annotation.markings:
        if len(marking.polygon) >= 3:
            window, shares = coverage([marking.polygon * scale], size)
            mask = masks[marking.label.strip().lower()]
            mask[window] = np.maximum(mask[window], shares)
    view = Scene(masks[PLATE], masks[PLATE], masks[MARKING])
    if view.plate_rows.stop - view.plate_rows.start > CROP_SHARE * size[1] * 1.5:
        raise ValueError("its plate spans most of the frame's height; are plate and marking swapped?")
    # People outline the line only so far. Beyond that it is unknown, and not background.
    drawn, crop = rows_of(view.line > 0.5), view.crop
    return view.plate, view.line, slice(max(crop.start, drawn.start), min(crop.stop, drawn.stop))


def _read_truth(path: Path) -> dict[str, tuple[Status | None, float | None]]:
    if not path.exists():
        return {}
    kinds = {kind.value: kind for kind in SCENE_KINDS}
    table = Table(path, ["frame", "status", "ratio"])
    rows = zip(table.text("frame"), table.text("status"), table.numbers("ratio").tolist(), strict=True)
    return {frame: (kinds.get(status), None if math.isnan(ratio) else ratio) for frame, status, ratio in rows}
