"""Finding, naming, reading and writing files."""

import json
import logging
import os
import re
import stat
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from natsort import natsorted

from roadmark.core.errors import RoadmarkError, WriteError

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
MAX_FILE_BYTES = 1_000_000_000
MAX_SETTINGS_BYTES = 10_000_000  # configs, label maps, camera files and the like
TOO_DEEP = "nested more deeply than the limit"
_MAX_NAME_BYTES = 255
# What archivers, Linux, Windows and network drives leave among the user's folders.
_LITTER = frozenset({"__MACOSX", "lost+found", "System Volume Information", "$RECYCLE.BIN", "@eaDir"})
_INSTEAD_OF_A_FOLDER = {".zip": "; unzip it first"} | dict.fromkeys((".json", ".xml"), "; name the one that holds it")
_FILE_SUFFIX = re.compile(r"\.\d?[a-zA-Z][a-zA-Z0-9]{0,4}$")


def local_path(path: PathLike) -> Path:
    """Every path from a user passes through here, so that nothing ever reaches the network."""
    # One slash is enough: `Path("gs://x")` has already lost the second.
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+:/", os.fspath(path)):
        raise RoadmarkError(f"{path}: remote paths are not read; copy it to a local disk or mount it")
    return Path(os.path.expanduser(path))  # `Path`'s own fails on a file named like `~a.jpg`


