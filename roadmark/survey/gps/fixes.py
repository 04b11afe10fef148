"""Geodesy between fixes, and the faults of a receiver that would add distance which was never driven."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod

Values = NDArray[Any]

EARTH = Geod(ellps="WGS84")
WANDER = 12.0  # metres: more than a receiver's usual error
_TOP_SPEED, _TOP_ACCELERATION = 70.0, 8.0
_SHORTEST_RUN = 6  # fixes between two impossible leaps


def between(starts: Values, ends: Values) -> tuple[Values, Values]:
    """The azimuths and metres between places, which are longitude and latitude in the last axis."""
    azimuths, _, lengths = EARTH.inv(starts[..., 0], starts[..., 1], ends[..., 0], ends[..., 1])
    return np.asarray(azimuths), np.asarray(lengths)


def on_plane(places: Values) -> Values:
    """As complex numbers, in metres north and east. That holds between places that are near each other."""
    azimuths, lengths = between(places[:-1], places[1:])
    return np.cumsum(np.append(0, lengths * np.exp(1j * np.radians(azimuths))))


def leaps(times: Values, places: Values) -> Values:
    """For each step to the next fix, whether no vehicle could have made it."""
    return between(places[:-1], places[1:])[1] > _TOP_SPEED * np.diff(times) + WANDER


def sound_fixes(times: Values, places: Values) -> tuple[Values, Values]:
    for find in (_frozen, _astray, _spikes, _spikes):
        if len(times) > 2:
            kept = ~find(times, places)
            times, places = times[kept], places[kept]
    return times, places


def _frozen(times: Values, places: Values) -> Values:
    """In a tunnel, some loggers repeat their last fix. They then move on faster than a vehicle could from a stop."""
    lengths = between(places[:-1], places[1:])[1]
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
