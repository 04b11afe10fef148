"""Columns of dates and times."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadmark.io.cells import CellError
from roadmark.io.times import DateHints, parse_time, parse_times, zone_named_in

TIME = datetime(2024, 5, 17, 14, 30, 5)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-05-17 14:30:05", "2024/5/17 14:30:05", "17.05.2024 14:30:05", "17.5.24 14:30:05", "17/05/24 14:30:05"),
        *("5/17/2024 2:30:05 PM", "5/17/24, 2:30:05\N{NARROW NO-BREAK SPACE}pm", "17/05/2024 02:30:05 p. m."),
        *("2024-05-17 오후 2:30:05", "2024. 5. 17. 오후 2:30:05", "2024年5月17日 下午2:30:05", "2024:05:17 14:30:05"),
        *("17-May-24 14:30:05", "May 17, 2024 at 2:30:05 PM", "Fri May 17 14:30:05 2024", "14:30:05 17-05-2024"),
        *("20240517T143005", "20240517_143005", "2024-05-17_14-30-05", "17.5.2024 14.30.05", "45429,604224537"),
        *("2024-05-17t14:30:05", "2024-05-17 14:30:05 IST", "45429.60422", "2024-05-17 14:30:05 SAST"),
        *("2024年5月17日 14時30分05秒", "Fri 05/17/2024 14:30:05", "Fri, 17 May 2024 14:30:05"),
    ],
)
def test_a_time_without_a_zone(text):
    assert parse_time(text) == TIME


@pytest.mark.parametrize(
    "text",
    [
        *("2024-05-17T14:30:05.25Z", "2024-05-17 16:30:05,250+02", "2024-05-17 14:30:05.25 UTC", "1715956205250"),
        *("17.05.2024 16:30:05.25 CEST", "5/17/2024 10:30:05.25 AM EDT", "2024-05-17 16:30:05.25 GMT+2"),
        *("Fri May 17 2024 16:30:05.25 GMT+0200 (Central European Summer Time)", "2024-05-17 16:30:05.25 +0200 CEST"),
        *("20240517T163005.25+02:00", "20240517T093005.25-05:00", "1715956205,25", "1.71595620525E12"),
        *("2024-05-17 14:30:05:250Z", "2024-05-17T14:30:05.250000000Z"),
    ],
)
def test_a_time_with_a_zone(text):
    assert parse_time(text) == TIME.replace(microsecond=250_000, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "index", "cause"),
    [
        (["05/05/2024 9:30:00", "05/09/2024 9:30:00"], 1, "9 May 2024 or 5 September 2024"),
        (["Wed 05/06/2024 9:30:00"], 0, "6 May 2024 or 5 June 2024"),
        (["240517 093000"], 0, "24 May 2017 or 17 May 2024"),
        (["17/05/2024 9:30:00", "05/17/2024 9:30:00"], 1, "the other way round"),
        (["5/17/2024 9:30", "5/17/2024 9:31"], 0, "no seconds"),
        (["45429.4"], 0, "no seconds"),
        *(
            (["2024-05-17 9:30:00", cell], 1, "not a date and time")
            for cell in ("30:05.2", "1.71594E+12", "May 17 9:30:00", "2024-02-30 9:30:00", "2024-05-17", "#####")
        ),
        (["2024-05-17 14:30:00 AM"], 0, "not a date and time"),
        (["2024-05-17 ?? 2:30:00"], 0, "not a date and time"),
        (["2024-05-17 2:30:00 CH"], 0, "not a date and time"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cell(cells, index, cause):
    with pytest.raises(CellError, match=cause) as refusal:
        parse_times(cells)
    assert refusal.value.index == index


@pytest.mark.parametrize(
    ("cells", "hints"),
    [
        (["05/06/2024 9:30:00", "", "13/06/2024 9:30:00"], None),
        (["06/05/2024 9:30:00", "06/13/2024 9:30"], None),
        (["05/06/2024 9:30:00", "06/06/2024 0:00:01"], None),
        (["05.06.2024 9:30:00"], None),
        (["24-Jun-05 9:30:00"], DateHints("ymd")),
        (["06/05/24 9:30:00"], DateHints("mdy")),
        (["24/06/05 9:30:00"], DateHints(days=(date(2024, 6, 4), date(2024, 6, 6)))),
    ],
)
def test_the_whole_column_settles_day_and_month(cells, hints):
    assert parse_times(cells, hints)[0] == datetime(2024, 6, 5, 9, 30)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%m-%d-%y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%Y%m%d"]),
    st.sampled_from(["%H:%M:%S.%f", "%I:%M:%S,%f %p"]),
)
def test_a_column_is_read_right_or_refused(start, day, clock):
    times = [start + timedelta(hours=hours) for hours in (0, 1, 5)]
    try:
        assert parse_times([time.strftime(f"{day} {clock}") for time in times]) == times
    except CellError:
        assert min(time.day for time in times) <= 12
        assert day[1] in "dm" and day[2] in "/-"


@pytest.mark.parametrize(
    ("title", "hours"),
    [("Time (UTC+2)", 2), ("utcTime", 0), ("Date/Time (GMT-05:00)", -5), ("Zeit [MESZ]", 2), ("time Europe/Berlin", 2)],
)
def test_a_title_names_its_zone(title, hours):
    assert zone_named_in(title).utcoffset(TIME) == timedelta(hours=hours)
    assert zone_named_in("Date/Time") is None
