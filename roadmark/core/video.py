"""Reads and writes video."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2

from roadmark.core.errors import RoadmarkError, WriteError
from roadmark.core.images import size_of
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".ts", ".mts", ".mpg", ".mpeg", ".wmv"})

_FFMPEG_QUIET = "-8"
# Some containers state only a duration, which includes a sound track that may run on a little.
_SLACK_SECONDS = 0.5


@dataclass(frozen=True)
class VideoFrame:
    index: int
    seconds: float  # the file's own timestamp, so it holds for variable frame rates
    pixels: Pixels


def _open(path: Path) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)
    with native_logs_hidden():
        # An absolute path, so that FFmpeg cannot take a file's name for a protocol.
        return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)


class Video:
    """A video file, read once from start to end as upright RGB frames."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._capture = _open(path)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self._next = self._read(0)
        if self._next is None:
            raise RoadmarkError(f"{path}: not a video, or damaged, or cut off before its index was written")
        self._last = self._next
        self.size = size_of(self._next.pixels)
        self.frame_rate = self._capture.get(cv2.CAP_PROP_FPS) or 30.0
        self.stated_frames = max(0, round(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))

    def frames(self) -> Iterator[VideoFrame]:
        while self._next is not None:
            self._last = self._next
            yield self._last
            self._next = self._read(self._last.index + 1)
        self._capture.release()

    def sample(self, count: int) -> Iterator[Pixels]:
        """Up to `count` frames, spread over the whole video."""
        for index in range(0, self.stated_frames or count, max(1, -(-self.stated_frames // count))):
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, index)
            if frame := self._read(index):
                yield frame.pixels

    def require_whole(self) -> None:
        """After reading: reports a file that ended before its stated length."""
        read, stated_seconds = self._last.index + 1, self.stated_frames / self.frame_rate
        if read < self.stated_frames and self._last.seconds + 1 / self.frame_rate < stated_seconds - _SLACK_SECONDS:
            raise RoadmarkError(
                f"{self.path}: cut off or damaged after {read} of {self.stated_frames} frames; those were kept"
            )

    def _read(self, index: int) -> VideoFrame | None:
        found, pixels = self._capture.read()
        if not found:
            return None
        seconds = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        return VideoFrame(index, seconds, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels))


class VideoWriter:
    """Writes an MP4 with the size and mean frame rate of another video."""

    def __init__(self, path: Path, like: Video) -> None:
        self._path = path
        self._count = 0
        self._writer = cv2.VideoWriter(
            str(path.absolute()), cv2.VideoWriter.fourcc(*"mp4v"), like.frame_rate, like.size
        )

    def add(self, pixels: Pixels) -> None:
        self._writer.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        self._count += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._writer.release()
        # OpenCV reports no failure to write, so the result is opened again.
        if error_type is None and _open(self._path).get(cv2.CAP_PROP_FRAME_COUNT) != self._count:
            raise WriteError(f"{self._path.name}: the video could not be written; is the disk full?")
