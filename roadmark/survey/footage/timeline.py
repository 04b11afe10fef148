"""Turns a card's files into recordings: which camera, what order, and where the breaks are."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.io.jobs import find_inputs
from roadmark.io.video import UNREAD_VIDEOS, VIDEO_SUFFIXES
from roadmark.io.video.reading import Video
from roadmark.survey.footage.names import faces_forward, series_and_number, time_readings, times_of_day
from roadmark.survey.footage.photos import PhotoSeries

_NAME_PRECISION = 1.0  # seconds
_LARGEST_SEAM = 3.0  # cameras leave up to so many seconds between clips, or repeat them
_LAST_NUMBERS = (999, 9999, 99999)  # after which a counter starts again
TRACK_SUFFIXES = (".gpx", ".nmea", ".nma", ".gps")  # of a file beside a clip


@dataclass(frozen=True)
class Clip:
    video: Video | PhotoSeries
    start: datetime

    @property
    def path(self) -> Path:
        return self.video.path

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.video.seconds)


@dataclass(frozen=True)
class Card:
    source: Path
    everything: list[Path]  # of every camera
    paths: list[Path]  # of the front one
    videos: dict[Path, Video]  # those of `paths` that can be read

    @classmethod
    def find(cls, source: Path, problems: list[str], notes: list[str]) -> "Card":
        everything = find_inputs(source, "videos", VIDEO_SUFFIXES, UNREAD_VIDEOS, problems, TRACK_SUFFIXES)
        paths = _without_copies(_front_camera(everything, source, notes))
        videos = {}
        for path in paths:
            try:
                if not (video := Video(path)).seconds > 0:
                    raise RoadmarkError(f"{path}: has no frames")
                videos[path] = video
            except RoadmarkError as error:
                problems.append(str(error))
        if not videos:
            raise RoadmarkError(problems[-1])
        return cls(source, everything, paths, videos)


def by_camera_clock(card: Card, start: datetime | None, problems: list[str], notes: list[str]) -> list[Clip]:
    """In order. A clip whose time cannot be known is a problem.

    Args:
        start: The time of the first frame. By default, the one in the first clip's name.
    """
    if named := _times_in_names(card.paths, start, card.source):
        return at_stated_times([Clip(video, named[path]) for path, video in card.videos.items()], notes)
    if start is None:
        raise RoadmarkError(f"{card.source}: the time of its first frame is needed; pass it as --start")
    paths, videos = _in_order(card.paths), card.videos
    return _by_stamps(paths, videos, start) or _end_to_end(paths, videos, card.everything, start, problems, notes)


def in_recordings(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Runs without a break."""
    recordings = [[clips[0]]]
    for earlier, later in pairwise(clips):
        if _seam(earlier, later) > _LARGEST_SEAM or earlier.video.stored_size != later.video.stored_size:
            recordings.append([])
        recordings[-1].append(later)
    return recordings


def _seam(earlier: Clip, later: Clip) -> float:
    return (later.start - earlier.end).total_seconds()


def _front_camera(paths: list[Path], source: Path, notes: list[str]) -> list[Path]:
    facing = {path: faces_forward(path.relative_to(source)) for path in paths if path != source}
    others = [path for path, is_forward in facing.items() if is_forward is False]
    if not others or len(others) == len(paths):
        return paths
    notes.append(f"Left out, as not the front camera's: {first_few([path.relative_to(source) for path in others])}.")
    return [path for path in paths if facing[path] is not False]


def _without_copies(paths: list[Path]) -> list[Path]:
    """Cameras copy a clip into another folder to keep it."""
    first: dict[str, Path] = {}
    return [p for p in paths if (twin := first.setdefault(p.name, p)) is p or not filecmp.cmp(twin, p, shallow=False)]


def _times_in_names(paths: list[Path], start: datetime | None, source: Path) -> dict[Path, datetime]:
    """For all the clips, or for none if the names hold no times or all hold the same one."""
    readings = list(time_readings(paths))
    if not readings and start and not _count_up(paths) and (of_day := times_of_day(paths)):
        # A counter with a number missing looks like this too, but would put its clips seconds apart.
        is_counter = any(later - earlier < timedelta(seconds=5) for earlier, later in pairwise(sorted(of_day)))
        readings = [] if is_counter or not any(time.hour for time in of_day) else [of_day]
    if not readings:
        return {}
    if start is None and len(firsts := sorted({min(times) for times in readings})) > 1:
        dates = " or ".join(f"{time.day} {time:%B %Y}" for time in firsts)
        raise RoadmarkError(f"{source}: the date in its names could be {dates}; pass the first frame's time as --start")
    if len({time.tzinfo is None for time in readings[0]}) > 1:
        raise RoadmarkError(f"{source}: only some of the times in its names have a zone; survey them apart")
    times = min(readings, key=lambda times: max(times) - min(times))
    if len(paths) > 1 and len(set(times)) == 1 and len({series_and_number(path)[0] for path in paths}) == 1:
        return {}
    return {path: (start or min(times)) + (time - min(times)) for path, time in zip(paths, times, strict=True)}


