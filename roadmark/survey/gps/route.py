"""Where the vehicle was at each moment, and how far it had come."""

from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roadmark.survey.gps.fixes import EARTH, WANDER, Values, between, leaps, on_plane, sound_fixes, steps
from roadmark.survey.gps.smoothing import smoothed

Numbers = Any  # one, or an array

USUAL_MAX_GAP = 15.0  # seconds; loggers that thin out their points on a straight road leave up to about this
MAX_LENGTH = 20_000_000
_STEP = WANDER  # metres between the route's corners
_LONGEST_STOP = 900.0  # seconds without a fix, after which the vehicle may have gone and come back
# It has turned back where the places so far before and after lie on one road: for a turn in it, and at a roundabout.
# The legs of a hairpin bend lie further apart, or soon part.
_TURN_REACHES, _ROAD_WIDTH = (40.0, 200.0), 14.0


@dataclass(frozen=True, eq=False)
class Route:
    """Distances are metres along the route from its first fix. A gap counts as its straight length."""

    times: Values  # of the fixes, in Unix seconds
    distances: Values
    gaps: Values  # for each fix, whether the way to the next is unknown
    corner_distances: Values
    corners: Values  # (n, 2) longitude and latitude; longitudes run on past 180. By columns, or each lookup copies them

    @classmethod
    def from_fixes(
        cls,
        times: Values,
        longitudes: Values,
        latitudes: Values,
        max_gap: float = USUAL_MAX_GAP,
        dropped_times: Numbers = (),
    ) -> "Route":
        times, first = np.unique(times, return_index=True)
        places = np.column_stack([np.unwrap(longitudes[first], period=360), latitudes[first]])
        logged = np.union1d(times, dropped_times)
        times, places = sound_fixes(times, places)
        if len(times) < 2:
            raise ValueError("its times do not advance, or its points lie too far apart for them")
        pauses = np.diff(times)
        moved = (np.abs(steps(places)) > _STEP) | (pauses > _LONGEST_STOP)
        # One dropped fix doubles a slow logger's pause. That is no gap where the vehicle kept its course and speed.
        lacks_one = (np.diff(np.searchsorted(logged, times)) == 2) & (pauses <= 2 * max_gap)
        is_bridged = (pauses <= max_gap) | (lacks_one & _is_steady(pauses, places))
        gaps = (moved & ~is_bridged) | leaps(times, places)
        places = smoothed(times, places, gaps)
        places[:, 0] = np.unwrap(places[:, 0], period=360)
        plane = on_plane(places)
        corners = _corner_indices(times, plane, gaps)
        chords = np.diff(plane[corners])
        corner_distances = np.cumsum(np.append(0, np.abs(chords)))
        if corner_distances[-1] > MAX_LENGTH:
            raise ValueError(f"it is longer than the limit of {MAX_LENGTH // 1000:,} km")
        # Each fix is projected onto its chord, so that wandering at a stop adds no distance.
        chord = (np.searchsorted(corners, np.arange(len(plane)), "right") - 1).clip(0, len(chords) - 1)
        along = ((plane - plane[corners[chord]]) * np.conj(chords[chord])).real / np.abs(chords[chord]).clip(1e-9)
        projected = corner_distances[chord] + along.clip(0, np.abs(chords[chord]))
        # The nearest distances that never fall.
        distances = (np.maximum.accumulate(projected) + np.minimum.accumulate(projected[::-1])[::-1]) / 2
        return cls(times, distances, np.append(gaps, False), corner_distances, np.asfortranarray(places[corners]))

    @property
    def length(self) -> float:
        return float(self.corner_distances[-1])

    def distance_at(self, times: Numbers) -> Values:
        """NaN before the first fix, after the last and in a gap."""
        fix = self._fix_before(times)
        unknown = self.gaps[fix] & (times != self.times[fix])
        return np.where(unknown, np.nan, np.interp(times, self.times, self.distances, np.nan, np.nan))

    def fix_spacing_at(self, time: float) -> float:
        """The metres between the fixes before and after."""
        fix = min(int(self._fix_before(time)), len(self.times) - 2)
        return float(self.distances[fix + 1] - self.distances[fix])

    def place_at(self, distances: Numbers) -> Values:
        """Longitude and latitude, in the last axis."""
        longitudes, latitudes = (np.interp(distances, self.corner_distances, values) for values in self.corners.T)
        return np.stack([(longitudes + 180) % 360 - 180, latitudes], axis=-1)

    def heading_between(self, start: Numbers, end: Numbers) -> Values:
        """In degrees clockwise from north."""
        return between(self.place_at(start), self.place_at(end))[0] % 360

    def place_seen_from(self, distance: float, right: float, ahead: float) -> tuple[float, float]:
        """The longitude and latitude of a point so many metres from the vehicle."""
        start, end = next(((a, b) for a, b in self.known_stretches if a <= distance <= b), (0, self.length))
        heading = self.heading_between(max(start, distance - _STEP), min(end, distance + _STEP))
        bearing = heading + np.degrees(np.arctan2(right, ahead))
        here = self.place_at(distance)
        longitude, latitude, _ = EARTH.fwd(here[0], here[1], bearing, np.hypot(right, ahead))
        return float(longitude), float(latitude)

    @cached_property
    def known_stretches(self) -> list[tuple[float, float]]:
        """From gap to gap."""
        before = np.flatnonzero(self.gaps)
        starts, ends = [0, *self.distances[before + 1]], [*self.distances[before], self.length]
        return [(float(start), float(end)) for start, end in zip(starts, ends, strict=True) if end > start]

    def lines_between(self, start: float, end: float) -> list[Values]:
        """The route's course, in a piece for each stretch that is known, and cut where it crosses the antimeridian."""
        lines, stretches = [], self.known_stretches
        first = bisect_right(stretches, start, key=lambda stretch: stretch[1])
        for known_start, known_end in stretches[first : bisect_left(stretches, end, key=lambda stretch: stretch[0])]:
            if (low := max(start, known_start)) < (high := min(end, known_end)):
                inner = slice(
                    self.corner_distances.searchsorted(low, "right"), self.corner_distances.searchsorted(high)
                )
                lines += cut_at_antimeridian(
                    self.place_at(np.concatenate([[low], self.corner_distances[inner], [high]]))
                )
        return lines

    @cached_property
    def turnarounds(self) -> list[float]:
        """Where the vehicle turned to drive back."""
        plane, turns = on_plane(self.corners), list[float]()

        def apart(middles: Values, reach: Numbers) -> Values:
            before, after = (np.interp(middles + way, self.corner_distances, plane) for way in (-reach, reach))
            return np.asarray(np.abs(after - before))

        for reach in _TURN_REACHES:
            near = self.corner_distances[apart(self.corner_distances, reach) < reach]
            middles = np.ravel(near[:, None] + np.arange(-18, 19, 2))
            room = np.minimum(middles, self.length - middles)
            spans = np.maximum(apart(middles, reach), apart(middles, np.minimum(room, reach + 40)))
            found = np.flatnonzero((spans < _ROAD_WIDTH) & (room > reach))
            for middle in middles[found[np.argsort(spans[found], kind="stable")]].tolist():
                if bisect_left(turns, middle - 2 * reach) == bisect_right(turns, middle + 2 * reach):
                    insort(turns, middle)
        return turns

    @cached_property
    def restarts(self) -> list[float]:
        """Where another drive begins, after a long time without a fix."""
        return list(self.distances[1:][np.diff(self.times) > _LONGEST_STOP].tolist())

    @cached_property
    def leg_starts(self) -> list[float]:
        """Of all legs but the first. A turn where one drive ends and the next begins is no leg of its own."""
        ends = [*self.restarts, *self.distances[:-1][np.diff(self.times) > _LONGEST_STOP].tolist()]
        turns = [turn for turn in self.turnarounds if all(abs(turn - end) > _TURN_REACHES[0] for end in ends)]
        return sorted({*turns, *(restart for restart in self.restarts if restart > _TURN_REACHES[0])})

    def _fix_before(self, times: Numbers) -> Values:
        return np.clip(np.searchsorted(self.times, np.asarray(times), "right") - 1, 0, None)


