"""Numbers as people write them. A whole column has one decimal mark."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from roadmark.io.cells import MISSING, CellError

Bounds = tuple[float, float]
ANY_SIZE: Bounds = (0, np.inf)

TO_ASCII = {ord("\N{MINUS SIGN}"): "-"} | {0xFEE0 + ord(wide): wide for wide in "+-.,0123456789"}
_WITH_UNIT = re.compile(r"(.*\d) *((?:[a-zA-Z]{1,3}|mcd.*)?)")
_SPACING = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # as 1,141 is
_WITH_DECIMAL_MARK = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+(?:[{mark}]\d*)?)"
    )
    for mark, other in (".,", ",.")
}


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells leave no doubt about."""
    clear = (cell for cell in cells if not _EITHER_WAY.fullmatch(cell))
    fitting = ([mark for mark, form in _WITH_DECIMAL_MARK.items() if form.fullmatch(cell)] for cell in clear)
    return {marks[0] for marks in fitting if len(marks) == 1}


def parse_numbers(
    cells: Sequence[str], decimal_marks: str = "", thousands_mark: str = "", plausible: Bounds = ANY_SIZE
) -> NDArray[np.float64]:
    """NaN for a missing value.

    Whether 1,141 is about one or about a thousand is settled by the column's other cells; failing that, by the marks
    that its table is known to use, and by the size that is `plausible`.
    """
    if (values := _usual_column(cells)) is not None:
        return values
    plain = _without_units(cells)
    as_point, as_comma = (_read_with(mark, plain) for mark in ".,")
    present = np.array([bool(cell) for cell in plain], bool)
    if (wrong := np.flatnonzero(present & ~np.isfinite(as_point) & ~np.isfinite(as_comma))).size:
        raise CellError(wrong[0], "which is not a number")
    smaller, larger = np.fmin(abs(as_point), abs(as_comma)), np.fmax(abs(as_point), abs(as_comma))
    if not (in_doubt := smaller < larger).any():
        return np.where(np.isnan(as_point), as_comma, as_point)

    fitting = [values for values in (as_point, as_comma) if np.isfinite(values[present]).all()]
    first = int(in_doubt.argmax())
    if len(fitting) == 1:
        return fitting[0]
    if len(fitting) == 2:
        as_decimals, as_thousands = sorted(fitting, key=lambda values: abs(values[first]))
        small, large = np.median(smaller[in_doubt]), np.median(larger[in_doubt])
        mark = plain[first][-4]
        whole_numbers = smaller[present & ~in_doubt & (smaller > 0)]
        looks_large = whole_numbers.size and large < 15 * np.median(whole_numbers)  # as 1,141 does beside 987
        if large > plausible[1] or (mark in decimal_marks and not looks_large and small >= plausible[0]):
            return as_decimals
        if mark not in decimal_marks and (looks_large or mark == thousands_mark):
            return as_thousands
    raise CellError(
        first,
        f"which could be {smaller[first]:g} or {larger[first]:g}. Save the column without thousands separators, "
        "and with other than three decimals",
    )


def _usual_column(cells: Sequence[str]) -> NDArray[np.float64] | None:
    """At speed, if the cells are bare numbers and the first few show their decimal mark."""
    if not (joined := "".join(cells)):
        return np.full(len(cells), np.nan)
    used = {mark for mark in ".," if mark in joined}
    if len(used) < 2 and used <= marks_shown(islice(filter(None, cells), 20)):
        with suppress(ValueError):
            values = np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
            return None if np.isinf(values).any() else values
    return None


def _without_units(cells: Sequence[str]) -> list[str]:
    """Also without spaces between thousands. A unit may follow a number, if it is the same throughout."""
    plain, units = [], set()
    for index, cell in enumerate(cells):
        if match := _WITH_UNIT.fullmatch(cell := cell.translate(TO_ASCII)):
            cell = match[1]
            units.add(match[2])
            if len(units - {""}) > 1:
                raise CellError(index, "and other cells have another unit")
        plain.append("" if cell.lower() in MISSING else _SPACING.sub("", cell))
    return plain


def _read_with(mark: str, cells: Sequence[str]) -> NDArray[np.float64]:
    form, to_plain = _WITH_DECIMAL_MARK[mark], str.maketrans({".": None, ",": None} | {mark: "."})
    return np.array([float(cell.translate(to_plain)) if form.fullmatch(cell) else np.nan for cell in cells])
