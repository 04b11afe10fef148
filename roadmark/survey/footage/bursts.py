"""Short runs of frames from all over a recording, in which the road's motion is measured."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels, Size
from roadmark.core.sampling import even_sample
from roadmark.survey.footage.coverage import Recording, speed_at
from roadmark.survey.gps.route import Route

_COUNT, _SECONDS = 14, 0.6
# A burst keeps its first frames, which tell dashes apart, and those at these shares of it, which give precision.
_FIRST_FRAMES, _LATER_FRAMES = 4, (0.4, 0.7, 1)
_WORKING_SIDE = 480  # pixels, at least
_SLOWEST = 2.5  # metres a second; below it a receiver's speed is mostly noise
_WIDEST_STEP = 5.0  # metres from frame to frame. Beyond it, dashes can seem to run at any speed


@dataclass(frozen=True)
class Burst:
    time: float  # of its middle, on the route's clock
    seconds: list[float]  # of each frame, from the first
    pictures: list[Pixels]
    speed: float  # by the track

    @property
    def step(self) -> float:
        """Metres from frame to frame."""
        return self.seconds[1] * self.speed

    @property
    def can_show_motion(self) -> bool:
        return self.speed > _SLOWEST and len(self.pictures) > 2 and self.step < _WIDEST_STEP

    @property
    def beginning(self) -> "Burst":
        return replace(self, seconds=self.seconds[:_FIRST_FRAMES], pictures=self.pictures[:_FIRST_FRAMES])


def read_bursts(clips: Recording, route: Route) -> Iterator[Burst]:
    """Spread over the time in which the vehicle moves."""
    frame_rate = clips[0].video.frame_rate
    length = max(_SECONDS, (_FIRST_FRAMES - 0.5) / frame_rate)
    times = np.concatenate([np.arange(clip.start, max(clip.start + 0.01, clip.end - length), length) for clip in clips])
    speeds = speed_at(route, times + length / 2)
    moving = times[(speeds > _SLOWEST) & (speeds < _WIDEST_STEP * frame_rate)]
    chosen = np.array(even_sample((moving if len(moving) else times).tolist(), _COUNT))
    for clip in clips:
        moments = chosen[(chosen >= clip.start) & (chosen < clip.end)] - clip.start
        with suppress(RoadmarkError):  # a damaged clip is reported when its turn comes
            for burst in clip.video.bursts(moments.tolist(), length):
                kept = {*range(_FIRST_FRAMES), *(round(share * (len(burst) - 1)) for share in _LATER_FRAMES)}
                frames = [burst[index] for index in sorted(kept) if index < len(burst)]
                pictures = [frame.read(_reduced).pixels for frame in frames]
                seconds = [frame.seconds - frames[0].seconds for frame in frames]
                time = clip.start + frames[0].seconds + seconds[-1] / 2
                yield Burst(time, seconds, pictures, float(speed_at(route, np.array(time))))


def _reduced(size: Size) -> Size:
    return _WORKING_SIDE * size[0] // max(size), _WORKING_SIDE * size[1] // max(size)
