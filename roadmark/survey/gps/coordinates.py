"""Latitudes and longitudes in a table, however they are written and wherever the hemisphere is said."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from roadmark.io.cells import MISSING, CellError, Titles, title_words
from roadmark.io.numbers import parse_numbers
from roadmark.io.tables import Table
from roadmark.survey.gps.fixes import Values


class _Axis(NamedTuple):
    name: str
    most: int  # degrees
    signs: dict[str, int]  # O is left out: it is east in German, and west in French


_LATITUDE = _Axis("latitude", 90, {"n": 1, "north": 1, "nord": 1, "s": -1, "south": -1, "sud": -1, "süd": -1})
_LONGITUDE = _Axis("longitude", 180, {"e": 1, "east": 1, "ost": 1, "w": -1, "west": -1})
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


def read_coordinates(table: Table) -> tuple[Values, Values]:
    """In degrees north and east."""
    axes = _LATITUDE, _LONGITUDE
    columns = [table.column(axis.name) or 0 for axis in axes]
    # Hemispheres under other titles, or none, give themselves away by standing next to both coordinates.
    has_neighbours = all(
        _holds_hemispheres(table, column + 1, axis) for column, axis in zip(columns, axes, strict=True)
    )
    angles, are_lettered = [], True
    for axis, column in zip(axes, columns, strict=True):
        with table.naming_cells(column):
            values, signs = _angles(table.cells(column), axis)
        others = [index for rank in table.candidates(f"{axis.name}'s hemisphere") for index in rank if index != column]
        if (beside := column + 1 if has_neighbours else next(iter(others), None)) is not None:
            with table.naming_cells(beside):
                signs = np.where(signs, signs, _signs(table.cells(beside), axis))
        words = title_words(table.titles[column]).split("_")
        values = values * (180 / 2**31 if "semicircles" in words else 1e-7 if "e7" in words else 1)
        in_title = {axis.signs[word] for word in re.findall("[a-zü]+", " ".join(words)) if word in axis.signs}
        if in_title == {-1} and (values > 0).any() and not signs.any():
            values = -values
        if (signs < 0).any() and (bare := np.flatnonzero((signs == 0) & (values > 0))).size:
            with table.naming_cells(column):
                raise CellError(bare[0], "with no hemisphere, while other rows have one")
        angles.append(np.where(signs < 0, -abs(values), values))
        are_lettered &= bool(signs.any())
    # Loggers that copy NMEA's fields write 4530.1,N for 45°30.1'.
    is_ddmm = are_lettered and not any((abs(values) % 100 >= 60).any() for values in angles)
    if is_ddmm and any(np.mean(abs(values) > axis.most) > 0.5 for values, axis in zip(angles, axes, strict=True)):
        angles = list(map(degrees_from_ddmm, angles))
    for axis, column, values in zip(axes, columns, angles, strict=True):
        if (wrong := np.flatnonzero(abs(values) > axis.most)).size:
            with table.naming_cells(column):
                raise CellError(wrong[0], f"which is not a {axis.name} in degrees (WGS 84)")
    return angles[0], angles[1]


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
        if not (match := _ANGLE.fullmatch(cell.lower().replace("\N{MINUS SIGN}", "-").lstrip("'"))):
            if cell.lower() not in MISSING:
                raise CellError(index, f"which is not a {axis.name} in degrees")
            values.append(np.nan)
            words.append("")
            continue
        before, sign, degrees, minutes, seconds, after = match.groups()
        value = float(degrees.replace(",", "."))
        if minutes:
            parts = [float(part.replace(",", ".")) for part in (minutes, seconds or "0")]
            if max(parts) > 60 or value % 1 or (seconds and parts[0] % 1):
                raise CellError(index, "which is not degrees, minutes and seconds")
            value += parts[0] / 60 + parts[1] / 3600
        values.append(-value if sign == "-" else value)
        words.append(before + after)
    return np.array(values), _signs(words, axis)
