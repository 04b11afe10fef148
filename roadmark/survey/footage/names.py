"""What cameras say in their files' names: which way they face, when a clip began, and its number."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from roadmark.io.times import time_in_name

_FRONT = re.compile(r"(?<![a-z])(front|forward)(cam|camera|view)?(?![a-z])", re.IGNORECASE)
# "Back" only as a name's one word, since a way back and a back road are filmed forwards.
_OTHER = re.compile(
    r"(?<![a-z])(rear|inside|interior|internal|cabin|repeater|pillar|back(?=.?cam))(cam|camera|view)?(?![a-z])"
    r"|(^|\d)[^a-z]*back[^a-z]*$",
    re.IGNORECASE,
)
# The letter of the camera, by where makers put it. A and F are the front one.
_LETTERS = (
    re.compile(r"\d{8}_\d{6}_[A-Z](?P<camera>[FRIO])[LS]?$"),  # BlackVue, after the kind of recording
    re.compile(r"\d[_-]?(?:[NEPMT]_?)?(?P<camera>[ABCFRILT])(?:H|(?P<low_quality>L))?$"),
    re.compile(r"\d{6}_(?P<camera>[FR])_"),
    re.compile(r"^(?:MOV|REC|EVT|SOS)(?P<camera>[AB])\d"),
    re.compile(r"^(?P<camera>[FR])[_-]?\d{4}"),
)
_FOLDER_LETTER = re.compile(r"(?i:^(?=[FR])|(?:movie|video|normal|event)_)(?P<camera>[FRB])$")
_GOPRO = re.compile(r"G(?:OPR|[HXP](\d\d))(\d{4})")  # the chapter, and then the recording
_CLOCK = r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)"
_YEAR_LAST = re.compile(rf"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?(20\d\d)[-_T ]+{_CLOCK}")
_YEAR_SHORT = re.compile(rf"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]+{_CLOCK}")
_CLOCK_ALONE = re.compile(rf"^\D*{_CLOCK}\D*$")


def faces_forward(path: Path) -> bool | None:
    """By a path within the card. None where it does not say. A low-quality copy counts as another camera."""
    for part in reversed(path.with_suffix("").parts):
        if bool(_FRONT.search(part)) != bool(_OTHER.search(part)):
            return bool(_FRONT.search(part))
    matches = [*(pattern.search(path.stem) for pattern in _LETTERS), _FOLDER_LETTER.search(path.parent.name)]
    if letter := next(filter(None, matches), None):
        return letter["camera"] in "AF" and not letter.groupdict().get("low_quality")
    return None


def series_and_number(path: Path) -> tuple[str, tuple[int, ...]]:
    """Clips of one series sort by their numbers, whatever folders they lie in."""
    if gopro := _GOPRO.fullmatch(path.stem.upper()):
        return "GoPro", (int(gopro[2]), int(gopro[1] or 0))
    return re.sub(r"\d+", "", path.stem).casefold(), tuple(map(int, re.findall(r"\d+", path.stem)))


def time_readings(paths: Sequence[Path]) -> Iterator[list[datetime]]:
    """Each way to read a date and a time in all of the names. There are several where day and month are in doubt."""
    stems = [path.stem for path in paths]
    if all(year_first := [time_in_name(stem) for stem in stems]):
        # Here, digits after the seconds count files.
        yield [t if "." in stem else t.replace(microsecond=0) for t, stem in zip(year_first, stems, strict=True) if t]
    elif all(matches := [_YEAR_LAST.search(stem) for stem in stems]):
        yield from _readings(matches, [(2, 1, 0), (2, 0, 1)])
    elif all(matches := [_YEAR_SHORT.search(stem) for stem in stems]):
        is_compact = all(match and match[0][:6].isdecimal() for match in matches)  # as cameras write it, year first
        yield from _readings(matches, [(0, 1, 2)] if is_compact else [(0, 1, 2), (2, 1, 0), (2, 0, 1)])


def times_of_day(paths: Sequence[Path]) -> list[datetime] | None:
    """On some day, where each name is a time without a date."""
    with suppress(ValueError):
        if all(matches := [_CLOCK_ALONE.search(path.stem) for path in paths]):
            times = [datetime.strptime("".join(match.groups()), "%H%M%S") for match in matches if match]
            passes_midnight = max(times).hour - min(times).hour > 12
            return [time.replace(day=1 + (passes_midnight and time.hour < 12)) for time in times]
    return None


def _readings(matches: Sequence[re.Match[str] | None], orders: list[tuple[int, int, int]]) -> Iterator[list[datetime]]:
    fields = [list(map(int, match.groups())) for match in matches if match]
    for year, month, day in orders:
        with suppress(ValueError):
            yield [datetime(2000 + f[year] % 100, f[month], f[day], f[3], f[4], f[5]) for f in fields]
