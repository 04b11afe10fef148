"""Recordings on a track's clock."""

from datetime import datetime, timedelta

import pytest
from surveying import START, at, place, write_readings

from roadmark import RoadmarkError, survey_drive
from roadmark.io.times import parse_zone
from roadmark.survey.gps.clocks import clock_seconds, from_local

BERLIN = "Europe/Berlin"


def bare(hours=0, form="%Y-%m-%d %H:%M:%S"):
    return lambda seconds: at(seconds + 3600 * hours).strftime(form)


def survey(tmp_path, track_time, readings_time, seconds=18_000, **options):
    """At 10 m/s. Returns where the readings of its second hour's start, or its middle, were placed."""
    rows = [f"{track_time(s)},{place(10 * s)[1]},13" for s in range(0, seconds + 1, 10)]
    (track := tmp_path / "t.csv").write_text("\n".join(["time,lat,lon", *rows]))
    first = min(3600, seconds // 2)
    readings = write_readings(tmp_path / "r.csv", [(first + s, 1) for s in range(1, 9)], readings_time)
    return next(
        each.start for each in survey_drive(track, tmp_path, readings=readings, **options).segments if each.readings
    )


def test_where_neither_file_names_its_zone_the_user_is_asked_which_is_local(tmp_path):
    with pytest.raises(RoadmarkError, match="not certain") as refusal:
        survey(tmp_path, bare(), bare(2))
    assert "would fit" not in str(refusal.value)
    for track_time in (bare(), bare(2)):
        with pytest.raises(RoadmarkError, match="Which of them is in local time"):
            survey(tmp_path, track_time, bare(2), timezone=BERLIN)
    assert survey(tmp_path, bare(), bare(2), timezone=BERLIN, track_timezone="UTC") == 36_000
    assert survey(tmp_path, bare(2), bare(2), timezone=BERLIN, track_timezone=BERLIN) == 36_000


def test_two_local_files_need_one_zone_where_nothing_else_fits(tmp_path):
    assert survey(tmp_path, bare(2), bare(2), 200, timezone=BERLIN) == 1000
    with pytest.raises(RoadmarkError, match="--track_timezone UTC"):
        survey(tmp_path, bare(), bare(2), 200, timezone=BERLIN)


def test_the_track_or_the_user_settles_day_and_month(tmp_path):
    june = -24 * 12 + 24 * 31  # hours, to the 5th
    day_first = bare(june, "%d/%m/%Y %H:%M:%S")
    assert survey(tmp_path, bare(june), day_first, 200) == 1000
    with pytest.raises(RoadmarkError, match=r"t\.csv, line 2.*6 May 2024 or 5 June 2024.*--date_order"):
        survey(tmp_path, day_first, bare(june), 200)
    assert survey(tmp_path, day_first, bare(june), 200, date_order="dmy") == 1000


def test_a_receiver_whose_week_rolled_over_gets_its_offset_named(tmp_path):
    with pytest.raises(RoadmarkError, match="would fit with --offset -619315200,"):
        survey(tmp_path, bare(-1024 * 7 * 24), bare(), 200)


@pytest.mark.parametrize("minutes", [range(-90, 90, 5), range(-30, 30, 5), range(-90, -10, 5), range(10, 90, 5)])
def test_local_times_run_on_through_the_hour_that_autumn_repeats(minutes):
    change, zone = datetime(2024, 10, 27, 1, tzinfo=START.tzinfo), parse_zone(BERLIN)
    true = [change + timedelta(minutes=n, seconds=0.5) for n in minutes]
    local = clock_seconds([time.astimezone(zone).replace(tzinfo=None) for time in true])
    assert from_local(local, zone).tolist() == clock_seconds(true).tolist()


def test_times_wholly_within_that_hour_are_refused():
    with pytest.raises(ValueError, match="twice"):
        from_local(clock_seconds([datetime(2024, 10, 27, 2, 30)]), parse_zone(BERLIN))
