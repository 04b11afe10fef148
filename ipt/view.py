"""A view: the homography from a camera's frame to a network's input."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from roadmark.core.markings import Marking, Pixels, Points, Size
from roadmark.core.polygons import clip_markings, subdivided
from roadmark.ipt.lens import Lens

Matrix = NDArray[np.floating[Any]]  # (3, 3)

BIRDS_EYE_SIZE = (640, 640)  # in records
MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])  # left to right, from 0 to 1
UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
# OpenCV puts whole coordinates at the centres of pixels, and roadmark at their corners.
_CENTRES_TO_CORNERS = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def transform_points(homography: Matrix, points: Points) -> Points:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def homography_to_square(corners: Points) -> Matrix:
    """The homography that takes four corners, clockwise from the top left, to those of the unit square."""
    rows = []
    for (x, y), (u, v) in zip(UNIT_SQUARE, corners, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    # Solved in this direction and in float64: OpenCV's solver fails when the horizon passes through the origin.
    return np.linalg.inv(np.append(np.linalg.solve(rows, corners.ravel()), 1).reshape(3, 3))


def scaling(x: float, y: float) -> Matrix:
    return np.diag([x, y, 1.0])


def warp_pixels(source: Pixels, source_to_target: Matrix, size: Size) -> Pixels:
    matrix = np.linalg.inv(_CENTRES_TO_CORNERS) @ source_to_target @ _CENTRES_TO_CORNERS
    if np.abs(matrix[2, :2]).max() <= 1e-12 * abs(matrix[2, 2]):
        return cv2.warpAffine(source, matrix[:2] / matrix[2, 2], size)
    return cv2.warpPerspective(source, matrix, size)


@dataclass(frozen=True, eq=False)
class View:
    """Maps frames of any size to an image of `size`.

    `frame_to_view` takes coordinates from 0 to 1 across the frame to coordinates from 0 to 1 across the
    view, so one view serves every resolution of a camera.
    """

    frame_to_view: Matrix
    size: Size
    lens: Lens | None = None  # undone before the homography

    @classmethod
    def band(cls, top: float, bottom: float, size: Size) -> "View":
        """The frame's full width between two heights, given as shares of it. (0, 1) is the whole frame."""
        height = bottom - top
        return cls(np.array([[1, 0, 0], [0, 1 / height, -top / height], [0, 0, 1]]), size)

    def then(self, view_to_view: Matrix) -> "View":
        """This view followed by another homography, so that an image is still resampled only once."""
        return replace(self, frame_to_view=view_to_view @ self.frame_to_view)

    @cached_property
    def view_to_frame(self) -> Matrix:
        return np.linalg.inv(self.frame_to_view)

    @cached_property
    def footprint(self) -> Points:
        """The view's corners in the frame, from 0 to 1."""
        return transform_points(self.view_to_frame, UNIT_SQUARE)

    @cached_property
    def frame_size_needed(self) -> Size:
        """The smallest frame that gives each pixel of the view about a pixel of its own."""
        step = 1 / np.array(self.size)
        across, down = (
            np.linalg.norm(transform_points(self.view_to_frame, UNIT_SQUARE + offset) - self.footprint, axis=1)
            for offset in np.diag(step)
        )
        return max(1, round(1 / across.min())), max(1, round(1 / down.min()))

    def warp_image(self, frame: Pixels) -> Pixels:
        """The view of a frame. What lies outside the frame is black."""
        height, width = frame.shape[:2]
        if self.lens:
            while min(np.divide((width, height), self.frame_size_needed)) >= 2:
                width, height = width // 2, height // 2
                frame = cv2.resize(frame, (width, height))
            return cv2.remap(frame, *_lens_maps(self, (width, height)), cv2.INTER_LINEAR)
        window, halvings, matrix = _warp_plan(self, (width, height))
        source = frame[window]
        for size in halvings:
            source = cv2.resize(source, size)
        return cv2.resize(source, self.size) if matrix is None else warp_pixels(source, matrix, self.size)

    def warp_markings(self, markings: Iterable[Marking], frame_size: Size) -> tuple[list[Marking], int]:
        """The markings in the view's pixels, and the number that lie wholly outside it."""
        if lens := self.lens:
            lens.require_aspect(frame_size)
            markings = [
                replace(marking, polygon=lens.undistort(subdivided(marking.polygon / frame_size, 0.02)) * frame_size)
                for marking in markings
                if len(marking.polygon) >= 3
            ]
        # Clipping comes first, because points beyond the horizon have no place in the view.
        inside, lost = clip_markings(markings, shapely.polygons(self.footprint * frame_size))
        return [
            replace(
                marking,
                polygon=transform_points(self.frame_to_view, marking.polygon / frame_size) * self.size,
            )
            for marking in inside
        ], lost

    def unwarp_points(self, points: Points, frame_size: Size) -> Points:
        """From the view's pixels to the frame's."""
        ideal = transform_points(self.view_to_frame, points / self.size)
        return (self.lens.distort(ideal) if self.lens else ideal) * frame_size

    def unwarp_markings(self, markings: Iterable[Marking], frame_size: Size) -> list[Marking]:
        """From the view's pixels to the frame's. Points that a view has beyond the frame move to its edge."""
        return [replace(m, polygon=self.unwarp_points(m.polygon, frame_size).clip(0, frame_size)) for m in markings]

    def to_json(self) -> dict[str, Any]:
        return {"frame_to_view": self.frame_to_view.tolist(), "size": list(self.size)}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "View":
        width, height = document["size"]
        matrix = np.array(document["frame_to_view"], dtype=np.float64).reshape(3, 3)
        view = cls(matrix, (int(width), int(height)))
        if min(view.size) < 1 or not np.abs(matrix).max() < 1e6 or not np.abs(view.footprint).max() < 100:
            raise ValueError("its view lies nowhere in a frame")
        return view


