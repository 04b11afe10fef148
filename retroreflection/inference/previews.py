"""Picks the frames worth labelling from a drive, and writes pictures of them to draw on."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.progress import map_collecting
from roadmark.io.files import PathLike, local_path, read_bytes, unique_names
from roadmark.io.images import encode_jpeg
from roadmark.io.jobs import FileJob
from roadmark.retroreflection.inference.estimator import Estimator
from roadmark.retroreflection.inference.pictures import preview
from roadmark.retroreflection.io.frames import list_frames
from roadmark.retroreflection.io.luminance import read_luminance
from roadmark.retroreflection.models.metadata import find_model
from roadmark.retroreflection.scene import Status

_LOOKS_FOR_EACH = 10  # frame that is picked, so that rare kinds of unusable frame turn up too


@dataclass
class PreviewSummary:
    frames: int = 0
    problems: list[str] = field(default_factory=list)


def write_previews(source: PathLike, out: PathLike, count: int = 120, model: PathLike = "pretrained") -> PreviewSummary:
    """Copies `count` frames to `out`, each with a JPEG for labelme. With the labels, `out` is a dataset.

    Usable frames are rare, so half are those that `model` thinks most likely usable. The rest cover its reasons.
    """
    summary = PreviewSummary()
    output = (job := FileJob(out, "retro-previews", summary.problems)).output
    if any(output.folder.rglob("*.json")):
        raise RoadmarkError(f"{output.folder}: holds labels, which belong to the frames in it; choose another folder")
    if output.folder.resolve().is_relative_to(local_path(source).resolve()):
        raise RoadmarkError(f"{output.folder}: lies among the frames, where its copies would be read twice")
    frames = list_frames(source, problems=summary.problems)
    if len(frames) > count:
        frames = _worth_labelling(frames, count, Estimator(*find_model(model)), summary.problems)
    # labelme opens one folder, so the names are flat.
    stems = unique_names([Path(name.replace("/", "-") + ".jpg") for name in unique_names(frames)])
    results = {path: [f"{stem}.jpg", f"frames/{stem}{path.suffix}"] for path, stem in zip(frames, stems, strict=True)}

    def write(path: Path) -> bool:
        output.write(results[path][0], encode_jpeg(preview(read_luminance(path)), 95))
        output.write(results[path][1], read_bytes(path))
        return True

    with job.running(results, chain(*results.values()), is_joint=True):
        summary.frames = sum(map(bool, job.map(write, frames, "Drawing")))
    return summary


def _worth_labelling(frames: list[Path], count: int, estimator: Estimator, problems: list[str]) -> list[Path]:
    def judge(path: Path) -> tuple[Path, Status, float]:
        found = estimator.segment(read_luminance(path))
        return path, found.status, found.usable

    # In random order, so that a long drive need be read only until it has shown enough.
    in_order = [frames[index] for index in np.random.default_rng(0).permutation(len(frames))]
    shuffled, usable = [], 0
    for frame in map_collecting(judge, in_order, "Looking", problems):
        shuffled.append(frame)
        usable += frame[2] >= 0.5
        if usable >= count // 2 and len(shuffled) >= _LOOKS_FOR_EACH * count:
            break
    # Among frames that seem usable the order stays random, or only the easiest would be labelled.
    ranked = sorted(shuffled, key=lambda frame: -min(frame[2], 0.5))
    turns = dict.fromkeys(Status, 0)

    def turn(frame: tuple[Path, Status, float]) -> int:
        turns[frame[1]] += 1
        return turns[frame[1]]

    chosen = {frame[0] for frame in ranked[: count // 2]}
    rest = sorted((frame for frame in shuffled if frame[0] not in chosen), key=turn)
    chosen |= {frame[0] for frame in rest[: count - len(chosen)]}
    return [path for path in frames if path in chosen]
