"""CSV tables with named columns, as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.io.text import read_text
from roadmark.io.times import parse_time, parse_zone

_MAX_TITLE_ROWS, _MAX_BYTES = 20, 500_000_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    zone: str | None = None  # of its times, where a title names one, as "Time (UTC)" does

    def error(self, cause: str) -> RoadmarkError:
        return RoadmarkError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str:
        cell = self.cells.get(column, "")
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell

    def number(self, column: str) -> float | None:
        """None for an empty cell. A comma is a decimal comma."""
        if (cell := self.text(column)).lower() in ("", "nan", "na", "n/a", "#n/a"):
            return None
        try:
            if math.isfinite(value := float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))):
                return value
        except ValueError:
            pass
        raise self.error(f"{column} is {cell!r}, which is not a number")

    def time(self, column: str) -> datetime | None:
        """A time of day takes its date from a `date` column."""
        if re.fullmatch(r"\d\d?:[\d:.,Z+-]+", cell := self.text(column)):
            cell = f"{self.text('date')} {cell}".strip()
        try:
            time = parse_time(cell) if cell else None
            return time.replace(tzinfo=time.tzinfo or parse_zone(self.zone)) if time and self.zone else time
        except ValueError as error:
            raise self.error(str(error)) from error


def read_table(path: Path, required: Sequence[str], other_names: Mapping[str, str] | None = None) -> Iterator[Row]:
    """The rows below the first line that names the `required` columns. Case and units in brackets do not matter."""

    def column_of(title: str) -> str:
        name = "_".join(re.sub(r"[(\[].*", "", title).lower().split())
        return (other_names or {}).get(name, name)

    file = io.StringIO(read_text(path, _MAX_BYTES), newline="")
    try:
        for skipped, line in enumerate(islice(file, _MAX_TITLE_ROWS), 1):  # noqa: B007 - it is used below
            delimiter = max(",;\t", key=line.count)
            columns = list(map(column_of, titles := next(csv.reader([line], delimiter=delimiter), [])))
            if set(required) <= set(columns):
                break
        else:
            raise RoadmarkError(f"{path}: has no header row with the columns {', '.join(required)}")
        if twice := [name for name in required if columns.count(name) > 1]:
            raise RoadmarkError(f"{path}: more than one column could be {twice[0]}; keep one")
        time_title = titles[columns.index("time")].upper().replace(" ", "") if "time" in columns else ""
        zone = re.search(r"(UTC|GMT)([+-][\d:]+)?", time_title)
        named = max(index for index, name in enumerate(columns, 1) if name)
        for cells in (reader := csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)):
            cells = [cell.strip() for cell in cells]
            row = Row(path, skipped + reader.line_num, dict(zip(columns, cells, strict=False)), zone and zone[0])
            if any(cells[named:]):
                raise row.error("it has more cells than the header; is a comma both separator and decimal mark?")
            if any(cells):
                yield row
    except csv.Error as error:
        raise RoadmarkError(f"{path}: not a valid CSV table ({error})") from error


def csv_line(cells: Iterable[object]) -> str:
    """None is an empty cell. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
    csv.writer(line := io.StringIO()).writerow(safe)
    return line.getvalue().removesuffix("\r\n") + "\n"


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(map(csv_line, rows)).encode(errors="backslashreplace")


def significant(value: float | None, digits: int = 6) -> float | None:
    return None if value is None else float(f"{value:.{digits}g}")
