"""Measures a recording's camera: its horizon from the road's lines, and its scale from the road's motion."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels, Points
from roadmark.core.progress import parallel_map
from roadmark.core.sampling import even_sample
from roadmark.ipt.camera import Camera
from roadmark.ipt.ground import USUAL_FIELD_OF_VIEW, USUAL_HEIGHT, Mounting
from roadmark.ipt.lens import Lens
from roadmark.ipt.road_motion import SCALES, lane_width, road_strip, scale_evidence
from roadmark.ipt.vanishing_point import find_vanishing_point, line_segments
from roadmark.survey.footage.coverage import TimedClip, speed_at
from roadmark.survey.gps.route import Route

TIME_LAPSE = (
    "the picture moves several times as fast as the track, so it is a time-lapse, or of another drive. "
    "A survey needs video that plays in real time"
)

_BURSTS, _BURST_SECONDS, _FIRST_FRAMES = 14, 0.6, 4
_FEWEST_TO_JUDGE = 6  # bursts
_CHOSEN = (0.4, 0.7, 1)  # of a burst, after its first frames. Those tell dashes apart, and these give precision
_WORKING_SIDE = 480  # pixels, at least
_SLOWEST = 2.5  # metres a second; below it a receiver's speed is mostly noise
# Metres from frame to frame, from which dashes can seem to run backwards, and then to run at any speed.
_STEPS = (2.5, 5.0)
_HORIZONS = np.arange(0.2, 0.8, 0.03)  # that are tried where the road has no lines
_ENOUGH, _SURE = 0.12, 0.3  # evidence: for a scale from all bursts, and for that of one alone
_RIVAL = 0.7  # the best other scale may have this share of the evidence
_AGREEING = np.log(1.55)  # a speed that is wrong by a third still agrees
_SMALLEST_SCALE = 0.15  # in heights of the camera. It would take a lens of 147 degrees without distortion
_LEAST_CHANGE, _ABRUPT = 4, 0.22  # over a burst, in levels of grey; and the share of it in one frame
_LAPSES = (2, 3, 4, 5, 6, 8, 10, 12, 15)
_LANE, _TALL = 3.3, (1.9, 3.5)  # metres. Lanes differ too much to tell one car's height from another's


@dataclass(frozen=True)
class Measurement:
    """What a recording shows of its camera."""

    aspect: float
    vanishing_point: tuple[float, float] | None = None
    scale: float | None = None  # as `Mounting.scale`
    height: float | None = None
    is_steady: bool = True  # the picture speeds up and slows down as the track does

    def camera(self, given: Camera | None) -> Camera:
        """What was not measured is the given camera's, or else usual."""
        known = given.mounting if given else None
        point = self.vanishing_point or (known.vanishing_point() if known else (0.5, 0.5))
        height, angle = (known.height, known.field_of_view) if known else (USUAL_HEIGHT, USUAL_FIELD_OF_VIEW)
        height = (self.height or height) if height == USUAL_HEIGHT else height
        mounting = Mounting.from_vanishing_point(np.array(point), self.aspect, height, angle)
        return Camera.mounted(
            mounting.with_scale(self.scale) if self.scale else mounting, given.lens if given else None
        )


@dataclass(frozen=True)
class _Burst:
    begun: float  # when its recording began, on the route's clock
    time: float
    seconds: list[float]  # of each frame, from the first
    pictures: list[Pixels]
    speed: float

    @property
    def step(self) -> float:
        """Metres from frame to frame."""
        return self.seconds[1] * self.speed

    @property
    def beginning(self) -> "_Burst":
        return replace(self, seconds=self.seconds[:_FIRST_FRAMES], pictures=self.pictures[:_FIRST_FRAMES])


