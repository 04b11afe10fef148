"""GPS tracks, as loggers, apps and spreadsheets write them."""

from functools import reduce
from operator import xor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from surveying import START, northward

from roadmark import RoadmarkError
from roadmark.survey.gps.tracks import read_track

T0 = START.timestamp()
PLACE = "3330.0000,S,07015.0000,W"


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}"


def rmc(time, status="A", date="170524", end=""):
    return sentence(f"GPRMC,{time},{status},{PLACE},20,0,{date},,{end}")


def gga(time, quality=1, hdop=1):
    return sentence(f"GNGGA,{time},{PLACE},{quality},08,{hdop},9,M,,,,")


def twice(header, row, between=""):
    """A row for each of two seconds."""
    return "\r\n".join([header, row.format(s=0), *filter(None, [between]), row.format(s=1), ""])


def point(second, more=""):
    return f'<trkpt lat="-33.5" lon="-70.25"><time>2024-05-17T09:30:0{second}Z</time>{more}</trkpt>'


def gpx(*points, before=""):
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{before}<trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'


def read(tmp_path, name, content, *options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_track(tmp_path / name, *options)


TIME = "2024-05-17T09:30:0{s}Z"
SAME_TRACKS = {
    "damaged.nmea": "\r\n".join(
        [rmc("092959", "V"), rmc("093000"), "$GPGSV,1", rmc("093009")[:-1] + "G", gga("093001")]
    ),
    "stamped.log": f"\x01\x02 12:00 {rmc('093000.00')}\n12:01 {rmc('093001.00')}",
    "version 4.1.nmea": rmc("093000", end=",D,V") + rmc("093001", end=",A,V"),
    "zda.nmea": "\n".join([gga("093000", 4), sentence("GPZDA,093000,17,05,2024,00,00"), gga("093001", 5)]),
    "gll and gns.nmea": "\n".join(
        [
            sentence("BDZDA,092959,17,05,2024,,"),
            sentence(f"GNGLL,{PLACE},093000,A,A"),
            sentence(f"GNGNS,093001,{PLACE},NAN,9,0.9,1,1,,"),
        ]
    ),
    "android.txt": f"NMEA,{rmc('093000')},1715938200000\nNMEA,{rmc('093001')},1715938201000",
    "powershell.txt": f"{rmc('093000')}\r\n{rmc('093001')}".encode("utf-16"),
    "no checksums.nmea": f"{rmc('093000')[:-3]}\n{rmc('093001')[:-3]}",
    "poor.nmea": "\n".join(
        [
            *(rmc("093000"), rmc("093000.2", end=",E"), rmc("093000.3", end=",N,V"), gga("093000.4", 6)),
            *(gga("093000.5", 0), rmc("093000.6"), gga("093000.6", hdop=25), gga("093001")),
        ]
    ),
    "bare.GPX": "\ufeff<gpx><trk><trkseg/><trkseg>" + point(0).replace("Z", "") + point(1) + "</trkseg></trk></gpx>",
    "latin1.gpx": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + gpx(point(0, "<name>Río</name>"), point(1))).encode(
        "latin1"
    ),
    "utf16.xml": ('<?xml version="1.0" encoding="UTF-16"?>' + gpx(point(0), point(1))).encode("utf-16"),
    "indented.gpx": '\n  <?xml version="1.0"?>' + gpx(point(0), "<!-- a -->", point(1), "<extensions/>"),
    "others.gpx": gpx(
        point(0),
        point(1),
        before=f"<metadata><time>2020-01-01T00:00:00Z</time></metadata>{point(7).replace('trkpt', 'wpt')}"
        f"<rte>{point(8).replace('trkpt', 'rtept')}</rte>",
    ),
    "route.gpx": f"<gpx><rte>{(point(0) + point(1)).replace('trkpt', 'rtept')}</rte></gpx>",
    "poor.gpx": gpx(
        *(point(0, "<src>gps</src><hdop>1</hdop>"), point(2, "<src>network</src>"), point(3, "<hdop>30</hdop>")),
        *(point(4, "<fix>none</fix>"), point(5, "<extensions><accuracy>300</accuracy></extensions>"), point(1)),
    ),
    "cut off.gpx": gpx(point(0), point(1), point(2))[:-50],
    "garmin.tcx": "<TrainingCenterDatabase><Lap><Track>"
    + twice(
        "<Trackpoint><Time>2024-05-17T09:29:00Z</Time></Trackpoint>",
        f"<Trackpoint><Time>{TIME}</Time><Position><LatitudeDegrees>-33.5</LatitudeDegrees>"
        "<LongitudeDegrees>-70.25</LongitudeDegrees></Position></Trackpoint>",
    )
    + "</Track></Lap></TrainingCenterDatabase>",
    "zones.csv": "time,lat,lon\n2024-05-17T09:30:00Z,-33.5,-70.25\n2024-05-17T11:30:01+02:00,-33.5,-70.25\n",
    "unix.csv": "\ufeffLogger 3\r\nLongitude;Latitude (°);Timestamp\r\n-70,25;-33,5;1715938200\r\n"
    "0;0;1715938200\r\n-70,25;-33,5;1715938201000",
    "titled zone.csv": twice("Time (UTC+2),lat,lon", "2024-05-17 11:30:0{s},-33.5,-70.25"),
    "gpslogger.csv": twice(
        "time,lat,lon,accuracy,provider,hdop,timestamp_ms,time_offset",
        TIME + ",-33.5,-70.25,4,gps,0.8,171593820{s}000,2024-05-17T11:30:0{s}+02:00",
        "2024-05-17T09:30:05Z,-33,-70,,network,,,\n2024-05-17T09:30:06Z,-33,-70,800,fused,,,",
    ),
    "gnss logger.txt": twice(
        "# Header Description:\n#\n# Raw,utcTimeMillis,Svid\n#\n"
        "# Fix,Provider,LatitudeDegrees,LongitudeDegrees,AccuracyMeters,UnixTimeMillis,VerticalAccuracyMeters\n#",
        "Fix,GPS,-33.5,-70.25,3.8,171593820{s}000,99",
        "Raw,1715938200000,5,1,2,3,4,5,6\nFix,NLP,-33,-70,15,1715938200500,1",
    ),
    "qstarz.csv": twice(
        "INDEX,LOCAL DATE,LOCAL TIME,UTC DATE,UTC TIME,MS,VALID,LATITUDE,N/S,LONGITUDE,E/W,HEIGHT,",
        "1,2024/05/16,23:30:0{s},2024/05/17,09:30:0{s},000,SPS,33.5,S,-70.25,W,80 m,",
        "2,2024/05/16,23:30:05,2024/05/17,09:30:05,000,No fix,33,S,70,W,80 m,",
    ),
    "columbus.csv": twice(
        "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W,FIX MODE,HDOP",
        "1\0\0\0,T,240517,9300{s},33.500000S,070.250000W,3D,1.2\0",
    ),
    "racechrono.csv": twice(
        'Made by an app\nFormat,3\nSession title,"a, b"\n\ntimestamp,lap,latitude,longitude,fix_type,speed,speed\n'
        "unix time,s,deg,deg,,m/s,m/s\n,,100: gps,100: gps,100: gps,100: gps,calc",
        "171593820{s}.00,{s},-33.5,-70.25,2,1,1",
        "1715938200.50,0.5,-33,-70,0,1,1",
    ),
    "sensorlog.csv": twice(
        "loggingTime(txt),locationTimestamp_since1970(s),locationLatitude(WGS84),locationLongitude(WGS84),"
        "locationHorizontalAccuracy(m)",
        "2024-05-17T11:30:09+02:00,171593820{s}.0,-33.5,-70.25,5",
        "2024-05-17T11:30:09+02:00,1715938205.0,-33,-70,-1",
    ),
    "u-blox.csv": twice("UTC,Lat,Lon,hAcc (mm)", "09:30:0{s}.000 05/17/2024,-33.5,-70.25,1500"),
    "elapsed.csv": twice("Time (s),GPS time,GPS Latitude,GPS Longitude", "{s}," + TIME + ",-33.5,-70.25"),
    "semicircles.csv": twice(
        "timestamp,position_lat (semicircles),position_long (semicircles)", TIME + ",-399670568,-838115146"
    ),
    "letters.csv": twice("time,latitude,NS,longitude,EW", TIME + ",33.5,S,70.25,W"),
    "indicator.csv": twice("time,Latitude,Longitude,N/S Indicator,E/W Indicator", TIME + ",33.5,70.25,South,west"),
    "dir.csv": twice("time,lat_dir,lat,lon_dir,lon,direction", TIME + ",S,33.5,W,70.25,N"),
    "exif.csv": twice("time,GPSLatitude,GPSLongitude,GPSLatitudeRef,GPSLongitudeRef", TIME + ",33.5,70.25,S,W"),
    "untitled.csv": twice("time,lat,,lon,", TIME + ",33.5,S,70.25,W"),
    "title.csv": twice("time,Latitude (°S),Longitude (°W)", TIME + ",33.5,70.25").encode("cp1252"),
    "unit row.csv": twice("time,Latitude,Longitude\nUTC,deg S,deg W", "2024-05-17 09:30:0{s},33.5,70.25"),
    "suffix.csv": twice("time,lat,lon", TIME + ",33.5S,70.25 W"),
    "prefix.csv": twice("time;lat;lon", TIME + ";S33° 30,000';W070° 15,000'").encode("cp1252"),
    "degree sign.csv": twice("time,lat,lon", TIME + ",\N{MINUS SIGN}33.5°,-70.25°"),
    "seconds.csv": twice("time,lat,lon", TIME + ',"33°30\'00.00""S","70 deg 14\' 60.0"" W"'),
    "exponent.csv": twice("time,lat,lon", TIME + ",-3.35E+01,-7.025e1"),
    "no source.csv": twice("time,lat,lon,source", TIME + ",-33.5,-70.25,None"),
    "prefix.gpx": gpx(point(0, "<extensions><app:speed>1</app:speed></extensions>"), point(1)),
    "colons.csv": twice("time,lat,lon", TIME + ",-33:30:00,-70:15:00"),
    "ddmm.csv": twice("time,lat,ns,lon,ew", f"{TIME},{PLACE}"),
    "german.csv": twice("Datum;Uhrzeit;Breite;Länge", "17.05.24;09:30:0{s};-33,5;-70,25").encode("cp1252"),
    "american.txt": twice("Time\tLatitude\tLongitude", "5/17/2024 9:30:0{s} AM\t-33.5\t-70.25").encode("utf-16"),
    "korean.csv": twice("주행 기록,,\nTime,Latitude,Longitude", "2024-05-17 오전 9:30:0{s},-33.5,-70.25").encode(
        "cp949"
    ),
    "zeros after a power cut.gpx": gpx(point(0), point(1), point(2))[:-40] + "\0" * 500,
    "from fit.csv": twice("timestamp,position_lat,position_long", TIME + ",-399670568,-838115146"),
    "satellites.csv": twice("time,lat,lon,ns", TIME + ",-33.5,-70.25,8"),
    "am.csv": twice("date,UTC time,AM/PM,lat,lon", "5/17/2024,9:30:0{s},AM,-33.5,-70.25"),
    "spanish.csv": twice("Fecha y hora;Latitud;Longitud", "17/05/2024 9:30:0{s};33,5 Sur;70,25 Oeste"),
    "cut off.csv": twice("time,lat,lon,speed", TIME + ",-33.5,-70.25,1") + "2024-05-17T09:30:02Z,-33.5,-7",
}


