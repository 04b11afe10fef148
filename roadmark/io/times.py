"""Times as tables and file names hold them. A whole column has one order of day and month."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from datetime import time as time_of_day
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from roadmark.io.cells import MISSING, CellError

DATE_ORDERS = ("dmy", "mdy", "ymd")

_EPOCH_RANGE = (1e9, 4.1e9)  # the years 2001 to 2099
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?:[.,](\d{1,6})|[-_]?(\d{3}|\d{6}))?(?!\d)(Z|\+\d{4}(?!\d))?(?! ?[AP]M)"
)
# The second form is how some programs print a large number; a spreadsheet's 1.71594E+12 has lost the seconds.
_UNIX_TIME = re.compile(r"(\d{10}(?:\d{3}){0,3}(?:[.,]\d+)?)|(\d)[.,](\d{9,})[eE]\+?(?:0?9|12|15|18)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_AM, _PM = r"a\.? ?m\.?|vorm\.|오전|上午|午前", r"p\.? ?m\.?|nachm\.|오후|下午|午後"
# dateutil reads these too, but takes 7 s for a long track, and misreads GMT+2 and Korean AM and PM.
_CLOCK = re.compile(
    rf"(?:(?P<early>{_AM}|{_PM})\s*)?(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)"
    rf"(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?(?![\d:]|[.,]\d)(?:\s*(?P<late>{_AM}|{_PM})(?![a-z]))?"
    r"(?:\s*(?P<zone>(?:UTC|GMT)?\s?[+-]\d\d?(?::?\d\d)?(?!\d)|(?-i:[A-Z]{1,4})\b)(?:\s*[(\[].*[)\]]| [A-Z]{3,4}$)?)?",
    re.IGNORECASE,
)
_CLOCK_WITHOUT_COLONS = re.compile(
    r"(?<=[T _])(\d\d?)([.h時-]?)(\d\d)(?:\2|[m分])(\d\d)[s秒]?(?=(?:[.,]\d+)?(?:Z|[+-][\d:]+| [A-Z+-].*)?$)"
)
_NUMERIC_DATE = re.compile(
    r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +)?(?:(\d{4}|\d\d)(\d\d)(\d\d)|(\d+)[-/.: ]+(\d+)[-/.: ]+(\d+)\.?)"
)
_ZONE_HOURS = {"WET": 0, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {"NZST": 12, "NZDT": 13, "UTC": 0, "GMT": 0, "Z": 0}
_ZONE_IN_TITLE = re.compile(
    rf"(?i:utc|gmt)(?: ?[+-]\d[\d:]*)?|[A-Z][a-z]+/[A-Z][\w/]+|\b(?:{'|'.join(_ZONE_HOURS)})\b|[+-]\d\d:\d\d"
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ADVICE = "in a spreadsheet, format it as yyyy-mm-dd hh:mm:ss"
_NO_SECONDS = f"which gives no seconds; {_ADVICE}"
_NOT_A_TIME = f"which is not a date and time such as 2024-05-17T14:30:05.250+02:00; {_ADVICE}"


class DateHints(NamedTuple):
    """What settles a date such as 05/06/2024, where its column does not."""

    order: str | None = None  # one of DATE_ORDERS
    days: tuple[date, date] | None = None  # the first and last that are expected


def parse_time(text: str, hints: DateHints | None = None) -> datetime:
    try:
        if time := parse_times([text.strip()], hints)[0]:
            return time
        raise CellError(0, _NOT_A_TIME)
    except CellError as error:
        raise ValueError(f"it is {text!r}, {error}") from error


def parse_times(cells: Sequence[str], hints: DateHints | None = None) -> list[datetime | None]:
    """Dates with times of day, Unix time in seconds or a finer unit, or a spreadsheet's days since 1900."""
    with suppress(ValueError):  # the usual column, at speed
        if all(map(_ISO.match, filter(None, cells))):
            return [datetime.fromisoformat(cell) if cell else None for cell in cells]
    times = list(map(_unix_time, cells))
    # A logger without a time writes 0.
    present = [n for n, cell in enumerate(cells) if not times[n] and cell.lower() not in MISSING and cell.strip("0.,")]
    if present:
        is_day_number = re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", cells[present[0]])
        others = _day_numbers(cells, present) if is_day_number else _written_times(cells, present, hints or DateHints())
        for index, time in zip(present, others, strict=True):
            times[index] = time
    return times


