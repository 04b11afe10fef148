"""Tables with named columns, as people, loggers and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError
from roadmark.io.cells import MISSING, CellError, Cells, Titles, title_words
from roadmark.io.numbers import ANY_SIZE, Bounds, marks_shown, parse_numbers
from roadmark.io.times import DateHints, parse_times, zone_named_in

TIME_TITLES: Titles = {
    "time": [
        "time",
        "(date_?)?time_?(stamp)?|date_and_time",
        "(gps_|gnss_)?(utc|gmt)(_date)?(_?time_?(stamp)?)?|(date_?)?time_?(stamp)?_(utc|gmt|iso.*)|iso.*time",
        "(gps|gnss|fix|location)_?(date_?)?time_?(stamp)?(_since1970)?",
        "(unix|epoch|posix|utc)_?(time_?(stamp)?)?(_s|_seconds|_ms|_millis)?|time_?(stamp)?(_in)?_(ms|millis|unix|epoch)",
        "(local|logging)_(date_?)?time|(date_?)?time_local|time_of_day|recorded_at",
        "(datum_)?(uhr)?zeit|zeitstempel|(date_)?heure|(fecha_|data_)?h?ora|tijd|tid|czas|время|시간|시각|일시|時刻|時間|日時|时间",
        "(utc_|gps_)?date(_utc)?|datum|fecha",
    ],
    "date": ["date", "(utc|gmt|gps|local)_date|date_(utc|gmt|local)", "datum|fecha|data|дата|날짜|일자|日付|日期"],
    "milliseconds": ["ms|msec|millis(econds?)?"],
}

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Table(Cells):
    """Columns are asked for by name, and each is parsed as a whole. One that the table lacks is empty."""

    def text(self, name: str, merged: bool = False) -> list[str]:
        """With `merged`, an empty cell repeats the one above, as a spreadsheet saves merged cells that way."""
        cells = self.cells(self.column(name))
        cells = [cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell for cell in cells]
        return _filled_down(cells) if merged else cells

    def numbers(
        self, name: str, plausible: Bounds = ANY_SIZE, rows: NDArray[np.bool_] | None = None
    ) -> NDArray[np.float64]:
        """NaN for an empty cell, and outside `rows`. What is `plausible` only settles what 1,141 means."""
        if (column := self.column(name)) is None:
            return np.full(len(self), np.nan)
        cells = self.text(name)
        if rows is not None:
            cells = [cell if is_used else "" for cell, is_used in zip(cells, rows.tolist(), strict=True)]
        shown = "".join(marks_shown(cell.strip() for cell in chain(*self.sample)))
        shown, implied = shown * (len(shown) == 1), {",": ".", ";": ","}.get(self.delimiter, "")
        with self.naming_cells(column):
            return parse_numbers(cells, shown + implied, {".": ",", ",": "."}.get(shown, ""), plausible)

    def times(self, hints: DateHints | None = None) -> list[datetime | None]:
        """All with a zone, or all without. Of several columns, the likeliest one that names its zone is taken."""
        without_zone, errors = None, []
        for rivals in self.candidates("time"):
            found = {}
            for column in rivals:
                try:
                    times = self._times_in(column, hints)
                except RoadmarkError as error:
                    errors.append(error)
                    continue
                if first := next(filter(None, times), None):
                    found[column] = times, first.tzinfo is not None
            zoned = {column: times for column, (times, has_zone) in found.items() if has_zone}
            if best := zoned or ({} if without_zone else {column: times for column, (times, _) in found.items()}):
                times, *others = best.values()
                if any(other != times for other in others):
                    raise self.which_of("time", list(best))
                if zoned:
                    return times
                without_zone = times
        if errors and not without_zone:
            raise errors[0]
        return without_zone or [None] * len(self)

    def _times_in(self, column: int, hints: DateHints | None) -> list[datetime | None]:
        cells, title = self.cells(column), self.titles[column]
        # A time of day takes its date from the column with a like title: UTC DATE for UTC TIME.
        twin = title_words(title).replace("time", "date")
        dates = [index for index in chain(*self.candidates("date")) if index != column]
        if dates and not re.search(r"\d[-/]\d+[-/]\d|\d\.\d+\.\d{4}|^\d{8}|\d[ T]\d", next(filter(None, cells), "")):
            dated_by = min(dates, key=lambda index: title_words(self.titles[index]) != twin)
            days = _filled_down([re.sub(r"[ T]0?0:00(:00)?$", "", day) for day in self.cells(dated_by)])
            cells = [
                f"{day} {cell.zfill(6 * cell.isdecimal())}" * (cell.lower() not in MISSING)
                for day, cell in zip(days, cells, strict=True)
            ]
        with self.naming_cells(column, cells):
            times = parse_times(cells, hints)
            if zone := zone_named_in(title):
                times = [time and (time if time.tzinfo else time.replace(tzinfo=zone)) for time in times]
            if len({time.tzinfo is None for time in times if time}) > 1:
                bare = next(index for index, time in enumerate(times) if time and not time.tzinfo)
                raise CellError(bare, "which names no time zone, while other cells do")
        if self.candidates("milliseconds") and not any(time.microsecond for time in times if time):
            parts = np.nan_to_num(self.numbers("milliseconds"))
            if ((parts >= 0) & (parts < 1000)).all():
                times = [time and time + timedelta(milliseconds=ms) for time, ms in zip(times, parts, strict=True)]
        return times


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
