"""Times as tables and file names hold them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_EPOCH_RANGE = (1e9, 4.1e9)  # the years 2001 to 2099
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?:[.,](\d{1,6})|[-_]?(\d{3}|\d{6}))?(?!\d)(Z|\+\d{4}(?!\d))?(?! ?[AP]M)"
)


def parse_time(text: str) -> datetime:
    """ISO 8601, or Unix time in seconds or a finer unit. Only with points is a date surely day first."""
    if time := _unix_time(text := text.strip()):
        return time
    try:
        iso = re.sub(r"^(\d\d)\.(\d\d)\.(\d{4})", r"\3-\2-\1", re.sub(r" (?=\d:)", " 0", text.upper()))
        if re.search(r"[T ]\d\d:?\d\d:?\d\d", iso):  # without seconds, a kilometre of frames shares one time
            return datetime.fromisoformat(iso.replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        pass
    raise ValueError(
        f"{text!r} is not a date and time in the form 2024-05-17T14:30:05.250+02:00; "
        "in a spreadsheet, format it as yyyy-mm-dd hh:mm:ss"
    )


def parse_zone(text: str) -> tzinfo:
    try:
        if match := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", text.strip().upper()):
            return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
        return UTC if text.strip().upper() in ("UTC", "GMT", "Z") else ZoneInfo(text.strip())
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
    if not re.fullmatch(r"\d{10}(\d{3}){0,3}([.,]\d+)?", text):
        return None
    digits = re.sub("[.,]", "", text)
    seconds = float(f"{digits[:10]}.{digits[10:]}")
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_RANGE[0] < seconds < _EPOCH_RANGE[1] else None