def local_paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    """From one or several."""
    return [local_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def require_present(path: Path) -> Path:
    with _reading(path):
        if not (path.is_symlink() or path.exists()):
            raise RoadmarkError(f"{path}: no such file or folder")
        path.stat()
    return path


def existing_folder(path: PathLike) -> Path:
    folder = local_path(path)
    if not folder.is_dir():
        cause = "not a folder" + _INSTEAD_OF_A_FOLDER.get(folder.suffix.lower(), "")
        raise RoadmarkError(f"{folder}: {cause if folder.exists() else 'no such folder'}")
    return folder


class UnlistedFolder(str):
    """A problem that hides an unknown number of files."""


def list_files(folder: Path, problems: list[str] | None = None) -> list[Path]:
    """The files below `folder` in natural order, without hidden files and litter.

    A folder that cannot be read, or a broken link that may stand for one, is an error or is added to `problems`.
    """
    found: list[str] = []
    unread: list[str] = []
    waiting = [(os.fspath(folder), [Path(os.path.realpath(folder))])] if folder.is_dir() else []
    while waiting:
        parent, way_here = waiting.pop()
        try:
            entries = [entry for entry in os.scandir(parent) if entry.name[0] != "." and entry.name not in _LITTER]
        except OSError as error:
            unread.append(f"{parent}: the folder cannot be read ({error.strerror})")
            continue
        for entry in entries:
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                real = Path(os.path.realpath(entry))
                if not any(each.is_relative_to(real) for each in way_here):  # a link back up would never end
                    waiting.append((entry.path, [*way_here, real]))
            elif entry.is_symlink() and not os.path.exists(entry) and not _FILE_SUFFIX.search(entry.name):
                unread.append(_broken_link(entry.path))
            else:
                found.append(entry.path)
    if problems is not None:
        problems += map(UnlistedFolder, natsorted(unread))
    elif unread:
        raise RoadmarkError("\n  ".join(natsorted(unread)))
    return [Path(name) for name in natsorted(found)]


def _broken_link(path: PathLike) -> str:
    return f"{path}: a link to {os.readlink(path)}, which is missing or out of reach"


def shortened(name: str, room: int) -> str:
    """`name`, or its start and a checksum where a disk would not take it with `room` more bytes."""
    if len(encoded := os.fsencode(name)) + room <= _MAX_NAME_BYTES:
        return name
    checksum = f"~{zlib.crc32(encoded):08x}"
    return encoded[: _MAX_NAME_BYTES - room - len(checksum)].decode(errors="ignore") + checksum


def unique_names(paths: Sequence[Path], room: int = len(".json")) -> list[str]:
    """A name for each file's results: its stem, with its folders and suffix only where stems clash.

    Args:
        room: The length of the longest suffix that will be added.
    """
    names = [path.stem for path in paths]

    def clashing() -> list[int]:
        # Case-blind, as the disks of Windows and macOS are.
        counts = Counter(name.casefold() for name in names)
        return [index for index, name in enumerate(names) if counts[name.casefold()] > 1]

    if clashes := clashing():
        absolute = {index: Path(os.path.normpath(paths[index].absolute())) for index in clashes}
        root = os.path.commonpath([path.parent for path in absolute.values()])
        for index, path in absolute.items():
            names[index] = path.relative_to(root).with_suffix("").as_posix()
        for index in clashing():
            names[index] += paths[index].suffix
    while clashes := clashing():
        for number, index in enumerate(clashes, 1):
            names[index] += f"-{number}"
    return [folders + slash + shortened(stem, room) for folders, slash, stem in (n.rpartition("/") for n in names)]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_broken_link = os.path.islink(path) and not os.path.exists(path)
        raise RoadmarkError(_broken_link(path) if is_broken_link else f"{path}: {error.strerror}") from error


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with _reading(path):
        if not stat.S_ISREG((status := path.stat()).st_mode):  # a pipe or a device might never end
            raise RoadmarkError(f"{path}: {'a folder, and ' * path.is_dir()}not an ordinary file")
        if status.st_size > limit:
            raise RoadmarkError(f"{path}: larger than the limit of {limit // 10**6} MB for this kind of file")
        return path.read_bytes()


def read_start(path: Path, count: int) -> bytes:
    """Enough to tell what a file is. It is empty for anything but an ordinary file."""
    with _reading(path):
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(count)


def json_bytes(document: object, indent: int | None = None) -> bytes:
    # A file name that is not valid Unicode becomes a JSON escape.
    return json.dumps(document, indent=indent, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Names the file when a write fails, which the system's own message for a full disk does not."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"{path}: cannot be written ({error.strerror or error})") from error


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, `path` holds its old content or the new, never a part."""
    partial = _hidden_beside(path, ".partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _hidden_beside(path: Path, suffix: str) -> Path:
    return path.parent / (shortened(f".{path.name}", len(suffix)) + suffix)


def folder_to_set_aside(parent: Path) -> Path:
    """A free name for a folder of earlier results. It is hidden, so that no command takes them as input."""
    return next(path for number in count(1) if not os.path.lexists(path := parent / f".earlier-results-{number}"))


def replace_own_file(path: PathLike, content: bytes, mark: bytes, *, is_partial: bool = False) -> None:
    """Writes a result over an earlier one that is unedited, and over nothing else.

    Args:
        mark: Near its start, it shows a file to be a result of this kind.
        is_partial: Some of the input could not be used, so an earlier result is set aside.
    """
    target = local_path(path)
    if (old := read_bytes(target) if os.path.lexists(target) else b"") and mark not in old[:1000]:
        raise RoadmarkError(f"{target}: exists, and is not an earlier result of this kind; choose another name")
    checksums = _hidden_beside(target, ".roadmark")  # release 0.1.0 wrote none
    before, after = (b"%08x" % zlib.crc32(each) for each in (old, content))
    if old and old != content:
        if checksums.exists() and before not in read_bytes(checksums).split():
            raise RoadmarkError(f"{target}: changed since it was written; choose another name or move it away")
        if is_partial:
            write_atomically(aside := folder_to_set_aside(target.parent) / target.name, old)
            log.warning("This run could not use all its input, so the earlier result was kept, as %s", aside)
    try:
        write_atomically(checksums, b"%s %s\n" % (before, after))  # both, in case the next step never comes
    except WriteError as error:
        raise WriteError(str(error).replace(str(checksums), str(target))) from error
    write_atomically(target, content)
