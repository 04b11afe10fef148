"""Where along a route some places lie that another vehicle, or someone on foot, has measured."""

from dataclasses import dataclass

import numpy as np
import shapely

from roadmark.survey.gps.fixes import Values, steps
from roadmark.survey.gps.route import Route

REACH = 25.0  # metres: two receivers' errors and half a wide road
_METRES_IN_DEGREE = 110_500
_SAME_PASS = 2 * REACH  # metres along the route


@dataclass(frozen=True)
class Passes:
    """Each time that the route passes one of the places."""

    places: Values  # their indices
    distances: Values  # along the route
    headings: Values  # of the route there, as complex numbers of length 1: north, and east as the imaginary part


def passes_by(route: Route, places: Values) -> Passes:
    """`places` are longitude and latitude, and may be NaN."""
    corners, along = np.ascontiguousarray(route.corners), route.corner_distances
    places = places - np.outer(360 * np.round((places[:, 0] - corners[0, 0]) / 360), [1, 0])
    ends = np.ravel(route.known_stretches)
    chords = np.flatnonzero((ends.searchsorted((along[:-1] + along[1:]) / 2) % 2 == 1) & (np.diff(along) > 0))
    tree = shapely.STRtree(shapely.linestrings(np.stack([corners[chords], corners[chords + 1]], axis=1)))
    known = np.flatnonzero(np.isfinite(places).all(axis=1))
    reach = REACH / _METRES_IN_DEGREE / np.cos(np.radians(places[known, 1])).clip(0.01)
    near, by = tree.query(shapely.points(places[known]), "dwithin", reach)
    near, by = known[near], chords[by]

    def from_corner(others: Values) -> Values:
        return steps(np.stack([corners[by], others], axis=1).reshape(-1, 2))[::2]

    chord, place = from_corner(corners[by + 1]), from_corner(places[near])
    share = (place / chord).real.clip(0, 1)
    apart, distances, headings = np.abs(place - share * chord), along[by] + share * np.abs(chord), chord / np.abs(chord)
    order = np.lexsort((distances, near))
    order = order[apart[order] < REACH]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(near[order]) != 0) | (np.diff(distances[order]) > _SAME_PASS)
    is_new[1:] |= (headings[order][1:] / headings[order][:-1]).real < 0
    passes = np.cumsum(is_new)
    nearest = order[np.lexsort((apart[order], passes))][is_new]
    return Passes(near[nearest], distances[nearest], headings[nearest])
