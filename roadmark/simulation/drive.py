"""A simulated drive along a winding road: its speeds and stops, its markings, and what camera and GPS make of them."""

from dataclasses import dataclass

import numpy as np
from pyproj import Geod

from roadmark.core.markings import Pixels, Points, Size
from roadmark.core.taxonomy import CEYMO
from roadmark.ipt.ground import Mounting
from roadmark.simulation.paint import stencil
from roadmark.simulation.paintwork import PaintedMarking
from roadmark.simulation.road_scene import LANE_WIDTH, SPANS_THE_ROAD, Canvas, expose, paint_marking, paint_street

_TICK = 0.1  # seconds
_SPEEDS = (30 / 3.6, 70 / 3.6)
_ACCELERATION = 2.0
_STOP_SECONDS = 8.0
_ORIGIN = (13.72, 45.27)
_GPS_NOISE, _GPS_DRIFT = 0.5, 1.5  # metres in each direction: from fix to fix, and over a minute
_DRAWN = (1.0, 60.0)  # metres ahead
_LONGEST_MARKING = 6.0


@dataclass(frozen=True)
class Dashcam:
    field_of_view: float = 78.0  # degrees across the frame's width
    height: float | None = None  # metres. By default, this and the pitch vary a little from drive to drive
    pitch: float | None = None  # degrees below the horizontal
    bumps: float = 0.15  # degrees by which the vehicle nods


class Drive:
    """The vehicle stops before every second crossing. The camera sees the road as straight."""

    def __init__(
        self,
        length: float,
        worn: tuple[float, float],
        seed: int = 0,
        dashcam: Dashcam | None = None,
        markings: list[PaintedMarking] | None = None,
        road: int | None = None,
    ) -> None:
        """Drives with the same `road` take the same course. By default, it and the markings go by the seed."""
        self.length, self.worn, self.seed, self._dashcam = length, worn, seed, dashcam or Dashcam()
        rng = np.random.default_rng(seed)
        self.markings = _lay_markings(length, rng) if markings is None else markings
        stops = [marking.distance - 9 for marking in self.markings if marking.label == "PC"][::2]
        self._distances = _travel(length, stops, rng)
        pitch, self._yaw, height = rng.uniform([-6, -2, 1.3], [-4, 2, 1.5]).tolist()
        self._pitch = pitch if self._dashcam.pitch is None else self._dashcam.pitch
        self._height = self._dashcam.height or height
        metres = np.arange(length + 100)
        phase = (rng if road is None else np.random.default_rng(road)).uniform(0, 6)
        self._headings = 1.2 + 0.6 * np.sin(metres / 170 + phase) + 0.5 * np.sin(metres / 2900)
        self._path = np.cumsum(np.exp(1j * self._headings))  # north, and east as the imaginary part

    @property
    def seconds(self) -> float:
        return (len(self._distances) - 1) * _TICK

    def distance_at(self, seconds: float) -> float:
        tick = min(int(seconds / _TICK), len(self._distances) - 2)
        return float(np.interp(seconds / _TICK - tick, [0, 1], self._distances[tick : tick + 2]))

    def place_of(self, marking: PaintedMarking) -> list[float]:
        """Longitude and latitude."""
        sideways = 1j * marking.offset * np.exp(1j * self._headings[int(marking.distance)])
        return _on_earth(self._on_path(np.array([marking.distance])) + sideways)[0].tolist()

    def gps_fixes(self, noise: float = 1.0) -> Points:
        """Longitude and latitude, once a second, with so many times a consumer receiver's noise."""
        rng = np.random.default_rng([self.seed, 1])
        along = np.array([self.distance_at(second) for second in range(int(self.seconds) + 2)])
        right = 1j * np.exp(1j * np.interp(along, np.arange(len(self._headings)), self._headings))
        true = self._on_path(along) + right * [self._sideways(distance) for distance in along.tolist()]
        jitter, drift = (rng.normal(size=(count, 2)) @ [1, 1j] for count in (len(true), len(true) // 60 + 2))
        slow = np.interp(np.arange(len(true)) / 60, np.arange(len(drift)), drift)
        return _on_earth(true + noise * (_GPS_NOISE * jitter + _GPS_DRIFT * slow))

    def render(self, seconds: float, size: Size) -> Pixels:
        travelled, street = self.distance_at(seconds), np.random.default_rng([self.seed, 2])
        canvas = Canvas(size, self._mounting(travelled, size), 0.3 * np.sin(travelled / 31), _DRAWN[0])
        asphalt = street.uniform(70, 115) + street.uniform(-4, 4, 3)
        paint_street(canvas, asphalt, street, travelled)
        for marking in self.markings:
            if (ahead := marking.distance - travelled) < _DRAWN[1] and ahead > -_LONGEST_MARKING / 2:
                near = ahead - stencil(marking.label).paint.bounds[3] / 2
                paint_marking(canvas, marking.label, (marking.offset, near), 0.9, asphalt)
        return expose(canvas.pixels, "normal", np.random.default_rng([self.seed, 3, round(1000 * seconds)]))

    def _mounting(self, travelled: float, size: Size) -> Mounting:
        nod = self._dashcam.bumps * np.sin(travelled / 2.3)
        return Mounting(self._pitch + nod, self._yaw, size[0] / size[1], self._height, self._dashcam.field_of_view)

    def _sideways(self, distance: float) -> float:
        """To the right of the road's middle, as far as a receiver can tell."""
        return 0.0

    def _on_path(self, distances: Points) -> Points:
        return np.interp(distances, np.arange(len(self._path)), self._path)


def _on_earth(points: Points) -> Points:
    longitudes, latitudes = (np.full(len(points), value) for value in _ORIGIN)
    return np.column_stack(
        Geod(ellps="WGS84").fwd(longitudes, latitudes, np.angle(points, deg=True), np.abs(points))[:2]
    )


def _lay_markings(length: float, rng: np.random.Generator) -> list[PaintedMarking]:
    markings: list[PaintedMarking] = []
    symbols, distance = [label for label in CEYMO.names if label not in SPANS_THE_ROAD], 40.0
    while distance < length - 10:
        if len(markings) % 7 == 3:
            markings.append(PaintedMarking("JB" if len(markings) % 21 == 10 else "PC", distance, 0.0))
        else:
            lanes = rng.permutation([-1, 0, 1])[: rng.integers(1, 3)]
            markings += [PaintedMarking(str(rng.choice(symbols)), distance, float(lane * LANE_WIDTH)) for lane in lanes]
        distance = round(distance + rng.uniform(18, 55), 1)
    return markings


def _travel(length: float, stops: list[float], rng: np.random.Generator) -> Points:
    """The distance at each tick."""
    distances, speed, cruise = [0.0], _SPEEDS[0], rng.uniform(*_SPEEDS)
    while (here := distances[-1]) < length:
        if stops and here >= stops[0] - 0.05:
            distances += [here] * round(_STOP_SECONDS / _TICK)
            stops, speed = stops[1:], 0.0
        if rng.random() < _TICK / 10:
            cruise = rng.uniform(*_SPEEDS)
        braking = np.sqrt(2 * _ACCELERATION * (stops[0] - here)) if stops else np.inf
        speed = min(braking, speed + np.clip(cruise - speed, -_ACCELERATION * _TICK, _ACCELERATION * _TICK))
        distances.append(here + speed * _TICK)
    return np.array(distances)
