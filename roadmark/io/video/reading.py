"""Reads video: upright frames with square pixels and their real times, going on past damage."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.markings import Pixels, Size
from roadmark.core.progress import core_count
from roadmark.io.images import Frame, Needed, reduction
from roadmark.io.video.container import Container, Span, open_container

_WORTH_SEEKING = 10.0  # seconds
_MOST_HELD = 1000  # packets; some files mark no key frames
_ROUNDING = 1e-6  # seconds
_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}

Wanted = Callable[[float, float], bool]  # from the times at which a frame appears and goes


@dataclass(frozen=True)
class VideoFrame:
    """Pixels are made only on request, and by the thread that asks, so that reading keeps the decoder busy."""

    seconds: float  # from the video's start
    _decoded: av.VideoFrame
    _pixel_aspect: float

    @property
    def size(self) -> Size:
        """As a player shows it."""
        return self._unturned_size[::-1] if self._decoded.rotation % 180 == 90 else self._unturned_size

    @property
    def pixels(self) -> Pixels:
        return self.read().pixels

    def read(self, at_least: Needed = None) -> Frame:
        """In RGB, at a half, quarter or eighth where that is still `at_least`."""
        factor = reduction(self.size, at_least)
        width, height = (-(-side // factor) for side in self._unturned_size)
        source = _shrunk(self._decoded, factor)
        pixels: Pixels = source.to_ndarray(format="rgb24", width=width, height=height, interpolation="AREA", threads=1)
        if self._is_mirrored:
            pixels = cv2.flip(pixels, 0)
        turn = _TURNS.get(self._decoded.rotation % 360)
        return Frame(np.ascontiguousarray(pixels) if turn is None else cv2.rotate(pixels, turn), self.size)

    @property
    def _is_mirrored(self) -> bool:
        """FFmpeg's `rotation` then holds for the picture with its top and bottom swapped."""
        matrix = self._decoded.side_data.get("DISPLAYMATRIX")
        return matrix is not None and np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0

    @property
    def _unturned_size(self) -> Size:
        return max(1, round(self._decoded.width * self._pixel_aspect)), self._decoded.height


class Video:
    """A video file. It is open only while frames are read."""

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        self._damage: list[Span] = []
        with open_container(path) as container:
            self.frame_rate, self._has_index = container.frame_rate, container.has_index
            self._stated_seconds, self.created = container.stated_seconds, container.created
            self.stored_size = container.stream.cctx.width, container.stream.cctx.height

    @cached_property
    def seconds(self) -> float:
        """The length as it was recorded, where a file that was cut off since still tells it."""
        if self._has_index:
            return self._stated_seconds
        with open_container(self.path) as container:
            reached = max((end for _, (_, end) in container.packets()), default=0.0)
            return max([reached, *(end for _, end in container.lost)])

    @property
    def expected_frames(self) -> int | None:
        """For a progress bar."""
        return round(self._stated_seconds * self.frame_rate) or None

    def locate(self, seconds: float) -> tuple[str, float]:
        """The file's name and the seconds in it."""
        return self.path.name, seconds

    def interval_at(self, _seconds: Any) -> float:
        """From frame to frame."""
        return 1 / self.frame_rate

    def frames(self, wanted: Wanted | None = None, start: float = 0.0) -> Iterator[VideoFrame]:
        """Those from `start` on that are `wanted`. Where none is wanted for a while, nothing is decoded."""

        def is_wanted(begin: float, end: float) -> bool:
            return begin >= start - _ROUNDING and (wanted is None or wanted(begin, end))

        with open_container(self.path) as container:
            if start > _WORTH_SEEKING and container.has_index:
                container.seek(start)
            self._damage, count = container.lost, 0
            pixel_aspect = float(np.clip(float(container.stream.sample_aspect_ratio or 1), 0.25, 4))
            packets = _needed(container.packets(), is_wanted if container.times_each_packet else lambda *_: True)
            for decoded, span in _decode(packets, container):
                count += 1
                if is_wanted(*span):
                    yield VideoFrame(span[0], decoded, pixel_aspect)
        if not count and wanted is None and not start:
            raise RoadmarkError(f"{self.path}: empty or damaged, as none of its frames can be decoded")

    def bursts(self, moments: Sequence[float], seconds: float) -> Iterator[list[VideoFrame]]:
        """The frames of so many seconds from each of the rising `moments`."""
        # Seeking pays only over a long way; otherwise one pass serves several moments.
        far_apart = np.flatnonzero(np.diff(moments) > (_WORTH_SEEKING if self._has_index else math.inf)) + 1
        for near in np.split(np.asarray(moments), far_apart) if len(moments) else ():
            yield from self._bursts_in_one_pass(near.tolist(), seconds)

    def sample(self, count: int) -> Iterator[VideoFrame]:
        """Up to `count` frames, spread over the whole video."""
        moments = (np.arange(count) * self.seconds / count).tolist()
        return (burst[0] for burst in self.bursts(moments, 1.5 / self.frame_rate))

    def is_damaged_before(self, seconds: float) -> bool:
        """As far as reading has shown."""
        return any(begin <= seconds for begin, _ in self._damage)

    def require_whole(self) -> None:
        """After reading: names the damage that was met."""
        spans: list[list[float]] = []
        for begin, end in sorted(self._damage):
            if not spans or begin > spans[-1][1] + 1:
                spans.append([begin, end])
            spans[-1][1] = max(spans[-1][1], end)
        if spans:
            where = first_few([f"from {begin:.1f} to {end:.1f} s" for begin, end in spans])
            raise RoadmarkError(f"{self.path}: damaged or cut off {where}; the frames that could be read were used")

    def _bursts_in_one_pass(self, starts: list[float], seconds: float) -> Iterator[list[VideoFrame]]:
        def burst_at(time: float) -> int:
            return bisect_right(starts, time + _ROUNDING) - 1

        def is_wanted(begin: float, _end: float) -> bool:  # with the first frame after the last burst, to stop at
            return begin < starts[burst_at(begin)] + seconds or begin > starts[-1]

        frames = takewhile(lambda frame: frame.seconds < starts[-1] + seconds, self.frames(is_wanted, starts[0]))
        return (list(burst) for _, burst in groupby(frames, lambda frame: burst_at(frame.seconds)))


