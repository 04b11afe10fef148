"""Tables with named columns, as people, loggers and spreadsheets save them."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError
from roadmark.io.cells import MISSING, CellError, Cells, Titles, title_words
from roadmark.io.numbers import ANY_SIZE, Bounds, marks_shown, parse_numbers
from roadmark.io.times import DateHints, parse_times, zone_named_in

log = logging.getLogger(__name__)

Times = list[datetime | None]

TIME_TITLES: Titles = {
    "time": [
        "time",
        "(date_?)?time_?(stamp)?|date_and_time",
        "(gps_|gnss_)?(utc|gmt)(_date)?(_?time_?(stamp)?)?|(date_?)?time_?(stamp)?_(utc|gmt|iso.*)|iso.*time",
        "(gps|gnss|fix|location)_?(date_?)?time_?(stamp)?(_since1970)?",
        "(unix|epoch|posix|utc)_?(time_?(stamp)?)?(_s|_seconds|_ms|_millis)?|time_?(stamp)?(_in)?_(ms|millis|unix|epoch)",
        "(local|logging)_(date_?)?time|(date_?)?time_local|time_of_day|recorded_at",
        "(datum_(und_)?)?(uhr)?zeit|zeitstempel|(date_(et_)?)?heure|horodatage|(fecha_(y_)?|data_(e_)?)?h?ora|"
        "(datum_)?tijd|tid|czas|время|시간|시각|일시|時刻|時間|日時|时间",
        "(utc_|gps_)?date(_utc)?|datum|fecha",
    ],
    "date": ["date", "(utc|gmt|gps|local)_date|date_(utc|gmt|local)", "datum|fecha|data|дата|날짜|일자|日付|日期"],
    "milliseconds": ["ms|msec|millis(econds?)?"],
    "am or pm": ["am_?pm"],
}

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DECIMAL_MARK_WITH = {",": ".", ";": ","}  # by separator
_OTHER_MARK = {".": ",", ",": "."}
_HAS_DATE = re.compile(r"\d[-/]\d+[-/]\d|\d\.\d+\.\d{4}|^\d{8}|\d[ T]\d")
_MIDNIGHT = re.compile(r"[ T]0?0:00(:00)?$")  # which spreadsheets add to a date


class Table(Cells):
    """Columns are asked for by name, and each is parsed as a whole. One that the table lacks is empty."""

    def text(self, name: str) -> list[str]:
        cells = self.cells(self.column(name))
        return [cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell for cell in cells]

    def labels(self, name: str) -> list[str]:
        """Text in which merged cells are filled in. A spreadsheet saves those as a value with empty cells below.

        Where most values have none below, an empty cell is no sign of merging, and stays empty.
        """
        cells = self.text(name)
        below_values = [below for cell, below in pairwise(cells) if cell]
        if not below_values or not cells[0] or below_values.count("") <= len(below_values) / 2:
            return cells
        log.warning("%s: each empty %s is taken to be the one above it, as in merged cells", self.path, name)
        return _filled_down(cells)

    def numbers(
        self, name: str, plausible: Bounds = ANY_SIZE, rows: NDArray[np.bool_] | None = None
    ) -> NDArray[np.float64]:
        """NaN for an empty cell, and outside `rows`. What is `plausible` only settles what 1,141 means."""
        if (column := self.column(name)) is None:
            return np.full(len(self), np.nan)
        cells = self.text(name)
        if rows is not None:
            cells = [cell if is_used else "" for cell, is_used in zip(cells, rows.tolist(), strict=True)]
        shown = marks_shown(cell.strip() for cell in chain(*self.sample))
        usual_mark = shown.pop() if len(shown) == 1 else ""
        decimal_marks = usual_mark + _DECIMAL_MARK_WITH.get(self.delimiter, "")
        with self.naming_cells(column):
            return parse_numbers(cells, decimal_marks, _OTHER_MARK.get(usual_mark, ""), plausible)

    def times(self, hints: DateHints | None = None) -> Times:
        """All with a zone, or all without. Of several columns, the likeliest one that names its zone is taken."""
        without_zone: Times = []
        errors = []
        for rivals in self.candidates("time"):
            zoned: dict[int, Times] = {}
            bare: dict[int, Times] = {}
            for column in rivals:
                try:
                    times = self._times_in(column, hints)
                except RoadmarkError as error:
                    errors.append(error)
                    continue
                if first := next(filter(None, times), None):
                    (zoned if first.tzinfo else bare)[column] = times
            if zoned:
                return self._agreed(zoned)
            if bare and not without_zone:
                without_zone = self._agreed(bare)
        if errors and not without_zone:
            raise errors[0]
        return without_zone or [None] * len(self)

    def _agreed(self, columns: dict[int, Times]) -> Times:
        times, *others = columns.values()
        if any(other != times for other in others):
            raise self.which_of("time", list(columns))
        return times

    def _times_in(self, column: int, hints: DateHints | None) -> Times:
        cells = self.cells(column)
        if (halves := self.column("am or pm")) is not None:
            cells = [cell and f"{cell} {half}".strip() for cell, half in zip(cells, self.cells(halves), strict=True)]
        if dates := self._dates_for(column, next(filter(None, cells), "")):
            cells = list(map(_dated, _filled_down(dates), cells))
        with self.naming_cells(column, cells):
            times = parse_times(cells, hints)
            if zone := zone_named_in(self.titles[column]):
                times = [time.replace(tzinfo=zone) if time and not time.tzinfo else time for time in times]
            _check_times(times, dates)
        return self._with_milliseconds(times)

    def _dates_for(self, column: int, example: str) -> list[str]:
        """For times of day, the cells of the column with the closest title: UTC DATE for UTC TIME."""
        columns = [other for other in chain(*self.candidates("date")) if other != column]
        if not columns or _HAS_DATE.search(example):
            return []
        twin = title_words(self.titles[column]).replace("time", "date")
        closest = next((other for other in columns if title_words(self.titles[other]) == twin), columns[0])
        return [_MIDNIGHT.sub("", cell) for cell in self.cells(closest)]

    def _with_milliseconds(self, times: Times) -> Times:
        if not self.candidates("milliseconds") or any(time.microsecond for time in times if time):
            return times
        parts = np.nan_to_num(self.numbers("milliseconds"))
        if ((parts < 0) | (parts >= 1000)).any():  # they count from the log's start
            return times
        return [time and time + timedelta(milliseconds=part) for time, part in zip(times, parts, strict=True)]


def _dated(date: str, time_of_day: str) -> str:
    if time_of_day.lower() in MISSING:
        return ""
    return f"{date} {time_of_day.zfill(6) if time_of_day.isdecimal() else time_of_day}"  # 93000 is 09:30:00


def _check_times(times: Times, dates: Sequence[str]) -> None:
    """Refuses a column whose cells are each a time, but which as a whole would misplace its rows."""
    if len({time.tzinfo is None for time in times if time}) > 1:
        bare = next(row for row, time in enumerate(times) if time and not time.tzinfo)
        raise CellError(bare, "which names no time zone, while other cells do")
    if not any(time.second or time.microsecond for time in times if time):
        minutes = Counter(filter(None, times))
        if len(minutes) > 1 and minutes.total() > 3 * len(minutes):
            first = next(row for row, time in enumerate(times) if time)
            raise CellError(first, "and all its times have lost their seconds; use the original file")
    if "" in dates:
        for (_, above), (row, time) in pairwise((row, time) for row, time in enumerate(times) if time):
            if not dates[row] and abs(time - above) > timedelta(hours=12):
                raise CellError(row, "with the date of the rows above, but midnight seems to have passed; fill it in")


def _filled_down(cells: Iterable[str]) -> list[str]:
    above = ""
    return [above := cell or above for cell in cells]


def csv_line(cells: Iterable[object]) -> str:
    """None is an empty cell. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
    csv.writer(line := io.StringIO()).writerow(safe)
    return line.getvalue().removesuffix("\r\n") + "\n"


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(map(csv_line, rows)).encode(errors="backslashreplace")


def significant(value: float | None, digits: int = 6) -> float | None:
    return None if value is None else float(f"{value:.{digits}g}")
