"""NMEA 0183, read as bytes, since receivers mix binary messages in and loggers put text around each sentence."""

import logging
import re
from array import array
from datetime import date
from functools import lru_cache
from itertools import islice
from math import nan
from pathlib import Path

import numpy as np

from roadmark.survey.gps.coordinates import degrees_from_ddmm
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.formats.log import Log, is_diluted

log = logging.getLogger(__name__)

_SENTENCE = re.compile(rb"\$([A-OQ-Z][A-Z](?:RMC|GGA|GLL|GNS|ZDA),[-+.,0-9A-Za-z]{0,160})(?:\*([0-9A-Fa-f]{2}))?")
_DAY = 86400
_POOR_MODES = (b"N", b"E", b"M")  # no fix, estimated, entered by hand
_POOR_QUALITIES = (b"", b"0", b"6", b"7")  # the same in GGA
_SIGNS = {b"N": 1, b"S": -1, b"E": 1, b"W": -1}

Fields = tuple[float, float, float, float, float, bool]  # hhmmss, day, latitude and longitude as ddmm, HDOP, poor


def recognises(path: Path, content: bytes) -> bool:
    return path.suffix.lower() in (".nmea", ".nma") or bool(
        _SENTENCE.search(content) or _SENTENCE.search(content[:20_000].replace(b"\0", b""))
    )


def read(path: Path) -> Log:
    return parse(path.read_bytes(), path)


def parse(content: bytes, source: object) -> Log:
    rows, damaged = _sentences(content)
    if damaged:
        log.warning("%s: left out %d damaged sentences", source, damaged)
    clocks, days, latitudes, longitudes, hdops, poor = rows.T
    times = _dated(clocks // 10_000 * 3600 + clocks // 100 % 100 * 60 + clocks % 100, days).round(3)
    # The sentences of one moment tell of one fix, and only some of them of its quality.
    poor = np.isin(times, times[(poor > 0) | is_diluted(hdops)])
    first = np.flatnonzero(np.isfinite(latitudes))
    first = first[np.diff(times[first], prepend=nan) != 0]
    return Log(times, degrees_from_ddmm(latitudes), degrees_from_ddmm(longitudes), poor).only(first)


def _sentences(content: bytes) -> tuple[Values, int]:
    """A row of `Fields` for each sound sentence, and the number of the others."""
    if b"\0" in content[:4] and not _SENTENCE.search(content):  # UTF-16, as PowerShell saves a program's output
        content = content.replace(b"\0", b"")
    values, damaged, matches = array("d"), 0, _SENTENCE.finditer(content)
    has_checksums = any(match[2] for match in islice(_SENTENCE.finditer(content), 100))
    while batch := [match.groups() for match in islice(matches, 5000)]:
        bodies = np.array([body for body, _ in batch])
        sums = np.bitwise_xor.reduce(bodies.view(np.uint8).reshape(len(batch), -1), axis=1).tolist()
        for (body, stated), actual in zip(batch, sums, strict=True):
            try:
                if has_checksums and int(stated or b"", 16) != actual:
                    raise ValueError
                values.extend(_fields(body[2:5], body.split(b",")))
            except (ValueError, LookupError, OverflowError):
                damaged += 1
    return np.frombuffer(values).reshape(-1, 6), damaged


def _fields(kind: bytes, cells: list[bytes]) -> Fields | tuple[()]:
    time, day, hdop = cells[5 if kind == b"GLL" else 1], nan, b""
    if not time:  # the receiver has only just started
        return ()
    if not 0 <= (clock := float(time)) < 240_000:
        raise ValueError
    if kind == b"ZDA":
        return (clock, _day(cells[2], cells[3], cells[4]), nan, nan, nan, False) if cells[4] else ()
    if kind == b"RMC":  # from version 4.1 a last field follows the mode, in which V means only "not for navigation"
        at, poor = 3, cells[2] != b"A" or (len(cells) > 12 and cells[12] in _POOR_MODES)
        day = nan if poor or not cells[9] else _day(cells[9][:2], cells[9][2:4], cells[9][4:])
    elif kind == b"GGA":
        at, poor, hdop = 2, cells[6] in _POOR_QUALITIES, cells[8]
    elif kind == b"GNS":  # a mode for each system of satellites
        at, poor, hdop = 2, not cells[6].strip(b"NEM"), cells[8]
    else:
        at, poor = 1, cells[6] != b"A" or (len(cells) > 7 and cells[7] in _POOR_MODES)
    if not cells[at]:
        return ()
    latitude, longitude = float(cells[at]) * _SIGNS[cells[at + 1]], float(cells[at + 2]) * _SIGNS[cells[at + 3]]
    if not (-9000 <= latitude <= 9000 and -18000 <= longitude <= 18000):
        raise ValueError
    return clock, day, latitude, longitude, float(hdop) if hdop else nan, poor


@lru_cache(64)
def _day(day: bytes, month: bytes, year: bytes) -> float:
    """In Unix seconds."""
    number = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 80 else 1900)
    return (date(number, int(month), int(day)) - date(1970, 1, 1)).total_seconds()


def _dated(seconds: Values, days: Values) -> Values:
    """Only RMC and ZDA have the date. The others take it from the nearest of those, across midnight if need be."""
    if not (dated := np.flatnonzero(np.isfinite(days))).size:
        if seconds.size:
            raise ValueError("it has no valid RMC or ZDA sentences, and the others do not give the date")
        return seconds
    following = np.searchsorted(dated, np.arange(len(days)))
    before, after = (dated[(following - back).clip(0, len(dated) - 1)] for back in (1, 0))
    nearest = np.where(seconds == seconds[after], after, before)
    return np.asarray(days[nearest] + seconds + _DAY * np.round((seconds[nearest] - seconds) / _DAY))
