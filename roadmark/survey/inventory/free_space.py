"""Which part of the road a frame shows, so that paint behind a vehicle is not taken for paint that is gone."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Points
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import View, transform_points

OFFSETS = np.arange(-4, 4.1, 0.5)  # metres to the right of the camera, along which the view is measured
_GRID = (64, 32)
_STEPS = 24  # along each offset
_FURTHEST = 3.0  # times as far as a lane's lines come into view
_DARKEST, _BRIGHTEST = 0.42, 1.45  # times the road's brightness. It is darker under a vehicle than in a shadow
_TINT = 0.22  # by which a colour may differ from the road's, as a logarithm
_HALF_LANE = 1.7

Span = tuple[int, int]  # metres ahead


@dataclass(frozen=True)
class FreeSpace:
    view: View  # of the grid
    is_hidden: Pixels  # on the grid: a thing that stands on the road, and all that lies behind it
    spans: list[Span]  # of bare road, at each of `OFFSETS`

    @classmethod
    def of(cls, pixels: Pixels, camera: Camera, lowest_row: float) -> "FreeSpace":
        view, ahead, (columns, rows), is_inside = _layout(camera, lowest_row)
        colours = np.log(cv2.medianBlur(view.warp_image(pixels), 5).astype(np.float32) + 6)  # without thin paint
        own_lane = np.abs(OFFSETS) < _HALF_LANE / 2
        red, green, blue = np.moveaxis(colours - np.median(colours[rows, columns][own_lane], axis=(0, 1)), 2, 0)
        brightness = np.exp((red + green + blue) / 3)
        is_tinted = np.hypot(red - green, blue - green) > _TINT
        is_yellow_paint = (brightness > 1) & (blue < green) & (np.abs(red - green) < 2 * _TINT)
        is_thing = (brightness < _DARKEST) | (is_tinted & ~is_yellow_paint)
        # The road begins above the bonnet.
        is_road = (~is_thing & (brightness < _BRIGHTEST))[rows, columns][own_lane].mean(axis=0) > 0.5
        first_row = rows[len(OFFSETS) // 2, is_road.argmax()]
        is_hidden = np.ones(is_thing.shape, bool)
        is_hidden[first_row::-1] = np.logical_or.accumulate(is_thing[first_row::-1])
        is_shown = is_inside & (rows <= first_row)
        is_bare = is_shown & ~(is_hidden | is_tinted | (brightness > _BRIGHTEST))[rows, columns]
        first = is_shown.argmax(axis=1)
        last = first + np.logical_and.accumulate(is_bare | (np.arange(_STEPS) < first[:, None]), axis=1).sum(axis=1)
        ends = np.append(ahead, ahead[-1])[np.stack([first, last - first], axis=1)]
        return cls(view, is_hidden, [(near, far) for near, far in ends.round().astype(int).tolist()])

    def hides(self, points: Points, margin: int = 0) -> Pixels:
        """Whether they may show something else than road. They are shares of the frame, in the last axis."""
        x, y = (transform_points(self.view.frame_to_view, points.reshape(-1, 2)) * _GRID).astype(int).T
        widened = cv2.dilate(self.is_hidden.view(np.uint8), np.ones((1 + margin, 1 + 2 * margin), np.uint8))
        is_hidden = widened[y.clip(0, _GRID[1] - 1), x.clip(0, _GRID[0] - 1)] > 0
        is_inside = (x >= 0) & (x < _GRID[0]) & (y >= 0) & (y < _GRID[1])
        return np.asarray(is_hidden | ~is_inside).reshape(points.shape[:-1])


@lru_cache(maxsize=32)
def near_road(camera: Camera, lowest_row: float) -> tuple[float, float]:
    """The metres ahead between which the lines of the own lane are judged."""
    assert camera.mounting
    ahead = np.geomspace(1, 30, 120)
    places = [np.column_stack([np.full_like(ahead, side * _HALF_LANE), ahead]) for side in (-1, 1)]
    is_inside = np.any([_is_inside(camera, each, lowest_row) for each in places], axis=0)
    near = float(ahead[is_inside.argmax() if is_inside.any() else -1])
    return near, min(_FURTHEST * near, near + 12) if near > 4 else near + 8


@lru_cache(maxsize=32)
def _layout(camera: Camera, lowest_row: float) -> tuple[View, Points, Pixels, Pixels]:
    """The grid's view, the steps' distances, and by offset and step the column and row, and whether it is seen."""
    assert camera.mounting
    (near, far), to_frame = near_road(camera, lowest_row), camera.mounting.ground_to_frame()
    ahead = np.geomspace(near, far + 4, _STEPS)
    places = np.stack(np.meshgrid(OFFSETS, ahead, indexing="ij"), axis=-1).reshape(-1, 2)
    points = transform_points(to_frame, places)
    top = min(points[:, 1].min(), lowest_row - 0.02)
    view = View(View.band(top, lowest_row, _GRID).frame_to_view, _GRID, camera.lens)
    cells = (transform_points(view.frame_to_view, points) * _GRID).clip(0, np.subtract(_GRID, 1)).astype(int)
    shape = len(OFFSETS), _STEPS
    return view, ahead, cells.T.reshape(2, *shape), _is_inside(camera, places, lowest_row).reshape(shape)


def _is_inside(camera: Camera, places: Points, lowest_row: float) -> Pixels:
    assert camera.mounting
    points = transform_points(camera.mounting.ground_to_frame(), places)
    is_ahead = places @ camera.mounting.ground_to_frame()[2, :2] + camera.mounting.ground_to_frame()[2, 2] > 0
    return np.asarray(is_ahead & (points > 0).all(axis=1) & (points < [1, lowest_row]).all(axis=1))
