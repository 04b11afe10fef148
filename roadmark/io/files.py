"""Finding, naming, reading and writing files."""

import json
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from natsort import natsorted

from roadmark.core.errors import RoadmarkError, WriteError

PathLike = str | os.PathLike[str]
MAX_FILE_BYTES = 1_000_000_000
MAX_SETTINGS_BYTES = 10_000_000  # configs, label maps, camera files and the like
TOO_DEEP = "nested more deeply than the limit"


def local_path(path: PathLike) -> Path:
    """Every path from a user passes through here, so that nothing ever reaches the network."""
    # One slash is enough: `Path("gs://x")` has already lost the second.
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+:/", os.fspath(path)):
        raise RoadmarkError(f"{path}: remote paths are not read; copy it to a local disk or mount it")
    return Path(path).expanduser()


def existing_folder(path: PathLike) -> Path:
    folder = local_path(path)
    if not folder.is_dir():
        cause = "not a folder" + "; unzip it first" * (folder.suffix.lower() == ".zip")
        raise RoadmarkError(f"{folder}: {cause if folder.exists() else 'no such folder'}")
    return folder


def list_files(folder: Path) -> list[Path]:
    """The files below `folder` in natural order, without hidden files and archive litter."""
    found: list[str] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(real_parent := Path(parent).resolve())
        # A link back to a folder above would never end.
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name != "__MACOSX" and (real_parent / name).resolve() not in visited
        ]
        found += [f"{parent}{os.sep}{name}" for name in names if not name.startswith(".")]
    return [Path(name) for name in natsorted(found)]


def unique_names(paths: Sequence[Path]) -> list[str]:
    """A name for each file's results: its stem, with its folders and suffix only where stems clash."""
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
    return names


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):  # a pipe or a device might never end
            raise RoadmarkError(f"{path}: {'a folder, and ' * path.is_dir()}not an ordinary file")
        if status.st_size > limit:
            raise RoadmarkError(f"{path}: larger than the limit of {limit // 10**6} MB for this kind of file")
        return path.read_bytes()
    except OSError as error:
        raise RoadmarkError(f"{path}: {error.strerror}") from error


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
    partial = path.with_name(f".{path.name}.partial")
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


def replace_own_file(path: PathLike, content: bytes, mark: bytes) -> None:
    """Writes a result over an earlier one, which `mark` near its start shows it to be, and over nothing else."""
    if (target := local_path(path)).is_file() and (old := read_bytes(target)) and mark not in old[:1000]:
        raise RoadmarkError(f"{target}: exists, and is not an earlier result of this kind; choose another name")
    write_atomically(target, content)
