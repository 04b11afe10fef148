"""Reads a camera or a stream. Only the newest frame is kept, so a slow reader skips frames and never lags."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count

import av
import cv2

from roadmark.core.errors import RoadmarkError
from roadmark.io.images import Frame, Needed, size_of
from roadmark.io.video.live_sources import SCHEMES, LiveSource
from roadmark.io.video.reading import VideoFrame

PATIENCE = 10.0  # seconds without data, after which a stream is lost
_OPTIONS = {
    "protocol_whitelist": ",".join([*SCHEMES, "tls", "crypto", "httpproxy"]),  # a playlist must not open local files
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "1000000",
    "tls_verify": "1",
}


@dataclass(frozen=True)
class LiveFrame:
    index: int  # it counts the skipped ones too
    seconds: float  # from the first
    read: Callable[[Needed], Frame]


def live_frames(source: LiveSource, stop: threading.Event | None = None) -> Generator[LiveFrame, None, None]:
    """Until the source ends or `stop` is set. A source that fails raises `RoadmarkError` after its last frame."""
    reader = _Reader(source)
    reader.start()
    try:
        while not (stop and stop.is_set()):
            with reader.changed:
                reader.changed.wait_for(lambda: reader.newest or reader.has_ended, timeout=0.1)
                frame, reader.newest, has_ended = reader.newest, None, reader.has_ended
                reader.changed.notify()
            if frame:
                yield frame
            elif has_ended and reader.error:
                raise reader.error
            elif has_ended:
                return
    finally:
        reader.closing.set()
        reader.join(timeout=1)


class _Reader(threading.Thread):
    def __init__(self, source: LiveSource) -> None:
        super().__init__(daemon=True)
        self.changed, self.closing = threading.Condition(), threading.Event()
        self.newest: LiveFrame | None = None
        self.has_ended = False
        self.error: Exception | None = None
        self._source, self._is_recording, self._count = source, False, 0

    def run(self) -> None:
        address = self._source.address
        try:
            with closing(
                self._from_camera(address) if isinstance(address, int) else self._from_stream(address)
            ) as frames:
                for frame in frames:
                    with self.changed:
                        while self._is_recording and self.newest and not self.closing.is_set():
                            self.changed.wait(0.1)
                        self.newest, self._count = frame, self._count + 1
                        self.changed.notify()
                    if self.closing.is_set():
                        return
            if not self._count:
                raise OSError(0, "it gave no picture")
        except (av.FFmpegError, OSError) as error:  # their own text holds the address, with any password
            cause = f"no data for {PATIENCE:g} s" if isinstance(error, av.ExitError) else error.strerror
            what = f"lost after {self._count} frames" if self._count else "cannot be opened"
            self.error = RoadmarkError(f"{self._source.title}: {what} ({cause})")
        except Exception as error:
            self.error = error
        finally:
            with self.changed:
                self.has_ended = True
                self.changed.notify()

    def _from_camera(self, number: int) -> Generator[LiveFrame, None, None]:
        camera, first = cv2.VideoCapture(number), None
        try:
            for index in count():
                has_frame, pixels = camera.read()
                if not has_frame:
                    raise OSError(0, "it is missing, unplugged or in use")
                first = first or time.monotonic()
                frame = Frame(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), size_of(pixels))
                yield LiveFrame(index, time.monotonic() - first, lambda _, frame=frame: frame)  # type: ignore[misc]
        finally:
            camera.release()

    def _from_stream(self, address: str) -> Generator[LiveFrame, None, None]:
        with av.open(address, options=_OPTIONS, timeout=PATIENCE) as container:
            if not container.streams.video:
                return
            stream, started, first, seconds = container.streams.video[0], time.monotonic(), None, -1.0
            self._is_recording = bool(container.duration)  # a file on a server waits, so nothing need be skipped
            aspect = min(4.0, max(0.25, float(stream.sample_aspect_ratio or 1)))
            has_times = not container.format.name.endswith("jpeg")
            for index, decoded in enumerate(_decoded(container.demux(stream))):
                now = decoded.time if has_times and decoded.time is not None else time.monotonic() - started
                first = now if first is None else first
                seconds = max(now - first, seconds + 1e-3)
                yield LiveFrame(index, seconds, VideoFrame(seconds, decoded, aspect).read)


def _decoded(packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):  # a stream is joined between key frames, and loses packets
            yield from (frame for frame in packet.decode() if isinstance(frame, av.VideoFrame))
