"""What repainting costs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.taxonomy import spelling_key
from roadmark.io.cells import Titles
from roadmark.io.tables import Table

_TITLES: Titles = {
    "kind": ["kind", "class|label|marking|type|item|name|description"],
    "unit": ["units?|per|uom"],
    "rate": ["rate", "(unit_)?(rate|price|cost)(_.*)?"],
}
_FOOT, _LINEAR, _SQUARE = 0.3048, r"(lin(ear)?\.? ?)?", r"sq(uare)?\.? ?"
# How units are written, and what each is in one of ours.
_UNITS = {
    _LINEAR + r"(m|metres?|meters?)|l\.?m": ("m", 1.0),
    _LINEAR + r"(km|kilomet(re|er)s?)": ("m", 1000.0),
    _LINEAR + r"(ft|foot|feet)|l\.?f": ("m", _FOOT),
    rf"m[2²]|m\^2|{_SQUARE}(m|metres?|meters?)": ("m2", 1.0),
    rf"ft[2²]|s\.?f|{_SQUARE}(ft|foot|feet)": ("m2", _FOOT**2),
    r"each|ea|no|nr|pcs?|pieces?|items?|count": ("each", 1.0),
}
_CURRENCY = re.compile(r"^[A-Z]{0,3}[$€£¥₹₩]|^[A-Z]{3}(?= ?\d)|[$€£¥₹₩]$|(?<=\d) ?(zł|Kč|kr\.)$")
_TO_BE_AGREED = re.compile(r"p\.?o\.?a\.?|tb[acd]|(price )?on (application|request)|(by )?quot(e|ation)", re.IGNORECASE)
_ITEM_NUMBER = re.compile(r"\S*\d\S*")


class _PriceTable(Table):
    def column(self, name: str) -> int | None:
        """In a schedule of rates, Item holds numbers such as 12.01, and Description the kinds."""
        if name == "kind" and len(worded := list(filter(self._is_worded, self.candidates(name)[0]))) == 1:
            return worded[0]
        return super().column(name)

    def _is_worded(self, column: int) -> bool:
        cells = list(filter(None, self.cells(column)))
        return sum(bool(_ITEM_NUMBER.fullmatch(cell)) for cell in cells) < len(cells) / 2

    def text(self, name: str) -> list[str]:
        """Rates without their currency, which a spreadsheet saves with them."""
        if name != "rate":
            return super().text(name)
        cells = super().text(name)
        if len(signs := {match[0].strip() for cell in cells if (match := _CURRENCY.search(cell))}) > 1:
            raise RoadmarkError(f"{self.path}: its rates are in several currencies: {', '.join(sorted(signs))}")
        return [_CURRENCY.sub("", cell).strip() for cell in cells]


@dataclass(frozen=True)
class Rate:
    kind: str  # as the user wrote it
    unit: str | None  # m, m2 or each; a price yet to be agreed needs none
    price: float | None  # None where it is yet to be agreed


class Rates:
    def __init__(self, path: Path) -> None:
        table, self.path = _PriceTable(path, list(_TITLES), _TITLES), path
        self._rates: dict[str, Rate] = {}
        are_open = [bool(_TO_BE_AGREED.fullmatch(cell)) for cell in table.text("rate")]
        prices = table.numbers("rate", rows=np.logical_not(are_open)).tolist()
        columns = table.text("kind"), table.text("unit"), prices, are_open
        for row, (kind, written, price, is_open) in enumerate(zip(*columns, strict=True)):
            if not written and math.isnan(price) and not is_open:  # a heading
                continue
            bare = re.sub(r"^(per |.?/)|\.$", "", written.lower()).strip()
            unit, size = next((unit for pattern, unit in _UNITS.items() if re.fullmatch(pattern, bare)), (None, 1.0))
            if not unit and not is_open:
                raise table.error(row, f"the unit is {written!r}; the known ones are m, km, ft, m2, ft2 and each")
            if not kind or not (is_open or price >= 0):
                raise table.error(row, "it needs a kind, and a rate of 0 or more")
            price = None if is_open else round(price / size, 6)
            old = self._rates.setdefault(key_of(kind), Rate(kind, unit, price))
            if (old.unit, old.price) != (unit, price):
                raise table.error(row, f"{kind!r} already has another rate")

    def first_of(self, kinds: Sequence[str]) -> Rate | None:
        return next(filter(None, (self._rates.get(key_of(kind)) for kind in kinds)), None)

    def other_than(self, kinds: Sequence[str]) -> list[str]:
        keys = set(map(key_of, kinds))
        return [rate.kind for key, rate in self._rates.items() if key not in keys]


def key_of(kind: str) -> str:
    """Equal for `Solid white line`, `white, solid` and `solid_white_lines`."""
    words = {word.removesuffix("s") for word in re.findall(r"[^\W_]+", kind.casefold())}
    is_line = words & {"solid", "dashed", "double", "white", "yellow"} or words <= {"lane", "line"}
    return " ".join(sorted(words - {"lane", "line"})) + " line" if is_line and words else spelling_key(kind).rstrip("s")
