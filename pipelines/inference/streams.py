"""Detection frame by frame: an iterator over any source, and the results of a live one on disk as they come."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import numpy as np

from roadmark.core.drawing import draw_markings
from roadmark.core.errors import naming
from roadmark.core.markings import Marking, Pixels, Size
from roadmark.core.progress import parallel_map, progress
from roadmark.core.signals import signals_held
from roadmark.datasets.formats import labelme
from roadmark.io.files import PathLike, json_bytes, writing
from roadmark.io.images import IMAGE_SUFFIXES, Frame, Needed, read_frame, size_of
from roadmark.io.jobs import find_inputs
from roadmark.io.outputs import mark_as_overlay
from roadmark.io.video import VIDEO_SUFFIXES
from roadmark.io.video.live_sources import LiveSource
from roadmark.pipelines.inference.detector import Detector

if TYPE_CHECKING:
    from roadmark.io.video.reading import Video, VideoFrame

log = logging.getLogger(__name__)

OVERLAYS = "overlays"
_OVERLAY_RATE = 30.0  # only a hint: each frame has its own time


@dataclass(frozen=True)
class FrameResult:
    source: str  # a file's path, or a live source's title
    index: int  # within the source. Gaps are frames that a live one skipped
    seconds: float | None  # from the start of a video or a live source
    size: Size
    markings: list[Marking]
    read: Callable[[Needed], Frame] = field(repr=False)

    @property
    def pixels(self) -> Pixels:
        """RGB, at full size."""
        return self.read(None).pixels

    def json_line(self) -> bytes:
        place = {"frame": self.index, "time": round(self.seconds or 0, 6)}
        size = {"imageWidth": self.size[0], "imageHeight": self.size[1]}
        return json_bytes(place | size | {"shapes": labelme.shapes_of(self.markings)})


def detect_frames(source: PathLike | int | Iterable[Pixels], detector: Detector | None = None) -> Iterator[FrameResult]:
    """The markings in each frame, as it comes.

    Args:
        source: A camera's number, a stream's address, a video, an image, a folder of them, or RGB arrays.
    """
    detector = detector or Detector.load()
    if live := LiveSource.of(source):
        yield from _live_results(live, detector)
    elif isinstance(source, int | str | os.PathLike):
        paths = find_inputs(str(source), "images or videos", IMAGE_SUFFIXES | VIDEO_SUFFIXES, {}, None)
        for path in paths:
            if path.suffix.lower() in VIDEO_SUFFIXES:
                from roadmark.io.video.reading import Video  # late: images need no PyAV

                yield from video_results(video := Video(path), detector)
                video.require_whole()
            else:
                yield _result(detector, str(path), 0, None, partial(read_frame, path))
    else:
        for index, image in enumerate([source] if isinstance(source, np.ndarray) and source.ndim == 3 else source):
            markings, frame = detector.detect(image), Frame(image, size_of(image))
            yield FrameResult("array", index, None, frame.size, markings, partial(lambda own, _: own, frame))


def video_results(video: "Video", detector: Detector) -> Iterator[FrameResult]:
    def detect(numbered: tuple[int, "VideoFrame"]) -> FrameResult:
        index, frame = numbered
        return _result(detector, str(video.path), index, frame.seconds, frame.read)

    return parallel_map(detect, enumerate(video.frames()), ahead=2)


def _live_results(source: LiveSource, detector: Detector, stop: Event | None = None) -> Iterator[FrameResult]:
    from roadmark.io.video.live import live_frames

    with closing(live_frames(source, stop)) as frames:
        for frame in frames:
            yield _result(detector, source.title, frame.index, frame.seconds, frame.read)


def _result(
    detector: Detector, source: str, index: int, seconds: float | None, read: Callable[[Needed], Frame]
) -> FrameResult:
    with naming(source):
        frame = read(detector.size_needed(camera := detector.camera_for()))
        return FrameResult(source, index, seconds, frame.size, detector.detect_frame(frame, camera), read)


def record_live(source: LiveSource, folder: Path, detector: Detector, overlay: bool) -> Iterator[Counter[str]]:
    """Writes `<name>.jsonl` until the source ends or Ctrl-C, and gives each frame's labels.

    A recording cannot be made again, so it takes a new name where the folder has an earlier one.
    """
    from roadmark.io.video.writing import writing_video

    names = (source.stem + f"-{number}" * (number > 1) for number in count(1))
    name = next(
        n for n in names if not any(map(os.path.lexists, (folder / f"{n}.jsonl", folder / OVERLAYS / f"{n}.mp4")))
    )
    path, movie, done, seen = folder / f"{name}.jsonl", folder / OVERLAYS / f"{name}.mp4", 0, 0
    with signals_held() as stop, writing(path), ExitStack() as files:
        for result in progress(_live_results(source, detector, stop), source.title, unit=" frames"):
            if not done:
                (movie if overlay else path).parent.mkdir(parents=True, exist_ok=True)
                lines = files.enter_context(path.open("xb", buffering=0))
                log.info("Writing %s; Ctrl-C ends it", path)
                if overlay:
                    files.callback(mark_as_overlay, movie)
                    add_frame = files.enter_context(writing_video(movie, _OVERLAY_RATE))
            lines.write(result.json_line())
            if overlay:
                add_frame(draw_markings(result.pixels, result.markings, detector.taxonomy.colours), result.seconds or 0)
            done, seen = done + 1, result.index + 1
            yield Counter(marking.label for marking in result.markings)
    if seen > done:
        log.info("Skipped %d of %d frames, to keep up", seen - done, seen)
