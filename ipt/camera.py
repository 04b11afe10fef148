"""Cameras, and the files that describe them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely

from roadmark.core.errors import check_version, naming
from roadmark.core.markings import Points, Size, as_points
from roadmark.io.files import MAX_SETTINGS_BYTES, PathLike, json_bytes, local_path
from roadmark.io.text import read_json
from roadmark.ipt.ground import Mounting
from roadmark.ipt.lens import Lens
from roadmark.ipt.view import Matrix, View, homography_to_square, scaling, transform_points

FORMAT_VERSION = 1
_MIN_TURN = 1e-4
_STEEPEST = 12.0  # degrees
_LANDSCAPE = 1.6


class Leeway(NamedTuple):
    """What a model of raw frames has learned to expect of its view."""

    above_road: float = 1.3  # a view is at least so many times as tall as the road in it, which leaves room for a hill
    most_stretch: float = 1.3  # of markings, across against down


@dataclass(frozen=True)
class Camera:
    """One camera in one vehicle. Coordinates run from 0 to 1 across the frame, with the lens undone."""

    road: tuple[tuple[float, float], ...]  # the bird's-eye view's corners: far left, far right, near right, near left
    mounting: Mounting | None = None  # None when the road's vanishing point is unknown
    lens: Lens | None = None
    camera: str | None = None  # the annotations that it is for; None stands for any
    vehicle: str | None = None

    @classmethod
    def mounted(cls, mounting: Mounting, lens: Lens | None = None) -> "Camera":
        """With the usual stretch of road as its bird's-eye view."""
        return cls(ordered_corners(mounting.usual_road()), mounting, lens)

    @lru_cache(maxsize=32)  # noqa: B019 - a view caches its remap, and cameras are small
    def birds_eye(self, size: Size) -> View:
        return View(homography_to_square(np.array(self.road)), size, self.lens)

    def frame_to_frame_of(self, other: "Camera") -> Matrix:
        """The homography that makes the road in this camera's frames look as it does in the other's."""
        if self.mounting is None or other.mounting is None:
            raise ValueError("the cameras cannot be matched, as one has no mounting; `roadmark calibrate` finds it")
        # Training frames may be stretched copies, so the proportions are taken from this camera for both.
        theirs = other.mounting
        theirs = Mounting.from_vanishing_point(
            theirs.vanishing_point(), self.mounting.aspect, theirs.height, theirs.field_of_view
        )
        return theirs.ground_to_frame() @ np.linalg.inv(self.mounting.ground_to_frame())

    def birds_eye_like(self, other: "Camera", size: Size) -> View:
        """The other camera's bird's-eye view, from this one. It grows to take in road that only this one sees."""
        to_view = other.birds_eye(size).frame_to_view @ self.frame_to_frame_of(other)
        nearest = transform_points(to_view, self._lower_edge())[:, 1].max()
        return View(scaling(1, 1 / max(1, nearest)) @ to_view, size, self.lens)

    def road_window(self, band: View, trained_with: "Camera | None", leeway: Leeway) -> View:
        """For a model of raw frames: its `band`, moved and sized to hold all the road that this camera sees."""
        if self.mounting is None:
            return replace(band, lens=self.lens)
        # A camera that looks far down is turned up, to see paint at the slant that the model knows.
        steepest = max(_STEEPEST, trained_with.mounting.pitch if trained_with and trained_with.mounting else 0)
        level = replace(self.mounting, pitch=min(self.mounting.pitch, steepest))
        to_level = level.ground_to_frame() @ np.linalg.inv(self.mounting.ground_to_frame())
        x, y = transform_points(to_level, self._lower_edge()).T
        # A frame in portrait gives a lower window, or else a wider one, so that markings keep their proportions.
        usual = np.ptp(band.footprint[:, 1]) * min(1, self.mounting.aspect / _LANDSCAPE)
        height = max(usual * np.ptp(x), leeway.above_road * (y.max() - level.vanishing_point()[1]))
        width = max(np.ptp(x), height / usual / leeway.most_stretch)
        window = [[width, 0, (x.min() + x.max() - width) / 2], [0, height, y.max() - height], [0, 0, 1]]
        return View(np.linalg.inv(window) @ to_level, band.size, self.lens)

    @property
    def lowest_row(self) -> float:
        """Down to which markings are looked for, as a share of the frame."""
        return 1.0

    def _lower_edge(self) -> Points:
        edge = np.array([[0, 1], [0.5, 1], [1, 1]]) * [1, self.lowest_row]
        return self.lens.undistort(edge) if self.lens else edge

    @property
    def name(self) -> str:
        tags = [f"{tag} {value}" for tag, value in (("camera", self.camera), ("vehicle", self.vehicle)) if value]
        return " in ".join(tags) or "any camera"

    @classmethod
    def from_json(cls, entry: Any) -> "Camera":
        try:
            lens = Lens.from_json(entry["lens"]) if entry.get("lens") else None
            mounting = Mounting(**entry["mounting"]) if entry.get("mounting") else None
            tags = (None if entry.get(key) is None else str(entry[key]) for key in ("camera", "vehicle"))
            return cls(ordered_corners(as_points(entry["road"])), mounting, lens, *tags)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"a view is incomplete or misspelt ({error})") from error


