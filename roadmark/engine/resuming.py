"""How far a run has come and what it learns from, so that a later command can go on with it or tell what differs."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few

log = logging.getLogger(__name__)

START_AFRESH = "Choose another --model_dir; --fine_tune_checkpoint can start from it"
Checksums = list[tuple[int, int]]  # for each image, of its pixels and of its labels


@dataclass
class Position:
    step: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Start:
    """The weights that a run starts from."""

    name: str
    checksum: int | None = None  # of their file, if there is one to read

    @classmethod
    def from_file(cls, name: object, path: Path | None) -> "Start":
        return cls(str(name), zlib.crc32(path.read_bytes()) if path and path.is_file() else None)

    def require_same(self, earlier: "Start", folder: Path) -> None:
        """A run that has begun cannot take other weights. The same ones may go by another name."""
        if self.name != earlier.name and (self.checksum is None or self.checksum != earlier.checksum):
            raise RoadmarkError(
                f"{folder}: holds a run that started from {earlier.name}, not from {self.name}. Choose another "
                f"--model_dir for a new run, or pass --fine_tune_checkpoint {earlier.name} to go on with this one"
            )


@dataclass(frozen=True)
class Recipe:
    start: Start
    settings: dict[str, str] = field(default_factory=dict)
    images: dict[str, Checksums] = field(default_factory=dict)  # by split

    def changes_since(self, earlier: "Recipe") -> list[str]:
        changes = [
            f"{split} images: {differences}"
            for split, old in earlier.images.items()
            if (differences := ", ".join(_image_changes(old, self.images.get(split, []))))
        ]
        settings = [
            f"{name} was {earlier.settings.get(name, 'unset')} and is {self.settings.get(name, 'unset')}"
            for name in earlier.settings | self.settings
            if earlier.settings.get(name) != self.settings.get(name)
        ]
        if len({self.start.checksum, earlier.start.checksum} - {None}) > 1:
            changes.append(f"{self.start.name} holds other weights, which only a new run can start from")
        return changes + ([first_few(settings, 5)] if settings else [])

    def going_on_from(self, earlier: "Recipe", folder: Path) -> "Recipe":
        """The recipe for the rest of a run."""
        if changes := self.changes_since(earlier):
            log.warning(
                "%s: going on, with what has changed since the last checkpoint: %s. For a run that has had this "
                "from its first step, choose another --model_dir",
                *(folder, "; ".join(changes)),
            )
        return replace(self, start=earlier.start)

    def report_finished(self, earlier: "Recipe", folder: Path, position: Position, steps_option: str) -> None:
        """Says that nothing is left to do, unless the finished run is not the one that was asked for."""
        when = f"at step {position.step} after {position.seconds / 60:.1f} minutes"
        advice = f"To go on, raise {steps_option} or --minutes; to start again, choose another --model_dir"
        if changes := "; ".join(self.changes_since(earlier)):
            raise RoadmarkError(
                f"{folder}: nothing was trained. Its run ended {when}, and this has changed since: {changes}. {advice}"
            )
        log.info("%s: training already finished, %s. %s", folder, when, advice)


def _image_changes(old: Checksums, new: Checksums) -> Iterator[str]:
    before, after = (Counter(pixels for pixels, _ in side) for side in (old, new))
    added, removed = (after - before).total(), (before - after).total()
    counts = {"added": added, "removed": removed, "with other labels": (Counter(new) - Counter(old)).total() - added}
    return (f"{count} {change}" for change, count in counts.items() if count)
