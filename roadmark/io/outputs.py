"""Output folders: a run's results replace the last run's as a set, and nothing else is touched."""

import os
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.signals import signals_held
from roadmark.io.files import json_bytes, write_atomically, writing
from roadmark.io.text import read_json

_LIST, _LOCK, _STAGING = ".roadmark-", ".roadmark-lock", ".roadmark-partial"
_MADE_AS_INPUT = "render|simulate-drive|retro-simulate|retro-previews/frames|records"
UNFINISHED = "UNFINISHED - run the command again"  # there only while new results move in
_LEAVES_FOLDER = re.compile(r"^([/\\]|[A-Za-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)")
_FINGERPRINTED_BYTES = 1 << 22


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


def listed_results(folder: Path, command: str) -> set[Path]:
    """The files that the commands matching a pattern wrote into `folder`."""
    lists = (path for path in folder.glob(f".roadmark-{command}") if path.name not in (_LOCK, _STAGING))
    return {folder / name for path in lists for name, _ in _read_list(path)}


def without_own_results(paths: Iterable[Path], *, keep_converted: bool = True) -> list[Path]:
    """`paths` but for the overlays, pictures and detections that any command wrote, and that are unedited since.

    What a command makes as input for others stays: simulated drives and datasets, and `convert`'s copies.
    """
    inputs = _MADE_AS_INPUT + "|convert-.*" * keep_converted

    @cache
    def results_in(folder: Path) -> dict[str, set[str]]:
        """From the lists in `folder` and above it."""
        results = {} if folder.parent == folder else dict(results_in(folder.parent))
        for path in folder.glob(f"{_LIST}*"):
            if path.name not in (_LOCK, _STAGING):
                for name, fingerprint in _read_list(path):
                    if not re.fullmatch(f"({inputs})/.*", f"{path.name.removeprefix(_LIST)}/{name}", re.DOTALL):
                        results.setdefault(str(folder / name), set()).add(fingerprint)
        return results

    resolved = cache(Path.resolve)

    def is_result(path: Path) -> bool:
        real = Path(os.path.realpath(path)) if os.path.islink(path) else resolved(path.parent) / path.name
        listed = results_in(real.parent).get(str(real))
        return bool(listed and _fingerprint(str(real)) in listed)

    return [path for path in paths if not is_result(path)]


class OutputFolder:
    """A folder that one command writes to.

    A hidden list holds the fingerprint of each file that the command wrote. A file that is not on
    the list, or was edited since, is the user's.
    """

    def __init__(self, folder: Path, command: str) -> None:
        self.folder = folder
        self._list = folder / f".roadmark-{command}"
        self._staging = folder / _STAGING

    def earlier_results(self) -> dict[str, str]:
        """The last run's files that are still as it wrote them, by name, with their fingerprints."""
        listed = _read_list(self._list) if self._list.exists() else []
        return {
            name: fingerprint
            for name, fingerprint in listed
            if not _LEAVES_FOLDER.search(name) and _fingerprint(f"{self.folder}/{name}") == fingerprint
        }

    @contextmanager
    def replacing(self, names: Iterable[str]) -> Iterator["OutputFolder"]:
        """Stages a run. `names` are checked before any work; the files appear only if the run ends well."""
        with exclusive_use(self.folder):
            self.refuse_users_files(names)
            shutil.rmtree(self._staging, ignore_errors=True)
            try:
                self._staging.mkdir()
                yield self
                self._publish()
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

    def refuse_users_files(self, names: Iterable[str]) -> None:
        if present := [name for name in names if os.path.exists(f"{self.folder}/{name}")]:
            self._refuse_others(present, self.earlier_results())

    def _refuse_others(self, names: Iterable[str], earlier: dict[str, str]) -> None:
        if taken := [name for name in names if name not in earlier and os.path.exists(f"{self.folder}/{name}")]:
            raise RoadmarkError(
                f"{self.folder}: holds {first_few(taken)}, which this command did not write or which "
                "changed since. Nothing was overwritten; choose another folder or move them away"
            )

    def _publish(self) -> None:
        start = len(str(self._staging)) + 1
        paths = (f"{parent}/{name}" for parent, _, names in os.walk(self._staging) for name in names)
        staged = {path[start:].replace(os.sep, "/"): _fingerprint(path) for path in paths}
        earlier = self.earlier_results()
        self._refuse_others(staged, earlier)
        # Both sets are listed during the swap, so a rerun after a kill knows every file as its own.
        write_atomically(self._list, json_bytes([*earlier.items(), *staged.items()]))
        with signals_held() as stop, writing(self.folder):
            (self.folder / UNFINISHED).write_bytes(b"")
            self._swap(earlier, staged)
            (self.folder / UNFINISHED).unlink()
        write_atomically(self._list, json_bytes(list(staged.items())))
        if stop.is_set():
            raise KeyboardInterrupt

    def _swap(self, earlier: Collection[str], staged: Collection[str]) -> None:
        for name in earlier:
            os.unlink(f"{self.folder}/{name}")
        for subfolder in sorted(
            {up for name in earlier if "/" in name for up in Path(name).parents[:-1]}, reverse=True
        ):
            with suppress(OSError):  # it holds the user's files too
                (self.folder / subfolder).rmdir()
        for parent in {name.rpartition("/")[0] for name in staged}:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
        for name in staged:
            os.replace(f"{self._staging}/{name}", f"{self.folder}/{name}")


def _read_list(path: Path) -> list[tuple[str, str]]:
    try:
        return [(os.fspath(name), fingerprint) for name, fingerprint in read_json(path)]
    except (TypeError, ValueError) as error:
        raise RoadmarkError(f"{path}: the list of earlier results is damaged; choose another folder") from error


def _fingerprint(path: str) -> str | None:
    try:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            return f"{size}:{zlib.crc32(file.read(min(size, _FINGERPRINTED_BYTES))):08x}"
    except OSError:
        return None
