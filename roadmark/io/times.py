"""Times as tables and file names hold them. A whole column has one order of day and month."""

import re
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
_CLOCK = re.compile(
    rf"(?:(?P<early>{_AM}|{_PM})\s*)?(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)"
    rf"(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?(?![\d:]|[.,]\d)(?:\s*(?P<late>{_AM}|{_PM})(?![a-z]))?"
    r"(?:\s*(?P<zone>(?:UTC|GMT)?\s?[+-]\d\d?(?::?\d\d)?(?!\d)|(?-i:[A-Z]{1,4})\b)(?:\s*[(\[].*[)\]]| [A-Z]{3,4}$)?)?",
    re.IGNORECASE,
)
_CLOCK_WITHOUT_COLONS = re.compile(
    r"(?<=[T _])(\d\d?)([.h-]?)(\d\d)(?:\2|m)(\d\d)s?(?=(?:[.,]\d+)?(?:Z|[+-][\d:]+| [A-Z+-].*)?$)"
)
# IST, CST and BST are left out, as each names several zones.
_ZONE_HOURS = {"WET": 0, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {"NZST": 12, "NZDT": 13, "UTC": 0, "GMT": 0, "Z": 0}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ADVICE = "in a spreadsheet, format it as yyyy-mm-dd hh:mm:ss"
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
    if present and re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", cells[present[0]]):
        if (longest := max(len(cells[index]) for index in present)) < len("45429.39583"):
            raise CellError(present[0], f"which gives no seconds; {_ADVICE}")
        for index in present:
            if not re.fullmatch(r"\d{5}([.,]\d+)?", cells[index]):
                raise CellError(index, _NOT_A_TIME)
            seconds = round(86400 * float(cells[index].replace(",", ".")), 0 if longest < 12 else 3)
            times[index] = _SPREADSHEET_EPOCH + timedelta(seconds=seconds)
    elif present:
        for index, time in zip(present, _written_times(cells, present, hints or DateHints()), strict=True):
            times[index] = time
    return times


def zone_named_in(text: str) -> tzinfo | None:
    """As in the title `Time (UTC+2)`."""
    named = re.search(
        r"(?i:utc|gmt) ?[+-]\d[\d:]*|(?i:utc|gmt)|[A-Z][a-z]+/[A-Z][\w/]+|"
        rf"\b(?:{'|'.join(_ZONE_HOURS)})\b|[+-]\d\d:\d\d",
        text,
    )
    with suppress(ValueError):  # as for Date/Time
        return parse_zone(named[0]) if named else None
    return zone_named_in(text[named.end() :]) if named else None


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
        fraction = (match[7] or match[8] or "").ljust(6, "0")
        try:
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}.".format(*match.groups()) + fraction + (match[9] or ""))
        except ValueError:
            pass
    return next(
        filter(None, map(_unix_time, re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d{10})_(?=\d{3}$)", ".", stem)))), None
    )


def format_time(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds") if time else None


def _unix_time(text: str) -> datetime | None:
    if not (match := _UNIX_TIME.fullmatch(text)):
        return None
    digits = match[1] or f"{match[2]}{match[3]}"
    seconds = float(f"{digits[:10]}.{digits[10:].replace('.', '').replace(',', '')}")
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_RANGE[0] < seconds < _EPOCH_RANGE[1] else None


def _written_times(cells: Sequence[str], present: list[int], hints: DateHints) -> list[datetime]:
    """Each cell is cut into its time of day and the rest. The few different rests are the dates."""
    times, dates, first_with, has_seconds = [], [], dict[str, tuple[str, int]](), False
    for index in present:
        if (cell := cells[index]).count(":") < 2:
            cell = _CLOCK_WITHOUT_COLONS.sub(r"\1:\3:\4", cell, count=1)
        clock = _CLOCK.search(cell)
        try:
            if not clock:
                raise ValueError
            times.append(_time_of_day(*clock.groups()))
        except ValueError as error:
            raise CellError(index, _NOT_A_TIME) from error
        has_seconds |= clock["second"] is not None
        day = f"{cell[: clock.start()]} {cell[clock.end() :]}"
        dates.append(first_with.setdefault(day, (day, index))[0])
    readings = _date_readings(dict(first_with.values()))
    if not has_seconds:  # a kilometre of frames would share one time
        raise CellError(present[0], f"which gives no seconds; {_ADVICE}")
    days = _likeliest(readings, dict(first_with.values()), hints)
    return [datetime.combine(days[day], time) for day, time in zip(dates, times, strict=True)]


def _likeliest(readings: dict[str, dict[str, date]], first_with: dict[str, int], hints: DateHints) -> dict[str, date]:
    """The one reading of the dates that is left when each clue has had its say."""
    example, (first, last) = next(iter(first_with)), hints.days or (date.max, date.min)
    days = {order: sorted(set(meanings.values())) for order, meanings in readings.items()}
    clues: list[Callable[[str], bool]] = [
        lambda order: order == hints.order,
        lambda order: any(first <= day <= last for day in days[order]),
        lambda order: order == "dmy" and "." in example,  # only with points is a date surely day first
        lambda order: {(later - earlier).days for earlier, later in pairwise(days[order])} == {1},  # past midnight
        lambda order: order != "ymd" and bool(re.search(r"\d[/-]\d", example)),  # a short year seldom comes first
    ]
    orders = list(readings)
    for clue in clues:
        orders = list(filter(clue, orders)) or orders
    for text, index in first_with.items():
        if len(meanings := sorted({readings[order][text] for order in orders})) > 1:
            options = " or ".join(f"{meaning.day} {meaning:%B %Y}" for meaning in meanings)
            raise CellError(index, f"which could be {options}. For a survey, give --date_order; or {_ADVICE}")
    return readings[orders[0]]


def _time_of_day(
    early: str | None,
    hour: str,
    minute: str,
    second: str | None,
    fraction: str | None,
    late: str | None,
    zone: str | None,
) -> time_of_day:
    hours = int(hour)
    if half := early or late:
        is_pm = bool(re.fullmatch(_PM, half, re.IGNORECASE))
        if hours > 12 and not is_pm:
            raise ValueError
        hours = hours % 12 + 12 * is_pm
    microseconds = int((fraction or "")[:6].ljust(6, "0"))
    return time_of_day(hours, int(minute), int(second or 0), microseconds, _zone_of_cell(zone) if zone else None)


@lru_cache(256)
def _zone_of_cell(name: str) -> tzinfo | None:
    if name in ("IST", "CST", "BST"):
        return None
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name in _ZONE_HOURS else parse_zone(name)


def _date_readings(first_with: dict[str, int]) -> dict[str, dict[str, date]]:
    """What each date means, for each order of day, month and year that all of them can have."""
    readings: dict[str, dict[str, date]] = {order: {} for order in DATE_ORDERS}
    for text, index in first_with.items():
        if not (meanings := _meanings(text)):
            raise CellError(index, _NOT_A_TIME)
        readings = {order: days for order, days in readings.items() if order in meanings}
        if not readings:
            raise CellError(index, "and the cells above it have day and month the other way round")
        for order, days in readings.items():
            days[text] = meanings[order]
    return readings


def _meanings(text: str) -> dict[str, date]:
    text = re.sub(r"[年月日년월일]|(?<=\d)[Tt_](?= )|\bat\b", " ", text).strip(" ,;")
    meanings = {}
    if re.search("[a-zA-Z]{3}", text):
        from dateutil.parser import parse  # type: ignore[import-untyped]

        with suppress(ValueError, OverflowError):
            # What the text leaves out would come from the default.
            first, second = (parse(text, default=datetime(n, n - 1999, n - 1999), ignoretz=True) for n in (2000, 2002))
            meanings = dict.fromkeys(DATE_ORDERS, first.date()) if first == second else {}
    elif match := re.fullmatch(r"(\d{4}|\d\d)(\d\d)(\d\d)|(\d+)[-/.: ]+(\d+)[-/.: ]+(\d+)\.?", text):
        numbers = [number for number in match.groups() if number]
        for order in DATE_ORDERS:
            year, month, day = (numbers[order.index(part)] for part in "ymd")
            with suppress(ValueError, OverflowError):
                if len(year) in (2, 4):
                    meanings[order] = date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
        if len(numbers[0]) == 4 and meanings:  # it fits beside dates of any order
            meanings = dict.fromkeys(DATE_ORDERS, meanings["ymd"])
    return meanings
