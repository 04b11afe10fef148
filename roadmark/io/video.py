"""Reads and writes video."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import cv2

from roadmark.core.errors import RoadmarkError, WriteError
from roadmark.core.markings import Pixels, Size
from roadmark.core.progress import core_count
from roadmark.core.quiet import native_logs_hidden
from roadmark.io.images import MAX_PIXELS, size_of

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".ts", ".mts", ".mpg", ".mpeg", ".wmv"})

_FFMPEG_QUIET = "-8"
# Some containers state only a duration, which includes a sound track that may run on a little.
_SLACK_SECONDS = 0.5
_SEEK_MARGIN = 3.0  # seconds


@dataclass(frozen=True)
class VideoFrame:
    index: int
    seconds: float  # the file's own timestamp, so it holds for variable frame rates
    _decoded: Pixels  # BGR, until `pixels` turns it in place

    @cached_property
    def pixels(self) -> Pixels:
        """RGB. Made by the thread that first needs it, so that the reading thread keeps the decoder busy."""
        return cv2.cvtColor(self._decoded, cv2.COLOR_BGR2RGB, dst=self._decoded)


def _open(path: Path) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)
    threads = min(16, core_count() + 2)  # the spare ones decode on while a frame is being taken
    with native_logs_hidden():
        # An absolute path, so that FFmpeg cannot take a file's name for a protocol.
        return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])


def _stated_timing(capture: cv2.VideoCapture) -> tuple[int, float]:
    """The number of frames, and their rate."""
    return max(0, round(capture.get(cv2.CAP_PROP_FRAME_COUNT))), capture.get(cv2.CAP_PROP_FPS) or 30.0


def stated_seconds(path: Path) -> float:
    """A video's length by its header, which takes a sixth of the time that decoding its first frame does."""
    frames, rate = _stated_timing(_open(path))
    return (frames or Video(path).stated_frames) / rate  # `Video` says what is wrong with a file


class Video:
    """A video file, read once from start to end as upright RGB frames."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._capture = _open(path)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if self._capture.get(cv2.CAP_PROP_FRAME_WIDTH) * self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT) > MAX_PIXELS:
            raise RoadmarkError(f"{path}: its frames have more than the limit of {MAX_PIXELS // 10**6} megapixels")
        if (first := self._read(0)) is None:
            raise RoadmarkError(f"{path}: not a video, or damaged, or cut off before its index was written")
        self._first, self._count, self._last_seconds = first, 1, first.seconds
        self.size = size_of(first.pixels)
        self.stated_frames, self.frame_rate = _stated_timing(self._capture)

    def frames(self, wanted: Callable[[float], bool] | None = None, skip: float = 0.0) -> Iterator[VideoFrame]:
        """Those whose time is `wanted`; the others cost only their decoding. It may skip the first seconds unread."""
        if wanted is None or wanted(self._first.seconds):
            yield self._first
        if skip > _SEEK_MARGIN:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (skip - _SEEK_MARGIN))
            if self._seconds() > skip:  # OpenCV seeks by the mean frame rate, so it can overshoot
                self._capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
            self._count = round(self._capture.get(cv2.CAP_PROP_POS_FRAMES))
        while self._capture.grab():
            self._count, self._last_seconds = self._count + 1, self._seconds()
            if (wanted is None or wanted(self._last_seconds)) and (frame := self._retrieve(self._count - 1)):
                yield frame
        self._capture.release()

    def sample(self, count: int) -> Iterator[Pixels]:
        """Up to `count` frames, spread over the whole video."""
        yield self._first.pixels
        step = max(1, -(-self.stated_frames // count))
        for index in range(step, self.stated_frames or count, step):
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, index)
            if frame := self._read(index):
                yield frame.pixels

    def require_whole(self) -> None:
        """After reading: reports a file that ended before its stated length."""
        read, length = self._count, self.stated_frames / self.frame_rate
        if read < self.stated_frames and self._last_seconds + 1 / self.frame_rate < length - _SLACK_SECONDS:
            raise RoadmarkError(
                f"{self.path}: cut off or damaged after {read} of {self.stated_frames} frames; those were kept"
            )

    def _read(self, index: int) -> VideoFrame | None:
        return self._retrieve(index) if self._capture.grab() else None

    def _seconds(self) -> float:
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def _retrieve(self, index: int) -> VideoFrame | None:
        found, pixels = self._capture.retrieve()
        if not found:
            return None
        return VideoFrame(index, self._seconds(), pixels)


class VideoWriter:
    """Writes an MP4."""

    def __init__(self, path: Path, size: Size, frame_rate: float) -> None:
        self._path = path
        self._count = 0
        self._writer = cv2.VideoWriter(str(path.absolute()), cv2.VideoWriter.fourcc(*"mp4v"), frame_rate, size)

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
