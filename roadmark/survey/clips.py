"""A video, or a dashcam's folder of clips, as one drive."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.core.files import list_files
from roadmark.core.timestamps import time_in_name
from roadmark.core.video import VIDEO_SUFFIXES, Video

_NAME_PRECISION = 1.0  # seconds


@dataclass(frozen=True)
class Clip:
    path: Path
    start: datetime
    seconds: float

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.seconds)


def find_clips(source: Path, start: datetime | None, problems: list[str]) -> list[Clip]:
    """Clips follow each other without a break, unless the times in their names show one."""
    if not source.exists():
        raise RoadmarkError(f"{source}: no such file or folder")
    paths = (
        [path for path in list_files(source) if path.suffix.lower() in VIDEO_SUFFIXES] if source.is_dir() else [source]
    )
    if not paths:
        raise RoadmarkError(f"{source}: holds no videos")
    named = {path: time for path in paths if (time := time_in_name(path.stem))}
    if len(named) < len(paths) or (len(set(named.values())) == 1 and len(paths) > 2):  # the drive's time, and a counter
        named = {}
    paths = sorted(named, key=lambda path: named[path].timestamp()) or paths
    if (first := start or named.get(paths[0])) is None:
        raise RoadmarkError(f"{source}: the time of its first frame is needed; pass it as --start")
    clips: list[Clip] = []
    for path in paths:
        try:
            video = Video(path)
        except RoadmarkError as error:
            if path != paths[-1] and not named:
                raise RoadmarkError(f"{error}. Without its length, the later clips have no time") from error
            problems.append(str(error))
            continue
        begins = clips[-1].end if clips else first
        if (
            named
            and abs(((by_name := first + (named[path] - named[paths[0]])) - begins).total_seconds()) > _NAME_PRECISION
        ):
            begins = by_name
        clips.append(Clip(path, begins, video.stated_frames / video.frame_rate))
    if not clips:
        raise RoadmarkError(problems[-1])
    for earlier, later in pairwise(clips):
        if (earlier.end - later.start).total_seconds() > 0.6 * max(earlier.seconds, later.seconds):
            raise RoadmarkError(
                f"{earlier.path} and {later.path.name} cover the same time. Keep only the front camera's clips"
            )
    return clips
