"""Keeps what was seen in each clip, so that a survey resumes, or is redone with other limits in seconds."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from roadmark.io.files import json_bytes, write_atomically, writing
from roadmark.survey.footage.coverage import TimedClip
from roadmark.survey.footage.measuring import Measurement
from roadmark.survey.inventory.sightings import Look

_FORMAT_VERSION = 6
_END = b'"end"\n'


class Journal:
    """A file for each clip, a line for each look. The file's name holds a hash of all that the looks depend on."""

    def __init__(self, folder: Path, settings: str) -> None:
        self._folder, self._settings = folder, settings

    def measurement(self, recording: Sequence[TimedClip], measure: Callable[[], Measurement]) -> Measurement:
        path = self._file_for(recording, ".json", None)
        with suppress(OSError, ValueError, TypeError):
            aspect, point, *rest = json.loads(path.read_bytes())
            return Measurement(aspect, point and tuple(point), *rest)
        write_atomically(path, json_bytes(list(asdict(measured := measure()).values())))
        return measured

    def looks(self, clip: TimedClip, camera: object, look_after: Callable[[float], Iterator[Look]]) -> Iterator[Look]:
        """Those on file, and then the rest, from a function of the seconds that are done."""
        path = self._file_for([clip], ".jsonl", camera)
        with writing(path), path.open("a+b") as file:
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
                file.write(msgspec.json.encode(look) + b"\n")
                file.flush()
                yield look
            file.write(_END)

    def kept(self, clip: TimedClip, camera: object) -> Iterator[Look]:
        """Only those on file."""
        with writing(path := self._file_for([clip], ".jsonl", camera)), path.open("rb") as file:
            yield from filter(None, map(_parse, file))

    def _file_for(self, clips: Sequence[TimedClip], suffix: str, camera: object) -> Path:
        """Removes those for the same clip and other settings."""
        statuses = [(clip, path, path.stat()) for clip in clips for path in clip.video.files]
        files = [(path.name, status.st_size, status.st_mtime_ns, clip.start) for clip, path, status in statuses]
        # A recording is measured before and after its clock is put right, and both are kept.
        subject = files[0] if camera is None else files[0][:2]
        which, how = (
            hashlib.sha256(repr(key).encode()).hexdigest()[:16]
            for key in (subject, (_FORMAT_VERSION, self._settings, camera, files))
        )
        path = self._folder / f"{which}-{how}{suffix}"
        with writing(path):
            self._folder.mkdir(parents=True, exist_ok=True)
            for outdated in set(self._folder.glob(f"{which}-*{suffix}")) - {path}:
                outdated.unlink()
        return path


def _parse(line: bytes) -> Look | None:
    try:
        return msgspec.json.decode(line, type=Look) if line.endswith(b"\n") else None
    except msgspec.DecodeError:
        return None
