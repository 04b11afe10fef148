"""A video's frames as images, by number and in any order."""

from collections.abc import Iterator
from pathlib import Path
from threading import Lock

from roadmark.core.progress import parallel_map
from roadmark.io.images import encode_jpeg
from roadmark.io.spool import Reread, Spool
from roadmark.io.video.reading import Video

_QUALITY = 95


class Stills:
    """The video is decoded once, and only as far as is asked. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.wanted: set[int] = set()  # to be filled before the first is read
        self._path, self._lock = path, Lock()
        self._kept: dict[int, Reread] = {}
        self._coming = self._unpacked()

    def jpeg(self, number: int) -> bytes:
        with self._lock:
            while number not in self._kept and (found := next(self._coming, None)):
                self._kept[found[0]] = found[1]
        if number not in self._kept:
            raise ValueError(f"{self._path.name} ends or is damaged before this frame")
        return self._kept[number]()

    def _unpacked(self) -> Iterator[tuple[int, Reread]]:
        video, spool = Video(self._path), Spool()
        frames = (pair for pair in enumerate(video.frames()) if pair[0] in self.wanted)
        for number, seconds, jpeg in parallel_map(
            lambda pair: (pair[0], pair[1].seconds, encode_jpeg(pair[1].pixels, _QUALITY)), frames, ahead=1
        ):
            if video.is_damaged_before(seconds):  # lost frames would shift every later number
                return
            yield number, spool.keep(jpeg)
