"""Parses a frame saved as text: a grid of numbers, perhaps with titles, a header row and an index column."""

import csv
import re
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from roadmark.core.sampling import even_sample
from roadmark.io.cells import MISSING

_MAX_TITLE_ROWS = 100
# TechnoTeam's first line. Only floats are luminance: the others are the sensor's counts, or colour.
_PIXEL_TYPE = re.compile(r"(rgb)?(float|double|u?(char|short|int|long)|byte|word)")


def parse_grid(text: str, max_cells: int) -> NDArray[np.float32]:
    """An empty cell is NaN. Raises `ValueError` where the text could be read in two ways."""
    lines = [line for line in text.split("\n" if "\n" in text else "\r") if line.strip(" \t\r;,")]
    if not lines:
        raise ValueError("the file is empty")
    if _PIXEL_TYPE.fullmatch(kind := lines[0].strip(" \t\r;,").lower()) and kind != "float":
        raise ValueError(f"its type is {kind}, and only float is luminance")
    lines, delimiter = _with_plain_cells(lines)
    middle = _cells(lines[len(lines) // 2], delimiter)
    if len(lines) * len(middle) > 1.01 * max_cells:
        raise ValueError(f"it has more than the limit of {max_cells // 10**6} megapixels")
    first = _first_numeric_row(lines, delimiter, len(middle))
    header = _cells(lines[first], delimiter)
    has_header = _counts_up(header[1:]) and not _counts_up(_cells(lines[min(first + 1, len(lines) - 1)], delimiter)[1:])
    body = lines[first + has_header :]
    _refuse_thousands_marks(body, delimiter)
    if has_labels := middle[0].lower() not in MISSING and not _is_number(middle[0]):
        body = [line.partition(delimiter)[2] for line in body]
    grid = _parse_cells(body, delimiter)
    counted_rows = grid.shape[1] > 1 and _are_consecutive(grid[:, 0]) and not _are_consecutive(grid[:, 1])
    if not has_labels and (counted_rows or (has_header and not header[0])):
        grid = grid[:, 1:]
    if kind == "float":
        _require_stated_size(lines[1], grid)
    return grid


def _with_plain_cells(lines: list[str]) -> tuple[list[str], str]:
    """Lines with one character between cells and no quotes, and that character."""
    sample = lines[len(lines) // 2].strip(" \r")
    spaced = re.search(r"\d +[-\d]", sample)  # so any commas are decimal
    delimiter = next((mark for mark in ";\t," if mark in sample and not (spaced and mark == ",")), " ")
    if delimiter == " ":
        return ["\t".join(line.split()) for line in lines], "\t"
    if '"' in sample or '"' in lines[0]:
        try:
            return ["\t".join(cells) for cells in csv.reader(lines, delimiter=delimiter)], "\t"
        except csv.Error as error:
            raise ValueError(f"not valid CSV ({error})") from error
    return lines, delimiter


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in line.rstrip(" \r" + delimiter).split(delimiter)]


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _first_numeric_row(lines: list[str], delimiter: str, width: int) -> int:
    for index, line in enumerate(lines[:_MAX_TITLE_ROWS]):
        cells = _cells(line, delimiter)
        if sum(_is_number(cell) or cell.lower() in MISSING - {""} for cell in cells) > width / 2:
            return index
    raise ValueError("it is not a grid of numbers")


def _counts_up(cells: list[str]) -> bool:
    return _are_consecutive(np.array([float(cell.replace(",", ".")) if _is_number(cell) else np.nan for cell in cells]))


def _are_consecutive(numbers: NDArray[np.floating]) -> bool:
    """In even steps. Nearly all will do, so that one damaged cell does not turn an axis into luminance."""
    steps = np.diff(numbers[np.isfinite(numbers)])
    usual = np.median(steps) if len(steps) else 0
    return bool(usual and np.count_nonzero(np.abs(steps / usual - 1) < 0.01) > 0.8 * len(numbers))


def _refuse_thousands_marks(body: list[str], delimiter: str) -> None:
    """Beside 987, the cell 1,234 may be a thousand times what it seems."""
    grouped = re.compile(r"\s*-?\d{1,3}([.,]\d{3})?\s*")
    rows = [line.rstrip("\r" + delimiter).split(delimiter)[1:] for line in even_sample(body, 8)]
    if all(grouped.fullmatch(cell) for row in rows for cell in row):
        marked = [bool(re.search("[.,]", cell)) for row in rows for cell in row]
        if any(marked) and not all(marked):
            raise ValueError("its commas or points may separate thousands; save it without digit grouping")


def _parse_cells(body: list[str], delimiter: str) -> NDArray[np.float32]:
    if not body:
        raise ValueError("it has a header but no values")
    lines = body if delimiter == "," else [line.replace(",", ".") for line in body]
    grid = _as_grid([line.rstrip("\r") for line in lines], delimiter)
    filled = np.flatnonzero(~np.isnan(grid).all(axis=0))  # a separator may end or begin each line
    grid = grid[:, filled[0] : filled[-1] + 1] if len(filled) else grid
    if delimiter == "," and not any("." in line for line in body):
        _refuse_split_decimals(grid)
    return grid


def _as_grid(lines: list[str], delimiter: str) -> NDArray[np.float32]:
    if all(line.endswith(delimiter) for line in lines):
        lines = [line[:-1] for line in lines]
    counts = np.array([line.count(delimiter) + 1 for line in lines])
    if (odd := np.flatnonzero(counts != (usual := int(np.median(counts))))).size:
        cause = (
            "is it cut off, or is that a footer?"
            if odd[0] >= len(lines) - 3
            else "is a comma both separator and decimal mark?"
        )
        raise ValueError(f"row {odd[0] + 1} of its values has {counts[odd[0]]} cells, and others have {usual}; {cause}")
    with np.errstate(over="ignore"):
        return np.array([_as_row(line, delimiter) for line in lines], np.float32)


def _as_row(line: str, delimiter: str) -> NDArray[np.float32]:
    """Most rows are a JSON list but for the brackets, which is parsed several times as fast as `np.loadtxt` does."""
    with suppress(ValueError):
        if numbers := msgspec.json.decode(f"[{line.replace(delimiter, ',')}]", type=list[float]):
            return np.fromiter(numbers, np.float32, len(numbers))
    cells = [cell.strip() for cell in line.split(delimiter)]
    try:
        return np.array(["nan" if cell.lower() in MISSING else cell for cell in cells], np.float32)
    except ValueError as error:
        raise ValueError(f"a cell is not a number ({str(error).rpartition(': ')[2]})") from error


def _refuse_split_decimals(grid: NDArray[np.float32]) -> None:
    """With a comma as both marks, every second cell holds only decimals, and is unlike its neighbours."""
    values = grid[:, 2:]
    if values.shape[1] > 2:
        next_cell, next_but_one = (np.nanmean(np.abs(values[:, n:] - values[:, :-n])) for n in (1, 2))
        if next_cell > 1.3 * next_but_one:
            raise ValueError("a comma seems to be both separator and decimal mark; save it with semicolons")


def _require_stated_size(line: str, grid: NDArray[np.float32]) -> None:
    """TechnoTeam's second line gives the first and last row and column."""
    if len(bounds := [int(number) for number in re.findall(r"\d+", line)]) == 4:
        rows, columns = bounds[1] - bounds[0] + 1, bounds[3] - bounds[2] + 1
        if grid.shape != (rows, columns):
            raise ValueError(f"it states {columns}x{rows} values, but holds {grid.shape[1]}x{grid.shape[0]}")
