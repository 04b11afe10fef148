"""Finds the header and the rows in a table's text, among the titles, units and totals that surround them."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

Titles = Mapping[
    str, Sequence[str]
]  # for each column, patterns for the `title_words` of its title, the likeliest first

# In lower case. Spreadsheets translate #N/A.
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "#nv", "#n/d", "#n/b", "null", "none", "nat", "-", "--", "–", "—"})  # noqa: RUF001

_MAX_TITLE_ROWS, _MAX_BYTES, _SAMPLE_ROWS, _ROWS_AT_ONCE = 100, 500_000_000, 50, 2000
_UNIT = re.compile(r"[(\[].*[)\]]|(deg|°|mcd|unix|utc|hh:|yy|dd).*|m?s|\d+: [a-z]+", re.IGNORECASE)
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|min|max|count)\W*", re.I
)


class CellError(ValueError):
    """The cause continues the sentence `ratio is '1,141', ...`."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = int(index)


class Cells:
    """The rows below the first line that names the `required` columns. Case and units in brackets do not matter."""

    def __init__(self, path: Path, required: Sequence[str], titles: Titles | None = None) -> None:
        self.path, self._required = path, required
        self._patterns = {name: [name] for name in required} | dict(titles or {})
        self._find_header(text := self._read())
        self.sample = [cells for _, cells in islice(self._rows(text), _SAMPLE_ROWS)]
        self._load(text, {index for name in self._patterns for index in chain(*self.candidates(name))})

    def __len__(self) -> int:
        return len(self._lines)

    def error(self, row: int, cause: str) -> RoadmarkError:
        return RoadmarkError(f"{self.path}, line {self._lines[row]}: {cause}")

    def has_several(self, name: str) -> bool:
        """Whether columns that differ have an equal claim to the name."""
        first, *others = next(iter(self.candidates(name)), [0])
        return any(self._packed[index] != self._packed[first] for index in others)

    def column(self, name: str) -> int | None:
        candidates = self.candidates(name)
        if self.has_several(name):
            raise self.which_of(name, candidates[0])
        return candidates[0][0] if candidates else None

    def cells(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self)
        if column not in self._packed:
            self._load(self._read(), {column, *self._packed})
        return [cell.strip() for cell in self._packed[column].split("\0")[:-1]]

    @contextmanager
    def naming_cells(self, column: int, cells: Sequence[str] = ()) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            cell = (cells or self.cells(column))[error.index]
            raise self.error(error.index, f"{self.titles[column]} is {cell[:60]!r}, {error}") from error

    def candidates(self, name: str) -> list[list[int]]:
        """The columns that the name could mean, in ranks. A title fits better whole than without its brackets."""
        ranks, seen = [], set[int]()
        for pattern in self._patterns.get(name, [name]):
            for keys in self._keys:
                if rank := [
                    index for index, key in enumerate(keys) if index not in seen and re.fullmatch(pattern, key)
                ]:
                    ranks.append(rank)
                    seen.update(rank)
        return ranks

    def which_of(self, name: str, columns: Sequence[int]) -> RoadmarkError:
        titles = " and ".join(repr(self.titles[index]) for index in columns)
        return RoadmarkError(
            f"{self.path}: more than one column could be {name}: {titles}. "
            f"Which is meant? Give it alone the title {name}"
        )

    def _read(self) -> str:
        return read_text(self.path, _MAX_BYTES).replace("\0", "")  # some loggers pad their cells

    def _find_header(self, text: str) -> None:
        missing = self._required
        for number, line in enumerate(islice(_lines_of(text), _MAX_TITLE_ROWS), 1):
            for delimiter in [*sorted(",;\t|", key=line.count, reverse=True), " "] if len(line) < 100_000 else []:
                # A quoted title may go on in the next line.
                lines = islice(_lines_of(text), number - 1, number + 9) if line.count('"') % 2 else [line]
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                with self._naming_syntax():
                    self.titles = [" ".join(title.split()) for title in next(reader, [])]
                bare = [re.sub(r"[(\[].*?([)\]]|$)|(?<=\w)(,| in | / ).*", " ", title) for title in self.titles]
                self._keys = [list(map(title_words, titles)) for titles in (self.titles, bare)]
                lacking = [name for name in self._required if not self.candidates(name)]
                if not lacking and (delimiter != " " or not re.search(r"[,;:]|\.$|^#", line)):
                    self.delimiter, self._header, self._header_lines = (
                        delimiter,
                        self.titles,
                        number - 1 + reader.line_num,
                    )
                    return
                missing = min(missing, lacking or missing, key=len)
        cause = f"; none is titled {' or '.join(missing)}" * (len(missing) < len(self._required))
        raise RoadmarkError(f"{self.path}: has no header row with the columns {', '.join(self._required)}{cause}")

    def _rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """With their line numbers. Rows of units below the header join its titles."""
        header, width = self._header, len(self._header)
        named = max(index for index, title in enumerate(header, 1) if title)
        # Android's GNSS Logger mixes kinds of row, and gives the header of each in a comment.
        kind = header[0].lstrip("# ")
        is_mixed = header[0].startswith("#") and f"\n{kind}{self.delimiter}" in text
        lines = islice(_lines_of(text), self._header_lines, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        required, has_begun = [self.candidates(name)[0][0] for name in self._required], False
        with self._naming_syntax():
            for cells in reader:
                line = self._header_lines + reader.line_num
                if not "".join(cells).strip() or (is_mixed and cells[0] != kind):
                    continue
                first = cells[0].strip().lstrip("\N{BYTE ORDER MARK}")
                if first[:1] == "#" and (len(cells) < named or not any(cells[1:])) and first != "#N/A":
                    continue
                if first == header[0] and [cell.strip() for cell in cells[1:]] == header[1:]:  # logs that were joined
                    continue
                if (
                    len(cells) > named
                    and not is_mixed
                    and re.search(r"\d" if len(cells) <= width else r"\S", "".join(cells[named:]))
                ):
                    cause = "it has more cells than the header; is a comma both separator and decimal mark?"
                    raise RoadmarkError(f"{self.path}, line {line}: {cause}")
                cells += [""] * (width - len(cells))
                stated = [] if has_begun else [cell for index in required if (cell := cells[index].strip())]
                if stated and all(map(_UNIT.fullmatch, stated)):
                    units = zip(self.titles, cells, strict=False)
                    self.titles = [f"{title} ({unit})" if unit not in title else title for title, unit in units]
                    continue
                has_begun = True
                yield line, cells

    def _load(self, text: str, columns: set[int]) -> None:
        """A column is kept as one string, since a string for each cell would take five times the memory."""
        pieces, lines, rows = {column: list[str]() for column in columns}, [], self._rows(text)
        batch = list(islice(rows, _ROWS_AT_ONCE))
        while batch:
            if len(following := list(islice(rows, _ROWS_AT_ONCE))) < _ROWS_AT_ONCE:
                batch, following = self._without_footer(text, batch + following), []
            lines.append(np.array([line for line, _ in batch], int))
            for column, own in pieces.items():
                own.append("\0".join([cells[column] for _, cells in batch] + [""]))
            batch = following
        self._packed = {column: "".join(pieces.pop(column)) for column in columns}
        self._lines = np.concatenate([np.empty(0, int), *lines])

    def _without_footer(self, text: str, rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
        """Leaves out totals and remarks at the end, and a last line that a logger did not finish."""
        left_out, last_line = [], text[text.rfind("\n") + 1 :]
        if last_line and len(rows) > 2:
            ends = [line.count(self.delimiter) for line in text[-20_000:].split("\n")[-4:]]
            if ends[-1] < min(ends[:-1]) and ends[-1] < len(self._header) - 1:
                left_out.append(rows.pop())
        while len(rows) > 1:
            filled = [cell.strip() for cell in rows[-1][1] if cell.strip()]
            if not (_SUMMARY.fullmatch(filled[0]) or (len(filled) == 1 and re.match(r"\D{3}.* ", filled[0]))):
                break
            left_out.append(rows.pop())
        for line, cells in reversed(left_out):
            log.warning(
                "%s: left out line %d, which is not a whole row: %.60s", self.path, line, " ".join(cells).strip()
            )
        return rows

    @contextmanager
    def _naming_syntax(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise RoadmarkError(f"{self.path}: not a valid CSV table ({error})") from error


def _lines_of(text: str) -> Iterator[str]:
    """A piece at a time, as `StringIO` takes four bytes for each character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 50_000) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="\n")
        start = end


def title_words(title: str) -> str:
    """`LatitudeDegrees` and `Latitude, degrees` are both `latitude_degrees`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", title)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))
