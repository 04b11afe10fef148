"""GPS tracks, and distance along them."""

import numpy as np
import pynmea2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveying import START, at, northward, place

from roadmark import RoadmarkError
from roadmark.survey.gps.route import Route
from roadmark.survey.gps.tracks import read_track


def route_of(seconds, north, east=None, origin=(13.0, 45.0)):
    places = [place(n, e, origin) for n, e in zip(north, np.zeros(len(north)) if east is None else east, strict=True)]
    return Route.from_fixes(np.asarray(seconds, float), *np.transpose(places))


def rmc(time, status="A", date="170524"):
    return str(pynmea2.RMC("GP", "RMC", (time, status, "3330.0000", "S", "07015.0000", "W", "20", "0", date, "", "")))


def gga(time):
    return str(
        pynmea2.GGA("GN", "GGA", (time, "3330.0000", "S", "07015.0000", "W", "1", "08", "1", "9", "M", "", "", "", ""))
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.nmea",
            "\r\n".join([rmc("092959", "V"), rmc("093000"), "$GPGSV,1", rmc("093009")[:-1] + "G", gga("093001")]),
        ),
        ("a.log", f"\x01\x02 12:00 {rmc('093000.00')}\n12:01 {rmc('093001.00')}"),
        ("a.csv", "time,lat,lon\n2024-05-17T09:30:00Z,-33.5,-70.25\n2024-05-17T11:30:01+02:00,-33.5,-70.25\n"),
        (
            "a.csv",
            "\ufeffLogger 3\r\nLongitude;Latitude (°);Timestamp\r\n-70,25;-33,5;1715938200\r\n"
            "0;0;1715938200\r\n-70,25;-33,5;1715938201000",
        ),
        (
            "a.csv",
            "DATE,TIME,LATITUDE,N/S,LONGITUDE,E/W\n2024/05/17,09:30:00Z,33.5,S,70.25,W\n2024/05/17,09:30:01Z,33.5,S,70.25,W",
        ),
        (
            "a.GPX",
            '\ufeff<gpx><trk><trkseg/><trkseg><trkpt lat="-33.5" lon="-70.25"><time>2024-05-17T09:30:00</time></trkpt>'
            '<trkpt lat="-33.5" lon="-70.25"><time>2024-05-17T09:30:01.000Z</time></trkpt></trkseg></trk></gpx>',
        ),
    ],
)
def test_every_format_gives_the_same_fixes(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_track(tmp_path / name) == [(START, -33.5, -70.25), (at(1), -33.5, -70.25)]


def test_a_gga_sentence_after_midnight_is_of_the_next_day(tmp_path):
    (tmp_path / "a.nmea").write_text(f"{rmc('235959')}\n{gga('000001')}")
    first, second = read_track(tmp_path / "a.nmea")
    assert (second.time - first.time).total_seconds() == 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gpx", '<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "0 of its 1 points have a time"),
        ("a.gpx", "<gpx></gpx>", "no track points"),
        ("a.gpx", "<gpx><trk><trkseg><trkpt", "cut off"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY e SYSTEM "a.txt">]><gpx>&e;</gpx>', "DTD"),
        ("a.nmea", gga("093000"), "date"),
        ("a.csv", "time,x,y\n1,2,3", "latitude, longitude"),
        ("a.csv", "time,lat,lon\n2024-05-17T09:30:00Z,4530.1,1300.2", "not a latitude"),
        ("a.csv", "time,lat,lon\n09:30:00,45,13", "line 2: '09:30:00' is not a date and time"),
    ],
)
def test_a_bad_track_is_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(RoadmarkError, match=f"{name}.*{cause}"):
        read_track(tmp_path / name)


def test_gpx_points_keep_their_order_and_times(tmp_path):
    assert [fix.time for fix in read_track(northward(tmp_path / "a.gpx", 3))] == [at(second) for second in range(4)]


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


def test_a_title_may_name_the_zone(tmp_path):
    (tmp_path / "a.csv").write_text("Time (UTC+2),lat,lon\n2024-05-17 11:30:00,1,2\n2024-05-17 11:30:01,1,2")
    assert read_track(tmp_path / "a.csv")[0].time == START
