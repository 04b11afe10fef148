"""Finds paint in a drive's frames and measures where it lies on the road."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from roadmark.core.errors import naming
from roadmark.core.markings import Marking, Pixels, Points, Size
from roadmark.core.polygons import area
from roadmark.core.polylines import resampled
from roadmark.core.progress import parallel_map
from roadmark.io.images import Frame
from roadmark.io.video.reading import VideoFrame
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import transform_points
from roadmark.pipelines.inference.detector import Detector
from roadmark.survey.footage.coverage import TimedClip
from roadmark.survey.footage.photos import PhotoFrame
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory import pictures
from roadmark.survey.inventory.chips import examined, paint_along, with_holes_counted
from roadmark.survey.inventory.free_space import FreeSpace, Span, near_road

_METRES_APART = 1.2  # between the frames that are looked at. So a standing vehicle costs nothing, and adds nothing
_PICTURES_APART = 12  # such steps between pictures of the lines
_LEAST_DROP = 0.028  # below the horizon, as a share of the frame. Further ahead, a pixel spans too much road
_WIDEST = 7.5  # two lanes to each side. Further out, paint is seen so flat that a dash looks like an arrow
_WIDEST_JUDGED = 4.8  # beyond the next lane, sound paint blurs and looks worn
_MOST_ROAD = 0.4  # below the horizon, in widths of the frame
_STEEPEST = 0.45  # metres across for one ahead, of a line that runs along the road
_USUAL_OFFSET, _OWN_LINE = 1.7, 3.0  # metres to the side

_Frame = VideoFrame | PhotoFrame


@dataclass(frozen=True)
class Sighting:
    """One marking in one frame, in metres from the camera."""

    label: str
    score: float
    near: float
    far: float
    left: float
    right: float
    is_whole: bool  # not cut off by the frame's edge
    shows_both_ends: bool  # though a side may be cut off
    picture: str  # a JPEG in base64
    wear: float | None = None
    area: float = 0.0  # square metres inside its outline

    @property
    def middle(self) -> float:
        return (self.near + self.far) / 2


@dataclass(frozen=True)
class LineSighting:
    """One lane line in one frame, in metres from the camera."""

    offset: float  # to the right, beside the vehicle
    near: float
    far: float
    pattern: str
    colour: str
    wear: float | None


@dataclass(frozen=True)
class Look:
    """A frame that was looked at."""

    seconds: float  # in its clip
    sightings: list[Sighting]
    lines: list[LineSighting] = field(default_factory=list)
    ahead: tuple[float, float] = (0, 0)  # the metres between which lines are judged
    bare_road: list[Span] = field(default_factory=list)  # as `FreeSpace.spans`
    is_blinded: bool = False  # by night, rain or glare
    pictures: tuple[str, str] | None = None  # of the own lane's left and right line


class _FarSighted(Camera):
    """Leaves out the road right before a tall frame, which would crowd out the rest. Paint is seen earlier."""

    @property
    def lowest_row(self) -> float:
        assert self.mounting
        return min(1.0, max(0, self.mounting.vanishing_point()[1]) + _MOST_ROAD * self.mounting.aspect)


@dataclass(frozen=True)
class Spotter:
    detector: Detector
    camera: Camera  # it has a mounting
    route: Route
    knows_horizon: bool  # or it is a guess, which the detector is not told of

    @cached_property
    def _looks_through(self) -> Camera | None:
        camera = self.camera
        return (
            _FarSighted(camera.road, camera.mounting, camera.lens) if self.knows_horizon else self.detector.camera_for()
        )

    def looks(self, clip: TimedClip, after: float) -> Iterator[Look]:
        """At the frames `after` so many seconds."""

        def ends_step(frame: _Frame, metres: float) -> bool:
            moments = clip.start + frame.seconds + np.array([0, clip.video.interval_at(frame.seconds)])
            here, there = self.route.distance_at(moments) // metres
            return bool(here != there)

        def in_pairs(frames: Iterator[_Frame]) -> Iterator[list[_Frame]]:
            held = []
            for frame in frames:
                held.append(frame)
                if len(held) > 1 or ends_step(frame, 2 * _METRES_APART):
                    yield held
                    held = []
            yield from [held] * bool(held)

        def look(frames: list[_Frame]) -> list[Look]:
            """Lines need only every second frame, so the other is looked at only if a marking is near."""
            with naming(clip.video.path):
                wants_pictures = any(ends_step(frame, _METRES_APART * _PICTURES_APART) for frame in frames)
                last = self._look(frames[-1], wants_pictures)
                is_near = any(each.near < last.ahead[1] for each in last.sightings)
                return [*(self._look(frame, False) for frame in frames[:-1] if is_near), last]

        frames: Iterator[_Frame] = clip.video.frames(self._chooser(clip.start), max(0, after + 1e-4))
        for pair in parallel_map(look, in_pairs(frames), ahead=2):
            yield from pair
        clip.video.require_whole()

    def _chooser(self, start: float) -> Callable[[float, float], bool]:
        """Takes the last frame in each step of road, so a resumed run takes the same ones."""

        def is_wanted(begin: float, end: float) -> bool:
            here, there = self.route.distance_at(start + np.array([begin, end])) // _METRES_APART
            return bool(np.isfinite(here) and here != there)

        return is_wanted

    def _look(self, frame: _Frame, wants_pictures: bool) -> Look:
        reduced = frame.read(self.detector.size_needed(self._looks_through))
        found, outlook = self.detector.look_at(reduced, self._looks_through)
        lowest = min(self._lowest_row, outlook.lowest_row if outlook else 1)
        ahead, free = near_road(self.camera, lowest), FreeSpace.of(reduced.pixels, self.camera, lowest)
        lines = [seen for each in found if each.is_line and (seen := self._measure_line(each, reduced, ahead, free))]
        outlines = [
            (each, outline)
            for each in found
            if not each.is_line and (outline := self._outline_of(each, reduced.size)) is not None
        ]
        wants_pictures &= self.detector.info.decoder.abilities.lane_lines
        pixels = frame.read().pixels if outlines or wants_pictures else reduced.pixels

        def line_picture(side: int) -> str:
            offsets = [side * line.offset for line in lines if 0 < side * line.offset < _OWN_LINE]
            return pictures.of_line(pixels, self.camera, side * min(offsets, default=_USUAL_OFFSET), ahead, free)

        return Look(
            frame.seconds,
            [self._measure(marking, reduced.size, outline, pixels) for marking, outline in outlines],
            lines,
            (round(ahead[0], 1), round(ahead[1], 1)),
            free.spans,
            bool(outlook and outlook.is_blinded),
            (line_picture(-1), line_picture(1)) if wants_pictures else None,
        )

    @property
    def _lowest_row(self) -> float:
        return self._looks_through.lowest_row if self._looks_through else 1

    def _on_ground(self, points: Points) -> Points:
        """From shares of the frame. What is not below the horizon is infinitely far."""
        assert self.camera.mounting
        ideal = self.camera.lens.undistort(points) if self.camera.lens else points
        is_below = ideal[:, 1:] > self.camera.mounting.vanishing_point()[1] + 1e-3
        with np.errstate(all="ignore"):
            ground = transform_points(np.linalg.inv(self.camera.mounting.ground_to_frame()), ideal)
        return np.where(is_below, ground, np.inf)

    def _outline_of(self, marking: Marking, size: Size) -> Points | None:
        """On the ground, if it is near enough."""
        assert self.camera.mounting
        x, y = self._on_ground(marking.polygon / size).T
        furthest = self.camera.mounting.scale / _LEAST_DROP
        if np.isinf(y).any() or y.min() > furthest or x.min() > _WIDEST or x.max() < -_WIDEST:
            return None
        return np.column_stack([x, y]) * np.minimum(1, 1.5 * furthest / y)[:, None]

    def _measure(self, marking: Marking, size: Size, outline: Points, pixels: Pixels) -> Sighting:
        (left, near), (right, far) = outline.min(axis=0).round(2).tolist(), outline.max(axis=0).round(2).tolist()
        points = marking.polygon / size
        is_inside = (points.min(axis=0) > 0.005) & (points.max(axis=0) < [0.995, self._lowest_row - 0.005])
        wear = marking.wear if max(left, -right) < _WIDEST_JUDGED else None
        return Sighting(
            *(marking.label, round(marking.score or 1.0, 3), near, far, left, right),
            is_whole=bool(is_inside.all()),
            shows_both_ends=bool(is_inside[1]),
            picture=pictures.of_marking(pixels, self.camera, outline),
            wear=None if wear is None else with_holes_counted(wear, outline, pixels, self.camera),
            area=round(area(outline), 2),
        )

    def _measure_line(
        self, line: Marking, frame: Frame, ahead: tuple[float, float], free: FreeSpace
    ) -> LineSighting | None:
        x, y = self._on_ground(resampled(line.polygon, 16) / frame.size).T
        if not y[0] < ahead[1] + _WIDEST or (is_near := y < 2.5 * y[0]).sum() < 2:
            return None
        across, along = x[is_near] - x[is_near].mean(), y[is_near] - y[is_near].mean()
        slope = across @ along / (along @ along + 0.3)  # a short dash has little say on its direction
        # Halfway between its near end and where it points to, which is right in a bend of any radius.
        offset = x[0] - slope * y[0] / 2
        if abs(slope) > _STEEPEST or abs(offset) > _WIDEST:
            return None
        offset, near, far = np.round([offset, y[0], min(y.max(), 100)], 2).tolist()
        pattern, wear = line.attributes["pattern"], line.wear
        if abs(offset) < _OWN_LINE:
            course = np.column_stack([x, y])[is_near | (y < 2 * ahead[1])]
            pattern, wear = examined(paint_along(course, frame.pixels, self.camera, ahead, free), pattern, wear)
        return LineSighting(offset, near, far, pattern, line.attributes["colour"], wear)