def _is_steady(pauses: Values, places: Values) -> Values:
    """For each step, whether the velocities before and after it say that its middle lies where it is interpolated."""
    changes = np.pad(np.abs(np.diff(steps(places) / pauses)), 1, constant_values=np.nan)
    return np.asarray(np.fmax(changes[:-1], changes[1:]) * pauses / 4 < WANDER)


def cut_at_antimeridian(line: Values) -> list[Values]:
    """As RFC 7946 asks, since a map would draw the step from 180 to -180 round the globe."""
    if not (crossings := np.flatnonzero(np.abs(line[1:, 0] - line[:-1, 0]) > 180)).size:
        return [line]
    pieces, start = list[Values](), line[:0]
    for piece in np.split(line, crossings + 1):
        if pieces:
            (longitude, latitude), (next_longitude, next_latitude) = pieces[-1][-1], piece[0]
            edge = np.copysign(180, longitude)
            share = (edge - longitude) / (next_longitude + 2 * edge - longitude or 1)
            crossing = latitude + share * (next_latitude - latitude)
            pieces[-1], start = np.vstack([pieces[-1], [edge, crossing]]), np.array([[-edge, crossing]])
        pieces.append(np.vstack([start, piece]))
    return [piece for piece in pieces if np.ptp(piece, axis=0).any()]


def _corner_indices(times: Values, plane: Values, gaps: Values) -> Values:
    """Further apart where the vehicle hardly moves, since a standing receiver can drift a long way."""
    earlier, later = (np.interp(times + seconds, times, plane) for seconds in (-10, 10))
    spacings = np.where(np.maximum(np.abs(earlier - plane), np.abs(later - plane)) < 1.5 * _STEP, 3 * _STEP, _STEP)
    spacings[np.append(gaps, True) | np.append(False, gaps)] = 0
    points, corners = plane.tolist(), [0]
    for index, spacing in enumerate(spacings.tolist()[1:], 1):
        if abs(points[index] - points[corners[-1]]) >= spacing:
            corners.append(index)
    return np.array(corners)