def zone_named_in(text: str) -> tzinfo | None:
    """As in the title `Time (UTC+2)`."""
    for name in _ZONE_IN_TITLE.findall(text):
        with suppress(ValueError):  # as for Date/Time
            return parse_zone(name)
    return None


@lru_cache(256)
def parse_zone(text: str) -> tzinfo:
    """An offset, or a name such as Europe/Berlin."""
    try:
        if match := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?", name := text.strip().upper()):
            return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
        # CET and its like name a region too, with summer time.
        is_offset = name in _ZONE_HOURS and name not in ("WET", "CET", "EET")
        return timezone(timedelta(hours=_ZONE_HOURS[name])) if is_offset else ZoneInfo(text.strip())
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"{text!r} is not a time zone such as +02:00 or Europe/Berlin") from error


def time_in_name(stem: str) -> datetime | None:
    """Year first, with any separators and perhaps a fraction, as in `cam_20240517_143005_250`; or Unix time."""
    if match := _DATE_AND_TIME.search(stem):
        year, month, day, hour, minute, second, decimals, digits, zone = match.groups("")
        with suppress(ValueError):
            return datetime.fromisoformat(f"{year}{month}{day}T{hour}{minute}{second}.{decimals or digits or 0}{zone}")
    numbers = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d{10})_(?=\d{3}$)", ".", stem))
    return next(filter(None, map(_unix_time, numbers)), None)


