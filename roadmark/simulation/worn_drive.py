"""A simulated drive over worn paint, with bends, lane changes, traffic and shadows. It shares no code with training."""

from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist

import cv2
import numpy as np
import shapely
from shapely import affinity

from roadmark.core.markings import Pixels, Points, Size
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import scaling
from roadmark.simulation.drive import Dashcam, Drive
from roadmark.simulation.paint import stencil
from roadmark.simulation.paintwork import PaintedLine, PaintedMarking, Paintwork
from roadmark.simulation.road_scene import LANE_WIDTH, Canvas, draw_vehicle, expose

_COLOURS = {"white": (215, 215, 210), "yellow": (215, 180, 70)}
_HALF_WIDTH, _ROAD_EDGE = 9.6, 1.5 * LANE_WIDTH + 0.7
_TEXEL = np.array([0.02, 0.05])  # metres across and along
_TILE, _TILES = 20, 5  # metres of road that are drawn at once, and how many such lie ahead
_FADED = 0.4  # the part of wear that is even fading; the rest has flaked off
_CHANGE_LENGTH = 60.0  # metres


class WornDrive(Drive):
    """One pass over a road. The road's course goes by `road`; speeds, lanes, light and traffic go by `seed`."""

    def __init__(
        self, paint: Paintwork, road: int, seed: int, dashcam: Dashcam | None = None, scenario: str = "normal"
    ) -> None:
        super().__init__(paint.length, (0, 0), seed, dashcam, list(paint.markings), road)
        self.paint, self._scenario, rng = paint, scenario, np.random.default_rng([seed, 12])
        self._asphalt = rng.uniform(80, 115) + rng.uniform(-4, 4, 3)
        changes = rng.uniform(150, 500, int(paint.length / 150) + 1).cumsum()
        lanes = [int(rng.integers(2))]
        for _ in changes:
            lanes.append(0 if lanes[-1] else 1)
        self._lanes = np.add.outer(changes, [0, _CHANGE_LENGTH]).ravel(), np.repeat(lanes, 2)[1:-1]
        self._shadows = rng.uniform([0, -7, 2, 0.5], [paint.length, 7, 7, 0.75], (int(paint.length / 40), 4))
        self._parked = [at + 5.5 * np.arange(6) for at in rng.uniform(0, paint.length, int(paint.length / 400))]
        self._tile = lru_cache(maxsize=_TILES + 2)(self._draw_tile)
        self._tiles = lru_cache(maxsize=2)(lambda n: np.vstack([self._tile(n + k) for k in range(_TILES)]))

    def lane_at(self, distance: float) -> float:
        """0 is the middle lane and 1 the right one."""
        return float(np.interp(distance, *self._lanes))

    def is_hidden(self, line: PaintedLine, distance: float) -> bool:
        """Under parked cars."""
        return line.offset > LANE_WIDTH and any(row[0] <= distance < row[-1] + 4.3 for row in self._parked)

    def render(self, seconds: float, size: Size) -> Pixels:
        travelled = self.distance_at(seconds)
        sideways, heading = self._sideways(travelled), self._sideways(travelled + 1) - self._sideways(travelled)
        mounting = self._mounting(travelled, size)
        mounting = replace(mounting, yaw=mounting.yaw + np.degrees(heading))
        bend = (self._headings[int(travelled) + 10] - self._headings[int(travelled)]) / 20
        canvas = Canvas(size, mounting, -sideways, 1.0)
        canvas.pixels[:] = np.linspace((110, 155, 215), (300, 290, 275), size[1]).clip(0, 255)[:, None]
        top, across, ahead = _ground_of(mounting, size)
        first = int(travelled / _TILE)
        columns = (across + sideways - bend * ahead**2 + _HALF_WIDTH) / _TEXEL[0]
        rows = (ahead + travelled - first * _TILE) / _TEXEL[1]
        x, y = columns.astype(np.float32), rows.astype(np.float32)
        ground = cv2.remap(self._tiles(first), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        canvas.pixels[top:] = cv2.resize(ground, (size[0], size[1] - top), interpolation=cv2.INTER_AREA)
        self._draw_surroundings(canvas, travelled, bend)
        return expose(canvas.pixels, self._scenario, np.random.default_rng([self.seed, 3, round(1000 * seconds)]))

    def _sideways(self, distance: float) -> float:
        return LANE_WIDTH * self.lane_at(distance) + 0.25 * float(np.sin(distance / 31 + self.seed))

    def _draw_surroundings(self, canvas: Canvas, travelled: float, bend: float) -> None:
        for number in range(int(travelled / 9) + 14, int(travelled / 9) + 1, -1):
            rng, ahead = np.random.default_rng([number, 13]), 9 * number - travelled
            near = (side := 1 - 2 * (number % 2)) * rng.uniform(9, 13) + bend * ahead**2
            colour = rng.uniform(70, 170) + rng.uniform(-25, 25, 3)
            canvas.stand_box(near, near + side * 9, ahead, (0, rng.uniform(3, 12)), colour)
        leader = 24 + 13 * float(np.sin(travelled / 90 + self.seed))
        vehicles = [(leader, self._sideways(travelled + leader), self.seed)]
        vehicles += [(at - travelled, _ROAD_EDGE - 0.1, int(at)) for row in self._parked for at in row.tolist()]
        for ahead, middle, number in sorted(vehicles, reverse=True):
            if 1.5 < ahead < 80:
                body = np.random.default_rng([number, 14]).uniform(30, 230, 3)
                canvas.paint(shapely.box(middle - 0.9, ahead, middle + 0.9, ahead + 4.3), body * 0.2)
                draw_vehicle(canvas, middle + bend * ahead**2, ahead, body)

    def _draw_tile(self, number: int) -> Pixels:
        """From above, with the near end in the first row."""
        start, rng = number * _TILE, np.random.default_rng([number, 15])
        width, height = (np.array([2 * _HALF_WIDTH, _TILE]) / _TEXEL).round().astype(int).tolist()

        def blotches(metres: float) -> Pixels:
            cells = rng.standard_normal((int(_TILE / metres / 2), int(2 * _HALF_WIDTH / metres)), np.float32)
            return (noise := cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)) / noise.std()

        def mask(shape: shapely.Geometry) -> Pixels:
            covered = np.zeros((height, width), np.uint8)
            for polygon in shapely.get_parts(shape):
                rings = [
                    (shapely.get_coordinates(r) - [-_HALF_WIDTH, start]) / _TEXEL for r in shapely.get_rings(polygon)
                ]
                cv2.fillPoly(covered, [ring.round().astype(np.int32) for ring in rings], (1,))
            return covered.view(bool)

        def is_near(begin: float, end: float) -> bool:
            return begin < start + _TILE and end > start

        tile = np.full((height, width, 3), (88, 105, 62), np.float32)
        road = [shapely.box(-_ROAD_EDGE, start - 1, _ROAD_EDGE, start + _TILE + 1)]
        road += [shapely.box(-20, begin + 3, 20, end - 3) for begin, end in self.paint.junctions if is_near(begin, end)]
        tile[mask(shapely.union_all(road))] = self._asphalt
        tile *= (1 + 0.03 * blotches(0.05) + 0.02 * blotches(0.8))[..., None]
        flakes = (blotches(0.06) + blotches(0.25)) / np.sqrt(2)
        lines = [(_shape_of(e, start), e.colour, e.wear) for e in self.paint.lines if is_near(e.start, e.end)]
        markings = [(_stencil_of(e), "white", e.wear) for e in self.markings if is_near(e.distance - 4, e.distance + 4)]
        for shape, colour, wear in (*lines, *markings):
            left = 1 - _FADED * wear
            is_left = mask(shape) & (flakes < NormalDist().inv_cdf(float(np.clip((1 - wear) / left, 1e-9, 0.9999))))
            tile[is_left] += left * (_COLOURS[colour] - tile[is_left])
        for along, across, radius, gain in self._shadows.tolist():
            if is_near(along - radius, along + radius):
                tile[mask(shapely.Point(across, along).buffer(radius))] *= gain * np.array([0.96, 1, 1.06], np.float32)
        return tile.clip(0, 255).astype(np.uint8)


