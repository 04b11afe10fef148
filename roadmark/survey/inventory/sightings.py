"""Finds markings in a drive's frames and measures where they lie on the road."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from roadmark.core.drawing import shrink
from roadmark.core.errors import naming
from roadmark.core.markings import Marking, Pixels
from roadmark.core.progress import parallel_map
from roadmark.io.images import encode_jpeg, size_of
from roadmark.io.video.reading import Video, VideoFrame
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import transform_points
from roadmark.pipelines.inference.detector import Detector
from roadmark.survey.gps.route import Route

_METRES_APART = 1.2  # between the frames that are looked at. So a standing vehicle costs nothing, and adds nothing
_FURTHEST = 28.0  # metres; beyond it a pixel spans too much road
_WIDEST = 7.5  # two lanes to each side. Further out, paint is seen so flat that a dash looks like an arrow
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
    picture: str  # a JPEG in base64


@dataclass(frozen=True)
class Look:
    """A frame that was looked at."""

    seconds: float  # in its clip
    sightings: list[Sighting]


@dataclass(frozen=True)
class Spotter:
    detector: Detector
    camera: Camera  # it has a mounting
    looks_through: Camera | None  # the camera that the detector is told of
    route: Route

    def looks(self, video: Video, start: float, after: float) -> Iterator[Look]:
        """At the frames `after` so many seconds. `start` is the clip's time on the route."""

        def look(frame: VideoFrame) -> Look:
            with naming(video.path):
                markings = self.detector.detect_frame(frame.read(), self.looks_through)
            return Look(frame.seconds, [seen for marking in markings if (seen := self._measure(marking, frame.pixels))])

        return parallel_map(look, video.frames(self._chooser(start), after + 1e-4), ahead=2)

    def _chooser(self, start: float) -> Callable[[float, float], bool]:
        """Takes the last frame in each step of road, so a resumed run takes the same ones."""

        def is_wanted(begin: float, end: float) -> bool:
            here, there = self.route.distance_at(start + np.array([begin, end])) // _METRES_APART
            return bool(np.isfinite(here) and here != there)

        return is_wanted

    def _measure(self, marking: Marking, pixels: Pixels) -> Sighting | None:
        assert self.camera.mounting
        points = marking.polygon / size_of(pixels)
        ideal = self.camera.lens.undistort(points) if self.camera.lens else points
        below_horizon = ideal[ideal[:, 1] > self.camera.mounting.vanishing_point()[1] + 1e-3]
        if len(below_horizon) < len(ideal):
            return None
        x, y = transform_points(np.linalg.inv(self.camera.mounting.ground_to_frame()), ideal).T
        if y.min() > _FURTHEST or x.min() > _WIDEST or x.max() < -_WIDEST:
            return None
        extent = (round(float(value), 2) for value in (y.min(), min(y.max(), 1.5 * _FURTHEST), x.min(), x.max()))
        is_whole = bool(points.min() > 0.005 and points.max() < 0.995)
        picture = base64.b64encode(encode_jpeg(_cut_out(marking, pixels), 75)).decode()
        near, far, left, right = extent
        return Sighting(marking.label, round(marking.score or 1.0, 3), near, far, left, right, is_whole, picture)


def _cut_out(marking: Marking, pixels: Pixels) -> Pixels:
    """The marking and a little road around it. The rest is blank, since it may show faces and number plates."""
    margin = max(2, len(pixels) // 150)
    hull = cv2.convexHull(marking.polygon.round().astype(np.int32))[:, 0]
    (left, top), (right, bottom) = (hull.min(axis=0) - margin).clip(0), hull.max(axis=0) + margin + 1
    picture = shrink(window := pixels[top:bottom, left:right], _PICTURE_WIDTH).copy()
    scale = picture.shape[1] / window.shape[1]
    blank, outline = np.ones(picture.shape[:2], np.uint8), [((hull - [left, top]) * scale).astype(np.int32)]
    cv2.polylines(cv2.fillPoly(blank, outline, (0,)), outline, True, (0,), max(1, int(2 * margin * scale)))
    picture[blank.view(bool)] = _BLANK
    return picture
