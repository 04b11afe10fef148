"""Finds markings in a drive's frames and measures where they lie on the road."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from roadmark.core.drawing import shrink
from roadmark.core.errors import naming
from roadmark.core.markings import Marking, Pixels, Points
from roadmark.core.progress import parallel_map
from roadmark.io.images import Frame, encode_jpeg, size_of
from roadmark.io.video.reading import VideoFrame
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import transform_points
from roadmark.pipelines.inference.detector import Detector
from roadmark.survey.footage.coverage import TimedClip
from roadmark.survey.footage.photos import PhotoFrame
from roadmark.survey.gps.route import Route

_METRES_APART = 1.2  # between the frames that are looked at. So a standing vehicle costs nothing, and adds nothing
_LEAST_DROP = 0.028  # below the horizon, as a share of the frame. Further ahead, a pixel spans too much road
_WIDEST = 7.5  # two lanes to each side. Further out, paint is seen so flat that a dash looks like an arrow
_MOST_ROAD = 0.4  # below the horizon, in widths of the frame
_PICTURE_WIDTH = 200
_BLANK = 48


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

    @property
    def middle(self) -> float:
        return (self.near + self.far) / 2


@dataclass(frozen=True)
class Look:
    """A frame that was looked at."""

    seconds: float  # in its clip
    sightings: list[Sighting]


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

        def look(frame: VideoFrame | PhotoFrame) -> Look:
            with naming(clip.video.path):
                reduced = frame.read(self.detector.size_needed(self._looks_through))
                markings = [m for m in self.detector.detect_frame(reduced, self._looks_through) if not m.is_line]
            whole = frame.read() if markings else reduced
            return Look(frame.seconds, [seen for marking in markings if (seen := self._measure(marking, whole))])

        frames: Iterator[VideoFrame | PhotoFrame] = clip.video.frames(self._chooser(clip.start), max(0, after + 1e-4))
        yield from parallel_map(look, frames, ahead=2)
        clip.video.require_whole()

    def _chooser(self, start: float) -> Callable[[float, float], bool]:
        """Takes the last frame in each step of road, so a resumed run takes the same ones."""

        def is_wanted(begin: float, end: float) -> bool:
            here, there = self.route.distance_at(start + np.array([begin, end])) // _METRES_APART
            return bool(np.isfinite(here) and here != there)

        return is_wanted

    def _measure(self, marking: Marking, frame: Frame) -> Sighting | None:
        assert self.camera.mounting
        points = marking.polygon / frame.size
        ideal = self.camera.lens.undistort(points) if self.camera.lens else points
        if ideal[:, 1].min() < self.camera.mounting.vanishing_point()[1] + 1e-3:
            return None
        x, y = transform_points(np.linalg.inv(self.camera.mounting.ground_to_frame()), ideal).T
        furthest = self.camera.mounting.scale / _LEAST_DROP
        if y.min() > furthest or x.min() > _WIDEST or x.max() < -_WIDEST:
            return None
        near, far, left, right = np.round([y.min(), min(y.max(), 1.5 * furthest), x.min(), x.max()], 2).tolist()
        lowest = self._looks_through.lowest_row if self._looks_through else 1
        is_inside = (points.min(axis=0) > 0.005) & (points.max(axis=0) < [0.995, lowest - 0.005])
        picture = _cut_out(points * size_of(frame.pixels), frame.pixels)
        return Sighting(
            *(marking.label, round(marking.score or 1.0, 3), near, far, left, right),
            is_whole=bool(is_inside.all()),
            shows_both_ends=bool(is_inside[1]),
            picture=base64.b64encode(encode_jpeg(picture, 75)).decode(),
        )


def _cut_out(polygon: Points, pixels: Pixels) -> Pixels:
    """The marking and a little road around it. The rest is blank, since it may show faces and number plates."""
    margin = max(2, len(pixels) // 150)
    hull = cv2.convexHull(polygon.round().astype(np.int32))[:, 0]
    (left, top), (right, bottom) = (hull.min(axis=0) - margin).clip(0), hull.max(axis=0) + margin + 1
    picture = shrink(window := pixels[top:bottom, left:right], _PICTURE_WIDTH).copy()
    scale = picture.shape[1] / window.shape[1]
    blank, outline = np.ones(picture.shape[:2], np.uint8), [((hull - [left, top]) * scale).astype(np.int32)]
    cv2.polylines(cv2.fillPoly(blank, outline, (0,)), outline, True, (0,), max(1, int(2 * margin * scale)))
    picture[blank.view(bool)] = _BLANK
    return picture