def _ground_of(mounting: Mounting, size: Size) -> tuple[int, Points, Points]:
    """The first row of ground, and the metres across and ahead of each pixel from there, two to a row."""
    top = max(0, int(mounting.vanishing_point()[1] * size[1]) + 2)
    to_ground = np.linalg.inv(scaling(*size) @ mounting.ground_to_frame()).astype(np.float32)
    x, y = np.arange(size[0], dtype=np.float32) + 0.5, np.arange(top + 0.25, size[1], 0.5, dtype=np.float32)[:, None]
    across, ahead, depth = (a * x + (b * y + c) for a, b, c in to_ground)
    return top, across / depth, ahead / depth


def _shape_of(line: PaintedLine, near: float) -> shapely.Geometry:
    spans = [(line.start, line.end)]
    if line.pattern == "dashed":
        spans = [(at, at + 3) for at in range(int(near) // 9 * 9, int(near) + _TILE, 9) if line.start <= at < line.end]
    middles = (line.offset - 0.12, line.offset + 0.12) if line.pattern == "double" else (line.offset,)
    return shapely.MultiPolygon([shapely.box(x - 0.05, a, x + 0.05, b) for x in middles for a, b in spans])


def _stencil_of(marking: PaintedMarking) -> shapely.Geometry:
    paint = stencil(marking.label).paint
    return affinity.translate(paint, marking.offset, marking.distance - paint.bounds[3] / 2)