def format_time(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds") if time else None


def _unix_time(text: str) -> datetime | None:
    if not (match := _UNIX_TIME.fullmatch(text)):
        return None
    digits = match[1] or f"{match[2]}{match[3]}"
    seconds = float(f"{digits[:10]}.{digits[10:].replace('.', '').replace(',', '')}")
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_RANGE[0] < seconds < _EPOCH_RANGE[1] else None


def _day_numbers(cells: Sequence[str], present: list[int]) -> list[datetime]:
    """A spreadsheet's days since 1900, which it saves where a column has lost its format."""
    decimals = max(len(cells[index]) for index in present) - len("45429.")
    if decimals < 5:
        raise CellError(present[0], _NO_SECONDS)
    if wrong := [index for index in present if not re.fullmatch(r"\d{5}([.,]\d+)?", cells[index])]:
        raise CellError(wrong[0], _NOT_A_TIME)
    seconds = (86400 * float(cells[index].replace(",", ".")) for index in present)
    return [_SPREADSHEET_EPOCH + timedelta(seconds=round(each, 0 if decimals == 5 else 3)) for each in seconds]


def _written_times(cells: Sequence[str], present: list[int], hints: DateHints) -> list[datetime]:
    """Each cell is cut into its time of day and its date, so that the few different dates are each parsed once."""
    times, dates, has_seconds = [], [], False
    first_with: dict[str, int] = {}
    for index in present:
        if (cell := cells[index]).count(":") < 2:
            cell = _CLOCK_WITHOUT_COLONS.sub(r"\1:\3:\4", cell, count=1)
        if not (clock := _CLOCK.search(cell)):
            raise CellError(index, _NOT_A_TIME)
        try:
            times.append(_time_of_day(clock))
        except ValueError as error:
            raise CellError(index, _NOT_A_TIME) from error
        has_seconds |= clock["second"] is not None
        dates.append(sys.intern(f"{cell[: clock.start()]} {cell[clock.end() :]}"))
        first_with.setdefault(dates[-1], index)
    readings = _date_readings(first_with)
    if not has_seconds:  # a kilometre of frames would share one time
        raise CellError(present[0], _NO_SECONDS)
    days = _likeliest(readings, first_with, hints)
    return [datetime.combine(days[day], time) for day, time in zip(dates, times, strict=True)]


def _time_of_day(clock: re.Match[str]) -> time_of_day:
    early, hour, minute, second, fraction, late, zone = clock.groups("")
    hours = int(hour)
    if half := early or late:
        is_pm = bool(re.fullmatch(_PM, half, re.IGNORECASE))
        if hours > 12 and not is_pm:
            raise ValueError
        hours = hours % 12 + 12 * is_pm
    microseconds = int(fraction[:6].ljust(6, "0"))
    return time_of_day(hours, int(minute), int(second or 0), microseconds, _zone_of_cell(zone))


@lru_cache(256)
def _zone_of_cell(name: str) -> tzinfo | None:
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    # An abbreviation that is not known, or names several zones as IST does, is left to --timezone.
    return None if re.fullmatch("|[A-Z]{2,3}T", name) else parse_zone(name)


def _date_readings(first_with: dict[str, int]) -> dict[str, dict[str, date]]:
    """What each date means, for each order of day, month and year that all of them can have."""
    readings: dict[str, dict[str, date]] = {order: {} for order in DATE_ORDERS}
    for text, index in first_with.items():
        meanings = {order: day for order in DATE_ORDERS if (day := _date(text, order))}
        if not meanings:
            raise CellError(index, _NOT_A_TIME)
        readings = {order: days for order, days in readings.items() if order in meanings}
        if not readings:
            raise CellError(index, "and the cells above it have day and month the other way round")
        for order, days in readings.items():
            days[text] = meanings[order]
    return readings


def _date(text: str, order: str) -> date | None:
    text = re.sub(r"[年月日년월일]|(?<=\d)[Tt_](?= )|\bat\b", " ", text).strip(" ,;")
    with suppress(ValueError, OverflowError):
        if match := _NUMERIC_DATE.fullmatch(text):  # not by dateutil, which swaps day and month to make one fit
            numbers = list(filter(None, match.groups()))
            own_order = "ymd" if len(numbers[0]) == 4 else order  # which fits beside dates of any order
            year, month, day = (numbers[own_order.index(part)] for part in "ymd")
            if len(year) in (2, 4):
                return date(int(year if len(year) == 4 else f"20{year}"), int(month), int(day))
        elif re.search("[a-zA-Z]{3}", text) and len(re.findall(r"\d+", text)) == 2:  # a day, a month's name and a year
            from dateutil.parser import parse  # type: ignore[import-untyped]

            # Under two defaults, as they would stand in for what the text leaves out.
            defaults = datetime(2000, 1, 1), datetime(2002, 3, 3)
            first, second = (parse(text, default=each, yearfirst=order == "ymd", ignoretz=True) for each in defaults)
            return first.date() if first == second else None
    return None


def _likeliest(readings: dict[str, dict[str, date]], first_with: dict[str, int], hints: DateHints) -> dict[str, date]:
    """The one reading of the dates that is left when each clue has had its say."""
    example = next(iter(first_with))
    first, last = hints.days or (date.max, date.min)
    days = {order: sorted(set(meanings.values())) for order, meanings in readings.items()}
    clues: list[Callable[[str], bool]] = [
        lambda order: order == hints.order,
        lambda order: any(first <= day <= last for day in days[order]),
        lambda order: order == "dmy" and "." in example,  # only with points is a date surely day first
        lambda order: {(later - earlier).days for earlier, later in pairwise(days[order])} == {1},  # past midnight
        lambda order: order != "ymd" and bool(re.search(r"\d[/-]\d|[a-zA-Z]{3}", example)),  # a short year is last
    ]
    orders = list(readings)
    for clue in clues:
        orders = list(filter(clue, orders)) or orders
    for text, index in first_with.items():
        if len(meanings := sorted({readings[order][text] for order in orders})) > 1:
            options = " or ".join(f"{meaning.day} {meaning:%B %Y}" for meaning in meanings)
            raise CellError(index, f"which could be {options}. For a survey, give --date_order; or {_ADVICE}")
    return readings[orders[0]]