def measure_recording(clips: Sequence[TimedClip], route: Route, given: Camera | None) -> Measurement:
    """Raises `ValueError` if the picture contradicts the track."""
    if not (bursts := list(_read_bursts(clips, route))):
        return Measurement(16 / 9)
    (height, width), lens = bursts[0].pictures[0].shape[:2], given.lens if given else None
    known = given.mounting if given else None
    by_lines = find_vanishing_point(parallel_map(lambda burst: line_segments(burst.pictures[0], lens), bursts))
    point = known.vanishing_point() if known else by_lines
    moving = [
        burst for burst in bursts if burst.speed > _SLOWEST and len(burst.pictures) > 2 and burst.step < _STEPS[1]
    ]
    evidence = _evidence(moving, point, lens) if point is not None else None
    if moving and (evidence is None or _best_scale(evidence) is None):
        # Only under the true horizon do near and far road move alike.
        points = [np.array([0.5 if point is None else point[0], horizon]) for horizon in _HORIZONS]
        best = max(points, key=lambda each: _evidence(even_sample(moving, 6), each, lens).mean(axis=0).max())
        if (_best_scale(found := _evidence(moving, best, lens)) or 0) > 0 and found.mean(axis=0).max() > 1.5 * _ENOUGH:
            point, evidence = best, found
    if point is None:
        return Measurement(width / height)
    measured = Measurement(width / height, (float(point[0]), float(point[1])), height=_height(bursts, point, lens))
    if evidence is None:
        return measured
    # Each burst's own scale. Where the picture races, only its first frames show the same road.
    either = np.maximum(evidence, _evidence([burst.beginning for burst in moving], point, lens))
    own, scale = np.where(either.max(axis=1) > _SURE, SCALES[either.argmax(axis=1)], np.nan), _best_scale(evidence)
    if scale is not None and scale < 0 and np.sum(own < 0) > len(own) / 2:
        raise ValueError("the road does not come closer, so the camera faces backwards, or this is a time-lapse")
    is_abrupt = scale is None and by_lines is not None and _is_abrupt(moving)
    if is_abrupt or _is_too_fast(scale, own, given) or _brakes_early(own, moving, route):
        raise ValueError(TIME_LAPSE)
    if scale is None or scale < 0:
        return measured
    agrees = np.abs(np.log(np.abs(own[np.isfinite(own)]) / scale)) < _AGREEING
    return replace(measured, scale=scale, is_steady=bool(len(agrees) < _FEWEST_TO_JUDGE or agrees.mean() > 0.6))


def _read_bursts(clips: Sequence[TimedClip], route: Route) -> Iterator[_Burst]:
    """Spread over the time in which the vehicle moves."""
    length = max(_BURST_SECONDS, 3.5 / clips[0].video.frame_rate)
    times = np.concatenate([np.arange(clip.start, max(clip.start + 0.01, clip.end - length), length) for clip in clips])
    speeds = speed_at(route, times + length / 2)
    moving = times[(speeds > _SLOWEST) & (speeds < _STEPS[1] * clips[0].video.frame_rate)]
    chosen = np.array(even_sample((moving if len(moving) else times).tolist(), _BURSTS))
    for clip in clips:
        moments = chosen[(chosen >= clip.start) & (chosen < clip.end)] - clip.start
        with suppress(RoadmarkError):  # a damaged clip is reported when its turn comes
            for burst in clip.video.bursts(moments.tolist(), length):
                indices = {*range(_FIRST_FRAMES), *(round(share * (len(burst) - 1)) for share in _CHOSEN)}
                frames = [frame for index, frame in enumerate(burst) if index in indices]
                pictures = [frame.read(_reduced).pixels for frame in frames]
                seconds = [frame.seconds - frames[0].seconds for frame in frames]
                time = clip.start + frames[0].seconds + seconds[-1] / 2
                yield _Burst(clips[0].start, time, seconds, pictures, float(speed_at(route, np.array(time))))


def _reduced(size: tuple[int, int]) -> tuple[int, int]:
    return _WORKING_SIDE * size[0] // max(size), _WORKING_SIDE * size[1] // max(size)


