"""The track and the clock that a card's clips bring along, inside their files or beside them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.progress import map_attempting
from roadmark.io.files import list_files
from roadmark.io.video.reading import Video
from roadmark.survey.footage.names import time_readings
from roadmark.survey.footage.timeline import TRACK_SUFFIXES, Card, Clip, at_stated_times
from roadmark.survey.gps.clocks import clock_seconds
from roadmark.survey.gps.formats import embedded
from roadmark.survey.gps.formats.embedded import ClipTrack
from roadmark.survey.gps.formats.log import Log
from roadmark.survey.gps.tracks import read_track, usable

_SLACK = 2.5  # seconds by which fixes that span a clip may be longer or shorter than it


@dataclass(frozen=True)
class OwnTrack:
    logs: dict[Path, Log]  # of the clips that have fixes
    clips: list[Clip]  # on the logs' clock. None at all if no file says which frame a fix belongs to

    @classmethod
    def of(cls, card: Card, problems: list[str], notes: list[str]) -> "OwnTrack":
        """A clip that has no fix, or whose time cannot be known, is a problem."""
        beside = _tracks_beside(card.source)
        results = map_attempting(
            lambda video: _track_of(video, beside), list(card.videos.values()), "Reading GPS", " clips"
        )
        tracks = {}
        for path, result in zip(card.videos, results, strict=True):
            if isinstance(result, RoadmarkError):
                problems.append(str(result))
            else:
                tracks[path] = result
        starts = _starts(tracks)
        problems += [
            f"{path}: its fixes span only part of it, and its name holds no time, so they cannot be tied to its frames"
            for path in tracks
            if starts and path not in starts
        ]
        clips = [Clip(card.videos[path], datetime.fromtimestamp(start, UTC)) for path, start in starts.items()]
        return cls({path: track.log for path, track in tracks.items()}, at_stated_times(clips, notes) if clips else [])


def _tracks_beside(source: Path) -> list[Path]:
    files = list_files(source, []) if source.is_dir() else [path for path in source.parent.iterdir() if path.is_file()]
    return [path for path in files if path.suffix.lower() in TRACK_SUFFIXES]


def _track_of(video: Video, beside: list[Path]) -> ClipTrack:
    path = video.path
    # One file may serve the front and the rear camera, and so lack their letter.
    stems = {stem.casefold() for stem in (path.stem, path.name, path.stem.removesuffix("F").removesuffix("_"))}
    named = [each for each in beside if each.stem.casefold() in stems]
    if own := [each for each in named if each.parent == path.parent] or named[: len(named) == 1]:
        found = ClipTrack(read_track(own[0]))
    else:
        with naming(path):
            found = _sound(embedded.read(path, video.created), path)
    times = np.concatenate([found.log.times, found.log.dropped_times])
    if found.start is None and abs(np.ptp(times) + 0.5 - video.seconds) < _SLACK:
        return ClipTrack(found.log, float(times.min()))
    if found.start is None and not own and np.ptp(times) > 1.5 * video.seconds:
        raise RoadmarkError(f"{path}: its fixes span more time than it does, so it is a time-lapse")
    return found


def _sound(found: ClipTrack | None, path: Path) -> ClipTrack:
    if found is None:
        advice = "" if embedded.has_exiftool() else ". The `exiftool` program, once installed, reads more dashcams"
        raise ValueError(f"holds no GPS, and has no GPX or NMEA file of its name{advice}")
    if (~found.log.poor & (found.log.latitudes != 0)).sum() < 2:
        raise ValueError("its GPS had no fix")
    if not np.isfinite(found.log.times).any():
        raise ValueError("its GPS has no date or time, nor has the file")
    return ClipTrack(usable(found.log, path), found.start)


def _starts(tracks: dict[Path, ClipTrack]) -> dict[Path, float]:
    """A clip that got its fix late is as far from the nearest other clip as their names say."""
    starts = {path: track.start for path, track in tracks.items() if track.start is not None}
    readings = list(time_readings(list(tracks))) if starts else []
    if not readings:
        return starts
    named = dict(zip(tracks, clock_seconds(min(readings, key=lambda times: max(times) - min(times))), strict=True))
    derived = {}
    for path in tracks.keys() - starts.keys():
        nearest = min(starts, key=lambda other: abs(named[other] - named[path]))
        derived[path] = float(starts[nearest] + named[path] - named[nearest])
    return starts | derived