@lru_cache(maxsize=64)
def _warp_plan(view: View, size: Size) -> tuple[tuple[slice, slice], list[Size], Matrix | None]:
    """The window of a frame that a view needs, the sizes to halve it to, and the warp from there.

    The warp is None where a resize does the same, which is several times as fast.
    """
    frame_size = np.array(size)
    start = np.clip(np.floor(view.footprint.min(axis=0) * frame_size + 1e-6), 0, frame_size - 1).astype(int)
    end = np.clip(np.ceil(view.footprint.max(axis=0) * frame_size - 1e-6), start + 1, frame_size).astype(int)
    shift = np.array([[1, 0, start[0]], [0, 1, start[1]], [0, 0, 1]])
    matrix = scaling(*view.size) @ view.frame_to_view @ scaling(*1 / frame_size) @ shift
    # Bilinear sampling skips pixels past a factor of two, so large frames are halved first.
    current, spare, halvings = end - start, frame_size / view.frame_size_needed, []
    while (halved := (spare >= 2) & (current >= 2)).any():
        smaller = np.where(halved, current // 2, current)
        matrix, spare, current = matrix @ scaling(*current / smaller), spare * smaller / current, smaller
        halvings.append((int(current[0]), int(current[1])))
    is_resize = np.allclose(matrix, scaling(*view.size / current), atol=1e-9)
    return (slice(start[1], end[1]), slice(start[0], end[0])), halvings, None if is_resize else matrix


@lru_cache(maxsize=8)
def _lens_maps(view: View, frame_size: Size) -> tuple[Pixels, Pixels]:
    """The lens and the homography as one remap."""
    width, height = view.size
    centres = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 2) + 0.5
    sources = (view.unwarp_points(centres, frame_size) - 0.5).clip(-2, np.add(frame_size, 1))
    x, y = sources.T.astype(np.float32, order="C").reshape(2, height, width)
    return x, y
