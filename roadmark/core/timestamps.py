"""Times as tables and file names hold them."""

import re
from datetime import UTC, datetime

_EPOCH_RANGE = (1e9, 4.1e9)  # the years 2001 to 2099
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?:[.,](\d{1,6})|[-_]?(\d{3}|\d{6}))?(?!\d)(Z)?"
)


def parse_time(text: str) -> datetime:
    """ISO 8601, or Unix time in seconds or milliseconds."""
    if time := _unix_time(text := text.strip()):
        return time
    try:
        if re.search(r"[T ]\d", text.upper()):  # a date alone would put a whole drive at midnight
            return datetime.fromisoformat(text.upper().replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a date and time in the form 2024-05-17T14:30:05.250+02:00")


def time_in_name(stem: str) -> datetime | None:
    """Year first, with any separators and perhaps a fraction, as in `cam_20240517_143005_250`; or Unix time."""
    if match := _DATE_AND_TIME.search(stem):
        fraction = (match[7] or match[8] or "").ljust(6, "0")
        try:
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}.".format(*match.groups()) + fraction + (match[9] or ""))
        except ValueError:
            pass
    return next(filter(None, map(_unix_time, re.findall(r"\d+(?:\.\d+)?", stem))), None)


def format_time(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds") if time else None


def _unix_time(text: str) -> datetime | None:
    if not re.fullmatch(r"\d{10}(\d{3})?([.,]\d+)?", text):
        return None
    seconds = float(text.replace(",", "."))
    seconds = seconds / 1000 if seconds > 1e11 else seconds
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_RANGE[0] < seconds < _EPOCH_RANGE[1] else None
