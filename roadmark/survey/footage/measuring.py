"""Measures a recording's camera: its horizon from the road's lines, and its scale from the road's motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.markings import Points
from roadmark.core.progress import parallel_map
from roadmark.core.sampling import even_sample
from roadmark.ipt.camera import Camera
from roadmark.ipt.ground import USUAL_FIELD_OF_VIEW, USUAL_HEIGHT, Mounting
from roadmark.ipt.lens import Lens
from roadmark.ipt.road_motion import SCALES, lane_width, road_strip, scale_evidence
from roadmark.ipt.vanishing_point import find_vanishing_point, line_segments
from roadmark.survey.footage.bursts import Burst, read_bursts
from roadmark.survey.footage.coverage import Recording
from roadmark.survey.footage.pace import Pace
from roadmark.survey.footage.steering import Steering
from roadmark.survey.gps.route import Route

TIME_LAPSE = (
    "the picture moves several times as fast as the track, so it is a time-lapse, or of another drive. "
    "A survey needs video that plays in real time"
)

_BACKWARD_STEP = 2.5  # metres from frame to frame, from which dashes can seem to run backwards
_HORIZONS = np.arange(0.2, 0.8, 0.03)  # that are tried where the road has no lines
_ENOUGH, _SURE = 0.12, 0.3  # evidence: for a scale from all bursts, and for that of one alone
_RIVAL = 0.7  # the best other scale may have this share of the evidence
_AGREEING = 1.55  # a speed that is wrong by a third still agrees
_UNEVEN = (1.4, 2.4)  # bursts' scales differ so many times where the track is too fast and too slow by turns
_FEWEST_TO_JUDGE = 5  # bursts
_SMALLEST_SCALE = 0.15  # in heights of the camera. It would take a lens of 147 degrees without distortion
_LEAST_CHANGE, _ABRUPT = 4, 0.22  # over a burst, in levels of grey; and the share of it in one frame
_LANE, _TALL = 3.3, (1.9, 3.5)  # metres. Lanes differ too much to tell one car's height from another's


@dataclass(frozen=True)
class Measurement:
    """What a recording shows of its camera."""

    aspect: float
    vanishing_point: tuple[float, float] | None = None
    scale: float | None = None  # as `Mounting.scale`
    height: float | None = None
    is_steady: bool = True  # the picture speeds up and slows down as the track does
    clock_error: float | None = None  # the seconds to add to its times. Nothing else is measured then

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


def measure_recording(clips: Recording, route: Route, given: Camera | None) -> Measurement:
    """Raises `ValueError` if the picture contradicts the track."""
    if not (bursts := list(read_bursts(clips, route))):
        return Measurement(16 / 9)
    (height, width), lens = bursts[0].pictures[0].shape[:2], given.lens if given else None
    moving = [burst for burst in bursts if burst.can_show_motion]
    by_lines = find_vanishing_point(parallel_map(lambda burst: line_segments(burst.pictures[0], lens), bursts))
    point = given.mounting.vanishing_point() if given and given.mounting else by_lines
    motion = None if point is None else _Motion.of(moving, point, lens)
    if moving and (motion is None or motion.scale is None):
        motion = _under_best_horizon(moving, 0.5 if point is None else point[0], lens) or motion
    if motion is None:
        return Measurement(width / height)
    scale, forward = motion.scale, motion.own > 0
    times, speeds = np.reshape([(burst.time, burst.speed) for burst in moving], (-1, 2))[forward].T
    pace = Pace(times, speeds / motion.own[forward], route)
    if scale is not None and scale < 0 and np.mean(motion.own < 0) > 0.5:
        raise ValueError("the road does not come closer, so the camera faces backwards, or this is a time-lapse")
    if pace.is_time_lapse(clips[0].start):
        raise ValueError(TIME_LAPSE)
    by_turns = Steering.of(moving, motion.point, route).clock_error()
    if error := pace.clock_error() or (by_turns if by_turns and pace.allows(by_turns) else None):
        return Measurement(width / height, clock_error=error)
    if _is_too_fast(scale, motion.own, given) or (scale is None and by_lines is not None and _is_abrupt(moving)):
        raise ValueError(TIME_LAPSE)
    x, y = motion.point.tolist()
    scale = scale if scale and scale > 0 else None
    return Measurement(width / height, (x, y), scale, _height(bursts, motion.point, lens), pace.follows_track())


@dataclass(frozen=True)
class _Motion:
    """What bursts show of the scale, if the road vanishes at this point."""

    point: Points
    evidence: Points  # for each of `SCALES`, from all bursts
    own: Points  # each burst's scale; NaN where it is not sure of one

    @classmethod
    def of(cls, bursts: Sequence[Burst], point: Points, lens: Lens | None) -> "_Motion":
        evidence = _evidence(bursts, point, lens)
        # Where the picture races, only a burst's first frames show the same road.
        either = np.maximum(evidence, _evidence([burst.beginning for burst in bursts], point, lens))
        own = np.where(either.max(axis=1) > _SURE, SCALES[either.argmax(axis=1)], np.nan)
        return cls(point, evidence.sum(axis=0) / max(1, len(bursts)), own)

    @property
    def scale(self) -> float | None:
        """None unless one stands out. Dashes that repeat give rivals, above all where frames are far apart."""
        forward = self.own[self.own > 0]
        if len(forward) > max(_FEWEST_TO_JUDGE, len(self.own) / 2):
            low, high = np.quantile(forward, [0.2, 0.8])
            if _UNEVEN[0] < high / low < _UNEVEN[1]:
                return float(np.sqrt(low * high))
        best = int(self.evidence.argmax())
        ratios = SCALES / SCALES[best]
        rival = self.evidence[(ratios < 1 / _AGREEING) | (ratios > _AGREEING)].max()
        stands_out = self.evidence[best] >= max(_ENOUGH, rival / _RIVAL) and abs(SCALES[best]) < SCALES[-1]
        return float(SCALES[best]) if stands_out else None


def _under_best_horizon(bursts: Sequence[Burst], x: float, lens: Lens | None) -> _Motion | None:
    """Only under the true horizon do near and far road move alike."""
    points = [np.array([x, horizon]) for horizon in _HORIZONS]
    best = max(points, key=lambda point: _evidence(even_sample(bursts, 6), point, lens).mean(axis=0).max())
    motion = _Motion.of(bursts, best, lens)
    return motion if (motion.scale or 0) > 0 and motion.evidence.max() > 1.5 * _ENOUGH else None


def _evidence(bursts: Sequence[Burst], point: Points, lens: Lens | None) -> Points:
    """By burst and scale."""

    def of(burst: Burst) -> Points:
        strips, row_step = road_strip(burst.pictures, point, lens)
        evidence = scale_evidence(strips, row_step, np.multiply(burst.seconds, burst.speed))
        return evidence if burst.step < _BACKWARD_STEP else evidence * (SCALES > 0)

    return np.reshape(list(parallel_map(of, bursts)), (len(bursts), len(SCALES)))


def _height(bursts: Sequence[Burst], point: Points, lens: Lens | None) -> float | None:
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


def _change(burst: Burst, index: int) -> float:
    """The mean square by which this picture differs from the first, too coarsely for noise or exposure to count."""
    first, other = (cv2.resize(burst.pictures[at], (16, 9), interpolation=cv2.INTER_AREA) for at in (0, index))
    return float(np.square(other * (first.mean() / max(other.mean(), 1)) - first).mean())


def _is_abrupt(bursts: Sequence[Burst]) -> bool:
    """Whether one frame changes the scene about as much as many do, so that no motion could be followed."""
    excesses = []
    for burst in bursts:
        first, whole = _change(burst, 1), _change(burst, -1)
        if whole > _LEAST_CHANGE**2:
            excesses.append(first / whole / max(_ABRUPT, 3.5 * burst.seconds[1] / burst.seconds[-1]))
    return len(excesses) > len(bursts) / 2 and bool(np.median(excesses) > 1)