def ordered_corners(points: Points) -> tuple[tuple[float, float], ...]:
    """Four corners in any order, as far left, far right, near right and near left."""
    if len(points) != 4:
        raise ValueError(f"the road needs four corners, not {len(points)}")
    by_height = points[np.argsort(points[:, 1])]
    far, near = sorted(by_height[:2].tolist()), sorted(by_height[2:].tolist(), reverse=True)
    corners = np.array([*far, *near])
    edges = np.roll(corners, -1, axis=0) - corners
    following = np.roll(edges, -1, axis=0)
    turns = edges[:, 0] * following[:, 1] - edges[:, 1] * following[:, 0]
    if (turns <= _MIN_TURN * np.linalg.norm(edges, axis=1) * np.linalg.norm(following, axis=1)).any():
        raise ValueError("the road's corners must form a convex shape, with no three in a line")
    if by_height[2, 1] - by_height[1, 1] < 0.1 * np.ptp(points[:, 1]):
        raise ValueError("it is unclear which two of the road's corners are the far ones; they must lie well above")
    if not shapely.polygons(corners).intersects(shapely.box(0, 0, 1, 1)) or np.abs(corners[:, 1]).max() > 3:
        raise ValueError("the road's corners lie outside the frame; in a camera file they run from 0 to 1")
    return tuple((x, y) for x, y in corners.tolist())


def read_cameras(path: PathLike) -> tuple[Camera, ...]:
    """The views in a camera file, as `write_records` takes them."""
    document = read_json(local_path(path), MAX_SETTINGS_BYTES)
    with naming(path):
        if not isinstance(document, dict) or not isinstance(document.get("views"), list) or not document["views"]:
            raise ValueError('not a camera file: it has no list of "views"')
        check_version(path, document.get("format_version"), FORMAT_VERSION)
        cameras = tuple(Camera.from_json(entry) for entry in document["views"])
        if len({camera.name for camera in cameras}) < len(cameras):
            raise ValueError("two views are for the same camera and vehicle")
        return cameras


def encode_cameras(cameras: Sequence[Camera]) -> bytes:
    return json_bytes({"format_version": FORMAT_VERSION, "views": [asdict(camera) for camera in cameras]}, indent=1)


def choose_camera(cameras: Sequence[Camera], camera: str | None, vehicle: str | None) -> Camera:
    """The most specific view that fits. A lone view also serves frames that name no camera or vehicle."""
    if len(cameras) == 1 and camera is None and vehicle is None:
        return cameras[0]
    fitting = [entry for entry in cameras if entry.camera in (None, camera) and entry.vehicle in (None, vehicle)]
    if not fitting:
        raise ValueError(
            f"there is no view for camera {camera or 'unknown'} in vehicle {vehicle or 'unknown'}, only for "
            f"{', '.join(entry.name for entry in cameras)}; choose with --camera_id and --vehicle_id"
        )
    return max(fitting, key=lambda entry: (entry.camera is not None, entry.vehicle is not None))


def named_camera(cameras: Sequence[Camera], camera: str | None, vehicle: str | None) -> Camera:
    """The view that the user asked for by option. Unlike `choose_camera`, it never falls back on another."""
    named = [entry for entry in cameras if camera in (None, entry.camera) and vehicle in (None, entry.vehicle)]
    if not cameras:
        raise ValueError("--camera_id and --vehicle_id pick a view, and there are none; pass --camera")
    if len(named) != 1:
        raise ValueError(
            f"--camera_id and --vehicle_id must pick one of the views for {', '.join(entry.name for entry in cameras)}"
        )
    return named[0]
