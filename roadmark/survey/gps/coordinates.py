"""Latitudes and longitudes in a table, however they are written and wherever the hemisphere is said."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.io.cells import MISSING, CellError, Titles, title_words
from roadmark.io.numbers import TO_ASCII, parse_numbers
from roadmark.io.tables import Table
from roadmark.survey.gps.fixes import Values


class _Axis(NamedTuple):
    name: str
    most: int  # degrees
    signs: dict[str, int]  # O is left out: it is east in German, and west in French


def _signs_of(positive: str, negative: str) -> dict[str, int]:
    return dict.fromkeys(positive.split(), 1) | dict.fromkeys(negative.split(), -1)


_LATITUDE = _Axis("latitude", 90, _signs_of("n north nord norte", "s south sud süd sur sul"))
_LONGITUDE = _Axis("longitude", 180, _signs_of("e east ost est este", "w west ouest oeste ovest"))
_AXES = _LATITUDE, _LONGITUDE
_BEFORE = "((gps|gnss|location|position|pos|wgs_?84|decimal|dd|record)_?)?"
_AFTER = r"(_?(deg(ree)?s?|dec(imal)?|dd|dms|wgs_?84|gps|e7|[nsew]|north|south|east|west|[^\x00-\x7f])){0,5}"
_HEMISPHERE = "_?(dir|direction|ref|hem|hemi|hemisphere|ind|indicator|sign|cardinal|n_?s|e_?w)"
_LAT, _LON = "(lat|latt?itude?|latitudine)", "(lon|lng|long|longitude?|longitudine)"
COORDINATE_TITLES: Titles = {
    "latitude": [_LAT, _BEFORE + _LAT + _AFTER, "breite|breitengrad|breedtegraad|широта|위도|緯度|纬度"],
    "longitude": [_LON, _BEFORE + _LON + _AFTER, "l(ä|ae)nge(ngrad)?|lengtegraad|долгота|경도|経度|經度|经度"],
    "latitude's hemisphere": [
        f"(n_?(or_)?s|north_?south)({_HEMISPHERE})?|{_BEFORE}{_LAT}{_HEMISPHERE}|(hem.*|dir)_{_LAT}"
    ],
    "longitude's hemisphere": [
        f"(e_?(or_)?w|east_?west)({_HEMISPHERE})?|{_BEFORE}{_LON}{_HEMISPHERE}|(hem.*|dir)_{_LON}"
    ],
}
# Any sign may part degrees, minutes and seconds. Few letters may, since an unknown one could name the hemisphere.
_NUMBER, _MARK = r"(\d+(?:[.,]\d+)?)", r"(?:deg|[dm](?=\s*\d)|[^\w.,+-]|[ºｰ度分秒도분초])"
_PLAIN = re.compile(r"[-+.,\d]*(\d[eE][-+]?\d+)?")
_ANGLE = re.compile(
    rf"([a-z]*)\s*+([-+]?)\s*{_NUMBER}(?:{_MARK}+{_NUMBER}(?:{_MARK}+{_NUMBER}(?:s(?=\s*[a-z]))?)?)?{_MARK}*([a-z]*)"
)


def read_coordinates(table: Table, prefix: str = "") -> tuple[Values, Values]:
    """In degrees north and east. The columns' names may have a `prefix`."""
    if not all(table.candidates(prefix + axis.name) for axis in _AXES):
        raise RoadmarkError(f"{table.path}: needs both a {prefix}latitude and a {prefix}longitude column")
    columns = {axis.name: table.column(prefix + axis.name) or 0 for axis in _AXES}
    # Hemispheres under other titles, or none, give themselves away by standing next to both coordinates.
    has_neighbours = all(_holds_hemispheres(table, columns[axis.name] + 1, axis) for axis in _AXES)
    read = [_signed_angles(table, columns[axis.name], axis, has_neighbours) for axis in _AXES]
    angles = [values for values, _ in read]
    if all(is_lettered for _, is_lettered in read) and _are_ddmm(angles):
        angles = list(map(degrees_from_ddmm, angles))
    for axis, values in zip(_AXES, angles, strict=True):
        with table.naming_cells(columns[axis.name]):
            if (wrong := np.flatnonzero(abs(values) > axis.most)).size:
                raise CellError(wrong[0], f"which is not a {axis.name} in degrees (WGS 84)")
    return angles[0], angles[1]


