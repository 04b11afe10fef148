"""Writes video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from roadmark.core.markings import Pixels
from roadmark.io.files import writing

_TICK = Fraction(1, 60_000)
_QUANTISER = 3  # from 2, the best, to 31


@contextmanager
def writing_video(path: Path, frame_rate: float) -> Iterator[Callable[[Pixels, float], None]]:
    """An MP4 of the first frame's size. It gives a function that adds an RGB frame at so many seconds."""
    with (
        writing(path.name),
        path.open("wb") as named,
        open(named.fileno(), "wb", buffering=0, closefd=False) as file,  # FFmpeg takes only names in UTF-8
        av.open(file, "w", format="mp4") as container,
    ):
        quality = {"qmin": str(_QUANTISER), "qmax": str(_QUANTISER)}
        stream = container.add_stream("mpeg4", Fraction(frame_rate).limit_denominator(1001), quality)
        stream.cctx.time_base, stream.cctx.gop_size, last = _TICK, 30, -1

        def add(pixels: Pixels, seconds: float) -> None:
            nonlocal last
            if last < 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = last = max(last + 1, round(seconds / _TICK))
            frame.time_base, frame.duration = _TICK, round(1 / frame_rate / _TICK)
            container.mux(stream.encode(frame))

        yield add
        if last >= 0:
            container.mux(stream.encode(None))
