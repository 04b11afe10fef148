"""Writes simulated drives with their labels, in the layout of the paper's authors."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Size
from roadmark.core.progress import parallel_map, progress
from roadmark.io.files import PathLike, local_path
from roadmark.io.outputs import OutputFolder
from roadmark.io.tables import csv_bytes, significant
from roadmark.io.times import format_time
from roadmark.retroreflection.io import frames as layout
from roadmark.retroreflection.io.luminance import encode_luminance
from roadmark.retroreflection.scene import UNUSABLE_KINDS, Scene, Status
from roadmark.retroreflection.simulation.frames import Stretch, random_stretch, render_frame
from roadmark.retroreflection.simulation.rigs import Rig, random_rig
from roadmark.retroreflection.simulation.textures import Textures, load_textures

FORMATS = ("csv", "npy", "tiff")
START = datetime(2024, 5, 17, 9, 30, tzinfo=UTC)
_SECONDS_APART = 0.5
_FRAMES_IN_A_STRETCH = 12


@dataclass(frozen=True)
class Shot:
    """A frame to render."""

    drive: str  # its folder
    time: datetime
    rig: Rig
    stretch: Stretch
    status: Status
    seed: tuple[int, ...]


def simulate_drives(
    out: PathLike,
    frames: Mapping[str, int] | None = None,
    *,
    rigs: int = 1,
    seed: int = 0,
    usable_share: float = 1 / 6,
    file_format: str = "csv",
    size: Size = (640, 480),
    textures: PathLike | None = None,
) -> Path:
    """Writes a drive for each rig in each split, with a `truth.csv` of kinds and true ratios.

    Args:
        frames: How many in each drive, by split. By default 100 for `train` and 200 for `val`.
        seed: The number of the first rig. No rig here is one that the shipped weights were trained on.
        textures: A labelled dashcam dataset to take the grain of road and paint from.
    """
    shots = []
    for number in range(seed, seed + rigs):
        rig = random_rig(np.random.default_rng(number))
        for part, (split, count) in enumerate((frames or {"train": 100, "val": 200}).items(), 1):
            rng = np.random.default_rng([number, part])
            stretches = [random_stretch(rng) for _ in range(count // _FRAMES_IN_A_STRETCH + 1)]
            for index, status in enumerate(shuffled_kinds(count, usable_share, rng)):
                time = START + timedelta(days=number % 1000, hours=part - 1, seconds=index * _SECONDS_APART)
                stretch = stretches[index // _FRAMES_IN_A_STRETCH]
                stretch = replace(stretch, wear=stretch.wear * rng.uniform(0.7, 1.1))
                shots.append(Shot(f"{split}/rig{number}", time, rig, stretch, status, (number, part, index + 1)))
    return write_shots(out, shots, file_format, size, load_textures(textures))


def shuffled_kinds(count: int, usable_share: float, rng: np.random.Generator) -> list[Status]:
    usable = round(count * usable_share)
    kinds = [Status.OK] * usable + [UNUSABLE_KINDS[n % len(UNUSABLE_KINDS)] for n in range(count - usable)]
    return [kinds[index] for index in rng.permutation(count)]


def write_shots(out: PathLike, shots: list[Shot], file_format: str, size: Size, textures: Textures) -> Path:
    if file_format not in FORMATS:
        raise RoadmarkError(f"frames are simulated as {', '.join(FORMATS)}, not as {file_format}")

    def file_of(shot: Shot) -> str:
        stem = f"{shot.time:%Y%m%d_%H%M%S}_{shot.time.microsecond // 1000:03}Z"
        return f"{shot.drive}/{layout.USABLE if shot.status == Status.OK else layout.UNUSABLE}/{stem}.{file_format}"

    def render(shot: Shot) -> list[object]:
        frame = render_frame(shot.rig, shot.stretch, shot.status, textures, size, np.random.default_rng(shot.seed))
        output.write(file := file_of(shot), encode_luminance(frame.view.luminance, f".{file_format}"))
        if shot.status == Status.OK:
            _write_labels(
                frame.view, Path(file).stem, lambda name, content: output.write(f"{shot.drive}/{name}", content)
            )
        return [Path(file).name, format_time(shot.time), shot.status, significant(frame.ratio)]

    tables: dict[str, list[list[object]]] = {shot.drive: [["frame", "time", "status", "ratio"]] for shot in shots}
    with OutputFolder(local_path(out), "retro-simulate").replacing(map(file_of, shots)) as output:
        rows = progress(parallel_map(render, shots), "Rendering", total=len(shots), unit=" frames")
        for shot, row in zip(shots, rows, strict=True):
            tables[shot.drive].append(row)
        for drive, table in tables.items():
            output.write(f"{drive}/{layout.TRUTH_TABLE}", csv_bytes(table))
    return output.folder


def _write_labels(view: Scene, stem: str, write: Callable[[str, bytes], None]) -> None:
    np.save(top := io.BytesIO(), view.crop.start)
    classes = np.where(view.plate > 0.5, 1, 2 * (view.line > 0.5)).astype(np.uint8)
    write(f"{layout.CROP_TOPS}/{stem}.npy", top.getvalue())
    write(f"{layout.MASKS}/{stem}.png", cv2.imencode(".png", classes[view.crop])[1].tobytes())
