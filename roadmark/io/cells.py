"""Finds the header and the rows in a table's text, among the titles, units and totals that surround them."""

import csv
import io
import logging
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

# For each column, patterns for the `title_words` of its title, the likeliest first.
Titles = Mapping[str, Sequence[str]]
_Row = tuple[int, list[str]]  # its line's number, and its cells

# In lower case. Spreadsheets translate #N/A.
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "#nv", "#n/d", "#n/b", "null", "none", "nat", "-", "--", "–", "—"})  # noqa: RUF001

_MAX_BYTES, _MAX_HEADER_LENGTH, _MAX_TITLE_ROWS = 500_000_000, 100_000, 100
_SAMPLE_ROWS, _ROWS_AT_ONCE = 50, 2000
_AFTER_NAME = re.compile(r"[(\[].*?([)\]]|$)|(?<=\w)(,| in | / ).*")  # as in `RL (mcd)` or `Speed in km/h`
_PROSE = re.compile(r"[,;:]|\.$|^#")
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
                if rank := {index for index, key in enumerate(keys) if re.fullmatch(pattern, key)} - seen:
                    ranks.append(sorted(rank))
                    seen |= rank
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
        for header in self._possible_headers(text):
            self.delimiter, self.titles, self._header_lines = header
            bare = [_AFTER_NAME.sub(" ", title) for title in self.titles]
            self._keys = [list(map(title_words, titles)) for titles in (self.titles, bare)]
            if not (lacking := [name for name in self._required if not self.candidates(name)]):
                self._header = self.titles
                return
            missing = min(missing, lacking, key=len)
        cause = f"; none is titled {' or '.join(missing)}" if len(missing) < len(self._required) else ""
        raise RoadmarkError(f"{self.path}: has no header row with the columns {', '.join(self._required)}{cause}")

    def _possible_headers(self, text: str) -> Iterator[tuple[str, list[str], int]]:
        """Each of the first lines under each delimiter: that, the titles, and the number of the line they end on."""
        for start, line in enumerate(islice(_lines_of(text), _MAX_TITLE_ROWS)):
            if len(line) > _MAX_HEADER_LENGTH:
                continue
            delimiters = sorted(",;\t|", key=line.count, reverse=True)
            for delimiter in delimiters if _PROSE.search(line) else [*delimiters, " "]:
                # A quoted title may go on in the next line.
                lines = islice(_lines_of(text), start, start + 10) if line.count('"') % 2 else [line]
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                with self._naming_syntax():
                    titles = [" ".join(title.split()) for title in next(reader, [])]
                yield delimiter, titles, start + reader.line_num

    def _rows(self, text: str) -> Iterator[_Row]:
        """Rows of units below the header join its titles."""
        rows = self._filled_rows(text)
        required = [self.candidates(name)[0][0] for name in self._required]
        for line, cells in rows:
            stated = [cell for column in required if (cell := cells[column].strip())]
            if not stated or not all(map(_UNIT.fullmatch, stated)):
                return chain([(line, cells)], rows)
            units = zip(self.titles, cells, strict=False)
            self.titles = [title if unit in title else f"{title} ({unit})" for title, unit in units]
        return rows

    def _filled_rows(self, text: str) -> Iterator[_Row]:
        """All but empty lines, comments and repeated headers, each at least as wide as the header."""
        header = self._header
        titled = max(number for number, title in enumerate(header, 1) if title)
        # Android's GNSS Logger mixes kinds of row, and gives the header of each in a comment.
        kind = header[0].lstrip("# ")
        is_mixed = header[0].startswith("#") and f"\n{kind}{self.delimiter}" in text
        lines = islice(_lines_of(text), self._header_lines, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        with self._naming_syntax():
            for cells in reader:
                line = self._header_lines + reader.line_num
                if not "".join(cells).strip() or (is_mixed and cells[0] != kind):
                    continue
                first = cells[0].strip().lstrip("\N{BYTE ORDER MARK}")
                if first[:1] == "#" and (len(cells) < titled or not any(cells[1:])) and first != "#N/A":
                    continue
                if first == header[0] and [cell.strip() for cell in cells[1:]] == header[1:]:  # logs that were joined
                    continue
                if len(cells) > titled and not is_mixed:
                    stray = r"\d" if len(cells) <= len(header) else r"\S"  # a remark may stand under an empty title
                    if re.search(stray, "".join(cells[titled:])):
                        cause = "it has more cells than the header; is a comma both separator and decimal mark?"
                        raise RoadmarkError(f"{self.path}, line {line}: {cause}")
                yield line, cells + [""] * (len(header) - len(cells))

    def _load(self, text: str, columns: set[int]) -> None:
        """A column is kept as one string, since a string for each cell would take five times the memory."""
        pieces: dict[int, list[str]] = {column: [] for column in columns}
        lines = array("q")
        for batch in self._batches(text):
            lines.extend(line for line, _ in batch)
            for column, own in pieces.items():
                own.append("\0".join([cells[column] for _, cells in batch] + [""]))
        self._packed = {column: "".join(pieces.pop(column)) for column in columns}
        self._lines = lines

    def _batches(self, text: str) -> Iterator[list[_Row]]:
        """The last one is the largest, so that it holds all of a footer."""
        rows = self._rows(text)
        batch = list(islice(rows, _ROWS_AT_ONCE))
        while len(following := list(islice(rows, _ROWS_AT_ONCE))) == _ROWS_AT_ONCE:
            yield batch
            batch = following
        yield self._without_footer(text, batch + following)

    def _without_footer(self, text: str, rows: list[_Row]) -> list[_Row]:
        """Leaves out totals and remarks at the end, and a last line that a logger did not finish."""
        end = len(rows)
        if end > 2 and not text.endswith("\n"):
            *above, last = (line.count(self.delimiter) for line in text[-20_000:].split("\n")[-4:])
            if last < min([*above, len(self._header) - 1]):
                end -= 1
        while end > 1 and _is_total_or_remark(rows[end - 1][1]):
            end -= 1
        for line, cells in rows[end:]:
            content = " ".join(cells).strip()
            log.warning("%s: left out line %d, which is not a whole row: %.60s", self.path, line, content)
        return rows[:end]

    @contextmanager
    def _naming_syntax(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            raise RoadmarkError(f"{self.path}: not a valid CSV table ({error})") from error


def _is_total_or_remark(cells: list[str]) -> bool:
    first, *others = (cell.strip() for cell in cells if cell.strip())
    return bool(_SUMMARY.fullmatch(first) or (not others and re.match(r"\D{3}.* ", first)))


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
