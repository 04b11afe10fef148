"""The picture's changes of speed against the track's."""

import numpy as np
import pytest

from roadmark.survey.footage.coverage import speed_at
from roadmark.survey.footage.pace import Pace
from roadmark.survey.gps.route import Route

SECONDS, MOMENTS = np.arange(900.0), np.linspace(400, 460, 14)


def route_of(speeds):
    return Route.from_fixes(SECONDS, np.full(len(SECONDS), 13.0), 45 + np.cumsum(speeds) / 111_132)


def town(rng):
    return np.interp(SECONDS, SECONDS[::6], rng.uniform(4, 18, 150))


def filmed(route, rng):
    """In the picture's own unit, and a little off."""
    return 0.7 * speed_at(route, MOMENTS) * rng.normal(1, 0.03, len(MOMENTS))


@pytest.mark.parametrize("error", [-300, -20, -3, 4, 45])
def test_a_wrong_clock_is_measured(error):
    route = route_of(town(rng := np.random.default_rng(abs(error))))
    assert Pace(MOMENTS - error, filmed(route, rng), route).clock_error() == pytest.approx(error, abs=0.5)


@pytest.mark.parametrize("seed", range(20))
def test_no_clock_is_blamed_for_a_receivers_lag_a_wrong_speed_or_a_steady_drive(seed):
    speeds = town(rng := np.random.default_rng(seed))
    route, steady = route_of(speeds), route_of(np.full(len(SECONDS), 12))
    wrong = route_of(speeds * rng.choice([0.67, 1.33], 90).repeat(10))
    assert Pace(MOMENTS + 0.75, filmed(route, rng), route).clock_error() is None
    for picture, track in ((route, wrong), (route, steady), (steady, route)):
        assert Pace(MOMENTS, filmed(picture, rng), track).clock_error() is None
