"""Renders one dashcam frame of a three-lane road, with its true markings."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from shapely import affinity

from roadmark.core.markings import Annotation, Marking, Pixels, Points, Size
from roadmark.core.polygons import clip_markings, frame_region, outlines_of
from roadmark.core.taxonomy import Colour
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import scaling, transform_points
from roadmark.simulation.paint import stencil

LANE_WIDTH = 3.3
_ROAD_EDGE = 1.5 * LANE_WIDTH
_NEAR, _FAR = 2.0, 400.0
_WHITE, _YELLOW = (232, 232, 226), (222, 186, 70)
SPANS_THE_ROAD = ("PC", "JB")


class Canvas:
    """A frame, painted in ground coordinates."""

    def __init__(self, size: Size, mounting: Mounting, sideways: float, near: float = _NEAR) -> None:
        """`sideways` is how far to the right the road's middle lies. Nothing is painted closer than `near`."""
        self.near = near
        self.pixels = np.zeros((size[1], size[0], 3), np.uint8)
        self._to_pixels = scaling(*size) @ mounting.ground_to_frame() @ [[1, 0, sideways], [0, 1, 0], [0, 0, 1]]

    def project(self, ground: Points) -> Points:
        return transform_points(self._to_pixels, ground)

    def paint(self, geometry: shapely.Geometry, colour: Colour | Pixels) -> None:
        for polygon in filter(lambda part: part.area, shapely.get_parts(geometry)):
            rings = [self.project(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygon)]
            fixed_point = [((ring - 0.5) * 16).round().astype(np.int32) for ring in rings]
            cv2.fillPoly(self.pixels, fixed_point, np.asarray(colour).tolist(), cv2.LINE_AA, shift=4)

    def stand_box(
        self, left: float, right: float, distance: float, heights: tuple[float, float], colour: Pixels
    ) -> None:
        """An upright face, between two heights in metres."""
        (x0, y), (x1, _) = self.project(np.array([[left, distance], [right, distance]]))
        low, high = (y - height * (x1 - x0) / (right - left) for height in heights)
        cv2.rectangle(self.pixels, (round(x0), round(low)), (round(x1), round(high)), colour.tolist(), cv2.FILLED)


def render_scene(labels: Sequence[str], scenario: str, size: Size, rng: Generator) -> tuple[Pixels, Annotation]:
    """A frame with up to three of CeyMo's classes side by side, or one that spans the road."""
    mounting = Mounting(rng.uniform(-6, -4), rng.uniform(-2, 2), size[0] / size[1], rng.uniform(1.3, 1.5), 78)
    canvas = Canvas(size, mounting, rng.uniform(-0.4, 0.4))
    asphalt = rng.uniform(70, 115) + rng.uniform(-4, 4, 3)
    paint_street(canvas, asphalt, rng)
    markings = []
    spanning = [label for label in labels if label in SPANS_THE_ROAD]
    for label, lane in zip(spanning[:1] or labels, rng.permutation([-1, 0, 1]), strict=False):
        offset = (0 if spanning else lane * LANE_WIDTH), rng.uniform(5.8, 8.5)
        paint_marking(canvas, label, offset, rng.uniform(0.65, 1), asphalt)
        markings += [
            Marking(label, canvas.project(outline + offset)) for outline in outlines_of(stencil(label).outline)
        ]
    _park_vehicles(canvas, 5 if scenario == "crowded" else int(rng.integers(2)), rng)
    annotation = Annotation(
        clip_markings(markings, frame_region(size))[0], size, scenario=scenario, camera="1", vehicle="1"
    )
    return expose(canvas.pixels, scenario, rng), annotation


def paint_marking(canvas: Canvas, label: str, offset: tuple[float, float], freshness: float, asphalt: Pixels) -> None:
    colour = freshness * np.array(_YELLOW if label == "JB" else _WHITE) + (1 - freshness) * asphalt
    paint = affinity.translate(stencil(label).paint, *offset)
    canvas.paint(paint if offset[1] > canvas.near else paint & shapely.box(-_FAR, canvas.near, _FAR, _FAR), colour)


