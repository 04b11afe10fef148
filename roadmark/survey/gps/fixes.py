"""Geodesy between fixes, and the faults of a receiver that would add distance which was never driven."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod

Values = NDArray[Any]

EARTH = Geod(ellps="WGS84")
WANDER = 12.0  # metres: more than a receiver's usual error
_TOP_SPEED, _TOP_ACCELERATION = 70.0, 8.0
_SHORT_STEP = 1e-4  # radians, or about 600 m
_SLOWEST_RECEIVER = 15.0  # seconds between fixes
_SHORTEST_RUN = 6  # fixes between two impossible leaps


def between(starts: Values, ends: Values) -> tuple[Values, Values]:
    """The azimuths and metres between places, which are longitude and latitude in the last axis."""
    azimuths, _, lengths = EARTH.inv(starts[..., 0], starts[..., 1], ends[..., 0], ends[..., 1])
    return np.asarray(azimuths), np.asarray(lengths)


def steps(places: Values) -> Values:
    """From each place to the next, as complex numbers in metres north and east."""
    east, north = np.radians(np.diff(places, axis=0)).T
    # Over a short step the ellipsoid is flat, which is ten times as fast as the geodesic and as exact.
    latitudes = np.radians(places[:-1, 1]) + north / 2
    squared = 1 - EARTH.es * np.sin(latitudes) ** 2
    moves = EARTH.a / np.sqrt(squared) * (north * (1 - EARTH.es) / squared + 1j * east * np.cos(latitudes))
    if (far := np.flatnonzero(np.abs(east) + np.abs(north) > _SHORT_STEP)).size:
        azimuths, lengths = between(places[far], places[far + 1])
        moves[far] = lengths * np.exp(1j * np.radians(azimuths))
    return np.asarray(moves)


def on_plane(places: Values) -> Values:
    """The `steps` from the first place, summed. That holds between places that are near each other."""
    return np.cumsum(np.append(0, steps(places)))


def leaps(times: Values, places: Values) -> Values:
    """For each step to the next fix, whether no vehicle could have made it."""
    return np.asarray(np.abs(steps(places)) > _TOP_SPEED * np.diff(times) + WANDER)


def sound_fixes(times: Values, places: Values) -> tuple[Values, Values]:
    for find in (_repeated, _frozen, _astray, _spikes, _spikes):
        if len(times) > 2:
            kept = ~find(times, places)
            times, places = times[kept], places[kept]
    return times, places


def _repeated(times: Values, places: Values) -> Values:
    """A logger that writes faster than its receiver repeats each fix, which would read as a stop and a jump."""
    is_new = np.append(True, np.diff(places, axis=0).any(axis=1))
    updates = times[is_new]
    period = np.median(np.diff(updates)) if len(updates) > 3 else 0
    if not 1.5 * np.median(np.diff(times)) < period <= _SLOWEST_RECEIVER:
        return np.zeros(len(times), bool)
    # The repeats of a true stop stay, up to the last moment at which the receiver could have told of it.
    next_update = np.append(updates[1:], times[-1])[np.cumsum(is_new) - 1]
    return np.asarray(~is_new & (next_update - times < 1.5 * period))


def _frozen(times: Values, places: Values) -> Values:
    """In a tunnel, some loggers repeat their last fix. They then move on faster than a vehicle could from a stop."""
    lengths = np.abs(steps(places))
    repeats = np.append(False, lengths == 0)
    run = np.cumsum(~repeats)
    darts_off = lengths > WANDER + _TOP_ACCELERATION * np.diff(times) ** 2 / 2
    return repeats & np.isin(run, run[:-1][darts_off])


def _astray(times: Values, places: Values) -> Values:
    """A few fixes far from the rest, such as the stale ones at start-up."""
    run = np.cumsum(np.append(0, leaps(times, places)))
    sizes = np.bincount(run)
    return sizes[run] < min(_SHORTEST_RUN, sizes.max())


def _spikes(times: Values, places: Values) -> Values:
    """A fix that lies further from between its neighbours than any swerve could take it."""
    plane, before, after = on_plane(places), np.diff(times)[:-1], np.diff(times)[1:]
    expected = (plane[:-2] * after + plane[2:] * before) / (before + after)
    excess = np.pad(np.abs(plane[1:-1] - expected) - WANDER - _TOP_ACCELERATION * before * after / 2, 2)
    return (excess[1:-1] > 0) & (excess[1:-1] >= excess[:-2]) & (excess[1:-1] >= excess[2:])
