"""The picture's turns against the track's."""

import cv2
import numpy as np
import pytest

from roadmark.survey.footage.bursts import Burst
from roadmark.survey.footage.steering import Steering
from roadmark.survey.gps.route import Route

TICKS, MOMENTS = np.arange(0, 400, 0.1), np.linspace(150, 230, 14)
FOCAL_LENGTH = 300  # pixels, of 480


def winding(rng):
    """Headings in radians, at each tick."""
    return np.cumsum(np.interp(TICKS, TICKS[::70], rng.normal(0, 0.12, len(TICKS[::70])))) / 10


def track_of(headings, rng):
    """At a steady speed, with a receiver's noise."""
    path = np.cumsum(1.4 * np.exp(1j * headings))[::10] + rng.normal(0, 0.5, (400, 2)) @ [1, 1j]
    return Route.from_fixes(TICKS[::10], 13 + path.imag / 78_800, 45 + path.real / 111_132)


def filmed(headings, route, rng, error=0.0, contrast=1):
    """A far scene all round, which grows a little as it comes closer."""
    scene = cv2.resize(rng.integers(255, size=(30, 500, 3), dtype=np.uint8), (4000, 270)) * np.uint8(contrast)
    seconds, bursts = [0, 0.03, 0.07, 0.1, 0.23, 0.4, 0.57], []
    for moment in MOMENTS:
        pictures = []
        for second in seconds:
            zoom, left = 1 - 0.15 * second, 1700 + FOCAL_LENGTH * np.interp(moment - 0.3 + second, TICKS, headings)
            to_scene = np.array([[zoom, 0, left - 240 * zoom], [0, zoom, 135 * (1 - zoom)]])
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            pictures.append(cv2.warpAffine(scene, to_scene, (480, 270), flags=flags, borderMode=cv2.BORDER_WRAP))
        bursts.append(Burst(moment - error, seconds, pictures, 14))
    return Steering.of(bursts, np.array([0.5, 0.5]), route)


@pytest.mark.parametrize("error", [-40, -8, 5, 25])
def test_a_wrong_clock_shows_in_the_turns(error):
    headings = winding(rng := np.random.default_rng(abs(error)))
    assert filmed(headings, track_of(headings, rng), rng, error).clock_error() == pytest.approx(error, abs=0.75)


@pytest.mark.parametrize("seed", range(12))
def test_no_clock_is_blamed_for_a_lag_another_road_or_a_bare_view(seed):
    headings = winding(rng := np.random.default_rng(seed))
    route = track_of(headings, rng)
    assert filmed(headings, route, rng, error=0.5).clock_error() is None
    assert filmed(winding(rng), route, rng).clock_error() is None
    assert filmed(0 * headings, route, rng, error=9).clock_error() is None
    assert filmed(headings, route, rng, error=9, contrast=0).clock_error() is None
