"""Lens distortion, in coordinates from 0 to 1 across the frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels, Points, Size
from roadmark.core.progress import parallel_map, progress
from roadmark.io.images import read_frame

_MIN_BOARDS = 3
_MAX_ERROR = 0.003  # of the frame's width
_LEAST_TILT = 0.08  # the share by which a board's far corner lies further away than its near one
_ASPECT_TOLERANCE = 0.01
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-9)


@dataclass(frozen=True)
class Lens:
    focal: tuple[float, float]  # as shares of the width and of the height
    centre: tuple[float, float]
    distortion: tuple[float, float, float, float]  # OpenCV's k1, k2, p1 and p2
    aspect: float  # width over height

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Lens":
        fx, fy, cx, cy, k1, k2, p1, p2 = map(float, [*entry["focal"], *entry["centre"], *entry["distortion"]])
        if not (np.isfinite([cx, cy, k1, k2, p1, p2]).all() and min(fx, fy, float(entry["aspect"])) > 0):
            raise ValueError("a lens needs finite numbers, and a focal length and an aspect above 0")
        return cls((fx, fy), (cx, cy), (k1, k2, p1, p2), float(entry["aspect"]))

    def require_aspect(self, size: Size) -> None:
        """Another aspect ratio means that the camera cropped its sensor, in a way that cannot be known."""
        if abs(size[0] / size[1] / self.aspect - 1) > _ASPECT_TOLERANCE:
            raise ValueError(
                f"the frame is {size[0]}x{size[1]}, but the lens was calibrated for an aspect ratio of "
                f"{self.aspect:.3f}; calibrate it in this mode"
            )

    def undistort(self, points: Points) -> Points:
        """From the frame to where a perfect lens would have put the points."""
        rays = (points - self.centre) / self.focal
        ideal = rays.copy()
        for _ in range(50):
            ideal += rays - self._bend(ideal)
        return ideal * self.focal + self.centre

    def distort(self, points: Points) -> Points:
        return self._bend((points - self.centre) / self.focal) * self.focal + self.centre

    @cached_property
    def _reach(self) -> float:
        """The radius up to which the polynomial spreads rays apart. Further out it would fold them back in."""
        radii, (k1, k2, *_) = np.linspace(0, 3, 301), self.distortion
        flat = 1 + 3 * k1 * radii**2 + 5 * k2 * radii**4 < 0.2
        return float(radii[flat.argmax()] if flat.any() else radii[-1])

    def _bend(self, rays: Points) -> Points:
        k1, k2, p1, p2 = self.distortion
        beyond = np.maximum(1, np.linalg.norm(rays, axis=1, keepdims=True) / self._reach)
        x, y = (rays / beyond).T
        squared = x * x + y * y
        radial = 1 + k1 * squared + k2 * squared**2
        bent_x = x * radial + 2 * p1 * x * y + p2 * (squared + 2 * x * x)
        bent_y = y * radial + p1 * (squared + 2 * y * y) + 2 * p2 * x * y
        return np.stack([bent_x, bent_y], axis=1) * beyond


def calibrate_lens(shots: Sequence[Path], corners: tuple[int, int]) -> tuple[Lens, int, float]:
    """Fits a lens to shots of a chessboard with `corners` inner corners.

    Returns the lens, the number of shots used, and the root mean square error in pixels.
    """

    def find_board(path: Path) -> tuple[Size, Pixels | None]:
        frame = read_frame(path)
        found, points = cv2.findChessboardCornersSB(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY), corners)
        return frame.size, points if found else None

    results = progress(parallel_map(find_board, shots), "Finding chessboards", total=len(shots))
    boards = [(size, points) for size, points in results if points is not None]
    size = Counter(size for size, _ in boards).most_common(1)[0][0] if boards else (1, 1)
    views = [points for shot_size, points in boards if shot_size == size]
    if len(views) < _MIN_BOARDS:
        raise RoadmarkError(
            f"{shots[0].parent}: a chessboard with {corners[0]}x{corners[1]} inner corners was found in "
            f"{len(views)} shots of one size, and {_MIN_BOARDS} are needed; check --corners"
        )
    board = np.array([(x, y, 0) for y in range(corners[1]) for x in range(corners[0])], np.float32)
    error, matrix, distortion, turns, places = cv2.calibrateCamera(
        [board] * len(views), views, size, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3, criteria=_CONVERGED
    )
    if error > _MAX_ERROR * size[0]:
        raise RoadmarkError(f"{shots[0].parent}: no lens fits these shots (error {error:.1f} pixels); retake them")
    # A board that faces the camera looks the same through any lens from some distance, so it fits them all.
    depths = [board @ cv2.Rodrigues(turn)[0][2] + place[2] for turn, place in zip(turns, places, strict=True)]
    if sum(np.ptp(depth) > _LEAST_TILT * depth.mean() for depth in depths) < 2:
        raise RoadmarkError(
            f"{shots[0].parent}: the board faces the camera in nearly every shot, which leaves the field of view "
            "unknown. Tilt the board by 30 degrees or more, in several directions, and hold it close"
        )
    (fx, fy), (cx, cy) = (np.diag(matrix)[:2] / size).tolist(), ((matrix[:2, 2] + 0.5) / size).tolist()
    k1, k2, p1, p2 = distortion.ravel()[:4].tolist()
    return Lens((fx, fy), (cx, cy), (k1, k2, p1, p2), size[0] / size[1]), len(views), float(error)