@pytest.mark.parametrize("name", SAME_TRACKS)
def test_every_format_gives_the_same_fixes(tmp_path, name):
    track = read(tmp_path, name, SAME_TRACKS[name])
    assert track.times.tolist() == [T0, T0 + 1]
    np.testing.assert_allclose([track.latitudes, track.longitudes], [[-33.5] * 2, [-70.25] * 2], rtol=0, atol=1e-7)


def test_a_gga_sentence_after_midnight_is_of_the_next_day(tmp_path):
    assert np.diff(read(tmp_path, "a.nmea", f"{rmc('235959')}\n{gga('000001')}").times) == [2]


def test_milliseconds_in_a_column_of_their_own_count(tmp_path):
    track = read(tmp_path, "a.csv", twice("UTC DATE,UTC TIME,MS,lat,lon", "2024/05/17,09:30:00,{s}00,1,2"))
    assert (track.times.tolist(), track.names_zone) == ([T0, T0 + 0.1], True)


def test_metres_that_an_app_writes_as_hdop_drop_no_sound_fix(tmp_path):
    points = (point(n, f"<hdop>{metres}</hdop>") for n, metres in enumerate([3, 3, 3, 14, 15, 800]))
    assert (read(tmp_path, "a.gpx", gpx(*points)).times - T0).tolist() == [0, 1, 2, 3, 4]


