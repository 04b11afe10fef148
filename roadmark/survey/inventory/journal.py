"""Keeps what was seen in each clip, so that a survey resumes, or is redone with other limits in seconds."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from roadmark.io.files import json_bytes, writing
from roadmark.survey.inventory.sightings import Look, Sighting

_FORMAT_VERSION = 1
_END = b'"end"\n'


class Journal:
    """A file for each clip, a line for each look. The file's name holds a hash of all that the looks depend on."""

    def __init__(self, folder: Path, settings: str) -> None:
        self._folder, self._settings = folder, settings

    def looks(self, clip: Path, start: float, look_after: Callable[[float], Iterator[Look]]) -> Iterator[Look]:
        """Those on file, and then the rest, from a function of the seconds that are done."""
        status = clip.stat()
        which, how = (
            hashlib.sha256(repr(key).encode()).hexdigest()[:16]
            for key in ((clip.name, status.st_size), (_FORMAT_VERSION, self._settings, status.st_mtime_ns, start))
        )
        path = self._folder / f"{which}-{how}.jsonl"
        with writing(path):
            self._folder.mkdir(parents=True, exist_ok=True)
            for outdated in set(self._folder.glob(f"{which}-*")) - {path}:
                outdated.unlink()
            with path.open("a+b") as file:
                file.seek(0)
                done, sound_bytes = -1.0, 0
                for line in file:
                    if line == _END:
                        return
                    if (look := _parse(line)) is None:  # the last run was killed in the middle of it
                        break
                    done, sound_bytes = look.seconds, sound_bytes + len(line)
                    yield look
                file.truncate(sound_bytes)
                for look in look_after(done):
                    file.write(json_bytes(asdict(look)))
                    file.flush()
                    yield look
                file.write(_END)


def _parse(line: bytes) -> Look | None:
    try:
        entry = json.loads(line)
        look = Look(entry["seconds"], [Sighting(**seen) for seen in entry["sightings"]])
    except (ValueError, KeyError, TypeError):
        return None
    return look if line.endswith(b"\n") else None
