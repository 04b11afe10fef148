"""What a reader has corrected in a report. Entries go by place and time, since numbers change from run to run."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Protocol

import msgspec
import numpy as np

from roadmark.core.errors import RoadmarkError, check_version, first_few
from roadmark.core.markings import PATTERNS, USUAL_WEAR, condition_of
from roadmark.io.text import read_json
from roadmark.survey.gps.fixes import Values
from roadmark.survey.inventory.lanes import CELL, NONE, SIDES, Cells

FILE, FORMAT_VERSION = "corrections.json", 1
APPLIED = "corrections_applied.json"  # among a survey's results, for the register
_SAME_PASS = 120  # seconds
_OWN_REACH, _REACH = 3.0, 10.0  # metres: in the pass that the reader saw, and in another
_METRES_IN_DEGREE = 111_200

Place = tuple[Annotated[float, msgspec.Meta(ge=-180, le=180)], Annotated[float, msgspec.Meta(ge=-90, le=90)]]
Time = Annotated[datetime, msgspec.Meta(tz=True)]


class _Correction(msgspec.Struct, tag_field="of", kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    side: str
    time: Time
    condition: Literal["sound", "worn", "bad"] | None = None  # for that pass only, as paint wears
    rejected: bool = False

    def wear(self, measured: float | None) -> float | None:
        return measured if self.condition in (None, condition_of(measured)) else USUAL_WEAR[self.condition or ""]


class OfMarking(_Correction, tag="marking"):
    place: Place
    was: str
    label: str | None = None


class OfLine(_Correction, tag="line"):
    """`time` is that of its start."""

    start: Place
    end: Place
    length_m: Annotated[float, msgspec.Meta(gt=0)]
    side: Literal["left", "right"]
    pattern: Literal["solid", "dashed", "double"] | None = None


Correction = OfMarking | OfLine


class Entry(Protocol):
    """A marking, as far as corrections need it."""

    @property
    def label(self) -> str: ...
    @property
    def side(self) -> str: ...
    @property
    def longitude(self) -> float: ...
    @property
    def latitude(self) -> float: ...
    @property
    def time(self) -> datetime: ...


class CorrectedCells(NamedTuple):
    """Each by cell and side."""

    is_rejected: Values
    is_graded: Values


def as_document(corrections: Sequence[Correction]) -> dict[str, object]:
    return {"format_version": FORMAT_VERSION, "corrections": msgspec.to_builtins(corrections)}


def read_corrections(
    files: Iterable[Path], folders: Iterable[Path], applied_in: Iterable[Path] = ()
) -> list[Correction]:
    """Those that surveys applied, those that lie in the folders, and the files', each once. Later ones overrule."""
    corrections: list[Correction] = []
    optional = [*(folder / APPLIED for folder in applied_in), *(folder / FILE for folder in folders)]
    for path in (*filter(Path.exists, optional), *files):
        if not isinstance(document := read_json(path), dict):
            raise RoadmarkError(f"{path}: not a file of corrections, as a report saves it")
        check_version(path, document.get("format_version"), FORMAT_VERSION)
        try:
            corrections += msgspec.convert(document.get("corrections"), list[Correction])
        except msgspec.ValidationError as error:
            raise RoadmarkError(f"{path}: its corrections are damaged: {error}") from error
    return list({msgspec.json.encode(each): each for each in corrections[::-1]}.values())[::-1]


def of_markings(corrections: Sequence[Correction], entries: Sequence[Entry]) -> Iterator[tuple[int, OfMarking]]:
    """Each with the index of a marking that it is for: the nearest in each pass."""
    places = np.reshape([(each.longitude, each.latitude) for each in entries], (-1, 2))
    times = np.array([each.time.timestamp() for each in entries])
    labels = [{each.label} for each in entries]  # with those that earlier corrections gave
    for correction in (each for each in corrections if isinstance(each, OfMarking)):
        apart, taken = _metres_from(places, correction.place), list[float]()
        near = np.flatnonzero(apart < _REACH)
        for index in near[apart[near].argsort()].tolist():
            entry, is_own = entries[index], abs(times[index] - correction.time.timestamp()) < _SAME_PASS
            fits = labels[index] & {correction.was, correction.label} and entry.side == correction.side
            if (
                fits
                and (apart[index] < _OWN_REACH or not is_own)
                and all(abs(times[index] - t) > _SAME_PASS for t in taken)
            ):
                taken.append(times[index])
                labels[index].add(correction.label or entry.label)
                yield index, correction if is_own else msgspec.structs.replace(correction, condition=None)


def correct_lines(corrections: Sequence[Correction], cells: Cells) -> CorrectedCells:
    """Changes the cells."""
    is_rejected, is_graded = np.zeros((2, len(cells), 2), bool)
    for correction in (each for each in corrections if isinstance(each, OfLine)):
        slot = 1 + SIDES.index(correction.side)
        for span in _spans(correction, cells):
            has_line = span[cells.patterns[span, slot] != NONE]
            if correction.pattern:
                cells.patterns[has_line, slot] = PATTERNS.index(correction.pattern)
            if correction.condition and abs(cells.times[span[0]] - correction.time.timestamp()) < _SAME_PASS:
                cells.wear[has_line, slot], is_graded[has_line, slot - 1] = USUAL_WEAR[correction.condition], True
            if correction.rejected:
                cells.patterns[span, slot], is_rejected[span, slot - 1] = NONE, True
    return CorrectedCells(is_rejected, is_graded)


def notes_on_unmatched(corrections: Sequence[Correction], entries: Sequence[Entry], cells: Cells) -> list[str]:
    """A rejection is not named: where it matches nothing, its entry is gone already."""
    matched = {(each.place, each.was) for _, each in of_markings(corrections, entries)}
    unmatched = [
        f"{each.was} at {each.place[1]:.5f}, {each.place[0]:.5f}"
        if isinstance(each, OfMarking)
        else f"the {each.side} line from {each.start[1]:.5f}, {each.start[0]:.5f}"
        for each in corrections
        if not each.rejected
        and not ((each.place, each.was) in matched if isinstance(each, OfMarking) else list(_spans(each, cells)))
    ]
    return [f"Nothing here matches the correction of {first_few(unmatched)}."] if unmatched else []


def _spans(correction: OfLine, cells: Cells) -> Iterator[Values]:
    """The cells of each pass from its start to its end."""
    count = max(1, round(correction.length_m / CELL))
    from_start, from_end = (_metres_from(cells.places, place) for place in (correction.start, correction.end))
    firsts = np.flatnonzero(from_start[: max(0, len(cells) - count + 1)] < _REACH)
    misses = np.hypot(from_start[firsts], from_end[firsts + count - 1])
    for group in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(firsts) > 1) + 1) if len(firsts) else ():
        if misses[best := group[misses[group].argmin()]] < 2 * _REACH + 0.02 * correction.length_m:
            yield np.arange(firsts[best], firsts[best] + count)


def _metres_from(places: Values, place: tuple[float, float]) -> Values:
    east = ((places[:, 0] - place[0] + 180) % 360 - 180) * np.cos(np.radians(place[1]))
    return np.asarray(_METRES_IN_DEGREE * np.hypot(east, places[:, 1] - place[1]))