def paint_street(canvas: Canvas, asphalt: Pixels, rng: Generator, travelled: float = 0.0) -> None:
    height = len(canvas.pixels)
    canvas.pixels[:] = np.linspace((110, 155, 215), (300, 290, 275), height).clip(0, 255)[:, None]
    canvas.paint(shapely.box(-600, _NEAR + 30, 600, _FAR), verge := rng.uniform(70, 120) * np.array([1, 1.1, 0.75]))
    canvas.pixels[round(canvas.project(np.array([[0, _NEAR + 31]]))[0, 1]) :] = verge
    canvas.paint(shapely.box(-_ROAD_EDGE - 2, canvas.near, _ROAD_EDGE + 2, _FAR), asphalt + 45)
    canvas.paint(shapely.box(-_ROAD_EDGE - 0.4, canvas.near, _ROAD_EDGE + 0.4, _FAR), asphalt)
    first_dash = _NEAR + (rng.uniform(_NEAR, 8) - _NEAR - travelled) % 7
    for side in (-1, 1):
        canvas.paint(shapely.box(side * _ROAD_EDGE - 0.05, canvas.near, side * _ROAD_EDGE + 0.05, _FAR), _WHITE)
        middle = side * LANE_WIDTH / 2
        for start in np.arange(first_dash - 7, 70, 7):
            ends = np.maximum([start, start + 2.5], canvas.near)
            canvas.paint(shapely.box(middle - 0.05, ends[0], middle + 0.05, ends[1]), _WHITE)
        houses = rng.uniform([0, 2.5, 3, 90, -20, -20, -20], [106, 5, 12, 190, 20, 20, 20], (14, 7))
        houses[:, 0] = 14 + (houses[:, 0] - travelled) % 106
        for distance, setback, tall, grey, *tint in houses[np.argsort(-houses[:, 0])]:
            near = _ROAD_EDGE + setback
            canvas.stand_box(side * near, side * (near + 9), distance, (0, tall), grey + np.array(tint))


def _park_vehicles(canvas: Canvas, count: int, rng: Generator) -> None:
    for distance in np.sort(rng.uniform(15, 40, count))[::-1]:  # beyond the markings, which stay in full view
        draw_vehicle(canvas, rng.integers(-1, 2) * LANE_WIDTH, distance, rng.uniform(30, 230, 3))


def draw_vehicle(canvas: Canvas, middle: float, distance: float, body: Pixels) -> None:
    for half_width, heights, colour in [
        (0.8, (0, 0.3), np.full(3, 20.0)),
        (0.9, (0.3, 0.95), body),
        (0.72, (0.95, 1.5), body),
        (0.62, (1.0, 1.4), np.array([40.0, 50, 60])),
    ]:
        canvas.stand_box(middle - half_width, middle + half_width, distance, heights, colour)


def expose(pixels: Pixels, scenario: str, rng: Generator) -> Pixels:
    """Adds the scenario's light and weather, and the grain of asphalt and sensor."""
    height, width = pixels.shape[:2]
    y, x = np.mgrid[0:1:36j, 0:1:64j]
    gain, glow = 1 + 0.03 * rng.standard_normal(x.shape), np.zeros(x.shape)
    if scenario == "night":
        gain *= 0.13 + 0.75 * np.exp(-(((x - 0.5) / 0.45) ** 2) - ((y - 0.9) / 0.3) ** 2)
    elif scenario == "dazzle light":
        glow = 170 * np.exp(-(((x - rng.uniform(0.2, 0.8)) / 0.3) ** 2) - ((y - 0.3) / 0.4) ** 2)
    elif scenario == "shadow":
        gain *= np.where((cv2.resize(rng.standard_normal((14, 6)), x.shape[::-1]) > 0.2) & (y > 0.6), 0.55, 1)
    elif scenario == "rain":
        gain, glow = 0.6 * gain, glow + 35
        pixels = cv2.GaussianBlur(pixels, (0, 0), width / 900)
    gain, glow = (cv2.resize(values.astype(np.float32), (width, height))[..., None] for values in (gain, glow))
    grain = 4 * rng.standard_normal((height, width, 1), dtype=np.float32)
    return (pixels * gain + (glow + grain)).clip(0, 255).astype(np.uint8)