def _signed_angles(table: Table, column: int, axis: _Axis, has_neighbour: bool) -> tuple[Values, bool]:
    """Also whether the rows name their hemisphere. That goes before one in the title."""
    with table.naming_cells(column):
        values, signs = _angles(table.cells(column), axis)
    if (beside := column + 1 if has_neighbour else _titled_hemispheres(table, column, axis)) is not None:
        with table.naming_cells(beside):
            signs = np.where(signs, signs, _signs(table.cells(beside), axis))
    title = title_words(table.titles[column])
    values = values * _degrees_per_unit(title, values)
    if not signs.any():
        in_title = {axis.signs[word] for word in re.findall("[a-zü]+", title) if word in axis.signs}
        return -values if in_title == {-1} and (values > 0).any() else values, False
    with table.naming_cells(column):
        if (signs < 0).any() and (bare := np.flatnonzero((signs == 0) & (values > 0))).size:
            raise CellError(bare[0], "with no hemisphere, while other rows have one")
    return np.where(signs < 0, -abs(values), values), True


def _titled_hemispheres(table: Table, column: int, axis: _Axis) -> int | None:
    for other in chain(*table.candidates(f"{axis.name}'s hemisphere")):
        # RTKLIB's ns is the number of satellites.
        is_count = any(cells[other].isdecimal() and float(cells[other]) > 3 for cells in table.sample)
        if other != column and not is_count:
            return other
    return None


def _degrees_per_unit(title: str, values: Values) -> float:
    is_from_fit_file = title in ("position_lat", "position_long") and (abs(values) > 18_000).any()
    if is_from_fit_file or "semicircles" in title:
        return 180 / 2**31
    return 1e-7 if "e7" in title.split("_") else 1


def _are_ddmm(angles: Sequence[Values]) -> bool:
    """Loggers that copy NMEA's fields write 4530.1,N for 45°30.1'."""
    have_minutes = not any((abs(values) % 100 >= 60).any() for values in angles)
    too_large = (np.mean(abs(values) > axis.most) > 0.5 for values, axis in zip(angles, _AXES, strict=True))
    return have_minutes and any(too_large)


def degrees_from_ddmm(values: Values) -> Values:
    return np.asarray(np.trunc(values / 100) + np.fmod(values, 100) / 60)


def _holds_hemispheres(table: Table, column: int, axis: _Axis) -> bool:
    words = {cells[column].strip().lower() for cells in table.sample if column < len(cells)} - MISSING
    return bool(words) and words <= {*axis.signs, "o"}


def _signs(words: Sequence[str], axis: _Axis) -> Values:
    """0 where none is stated."""
    signs = {word: 0 if word.lower() in MISSING else axis.signs.get(word.lower()) for word in dict.fromkeys(words)}
    if wrong := [word for word, sign in signs.items() if sign is None]:
        letters = " or ".join(word.upper() for word in axis.signs if len(word) == 1)
        raise CellError(words.index(wrong[0]), f"and the hemisphere of a {axis.name} must be {letters}")
    return np.array([signs[word] for word in words], int)


def _angles(cells: Sequence[str], axis: _Axis) -> tuple[Values, Values]:
    """Signed degrees, and the signs of the hemispheres that the cells name."""
    if all(_PLAIN.fullmatch(cell) for cell in cells[:: len(cells) // 50 + 1]):
        with suppress(CellError):
            return parse_numbers(cells, ".,"), np.zeros(len(cells), int)
    values, words = [], []
    for index, cell in enumerate(cells):
        value, word = (np.nan, "") if cell.lower() in MISSING else _angle(cell, index, axis)
        values.append(value)
        words.append(word)
    return np.array(values), _signs(words, axis)


def _angle(cell: str, index: int, axis: _Axis) -> tuple[float, str]:
    """Signed degrees, and the word for the hemisphere."""
    if not (match := _ANGLE.fullmatch(cell.lower().translate(TO_ASCII).lstrip("'"))):
        raise CellError(index, f"which is not a {axis.name} in degrees")
    before, sign, *parts, after = match.groups("0")
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
    if max(minutes, seconds) > 60 or (minutes and degrees % 1) or (seconds and (degrees % 1 or minutes % 1)):
        raise CellError(index, "which is not degrees, minutes and seconds")
    degrees += minutes / 60 + seconds / 3600
    return -degrees if sign == "-" else degrees, before + after
