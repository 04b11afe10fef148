"""Runs a detector over files, folders and video, and writes the results."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from roadmark.core.drawing import draw_markings
from roadmark.core.errors import RoadmarkError, WriteError, first_few, naming
from roadmark.core.markings import Annotation, Marking, Pixels
from roadmark.core.progress import parallel_map, progress
from roadmark.core.taxonomy import LANE_LINE
from roadmark.datasets.formats import labelme
from roadmark.io.files import PathLike, UnlistedFolder, json_bytes, local_path, unique_names, writing
from roadmark.io.images import IMAGE_SUFFIXES, UNREAD_IMAGE_SUFFIXES, encode_jpeg, read_image, size_of
from roadmark.io.jobs import FileJob, find_inputs
from roadmark.io.outputs import mark_as_overlay
from roadmark.io.video import UNREAD_VIDEOS, VIDEO_SUFFIXES
from roadmark.io.video.live_sources import LiveSource
from roadmark.pipelines.inference.detector import Detector
from roadmark.pipelines.inference.streams import OVERLAYS, FrameResult, record_live, video_results

log = logging.getLogger(__name__)

_UNREAD = dict.fromkeys(UNREAD_IMAGE_SUFFIXES, "save it as JPEG") | UNREAD_VIDEOS


@dataclass
class DetectionSummary:
    folder: Path
    images: int = 0
    video_frames: int = 0
    markings: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)  # files that could not be read, with the cause


def detect_files(
    sources: PathLike | int | Sequence[PathLike],
    out: PathLike,
    detector: Detector | None = None,
    *,
    overlay: bool = False,
    overwrite: bool = False,
) -> DetectionSummary:
    """Writes `<stem>.json` for each image and `<stem>.jsonl` for each video, or for one camera or stream.

    Args:
        overlay: Also draw the results, into `overlays/`.
        overwrite: Remove an earlier run's results for other files. Without it, they stop this run.
    """
    summary = DetectionSummary(local_path(out))
    listed = [sources] if isinstance(sources, int | str | os.PathLike) else list(sources)
    if live := next(filter(None, map(LiveSource.of, listed)), None):
        if len(listed) > 1:
            raise RoadmarkError(f"{live.title}: a camera or a stream must be the only source")
        return _detect_live(live, detector or Detector.load(), overlay, summary)
    files = find_inputs(
        list(map(str, listed)), "images or videos", IMAGE_SUFFIXES | VIDEO_SUFFIXES, _UNREAD, summary.problems
    )
    images = [path for path in files if path.suffix.lower() not in VIDEO_SUFFIXES]
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    image_names = dict(zip(images, unique_names(images), strict=True))
    video_names = dict(zip(videos, unique_names(videos, len(".jsonl")), strict=True))
    results = {path: [f"{name}.json", f"{OVERLAYS}/{name}.jpg"] for path, name in image_names.items()}
    results |= {path: [f"{name}.jsonl", f"{OVERLAYS}/{name}.mp4"] for path, name in video_names.items()}
    job = _Job(detector or Detector.load(), summary, overlay)
    with job.running(results, claimed=[name for names in results.values() for name in names[: 1 + overlay]]):
        earlier = {name for name in job.output.earlier_results() if name.endswith((".json", ".jsonl"))}
        if others := sorted(earlier - {name for name, _ in results.values()}):
            _refuse_to_remove(others, summary, overwrite)
        job.run(image_names, video_names)
    if job.detector.classes and (unnamed := sorted(set(summary.markings) - {*job.detector.classes, LANE_LINE})):
        log.warning(
            "The model gave the class ids %s, which the label map lacks. Is it the right one?", first_few(unnamed)
        )
    return summary


def _detect_live(source: LiveSource, detector: Detector, overlay: bool, summary: DetectionSummary) -> DetectionSummary:
    try:
        for labels in record_live(source, summary.folder, detector, overlay):
            summary.video_frames += 1
            summary.markings += labels
    except RoadmarkError as error:
        if isinstance(error, WriteError) or not summary.video_frames:
            raise
        summary.problems.append(str(error))
    return summary


def _refuse_to_remove(others: list[str], summary: DetectionSummary, overwrite: bool) -> None:
    held = f"{summary.folder}: holds an earlier run's results for other files ({first_few(others)})"
    if any(isinstance(problem, UnlistedFolder) for problem in summary.problems):
        advice = f"{held}, perhaps for what cannot be read now. Mend that, or choose another folder"
        raise RoadmarkError("\n  ".join([advice, *summary.problems]))
    if not overwrite:
        raise RoadmarkError(
            f"{held}, which would mix with these. Choose another folder, or pass --overwrite to remove them"
        )


class _Job(FileJob):
    def __init__(self, detector: Detector, summary: DetectionSummary, overlay: bool) -> None:
        super().__init__(summary.folder, "detect", summary.problems)
        self.summary = summary
        self.detector = detector
        self._overlay = overlay
        self._path_between = cache(_path_between)
        self._colours = detector.taxonomy.colours

    def run(self, images: dict[Path, str], videos: dict[Path, str]) -> None:
        # Each thread decodes and then runs its own interpreter, so decoding and inference overlap.
        for markings in self.map(lambda path: self._do_image(path, images[path]), list(images), "Detecting"):
            self.summary.images += markings is not None
            self.summary.markings.update(marking.label for marking in markings or ())
        for path, name in videos.items():
            read, problem = DetectionSummary(self.output.folder), None
            try:
                self._do_video(path, name, read)
            except WriteError:
                raise
            except RoadmarkError as error:
                problem = error
            # What was read of a damaged video is a result, unless an earlier run read more.
            if problem and read.video_frames < max(1, _line_count(self.output.folder / f"{name}.jsonl")):
                self.fail(path, problem)
            else:
                self.summary.video_frames += read.video_frames
                self.summary.markings += read.markings
                self.problems += [str(problem)] if problem else []

    def _do_image(self, path: Path, name: str) -> list[Marking]:
        with naming(path):
            camera = self.detector.camera_for(*(_camera_tags(path) if len(self.detector.cameras) > 1 else ()))
            frame = self.detector.read_frame(path, camera)
            markings = self.detector.detect_frame(frame, camera)
        folder = self._path_between(self.output.folder, name.rpartition("/")[0], path.parent)
        annotation = Annotation(markings, frame.size, f"{folder}/{path.name}")
        self.output.write(f"{name}.json", json_bytes(labelme.document_of(annotation)))
        if self._overlay:
            # Decoded again where it was reduced, so that drawing never changes what is detected.
            pixels = frame.pixels if size_of(frame.pixels) == frame.size else read_image(path)
            self.output.write(f"{OVERLAYS}/{name}.jpg", encode_jpeg(draw_markings(pixels, markings, self._colours)))
        return markings

    def _do_video(self, path: Path, name: str, read: DetectionSummary) -> None:
        # Imported late: images need no PyAV, and start faster without it.
        from roadmark.io.video.reading import Video
        from roadmark.io.video.writing import writing_video

        def drawn(result: FrameResult) -> tuple[FrameResult, Pixels | None]:
            return result, draw_markings(result.pixels, result.markings, self._colours) if self._overlay else None

        video = Video(path)
        found = video_results(video, self.detector)
        results = parallel_map(drawn, found, ahead=1) if self._overlay else map(drawn, found)
        with writing(self.output.folder / f"{name}.jsonl"), ExitStack() as files:
            for result, picture in progress(results, path.name, total=video.expected_frames, unit=" frames"):
                if not result.index:  # a video without frames leaves no result
                    lines = files.enter_context(self.output.staged_path(f"{name}.jsonl").open("wb"))
                    if self._overlay:
                        movie = self.output.staged_path(f"{OVERLAYS}/{name}.mp4")
                        files.callback(mark_as_overlay, movie)
                        add_frame = files.enter_context(writing_video(movie, video.frame_rate))
                lines.write(result.json_line())
                if picture is not None:
                    add_frame(picture, result.seconds or 0)
                read.video_frames += 1
                read.markings.update(marking.label for marking in result.markings)
        video.require_whole()


def _line_count(path: Path) -> int:
    if not path.exists():
        return 0
    with path.open("rb") as lines:
        return sum(1 for _ in lines)


def _camera_tags(image: Path) -> tuple[str | None, str | None]:
    """The camera and vehicle that an image's annotation names, in CeyMo's layout or beside it."""
    for folder in (image.parent, image.absolute().parent.parent / "polygon_annotations"):
        if (path := folder / f"{image.stem}.json").is_file():
            annotation = labelme.read(path)
            return annotation.camera, annotation.vehicle
    return None, None


def _path_between(out: Path, subfolder: str, images: Path) -> str:
    """Lets labelme open a result on its image."""
    try:
        return Path(os.path.relpath(images, out / subfolder)).as_posix()
    except ValueError:  # another drive, on Windows
        return images.absolute().as_posix()
