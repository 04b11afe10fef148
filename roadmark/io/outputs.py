"""Output folders: a run's results replace the last run's as a set, and nothing else is touched."""

import logging
import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from roadmark.core.errors import RoadmarkError, WriteError, first_few
from roadmark.core.signals import signals_held
from roadmark.io.files import folder_to_set_aside, writing
from roadmark.io.result_lists import ResultList, fingerprint

log = logging.getLogger(__name__)

_LOCK, _STAGING = ".roadmark-lock", ".roadmark-partial"
UNFINISHED = "UNFINISHED - run the command again"  # there only while new results move in
_MADE_AS_INPUT = ("render/", "simulate-drive/", "retro-simulate/", "retro-previews/frames/", "records/")
_OVERLAY_MARK = b"\0\0\0\x18freeroadmark overlay"  # an MP4 box that players skip and editors drop


@contextmanager
def exclusive_use(folder: Path) -> Iterator[None]:
    """Creates `folder` and keeps other roadmark processes from writing to it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / _LOCK).acquire(timeout=0)
        except Timeout as error:
            raise RoadmarkError(f"{folder}: another roadmark command is writing here") from error
    with lock:
        yield


def mark_as_overlay(movie: Path) -> None:
    """So that an MP4 is known for a result even when it is copied among the footage, away from its list."""
    with writing(movie.name), movie.open("ab") as file:
        file.write(_OVERLAY_MARK)


def _is_marked_overlay(path: Path) -> bool:
    if path.suffix.lower() == ".mp4" and os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            file.seek(-len(_OVERLAY_MARK), os.SEEK_END)
            return file.read() == _OVERLAY_MARK
    return False


def without_own_results(paths: Iterable[Path], *, keep_converted: bool = True) -> list[Path]:
    """`paths` but for the overlays, pictures and detections that any command wrote, and that are unedited since.

    What a command makes as input for others stays: simulated drives and datasets, and `convert`'s copies.
    """
    inputs = _MADE_AS_INPUT + ("convert-",) * keep_converted

    @cache
    def lists_above(folder: str) -> list[tuple[str, ResultList]]:
        above = [] if (parent := os.path.dirname(folder)) == folder else lists_above(parent)
        return [*above, *((os.path.join(folder, ""), each) for each in ResultList.all_in(Path(folder)))]

    real_folder = cache(os.path.realpath)

    def is_result(path: Path) -> bool:
        folder, file = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        for root, results in lists_above(folder := real_folder(folder)):
            name = os.path.join(folder, file).removeprefix(root).replace(os.sep, "/")
            if not f"{results.command}/{name}".startswith(inputs) and results.current(name, surely=False):
                return True
        return _is_marked_overlay(path)

    return [path for path in paths if not is_result(path)]


class OutputFolder:
    """A folder that one command writes to. A file that is not on its list, or was edited since, is the user's."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder = folder
        self._command = command
        self._staging = folder / _STAGING
        # Earlier results wait here while the new ones move in, so that the move can be undone.
        self._replaced = folder / f".roadmark-replaced-{zlib.crc32(os.fsencode(command)):08x}"
        self._kept: set[str] = set()
        self._is_cancelled = False

    def earlier_results(self) -> dict[str, str]:
        """The last run's files that are still as it wrote them, by name, with their fingerprints."""
        listed = ResultList(self.folder, self._command)
        return {name: found for name in listed.files if (found := listed.current(name))}

    @contextmanager
    def replacing(self, names: Iterable[str], problems: Collection[str] = ()) -> Iterator["OutputFolder"]:
        """Stages a run. `names` are checked before any work; the files appear only if the run ends well.

        Args:
            problems: The list to which the run adds the inputs that it cannot use. If the last run did not have
                them all, its results may hold what these lack, so they are set aside and not deleted.
        """
        with exclusive_use(self.folder):
            with writing(self.folder):
                self._undo_swap()
            self.refuse_users_files(names)
            shutil.rmtree(self._staging, ignore_errors=True)
            self._kept, self._is_cancelled = set(), False
            try:
                with writing(self.folder):
                    self._staging.mkdir()
                yield self
                if not self._is_cancelled:
                    self._publish(problems)
            finally:
                shutil.rmtree(self._staging, ignore_errors=True)

    def staged_path(self, name: str) -> Path:
        """Where to write the file that will become `name`."""
        path = self._staging / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, content: bytes) -> None:
        with writing(f"{self.folder}/{name}"):
            self.staged_path(name).write_bytes(content)

    def keep(self, names: Iterable[str]) -> None:
        """For the results of an input that failed: the earlier ones stay, and what was staged of them is dropped."""
        self._kept.update(names)

    def cancel(self) -> None:
        """For a run in which everything failed: the folder stays as it is."""
        self._is_cancelled = True

    def refuse_users_files(self, names: Iterable[str]) -> None:
        if present := [name for name in names if os.path.lexists(f"{self.folder}/{name}")]:
            listed = ResultList(self.folder, self._command)
            self._refuse([name for name in present if not listed.current(name)])

    def _refuse(self, taken: list[str], cause: str = "this command did not write or which changed since") -> None:
        if taken:
            raise RoadmarkError(
                f"{self.folder}: holds {first_few(taken)}, which {cause}. "
                "Nothing was overwritten; choose another folder or move them away"
            )

    def _publish(self, problems: Collection[str]) -> None:
        staged = {
            name: str(fingerprint(f"{self._staging}/{name}"))
            for name in _names_in(self._staging)
            if name not in self._kept
        }
        listed, earlier = ResultList(self.folder, self._command), self.earlier_results()
        shared = self._needed_by_other_commands(earlier)
        # A file that is not this command's alone stays where it is, and so must already be what was staged.
        staying = {
            name
            for name in staged
            if (name not in earlier or name in shared) and os.path.lexists(f"{self.folder}/{name}")
        }
        differing = sorted(name for name in staying if fingerprint(f"{self.folder}/{name}") != staged[name])
        self._refuse([name for name in differing if name not in earlier])
        self._refuse(differing, "another command's results need")
        kept = {name: earlier[name] for name in earlier if name in self._kept}
        before = earlier | {name: staged[name] for name in staying & shared}
        after = kept | {name: staged[name] for name in staged if name not in staying or name in shared}
        leaving = [name for name in earlier if name not in kept and name not in shared]
        sets_aside = not listed.had(problems) and any(earlier[name] != staged.get(name) for name in leaving)
        aside = folder_to_set_aside(self.folder) if sets_aside else self._staging / self._replaced.name

        with signals_held() as stop, writing(self.folder):
            try:
                self._replaced.mkdir()
                listed.write(before.items(), folder=self._replaced)
                # Both sets are listed during the swap, so a rerun after a kill knows every file as its own.
                listed.write([*before.items(), *after.items()])
                (self.folder / UNFINISHED).write_bytes(b"")
                _move(leaving, self.folder, self._replaced)
                _move([name for name in staged if name not in staying], self._staging, self.folder)
                listed.write(after.items(), problems)
                self._replaced.rename(aside)  # from here on, the new results stand
            except (OSError, WriteError):
                self._undo_swap()
                raise
            (self.folder / UNFINISHED).unlink()
        if kept:
            log.warning("%s: kept from an earlier run, as their input failed: %s", self.folder, first_few(sorted(kept)))
        if sets_aside:
            log.warning("Some input is missing or could not be used, so the earlier results were kept, in %s", aside)
        if stop.is_set():
            raise KeyboardInterrupt

    def _needed_by_other_commands(self, earlier: Iterable[str]) -> set[str]:
        """Such as the images of a dataset that was converted to two formats."""
        own, needed = ResultList(self.folder, self._command), set[str]()
        for other in ResultList.all_in(self.folder):
            if other.command != own.command:
                needed.update(name for name in other.files if name not in own.files or other.current(name))
                # Release 0.1.0 listed the images only for the first format.
                if other.command.startswith("convert-") and not any("/images/" in name for name in other.files):
                    needed.update(name for name in earlier if "/images/" in name)
        return needed

    def _undo_swap(self) -> None:
        """Brings back the earlier results after a swap that failed or was killed."""
        if not self._replaced.exists():
            return
        if (before := ResultList(self._replaced, self._command)).path.exists():
            for name, found in self.earlier_results().items():
                if found not in before.files.get(name, ()):
                    os.unlink(f"{self.folder}/{name}")
            moved = [name for name in before.files if os.path.lexists(f"{self._replaced}/{name}")]
            _move([name for name in moved if not os.path.lexists(f"{self.folder}/{name}")], self._replaced, self.folder)
            os.replace(before.path, self.folder / before.path.name)
        shutil.rmtree(self._replaced)
        (self.folder / UNFINISHED).unlink(missing_ok=True)


def _names_in(folder: Path) -> Iterator[str]:
    start = len(str(folder)) + 1
    return (f"{parent}/{name}"[start:].replace(os.sep, "/") for parent, _, names in os.walk(folder) for name in names)


def _move(names: Collection[str], source: Path, target: Path) -> None:
    """The subfolders that this leaves empty go too."""
    subfolders = {Path(parent) for parent in {name.rpartition("/")[0] for name in names}}
    for subfolder in subfolders:
        with writing(target / subfolder):
            (target / subfolder).mkdir(parents=True, exist_ok=True)
    for name in names:
        os.replace(f"{source}/{name}", f"{target}/{name}")
    for subfolder in sorted({up for each in subfolders for up in (each, *each.parents) if up.name}, reverse=True):
        with suppress(OSError):  # it holds other files too
            (source / subfolder).rmdir()
