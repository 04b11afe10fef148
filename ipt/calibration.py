"""Makes cameras from a labelled dataset, from unlabelled frames, or from measurements."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from roadmark.core.errors import NoLabelsError, RoadmarkError, naming
from roadmark.core.markings import Marking, Points, Size, as_points
from roadmark.core.polygons import clip_markings, frame_region
from roadmark.core.progress import map_collecting, parallel_map
from roadmark.core.sampling import even_sample
from roadmark.datasets.formats.yolo_settings import YAML_SUFFIXES
from roadmark.datasets.loading import Dataset, Sample, load_annotation_files
from roadmark.datasets.splits import TRAINING_SPLIT
from roadmark.io.files import PathLike, existing_folder, list_files, local_path
from roadmark.io.images import IMAGE_SUFFIXES, Frame, read_frame
from roadmark.io.outputs import without_own_results
from roadmark.io.video import VIDEO_SUFFIXES
from roadmark.ipt.camera import Camera, ordered_corners
from roadmark.ipt.fitting import BoxFit, fit_road, measure_box_fit
from roadmark.ipt.ground import USUAL_FIELD_OF_VIEW, USUAL_HEIGHT, Mounting
from roadmark.ipt.lens import Lens, calibrate_lens
from roadmark.ipt.vanishing_point import WORKING_SIZE, find_vanishing_point, line_segments
from roadmark.ipt.view import View

log = logging.getLogger(__name__)

_MAX_FRAMES = 60
_MIN_MARKINGS = 30  # with fewer, a fit would hug the few that there are
_PICTURES = 3
_MIN_VIEW_PIXELS = 8


@dataclass(frozen=True)
class Known:
    """What the user knows about the camera. The rest is found or assumed."""

    height: float | None = None
    field_of_view: float | None = None
    pitch: float | None = None
    points: Points | None = None  # four corners of a rectangle on the road, in pixels
    lens: Lens | None = None

    def optics(self) -> tuple[float, float]:
        of_lens = math.degrees(2 * math.atan(0.5 / self.lens.focal[0])) if self.lens else USUAL_FIELD_OF_VIEW
        return self.height or USUAL_HEIGHT, self.field_of_view or of_lens


@dataclass(frozen=True)
class Calibration:
    camera: Camera
    examples: list[tuple[Frame, list[Marking]]] = field(repr=False)
    markings: int = 0
    raw_fit: BoxFit | None = None
    view_fit: BoxFit | None = None

    def text(self) -> str:
        lines = [f"View for {self.camera.name}"]
        if mounting := self.camera.mounting:
            lines.append("  The road vanishes at x {:.3f}, y {:.3f} of the frame".format(*mounting.vanishing_point()))
        if self.raw_fit and self.view_fit:
            lines.append(
                f"  It keeps {self.view_fit.kept:.1%} of {self.markings} markings. A perfect box detector would match "
                f"{self.view_fit.boxable:.1%} in it, and {self.raw_fit.boxable:.1%} in the raw frame"
            )
        return "\n".join(lines)


def calibrate(
    source: PathLike | Dataset,
    *,
    height: float | None = None,
    field_of_view: float | None = None,
    pitch: float | None = None,
    points: Sequence[Sequence[float]] | None = None,
    chessboards: PathLike | None = None,
    corners: tuple[int, int] = (9, 6),
    classes: Sequence[str] | None = None,
    renames: Mapping[str, str] | None = None,
) -> list[Calibration]:
    """Finds a bird's-eye view: one for any camera, and one for each camera and vehicle that annotations name.

    Args:
        source: A labelled dataset, or an image, a video or a folder of them.
        height: Of the camera above the road, in metres.
        field_of_view: Degrees across the frame's width.
        pitch: Degrees below the horizontal. With it, nothing is estimated from the frames.
        points: The corners, in pixels and in any order, of a rectangle on the road. They become the view.
        chessboards: A folder of shots of a chessboard with `corners` inner corners, to undo lens distortion.
        classes: With `renames`, as for `load_dataset`.
    """
    if points is not None and len(points) != 4:
        raise RoadmarkError(f"the road needs four corners, not {len(points)}")
    if pitch is not None and points is not None:
        raise RoadmarkError("give either four points or a pitch, not both")
    lens = None if chessboards is None else _lens_from(existing_folder(chessboards), corners)
    with naming("the four points"):
        known = Known(height, field_of_view, pitch, None if points is None else as_points(points), lens)
    if isinstance(source, Dataset):
        source.require_camera_frames()
        return _calibrate_dataset(source, known)
    if (path := local_path(source)).is_dir() or path.suffix.lower() in YAML_SUFFIXES:
        try:
            return _calibrate_dataset(load_annotation_files(path, classes, renames), known)
        except NoLabelsError:
            pass
    frames = _sample_frames(path)
    with naming(path):
        return [Calibration(_camera_for(frames, [], known), [(frame, []) for frame in even_sample(frames, _PICTURES)])]


def estimate_camera(frames: Sequence[Frame], known: Known | None = None) -> Camera | None:
    """The camera as far as its vanishing point tells, or None if the frames show no road lines."""
    known = known or Known()
    point = find_vanishing_point(parallel_map(lambda frame: line_segments(frame.pixels, known.lens), frames))
    if point is None:
        return None
    mounting = Mounting.from_vanishing_point(point, frames[0].size[0] / frames[0].size[1], *known.optics())
    return Camera.mounted(mounting, known.lens)


def _camera_for(frames: Sequence[Frame], labelled: Sequence[tuple[Marking, Size]], known: Known) -> Camera:
    size, lens = frames[0].size, known.lens
    if lens:
        lens.require_aspect(size)
    if known.pitch is not None:
        mounting = Mounting(known.pitch, 0.0, size[0] / size[1], *known.optics())
        return Camera.mounted(mounting, lens)
    if known.points is not None:
        if np.ptp(known.points, axis=0).min() < _MIN_VIEW_PIXELS or known.points[:, 1].max() > 2 * size[1]:
            raise ValueError(
                f"the four points must be pixels of the {size[0]}x{size[1]} frame, around a stretch of road"
            )
        return _camera_from_points(known.points / size, size[0] / size[1], known)
    estimated = estimate_camera(frames, known)
    if len(labelled) >= _MIN_MARKINGS or (labelled and estimated is None):
        polygons = [marking.polygon / size for marking, size in labelled]
        road = fit_road([lens.undistort(polygon) for polygon in polygons] if lens else polygons)
        return Camera(ordered_corners(road), estimated.mounting if estimated else None, lens)
    if estimated is None:
        raise ValueError(
            "no vanishing point was found. Give frames of a straight road with lines on both sides, "
            "or pass --points or --pitch"
        )
    return estimated


def _camera_from_points(points: Points, aspect: float, known: Known) -> Camera:
    road = ordered_corners(known.lens.undistort(points) if known.lens else points)
    far_left, far_right, near_right, near_left = np.column_stack([road, np.ones(4)])
    x, y, scale = np.cross(np.cross(near_left, far_left), np.cross(near_right, far_right))
    sides_meet_ahead = abs(scale) > 1e-9 and y / scale < min(far_left[1], far_right[1])
    point = np.array([x, y]) / scale if sides_meet_ahead else None
    return Camera(
        road, None if point is None else Mounting.from_vanishing_point(point, aspect, *known.optics()), known.lens
    )


def _calibrate_dataset(dataset: Dataset, known: Known) -> list[Calibration]:
    # Test labels must not shape the view, unless they are all that was given.
    samples = dataset.splits.get(TRAINING_SPLIT) or dataset.samples()
    groups: dict[tuple[str | None, str | None], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.annotation.camera, sample.annotation.vehicle].append(sample)
    with naming(dataset.root):
        results = [_calibrate_samples(samples, known)]
        if len(groups) == 1 or known.points is not None or known.pitch is not None:
            return results
        for (camera, vehicle), group in groups.items():
            if (camera or vehicle) and sum(len(sample.annotation.markings) for sample in group) >= _MIN_MARKINGS:
                result = _calibrate_samples(group, known)
                results.append(replace(result, camera=replace(result.camera, camera=camera, vehicle=vehicle)))
    return results


def _calibrate_samples(samples: list[Sample], known: Known) -> Calibration:
    def read(sample: Sample) -> tuple[Frame, list[Marking]]:
        return sample.read_image(WORKING_SIZE)[1], sample.annotation.markings

    def usable_markings(sample: Sample) -> list[tuple[Marking, Size]]:
        size = sample.annotation.size or sample.read_image((1, 1))[1].size
        return [
            (marking, size)
            for marking in clip_markings(sample.annotation.markings, frame_region(size))[0]
            if not marking.ignored
        ]

    problems: list[str] = []
    examples = list(map_collecting(read, even_sample(samples, _MAX_FRAMES), "Reading", problems))
    if not examples:
        raise RoadmarkError(problems[0])
    labelled = [pair for pairs in map_collecting(usable_markings, samples, "Measuring", []) for pair in pairs]
    camera = _camera_for([frame for frame, _ in examples], labelled, known)
    shown = sorted(examples, key=lambda example: -len(example[1]))[:_PICTURES]
    if not labelled:
        return Calibration(camera, shown)
    fits = (measure_box_fit(view, labelled) for view in (View.band(0, 1, (1, 1)), camera.birds_eye((1, 1))))
    return Calibration(camera, shown, len(labelled), *fits)


def _lens_from(folder: Path, corners: tuple[int, int]) -> Lens:
    if not (shots := [path for path in list_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]):
        raise RoadmarkError(f"{folder}: holds no images")
    lens, used, error = calibrate_lens(shots, corners)
    log.info("Lens fitted to %d of %d shots, with an error of %.2f pixels", used, len(shots), error)
    return lens


def _sample_frames(source: Path) -> list[Frame]:
    if not source.exists():
        raise RoadmarkError(f"{source}: no such file or folder")
    media = without_own_results(p for p in list_files(source) if p.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES)
    if not (paths := even_sample(media if source.is_dir() else [source], _MAX_FRAMES)):
        raise RoadmarkError(f"{source}: holds no images or videos")

    def read(path: Path) -> list[Frame]:
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            return [read_frame(path, WORKING_SIZE)]
        from roadmark.io.video.reading import Video

        return [frame.read(WORKING_SIZE) for frame in Video(path).sample(max(1, _MAX_FRAMES // len(paths)))]

    problems: list[str] = []
    frames = [frame for frames in map_collecting(read, paths, "Reading", problems) for frame in frames]
    if not frames:
        raise RoadmarkError(problems[0])
    for problem in problems:
        log.warning("Left out: %s", problem)
    return frames