def test_a_row_without_a_place_is_counted(tmp_path, caplog):
    assert len(read(tmp_path, "a.csv", twice("time,lat,lon", TIME + ",1,2", "2024-05-17T09:30:00.5Z,,")).times) == 2
    assert "left out 1 of 3 points without a place" in caplog.text


def test_a_log_that_is_mediocre_throughout_is_kept(tmp_path):
    assert len(read(tmp_path, "a.csv", twice("time,lat,lon,accuracy,hdop,fix", TIME + ",1,2,30,9,0")).times) == 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gpx", '<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "0 of its 1 points have a time"),
        ("a.gpx", "<gpx></gpx>", "no track points"),
        ("a.gpx", "<gpx><trk><trkseg><trkpt", "cut off"),
        ("a.gpx", "", "cut off"),
        ("a.gpx", gpx(point(0), point(1), "</a>", point(2)), "not valid GPX"),
        ("a.gpx", gpx(point(0), "\n", point("x")), "line 2: time is"),
        ("a.gpx", gpx(point(0), point(1)).replace("-33.5", "91"), "not a latitude"),
        ("a.gpx", gpx(*(point(n, "<src>network</src>") for n in range(3))), "3 of its 3 points say that they are poor"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY e SYSTEM "a.txt">]><gpx>&e;</gpx>', "DTD"),
        ("a.gpx", gpx(point(0), point(1), point(2), point(3, "<name>A & B</name>"), point(4)), "not valid GPX"),
        ("a.csv", "time,lat,lon\n" + "".join(f"{T0 + n},{45 + n / 5000:.3f},13\n" for n in range(40)), "are rounded"),
        ("a.nmea", gga("093000"), "date"),
        ("a.nmea", "", "no track points"),
        ("a.fit", ".FIT", "must be GPX, TCX, NMEA or CSV"),
        ("a.csv", "when,lat,lon\n1,2,3", "no column is titled time"),
        ("a.csv", "time,x,y\n1,2,3", "latitude, longitude"),
        (
            "a.csv",
            "time,lat,lon\n2024-05-17T09:30:00Z,4530.1,1300.2",
            "line 2: lat is '4530.1', which is not a latitude",
        ),
        ("a.csv", "time;lat;lon\n2024-05-17T09:30:00Z;452.700.000;13", "line 2: lat is '452.700.000'"),
        ("a.csv", "time,lat,lon\n09:30:00,45,13", "line 2: time is '09:30:00', which is not a date and time"),
        ("a.csv", "time,lat,lon\n05/06/2024 09:30:00,45,13", "could be 6 May 2024 or 5 June 2024"),
        ("a.csv", twice("time,lat,lon", TIME + ",45N,13O"), "line 2: lon is '13O'.*E or W"),
        ("a.csv", twice("time,lat,lon", TIME + ",45南,13"), "not a latitude"),
        ("a.csv", twice("time,lat,lon", TIME + ",13E,45N"), "N or S"),
        ("a.csv", twice("time,lat,lon", TIME + ",45°70'N,13E"), "not degrees, minutes and seconds"),
        ("a.csv", twice("time,lat,lon", TIME + ",45S,13", "2024-05-17T09:30:05Z,45,13"), "line 3.*no hemisphere"),
        ("a.csv", twice("time,lat (raw),lat (snapped),lon", TIME + ",45,46,13"), "Which is meant"),
    ],
)
def test_a_bad_track_is_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(RoadmarkError, match=f"{name}.*{cause}"):
        read(tmp_path, name, text)


