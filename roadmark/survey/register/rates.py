"""What repainting costs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.taxonomy import spelling_key
from roadmark.io.cells import Titles
from roadmark.io.tables import Table

_TITLES: Titles = {
    "kind": ["kind", "class|label|marking|type|item|name|description"],
    "unit": ["units?|per|uom"],
    "rate": ["rate", "(unit_)?(rate|price|cost)(_.*)?"],
}
_UNITS = {
    "m": r"(lin(ear)?\.? ?)?(m|metres?|meters?)|l\.?m",
    "m2": r"m[2²]|m\^2|sq(uare)?\.? ?(m|metres?|meters?)",
    "each": r"each|ea|no|nr|pcs?|pieces?|items?|count",
}


@dataclass(frozen=True)
class Rate:
    kind: str  # as the user wrote it
    unit: str  # m, m2 or each
    price: float


class Rates:
    def __init__(self, path: Path) -> None:
        table, self.path = Table(path, list(_TITLES), _TITLES), path
        self._rates: dict[str, Rate] = {}
        rows = zip(table.text("kind"), table.text("unit"), table.numbers("rate").tolist(), strict=True)
        for row, (kind, written, price) in enumerate(rows):
            bare = re.sub(r"^(per |.?/)|\.$", "", written.lower()).strip()
            if not (unit := next((unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, bare)), None)):
                raise table.error(row, f"the unit is {written!r}; the known ones are m, m2 and each")
            if not kind or not price >= 0:
                raise table.error(row, "it needs a kind, and a rate of 0 or more")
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