def at_stated_times(clips: list[Clip], notes: list[str]) -> list[Clip]:
    """Times come in whole seconds, which is 19 m at 70 km/h. Within that, the clips' lengths say more."""
    kept: list[Clip] = []
    for clip in sorted(clips, key=lambda clip: (clip.start, -clip.video.seconds)):
        overlap = -_seam(kept[-1], clip) if kept else 0
        if kept and 0.6 * kept[-1].video.seconds < min(overlap, clip.video.seconds):
            raise RoadmarkError(f"{kept[-1].path} and {clip.path} cover the same time. Keep only the front camera's")
        if overlap >= clip.video.seconds:
            notes.append(f"{clip.path.name} is left out, as {kept[-1].path.name} covers its time.")
        else:
            kept.append(clip)
    small = [seam for pair in pairwise(kept) if abs(seam := _seam(*pair)) <= _LARGEST_SEAM]
    usual = timedelta(seconds=sum(small) / len(small) if abs(sum(small)) >= _NAME_PRECISION else 0)
    placed = kept[:1]
    for clip in kept[1:]:
        is_close = abs((placed[-1].end + usual - clip.start).total_seconds()) < _NAME_PRECISION
        placed.append(replace(clip, start=placed[-1].end + usual) if is_close else clip)
    return placed


def _in_order(paths: list[Path]) -> list[Path]:
    numbers = {path: series_and_number(path) for path in paths}
    ordered = sorted(paths, key=lambda path: numbers[path][1])
    if len({series for series, _ in numbers.values()}) > 1:
        raise RoadmarkError(
            f"{paths[0].parent}: {first_few([path.name for path in paths])} cannot be put in order, as the clips are "
            "neither one numbered series nor all named by their time. Keep one camera's clips in the folder"
        )
    for earlier, later in pairwise(ordered):
        if numbers[earlier] == numbers[later]:
            raise RoadmarkError(
                f"{earlier} and {later} have the same number, so they cannot be put in order. "
                "Keep only the front camera's clips of one recording"
            )
    counts = [numbers[path][1][-1] for path in ordered if numbers[path][1]]
    if counts and counts[0] <= 1 and counts[-1] in _LAST_NUMBERS:
        first = max(range(1, len(counts)), key=lambda index: counts[index] - counts[index - 1])
        return ordered[first:] + ordered[:first]
    return ordered


def _by_stamps(paths: list[Path], videos: dict[Path, Video], start: datetime) -> list[Clip]:
    """Numbers do not show that a camera was off, but the times that it stamps into its files do.

    Some stamp a clip's start and some its end. An editing program's stamps fit neither, and give no clips.
    """
    readable = [videos[path] for path in paths if path in videos]
    stamps = [video.created for video in readable if video.created]
    if len(stamps) < max(2, len(readable)) or paths[0] not in videos:
        return []
    fitting = []
    for share in (0, 1):
        begins = [stamp - timedelta(seconds=share * v.seconds) for stamp, v in zip(stamps, readable, strict=True)]
        clips = [Clip(video, start + (begin - begins[0])) for video, begin in zip(readable, begins, strict=True)]
        seams = [_seam(*pair) for pair in pairwise(clips)]
        if min(seams) >= -_LARGEST_SEAM and len(set(stamps)) == len(stamps):
            fitting.append((-sum(seam <= _LARGEST_SEAM for seam in seams), share, clips))
    return at_stated_times(min(fitting)[2], []) if fitting else []


def _end_to_end(
    paths: list[Path],
    videos: dict[Path, Video],
    everything: list[Path],
    start: datetime,
    problems: list[str],
    notes: list[str],
) -> list[Clip]:
    """Up to the first clip that is missing or has no length."""
    # Two cameras may draw on one counter.
    others = {series_and_number(path)[1] for path in everything} - {series_and_number(path)[1] for path in paths}
    clips: list[Clip] = []
    for index, path in enumerate(paths):
        if index and not _count_up(paths[index - 1 : index + 1], others):
            cause, later = f"it does not follow {paths[index - 1].name} in number", paths[index:]
        elif path not in videos:
            cause, later = f"the length of {path.name} is unknown", paths[index + 1 :]
        else:
            clips.append(Clip(videos[path], clips[-1].end if clips else start))
            continue
        if later:
            problems.append(
                f"{later[0]}: {cause}, so a gap of unknown length lies before it, and the "
                f"{'clip has' if len(later) == 1 else f'{len(later)} clips from there on have'} no time. "
                "Survey what is left out from a folder of its own, with its own --start"
            )
        break
    if not clips:
        raise RoadmarkError("\n  ".join(problems))
    if len(clips) > 1:
        notes.append(f"The {len(clips)} clips hold no times, and are taken to follow each other as their numbers do.")
    return clips


def _count_up(paths: Sequence[Path], skippable: set[tuple[int, ...]] | None = None) -> bool:
    """Whether each number is the one before, with one of its parts counted on by one."""

    def follows(earlier: tuple[int, ...], later: tuple[int, ...]) -> bool:
        changes = [(at, a, b) for at, (a, b) in enumerate(zip(earlier, later, strict=False)) if a != b]
        if len(changes) != 1:
            return False
        at, a, b = changes[0]
        between = ((*earlier[:at], count, *earlier[at + 1 :]) for count in range(a + 1, b))
        return (a in _LAST_NUMBERS and b <= 1) or (b > a and all(each in (skippable or ()) for each in between))

    named = [series_and_number(path) for path in paths]
    return all(
        follows(earlier, later) and (series != "GoPro" or earlier[0] == later[0])
        for (series, earlier), (_, later) in pairwise(named)
    )
