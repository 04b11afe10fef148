"""Distance along a track, and what a receiver's faults must not add to it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveying import place

from roadmark.survey.gps.fixes import between, steps
from roadmark.survey.gps.route import Route


def route_of(seconds, north, east=None, origin=(13.0, 45.0)):
    places = [place(n, e, origin) for n, e in zip(north, np.zeros(len(north)) if east is None else east, strict=True)]
    return Route.from_fixes(np.asarray(seconds, float), *np.transpose(places))


@given(st.floats(-80, 80), st.sampled_from([-179.999, 13, 179.999]), st.floats(0, 6.28), st.floats(2, 40))
def test_distance_and_place_are_right_anywhere_on_earth(latitude, longitude, heading, speed):
    seconds = np.arange(30)
    north, east = speed * seconds * np.cos(heading), speed * seconds * np.sin(heading)
    route = route_of(seconds, north, east, (longitude, latitude))
    assert route.distance_at(12.5) == pytest.approx(12.5 * speed, abs=0.01)
    assert route.place_at(10 * speed) == pytest.approx(place(north[10], east[10], (longitude, latitude)), abs=1e-6)


def test_standing_adds_no_distance_and_a_spike_is_dropped():
    north = np.concatenate([np.arange(0, 300, 10), np.full(600, 300), np.arange(310, 601, 10)]).astype(float)
    north, east = np.random.default_rng(0).normal([north, 0 * north], 1.5)
    east[15] = 900
    route = route_of(np.arange(len(north)), north, east)
    assert route.length == pytest.approx(600, rel=0.015)
    assert np.ptp(route.distance_at(np.arange(35, 625))) < 4
    assert not route.gaps.any()


def test_nothing_is_placed_in_a_gap_but_a_pause_while_standing_is_bridged():
    route = route_of([0, 10, 70, 80, 200, 210], [0, 100, 700, 800, 802, 900])
    np.testing.assert_allclose(
        route.distance_at(np.array([-1, 10, 11, 69, 70, 140, 211])),
        [np.nan, 100, np.nan, np.nan, 700, 801, np.nan],
        atol=0.01,
    )
    assert [len(route.lines_between(*ends)) for ends in ((200, 600), (50, 750))] == [0, 2]


def test_a_point_beside_the_vehicle_and_a_turnaround():
    route = route_of(np.arange(41), 200 - np.abs(np.arange(-200, 201, 10)), np.repeat([0, 4], [20, 21]))
    assert route.place_seen_from(100, 3, 10) == pytest.approx(place(110, 3), abs=1e-7)
    assert route.turnarounds == [pytest.approx(200, abs=11)]


@pytest.mark.parametrize(("fixes", "metres"), [([20], 30), ([20], 60), ([20, 21], 500), ([0, 1, 2], 5000)])
def test_wild_fixes_add_no_distance(fixes, metres):
    east = np.zeros(50)
    east[fixes] = metres
    route = route_of(np.arange(50), 10 * np.arange(50), east)
    assert route.distance_at(49) - route.distance_at(3) == pytest.approx(460, abs=0.1)
    assert route.length < 491


def test_a_logger_that_repeats_its_fix_in_a_tunnel_has_a_gap_there():
    north = 10 * np.arange(100)
    north[21:70] = north[20]
    assert np.isnan(route_of(np.arange(100), north).distance_at(40))


def test_turning_back_at_a_roundabout():
    circle = np.linspace(0.2, 2 * np.pi - 0.2, 18)
    north = np.concatenate([np.arange(0, 400, 10), 430 - 30 * np.cos(circle), np.arange(390, 0, -10)])
    east = np.concatenate([np.full(40, 4), 30 * np.sin(circle), np.full(39, -4)])
    assert route_of(np.arange(len(north)), north, east).turnarounds == [pytest.approx(490, abs=20)]


@given(st.floats(-89, 89), st.floats(0, 6.28), st.floats(0.1, 1e5))
def test_a_step_is_as_long_as_the_geodesic(latitude, heading, metres):
    places = np.array([(13, latitude), place(metres * np.cos(heading), metres * np.sin(heading), (13, latitude))])
    assert abs(steps(places)[0]) == pytest.approx(between(*places)[1], rel=1e-6)


@pytest.mark.parametrize(("radius", "parting", "turns"), [(3, 0, 1), (6, 0, 1), (9, 0, 0), (15, 0, 0), (5, 0.1, 0)])
def test_a_hairpin_bend_is_no_turnaround_but_a_u_turn_is(radius, parting, turns):
    way, bend = np.arange(400, 0, -5), np.linspace(0, np.pi, 8)
    north = np.concatenate([-way, radius * np.sin(bend), -way[::-1]])
    east = np.concatenate([0 * way, radius * (1 - np.cos(bend)), 2 * radius + parting * way[::-1]])
    assert len(route_of(np.arange(len(north)), north, east).turnarounds) == turns


@pytest.mark.parametrize("repeats", [2, 10, 25])
def test_a_fix_that_is_repeated_until_the_next_counts_once_and_a_stop_stays(repeats):
    north = np.concatenate([np.arange(0, 100, 5), np.full(10, 100), np.arange(105, 200, 5)])
    seconds = np.arange(repeats * len(north)) / repeats
    route = route_of(seconds, np.repeat(north, repeats))
    moments = np.arange(0, len(north) - 1, 0.1)
    np.testing.assert_allclose(route.distance_at(moments), np.interp(moments, range(len(north)), north), atol=2.5)
    np.testing.assert_allclose(route.distance_at(moments[:190]), 5 * moments[:190], atol=0.01)


@pytest.mark.parametrize(("speed", "jitter"), [(5, 1), (5, 3), (14, 3), (25, 4)])
def test_jitter_adds_no_distance_on_a_winding_road(speed, jitter):
    fine = np.cumsum(0.1 * np.exp(1j * np.sin(np.arange(0, 300 * speed, 0.1) / 150)))[:: 10 * speed]
    north, east = np.random.default_rng(0).normal([fine.real, fine.imag], jitter)
    route = route_of(np.arange(300), north, east)
    assert route.length == pytest.approx(299 * speed, rel=0.008)
    assert np.std(np.diff(route.distance_at(np.arange(300)))) < 0.5 * jitter


@pytest.mark.parametrize("way", [1, -1])
def test_a_line_is_cut_at_the_antimeridian(way):
    metres = 10 * np.arange(20)
    west, east = route_of(np.arange(20), metres, way * metres, (way * 179.999, -16)).lines_between(0, 260)
    assert (west[-1, 0], east[0, 0], west[-1, 1]) == (way * 180, way * -180, east[0, 1])
    assert west[-1, 1] == pytest.approx(place(107, 107, (179.999, -16))[1], abs=1e-5)
    assert max(np.ptp(west[:, 0]), np.ptp(east[:, 0])) < 0.002


@pytest.mark.parametrize(("east_after", "is_gap"), [(0, False), (150, True)])
def test_one_dropped_fix_of_a_slow_logger_is_a_gap_only_where_the_road_turns(east_after, is_gap):
    places = np.transpose([place(0), place(200), place(600), place(800, east_after)])
    route = Route.from_fixes(np.array([0.0, 10, 30, 40]), *places, dropped_times=[20])
    assert route.distance_at(20) == pytest.approx(np.nan if is_gap else 400, abs=0.1, nan_ok=True)
