"""Runs a detector over files, folders and video, and writes the results."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from roadmark.core.classes import class_colours
from roadmark.core.drawing import draw_markings
from roadmark.core.errors import RoadmarkError, WriteError, first_few, naming
from roadmark.core.markings import Annotation, Marking, Pixels
from roadmark.core.progress import map_collecting, parallel_map, progress
from roadmark.datasets.formats import labelme
from roadmark.io.files import PathLike, json_bytes, list_files, local_path, unique_names, writing
from roadmark.io.images import IMAGE_SUFFIXES, Frame, encode_jpeg, read_image, size_of
from roadmark.io.outputs import OutputFolder
from roadmark.io.video import VIDEO_SUFFIXES, Video, VideoFrame, VideoWriter
from roadmark.pipelines.inference.detector import Detector

log = logging.getLogger(__name__)

_UNREAD_PICTURES = (".heic", ".heif", ".avif", ".gif", ".jxl", ".jp2", ".dng")
_OVERLAYS = "overlays"


@dataclass
class DetectionSummary:
    folder: Path
    images: int = 0
    video_frames: int = 0
    markings: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)  # files that could not be read, with the cause


def detect_files(
    sources: PathLike | Sequence[PathLike],
    out: PathLike,
    detector: Detector | None = None,
    *,
    overlay: bool = False,
    overwrite: bool = False,
) -> DetectionSummary:
    """Writes `<stem>.json` for each image and `<stem>.jsonl` for each video.

    Args:
        overlay: Also draw the results, into `overlays/`.
        overwrite: Remove an earlier run's results for other files. Without it, they stop this run.
    """
    output = OutputFolder(local_path(out), "detect")
    files = _find_inputs([sources] if isinstance(sources, str | os.PathLike) else sources, output.folder)
    images = [path for path in files if path.suffix.lower() not in VIDEO_SUFFIXES]
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    named_images, named_videos = (list(zip(paths, unique_names(paths), strict=True)) for paths in (images, videos))
    results = [f"{name}.json" for _, name in named_images] + [f"{name}.jsonl" for _, name in named_videos]
    job = _Job(detector or Detector.load(), output, overlay)
    with output.replacing(results):
        earlier = {name for name in output.earlier_results() if name.endswith((".json", ".jsonl"))}
        if (others := sorted(earlier - set(results))) and not overwrite:
            raise RoadmarkError(
                f"{output.folder}: holds an earlier run's results for other files ({first_few(others)}), which "
                "would mix with these. Choose another folder, or pass --overwrite to remove them"
            )
        job.run(named_images, named_videos)
    if job.detector.classes and (unnamed := sorted(set(job.summary.markings) - set(job.detector.classes))):
        log.warning(
            "The model gave the class ids %s, which the label map lacks. Is it the right one?", first_few(unnamed)
        )
    return job.summary


def _find_inputs(sources: Sequence[PathLike], out: Path) -> list[Path]:
    files: dict[str, Path] = {}
    own_pictures = os.path.abspath(out / _OVERLAYS) + os.sep  # noqa: PTH100 - resolve() would ask the disk
    for source in map(local_path, sources):
        if not source.exists():
            raise RoadmarkError(f"{source}: no such file or folder")
        found = {os.path.abspath(path): path for path in list_files(source) or [source]}  # noqa: PTH100
        if source.is_dir():
            if unread := [path for path in found.values() if path.suffix.lower() in _UNREAD_PICTURES]:
                log.warning("Left out, being in a format that is not read: %s; save them as JPEG", first_few(unread))
            suffixes = IMAGE_SUFFIXES | VIDEO_SUFFIXES
            found = {
                key: path
                for key, path in found.items()
                if path.suffix.lower() in suffixes and not key.startswith(own_pictures)
            }
        if not found:
            raise RoadmarkError(f"{source}: holds no images or videos")
        files |= found
    return list(files.values())


class _Job:
    def __init__(self, detector: Detector, output: OutputFolder, overlay: bool) -> None:
        self.summary = DetectionSummary(output.folder)
        self.detector = detector
        self._output = output
        self._overlay = overlay
        self._path_between = cache(_path_between)
        self._colours = class_colours(detector.classes)

    def run(self, images: list[tuple[Path, str]], videos: list[tuple[Path, str]]) -> None:
        # Each thread decodes and then runs its own interpreter, so decoding and inference overlap.
        for markings in map_collecting(self._do_image, images, "Detecting", self.summary.problems):
            self.summary.images += 1
            self.summary.markings.update(marking.label for marking in markings)
        for path, name in videos:
            try:
                self._do_video(Video(path), name)
            except WriteError:
                raise
            except RoadmarkError as error:
                self.summary.problems.append(str(error))

    def _do_image(self, named: tuple[Path, str]) -> list[Marking]:
        path, name = named
        with naming(path):
            camera = self.detector.camera_for(*(_camera_tags(path) if len(self.detector.cameras) > 1 else ()))
            frame = self.detector.read_frame(path, camera)
            markings = self.detector.detect_frame(frame, camera)
        folder = self._path_between(self._output.folder, name.rpartition("/")[0], path.parent)
        annotation = Annotation(markings, frame.size, f"{folder}/{path.name}")
        self._output.write(f"{name}.json", json_bytes(labelme.document_of(annotation)))
        if self._overlay:
            # Decoded again where it was reduced, so that drawing never changes what is detected.
            pixels = frame.pixels if size_of(frame.pixels) == frame.size else read_image(path)
            self._output.write(f"{_OVERLAYS}/{name}.jpg", encode_jpeg(draw_markings(pixels, markings, self._colours)))
        return markings

    def _do_video(self, video: Video, name: str) -> None:
        with writing(self._output.folder / f"{name}.jsonl"), ExitStack() as files:
            lines = files.enter_context(self._output.staged_path(f"{name}.jsonl").open("wb"))
            if self._overlay:
                movie = files.enter_context(
                    VideoWriter(self._output.staged_path(f"{_OVERLAYS}/{name}.mp4"), video.size, video.frame_rate)
                )
            for frame, markings, picture in self._detect_in(video):
                width, height = video.size
                line = {
                    "frame": frame.index,
                    "time": round(frame.seconds, 6),
                    "imageWidth": width,
                    "imageHeight": height,
                }
                lines.write(json_bytes(line | {"shapes": labelme.shapes_of(markings)}))
                if picture is not None:
                    movie.add(picture)
                self.summary.video_frames += 1
                self.summary.markings.update(marking.label for marking in markings)
        video.require_whole()

    def _detect_in(self, video: Video) -> Iterator[tuple[VideoFrame, list[Marking], Pixels | None]]:
        def detect(frame: VideoFrame) -> tuple[VideoFrame, list[Marking], Pixels | None]:
            with naming(video.path):
                markings = self.detector.detect_frame(Frame(frame.pixels, video.size), self.detector.camera_for())
            return (
                frame,
                markings,
                draw_markings(frame.pixels, markings, self._colours) if self._overlay else None,
            )

        results = parallel_map(detect, video.frames(), ahead=2)
        return iter(progress(results, video.path.name, total=video.stated_frames or None, unit=" frames"))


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
