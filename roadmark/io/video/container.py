"""A video file's packets, on one clock that starts at 0 and never restarts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import av
from av.container import InputContainer

from roadmark.core.errors import RoadmarkError
from roadmark.io.images import MAX_PIXELS

# Only formats that hold their own frames: a playlist under a video's name would open other files and addresses.
_FORMATS = "mov,avi,matroska,mpegts,mpeg,asf,flv,ogg,mxf,dv,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,gif"
_SLACK = 0.5  # seconds by which a header or a clock may be off without meaning anything
_AVI_CHUNK_HEADER = 8  # bytes
_STRAY_BYTES = 4096  # between packets; more is data that could not be read

Span = tuple[float, float]  # seconds from the video's start


class Container:
    def __init__(self, opened: InputContainer, stream: av.VideoStream) -> None:
        self._opened, self.stream = opened, stream
        self.frame_rate = float(stream.average_rate or stream.guessed_rate or 30)
        self.lost: list[Span] = []  # as far as the packets were read
        self.reached = 0.0  # seconds
        self.has_index = opened.format.name.startswith("mov") and bool(stream.frames)
        self._tick = float(stream.time_base or 1)
        self._origin = (stream.start_time or 0) * self._tick
        self._may_restart = bool(opened.format.flags & av.format.Flags.ts_discont.value)
        self._has_decoding_order_only = opened.format.name == "avi"
        self.times_each_packet = not (self._has_decoding_order_only and stream.video_delay)
        ticks = stream.frames if self._has_decoding_order_only else stream.duration
        # Where the clock may restart, FFmpeg's length is a guess from the last packet.
        self.stated_seconds = 0.0 if self._may_restart else (ticks or 0) * self._tick
        self._whole_file_seconds = 0.0 if self._may_restart or ticks else (opened.duration or 0) / av.time_base

    @property
    def created(self) -> datetime | None:
        """As the file is stamped. Cameras call their local time UTC, so only differences can be trusted."""
        with suppress(ValueError):
            return datetime.fromisoformat(self._opened.metadata.get("creation_time", "")).replace(tzinfo=None)
        return None

    def seek(self, seconds: float) -> None:
        """To the key frame before. Only a file that `has_index` knows where that is."""
        self._opened.seek(int((self._origin + seconds) / self._tick), stream=self.stream)

    def span_of(self, item: av.Packet | av.VideoFrame) -> Span | None:
        """When a frame appears and goes."""
        ticks = item.pts
        if self._has_decoding_order_only:
            delay = self.stream.video_delay if isinstance(item, av.VideoFrame) else 0
            ticks = None if item.dts is None else item.dts - delay * max(1, item.duration or 0)
        if ticks is None:
            return None
        begin = ticks * self._tick - self._origin
        return begin, begin + ((item.duration or 0) * self._tick or 1 / self.frame_rate)

    def packets(self) -> Iterator[tuple[av.Packet, Span]]:
        """In the order of decoding."""
        step, shift, last = max(1, round(1 / self.frame_rate / self._tick)), 0, None
        sound_reached = 0.0
        next_byte, skipped_bytes = None, False
        # FFmpeg times an AVI's packets by counting them, which would close up a hole. Its index knows better.
        entries = self.stream.index_entries if self._has_decoding_order_only else ()
        indexed = {entry.pos + _AVI_CHUNK_HEADER: entry.timestamp for entry in entries}
        for packet in self._demux():
            if packet.pos is not None:
                skipped_bytes |= next_byte is not None and packet.pos - next_byte > _STRAY_BYTES
                next_byte = packet.pos + packet.size
            if packet.stream_index != self.stream.index:
                if packet.stream and packet.stream.type == "audio" and packet.pts is not None and packet.time_base:
                    sound_reached = float(packet.pts * packet.time_base) - self._origin
                continue
            stated = indexed.get(packet.pos or 0), packet.dts, packet.pts, 0 if last is None else last + step
            order = next(ticks for ticks in stated if ticks is not None)
            if self._may_restart and last is not None and order < last - _SLACK / self._tick:
                shift += last + step - order  # files that were joined end to end
            packet.pts, packet.dts = shift + (order if packet.pts is None else packet.pts), shift + order
            begin, end = self.span_of(packet) or (self.reached, self.reached)
            if skipped_bytes and not self.has_index and last is not None and begin > self.reached + _SLACK:
                self.lost.append((self.reached, begin))
            last, self.reached, skipped_bytes = order, max(self.reached, end), False
            yield packet, (begin, end)
        if self.reached < self.stated_seconds - _SLACK:
            self.lost.append((self.reached, self.stated_seconds))
        elif max(self.reached, sound_reached) < self._whole_file_seconds - self._origin - _SLACK:
            self.lost.append((self.reached, self._whole_file_seconds - self._origin))

    def _demux(self) -> Iterator[av.Packet]:
        with suppress(av.InvalidDataError, av.EOFError):  # then the file ends short of its stated length
            yield from (packet for packet in self._opened.demux() if packet.size)


@contextmanager
def open_container(path: Path) -> Iterator[Container]:
    """Of several video tracks it takes the first, which is a dashcam's front camera."""
    try:
        if not path.is_file():  # a pipe might never end
            raise RoadmarkError(f"{path}: {'not an ordinary file' if path.exists() else 'no such file'}")
        # By its descriptor, so that FFmpeg takes no name for a protocol or a pattern.
        with (
            path.open("rb", buffering=0) as named,
            open(named.fileno(), "rb", buffering=0, closefd=False) as file,
            av.open(file, "r", container_options={"format_whitelist": _FORMATS}, buffer_size=1 << 18) as opened,
        ):
            cover = av.stream.Disposition.attached_pic
            stream = next((each for each in opened.streams.video if not each.disposition & cover), None)
            if stream is None or stream.cctx is None:
                raise RoadmarkError(f"{path}: holds no video in a codec that can be read")
            if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
                raise RoadmarkError(f"{path}: its frames have more than the limit of {MAX_PIXELS // 10**6} megapixels")
            yield Container(opened, stream)
    except PermissionError as error:
        raise RoadmarkError(f"{path}: {error.strerror}") from error
    except (av.FFmpegError, OSError) as error:
        raise RoadmarkError(f"{path}: not a video, or damaged, or cut off before its index was written") from error
