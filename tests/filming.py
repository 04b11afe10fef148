"""Small videos whose frames tell their own numbers."""

from fractions import Fraction

import av
import numpy as np


def numbered(index, size=(64, 48)):
    """Its left half is as bright as its number; its right half is noise, so that each frame takes some bytes."""
    pixels = np.random.default_rng(index).integers(0, 255, (size[1], size[0], 3), np.uint8)
    pixels[:, : size[0] // 2] = 20 + 3 * (index % 70)
    return pixels


def number_of(frame):
    return round((float(frame.pixels[8:-8, 4:16].mean()) - 20) / 3)


def film(
    path,
    frames,
    rate=10,
    size=(64, 48),
    codec="libx264",
    *,
    times=None,
    prepare=None,
    sound=0,
    muxing=None,
    metadata=(),
):
    """`frames` is a count or pictures. `times` are in frames' intervals, and `sound` is a track's seconds."""
    pictures = [numbered(index, size) for index in range(frames)] if isinstance(frames, int) else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=muxing or {}) as container:
        container.metadata.update(metadata)
        options = {"x264-params": "keyint=10:scenecut=0:bframes=2:b-adapt=0", "crf": "14", "preset": "veryfast"}
        stream = container.add_stream(codec, rate, options if codec == "libx264" else {})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        if prepare:
            prepare(stream)
        for time, pixels in zip(times or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*audio.encode(silence), *audio.encode(None)])
    return path