def _evidence(bursts: Sequence[_Burst], point: Points, lens: Lens | None) -> Points:
    """By burst and scale."""

    def of(burst: _Burst) -> Points:
        strips, row_step = road_strip(burst.pictures, point, lens)
        evidence = scale_evidence(strips, row_step, np.multiply(burst.seconds, burst.speed))
        return evidence if burst.step < _STEPS[0] else evidence * (SCALES > 0)

    return np.reshape(list(parallel_map(of, bursts)), (len(bursts), len(SCALES)))


def _best_scale(evidence: Points) -> float | None:
    """None unless one stands out. Dashes that repeat give rivals, above all where frames are far apart."""
    if not len(evidence):
        return None
    best = int((mean := evidence.mean(axis=0)).argmax())
    ratios = SCALES / SCALES[best]
    is_near = (ratios > 0) & (np.abs(np.log(np.abs(ratios))) < _AGREEING)
    if mean[best] < _ENOUGH or mean[~is_near].max() > _RIVAL * mean[best] or abs(SCALES[best]) == SCALES[-1]:
        return None
    return float(SCALES[best])


def _height(bursts: Sequence[_Burst], point: Points, lens: Lens | None) -> float | None:
    """Of a van's or a lorry's camera, from how narrow the own lane looks."""
    widths = np.array([lane_width(road_strip(burst.pictures, point, lens)[0]) for burst in bursts])
    if not np.isfinite(widths).any():
        return None
    usual = float(np.nanmedian(widths))
    is_clear = len(widths) > 3 and np.mean(np.abs(widths / usual - 1) < 0.12) > 0.6
    return _LANE / usual if is_clear and _TALL[0] < _LANE / usual < _TALL[1] else None


def _is_too_fast(scale: float | None, own: Points, given: Camera | None) -> bool:
    """For any lens, or for the given one if it was calibrated. `own` is each burst's scale, where it is sure of one."""
    least = _SMALLEST_SCALE * USUAL_HEIGHT
    if given and (known := given.mounting):
        is_calibrated = given.lens or known.field_of_view != USUAL_FIELD_OF_VIEW
        least = known.scale / 2 if is_calibrated else _SMALLEST_SCALE * known.height
    if scale is not None:
        return 0 < scale < least
    return bool(np.sum((own > 0) & (own < 1.3 * least)) > max(2, np.isfinite(own).sum() / 2))


def _brakes_early(own: Points, bursts: Sequence[_Burst], route: Route) -> bool:
    """Whether the picture brakes and speeds up with the track only once its time is stretched."""
    if (forward := own > 0).sum() < _FEWEST_TO_JUDGE:
        return False
    times, speeds = np.array([(burst.time, burst.speed) for burst in bursts])[forward].T

    def misfit(lapse: float) -> float:
        track_speeds = speed_at(route, bursts[0].begun + lapse * (times - bursts[0].begun))
        ratios = np.log(np.maximum(track_speeds, 0.1) * own[forward] / speeds)
        return float(np.abs(ratios - np.median(ratios)).clip(0, 1).mean()) if np.isfinite(ratios).all() else 1.0

    return min(map(misfit, _LAPSES)) < min(0.12, misfit(1) / 2.5)


def _is_abrupt(bursts: Sequence[_Burst]) -> bool:
    """Whether one frame changes the scene about as much as many do, so that no motion could be followed."""
    excesses = []
    for burst in bursts:
        small = np.array([cv2.resize(each, (16, 9), interpolation=cv2.INTER_AREA) for each in burst.pictures], float)
        first, whole = (np.square(small[index] - small[0]).mean() for index in (1, -1))
        if whole > _LEAST_CHANGE**2:
            excesses.append(first / whole / max(_ABRUPT, 3.5 * burst.seconds[1] / burst.seconds[-1]))
    return len(excesses) > len(bursts) / 2 and np.median(excesses) > 1