def test_a_long_gpx_file_loses_no_point_between_its_pieces(tmp_path):
    text = northward(tmp_path / "a.gpx", 6000).read_text().replace("</trkpt>", "</trkpt></trkseg><trkseg>", 3000)
    track = read(tmp_path, "a.gpx", text.replace("0:07+00:00</time>", "0:07+00:00</time><src>network</src>"))
    assert (track.times - T0).tolist() == [second for second in range(6001) if second % 600 != 7]
    assert (np.diff(track.latitudes) > 0).all()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(-89_000_000, 89_000_000), st.integers(1, 179_000_000), st.sampled_from(["°'\"", ":: ", "dms", "   "])
)
def test_degrees_minutes_and_seconds_come_back(tmp_path_factory, north, east, marks):
    def written(millionths, letters):
        minutes, seconds = divmod(abs(millionths) * 36, 600_000)
        parts = minutes // 60, minutes % 60, f"{seconds / 10_000:.4f}"
        return "".join(f"{part}{mark}" for part, mark in zip(parts, marks, strict=True)) + letters[millionths < 0]

    text = twice("time\tlat\tlon", f"{TIME}\t{written(north, 'NS')}\t{written(-east, 'EW')}")
    track = read(tmp_path_factory.mktemp("dms"), "a.csv", text)
    assert (track.latitudes[0], track.longitudes[0]) == pytest.approx((north / 1e6, -east / 1e6), abs=1e-9)
