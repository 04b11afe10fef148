"""Lays recordings along the route, and finds the road that they do not show."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadmark.io.video.reading import Video
from roadmark.survey.footage.photos import PhotoSeries
from roadmark.survey.footage.timeline import Clip
from roadmark.survey.gps.clocks import clock_seconds
from roadmark.survey.gps.route import Route
from roadmark.survey.gps.timed_track import TimedTrack

WIDEST_STEP = 7.0  # metres from frame to frame. Beyond it, a marking can pass between two frames
_SEAM = 25.0  # metres. The last frame before a shorter break shows that road
_MOMENTS = 50  # in each clip, to check the clock by

Stretch = tuple[float, float]  # metres along the route


@dataclass(frozen=True)
class TimedClip:
    video: Video | PhotoSeries
    start: float  # on the route's clock

    @property
    def end(self) -> float:
        return self.start + self.video.seconds


Recording = Sequence[TimedClip]  # without a break, through one camera


def on_route(
    recordings: Sequence[Sequence[Clip]], track: TimedTrack, source: Path, is_on_track: bool = False
) -> list[Recording]:
    """The clips that the track covers, at least in part. `is_on_track` if they already have its clock."""
    clips = [clip for recording in recordings for clip in recording]
    moments = [clip.start + (clip.end - clip.start) * share for clip in clips for share in np.linspace(0, 1, _MOMENTS)]
    seconds = clock_seconds(moments) if is_on_track else track.on_track(moments, source)
    starts, times = iter(seconds[::_MOMENTS].tolist()), track.route.times
    timed = ([TimedClip(clip.video, next(starts)) for clip in recording] for recording in recordings)
    covered = ([clip for clip in each if clip.start < times[-1] and clip.end > times[0]] for each in timed)
    return [recording for recording in covered if recording]


def speed_at(route: Route, times: np.ndarray) -> np.ndarray:
    """Metres a second, over two seconds so that a receiver's jitter evens out. NaN where the track has no position."""
    before, after = (np.clip(times + seconds, route.times[0], route.times[-1]) for seconds in (-1, 1))
    speeds = (route.distance_at(after) - route.distance_at(before)) / np.maximum(after - before, 1e-3)
    return np.where(np.isnan(route.distance_at(times)), np.nan, speeds)


def unfilmed(clips: Sequence[TimedClip], route: Route) -> list[Stretch]:
    ends = np.interp([time for clip in clips for time in (clip.start, clip.end)], route.times, route.distances)
    return [(start, end) for start, end in np.reshape([0, *ends, route.length], (-1, 2)) if end - start > _SEAM]


def thinly_filmed(clip: TimedClip, route: Route) -> list[Stretch]:
    """Where frames are more than `WIDEST_STEP` apart."""
    stretches: list[Stretch] = []
    times = np.arange(clip.start, clip.end)
    for time in times[speed_at(route, times) * clip.video.interval_at(times - clip.start) > WIDEST_STEP].tolist():
        start, end = np.interp([time, time + 1], route.times, route.distances).tolist()
        stretches.append((stretches.pop()[0] if stretches and start - stretches[-1][1] < _SEAM else start, end))
    return [(start, end) for start, end in stretches if end - start > _SEAM]
