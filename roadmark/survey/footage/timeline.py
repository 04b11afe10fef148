"""A video, or a dashcam's folder of clips, as one drive."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.files import list_files
from roadmark.io.times import time_in_name
from roadmark.io.video import VIDEO_SUFFIXES
from roadmark.io.video.reading import Video

_NAME_PRECISION = 1.0  # seconds
_LARGEST_SEAM = 3.0  # cameras leave up to so many seconds between clips, or repeat them
_GOPRO = re.compile(r"G[HXP]\d\d(\d{4})")  # a chapter, and then the recording


@dataclass(frozen=True)
class Clip:
    path: Path
    start: datetime
    seconds: float

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.seconds)


def find_clips(source: Path, start: datetime | None, problems: list[str], notes: list[str]) -> list[Clip]:
    """Clips follow each other without a break, unless the times in their names show one."""
    if not source.exists():
        raise RoadmarkError(f"{source}: no such file or folder")
    videos = [path for path in list_files(source) if path.suffix.lower() in VIDEO_SUFFIXES]
    if not (paths := videos if source.is_dir() else [source]):
        raise RoadmarkError(f"{source}: holds no videos")
    named = _times_in_names(paths)
    paths = sorted(named, key=lambda path: named[path].timestamp()) or paths
    if (first := start or named.get(paths[0])) is None:
        raise RoadmarkError(f"{source}: the time of its first frame is needed; pass it as --start")
    lengths = {}
    for path in paths:
        try:
            lengths[path] = Video(path).seconds
        except RoadmarkError as error:
            if path != paths[-1] and not named:
                raise RoadmarkError(f"{error}. Without its length, the later clips have no time") from error
            problems.append(str(error))
    if not lengths:
        raise RoadmarkError(problems[-1])
    if named:
        return _by_names([Clip(path, first + (named[path] - named[paths[0]]), lengths[path]) for path in lengths])
    if len(lengths) > 1:
        notes.append(
            f"The names of the {len(lengths)} clips hold no times, so they are taken to follow without a break."
        )
    clips: list[Clip] = []
    for path, seconds in lengths.items():
        clips.append(Clip(path, clips[-1].end if clips else first, seconds))
    return clips


def _times_in_names(paths: list[Path]) -> dict[Path, datetime]:
    """For all the clips, or for none if they are one numbered series."""
    # Here, digits after the seconds count files, and the year may have two digits.
    stems = (re.sub(r"(?<!\d)(?<!\d{4}[-_])(\d{6}[-_]\d{6})(?!\d)", r"20\1", path.stem) for path in paths)
    found = zip(paths, map(time_in_name, stems), strict=True)
    named = {path: time if "." in path.stem else time.replace(microsecond=0) for path, time in found if time}
    series = {gopro[1] if (gopro := _GOPRO.fullmatch(path.stem)) else re.sub(r"\d+", "", path.stem) for path in paths}
    if len(named) == len(paths) and (len(paths) == 1 or len(series) > 1 or len(set(named.values())) > 1):
        return named
    if len(series) > 1:
        odd = [path.name for path in paths if path not in named]
        raise RoadmarkError(
            f"{paths[0].parent}: {first_few(odd)} cannot be put in order, as the clips are neither one numbered "
            "series nor all named by their time. Keep one camera's clips of one recording in the folder"
        )
    return {}


def _by_names(named: list[Clip]) -> list[Clip]:
    """Names give whole seconds, which is 19 m at 70 km/h. Within that, the clips' lengths say more."""
    seams = [(later.start - earlier.end).total_seconds() for earlier, later in pairwise(named)]
    for (earlier, later), seam in zip(pairwise(named), seams, strict=True):
        if -seam > 0.6 * max(earlier.seconds, later.seconds):
            raise RoadmarkError(
                f"{earlier.path} and {later.path.name} cover the same time. Keep only the front camera's clips"
            )
    small = [seam for seam in seams if abs(seam) <= _LARGEST_SEAM]
    usual = timedelta(seconds=sum(small) / len(small) if abs(sum(small)) >= _NAME_PRECISION else 0)
    clips = named[:1]
    for clip in named[1:]:
        is_close = abs((clips[-1].end + usual - clip.start).total_seconds()) < _NAME_PRECISION
        clips.append(Clip(clip.path, clips[-1].end + usual, clip.seconds) if is_close else clip)
    return clips
