"""The hidden list, `.roadmark-<command>`, by which a command knows its own files in an output folder."""

import json
import logging
import os
import re
import stat
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.io.files import json_bytes, read_bytes, shortened, write_atomically

log = logging.getLogger(__name__)

_PREFIX = ".roadmark-"
_NO_LISTS = re.compile("lock|partial|journal.*|replaced-.*")
_LEAVES_FOLDER = re.compile(r"^/|(^|/)\.\.(/|$)" if os.sep == "/" else r"^[/\\]|:|(^|[/\\])\.\.([/\\]|$)")
_PROBLEM = ""  # in place of a name: the entry is the checksum of a problem that the run had
_HEAD_BYTES = 1 << 22


class ResultList:
    """A JSON list of pairs: a file's name in the folder, and its `fingerprint`."""

    def __init__(self, folder: Path, command: str) -> None:
        self.command = shortened(command, len(_PREFIX))
        self.path = folder / f"{_PREFIX}{self.command}"
        self.files: dict[str, set[str]] = {}  # a name has two fingerprints while its file is being replaced
        self._folder = folder
        try:
            for name, listed in json.loads(read_bytes(self.path)) if self.path.exists() else ():
                if not _LEAVES_FOLDER.search(name):
                    self.files.setdefault(name, set()).add(listed)
        except (TypeError, ValueError, RecursionError) as error:
            raise RoadmarkError(
                f"{self.path}: the list of earlier results is damaged; choose another folder"
            ) from error
        self._problems = self.files.pop(_PROBLEM, set())

    @classmethod
    def all_in(cls, folder: Path) -> list["ResultList"]:
        lists = []
        for path in folder.glob(f"{_PREFIX}*"):
            if not _NO_LISTS.fullmatch(command := path.name.removeprefix(_PREFIX)):
                try:
                    lists.append(cls(folder, command))
                except (RoadmarkError, OSError):
                    log.warning("%s: cannot be read, so the results that it lists count as your own files", path)
        return lists

    def current(self, name: str, *, surely: bool = True) -> str | None:
        """The fingerprint of a listed file, unless it was edited since.

        Release 0.1.0 listed only the size and head of a large file. To be `surely` unedited, such a file must also be
        no newer than the list.
        """
        if name not in self.files or (found := fingerprint(path := f"{self._folder}/{name}")) is None:
            return None
        if found in self.files[name]:
            return found
        if found.rpartition(":")[0] in self.files[name]:
            return found if not surely or os.stat(path).st_mtime_ns <= self.path.stat().st_mtime_ns else None
        return None

    def had(self, problems: Iterable[str]) -> bool:
        """Whether the listed run had all these problems too."""
        return self._problems.issuperset(map(_checksum, problems))

    def write(
        self, files: Iterable[tuple[str, str]], problems: Collection[str] = (), folder: Path | None = None
    ) -> None:
        entries = [*files, *((_PROBLEM, _checksum(problem)) for problem in problems)]
        write_atomically((folder or self._folder) / self.path.name, json_bytes(entries))


def fingerprint(path: str) -> str | None:
    """The size and the checksum of the head; for a larger file, then the checksum of all of it."""
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return None
        with open(path, "rb", buffering=0) as file:
            head = whole = zlib.crc32(file.read(min(status.st_size, _HEAD_BYTES)))
            if status.st_size <= _HEAD_BYTES:
                return f"{status.st_size}:{head:08x}"
            while block := file.read(_HEAD_BYTES):
                whole = zlib.crc32(block, whole)
            return f"{status.st_size}:{head:08x}:{whole:08x}"
    except (OSError, ValueError):
        return None


def _checksum(problem: str) -> str:
    return f"{zlib.crc32(problem.encode(errors='backslashreplace')):08x}"