def _shrunk(frame: av.VideoFrame, factor: int) -> av.VideoFrame:
    """Usual video is shrunk plane by plane, which takes a third of the time that FFmpeg's scaler does."""
    if factor == 1 or frame.format.name not in ("yuv420p", "yuvj420p") or frame.width % 4 or frame.height % 4:
        return frame
    half = av.VideoFrame(frame.width // 2, frame.height // 2, frame.format.name)
    half.colorspace, half.color_range = frame.colorspace, frame.color_range
    for source, target in zip(map(_levels, frame.planes), map(_levels, half.planes), strict=True):
        cv2.resize(source, target.shape[::-1], dst=target)
    return _shrunk(half, factor // 2)


def _levels(plane: Any) -> Pixels:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)[:, : plane.width]


def _needed(packets: Iterable[tuple[av.Packet, Span]], is_wanted: Wanted) -> Iterator[tuple[av.Packet | None, bool]]:
    """From each key frame to the last wanted frame before the next, and whether each is. None empties the decoder."""
    held: list[av.Packet] = []
    for packet, span in packets:
        if packet.is_keyframe and held:
            held = []
            yield None, True
        if is_wanted(*span) or len(held) >= _MOST_HELD:
            yield from ((each, False) for each in held)
            yield packet, True
            held = []
        else:
            held.append(packet)
    yield None, True


def _decode(
    packets: Iterable[tuple[av.Packet | None, bool]], container: Container
) -> Iterator[tuple[av.VideoFrame, Span]]:
    """Frames with rising times. What cannot be decoded is added to what the container lost."""
    decoder, interval = container.stream.cctx, 1 / container.frame_rate
    decoder.thread_type, decoder.thread_count = "AUTO", min(16, core_count() + 2)  # spare ones keep the cores busy
    last: Span | None = None
    has_started, broken_since = False, None  # a stream may start anywhere, and is not broken before its key frame
    for packet, is_wanted in packets:
        decoder.skip_frame = "DEFAULT" if is_wanted else "NONREF"  # unless a later frame needs it
        has_started |= packet is not None and packet.is_keyframe
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            frames = []
            if has_started and broken_since is None:
                broken_since = last[1] if last else 0.0
        for frame in frames:
            span = container.span_of(frame) or (0.0, interval)
            span = last = span if last is None or span[0] > last[0] else (last[1], last[1] + interval)
            if broken_since is not None and frame.key_frame:
                container.lost.append((broken_since, span[0]))
                broken_since = None
            if broken_since is None and frame.is_corrupt and has_started:
                broken_since = span[0]
            yield frame, span
        if packet is None:
            if broken_since is not None:
                container.lost.append((broken_since, max(broken_since, container.reached)))
            decoder.flush_buffers()
            has_started, broken_since = False, None
