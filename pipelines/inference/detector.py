"""The one path from a frame to its markings, which detection, validation and the check of an export all take."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.markings import Marking, Pixels, Size
from roadmark.core.polylines import with_sides
from roadmark.core.taxonomy import BEYOND_CEYMO, Taxonomy
from roadmark.io.files import PathLike, local_path
from roadmark.io.images import Frame, read_frame, size_of
from roadmark.ipt.camera import Camera, choose_camera, named_camera, read_cameras
from roadmark.ipt.view import View
from roadmark.pipelines.inference import export_layout as layout
from roadmark.pipelines.inference.framing import detect_around_band
from roadmark.pipelines.models.decoding import USUAL, Wanted, decoder_for
from roadmark.pipelines.models.horizon.outlook import Outlook
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.runtime.interface import Runtime
from roadmark.runtime.litert import LiteRtRuntime

log = logging.getLogger(__name__)


class Detector:
    """Finds markings in frames of any size. Several threads may share one."""

    def __init__(
        self,
        runtime: Runtime,
        info: ModelInfo,
        cameras: Sequence[Camera] = (),
        wanted: Wanted = USUAL,
        identity: str | None = None,
    ) -> None:
        self.info = info
        self.identity = identity or uuid4().hex  # the same for two detectors only if their weights are
        self.cameras = tuple(cameras) or info.birds_eye  # the views that frames may come from
        self._runtime = runtime
        self.wanted = wanted
        self._view = lru_cache(maxsize=64)(info.frame_view)

    @classmethod
    def load(
        cls,
        model: PathLike | None = None,
        *,
        all_paint: bool = False,
        threshold: float | None = None,
        camera: PathLike | None = None,
        camera_id: str | None = None,
        vehicle_id: str | None = None,
        outlines: bool = False,
        label_map: PathLike | None = None,
    ) -> "Detector":
        """Loads the bundled model, an export, or a SavedModel of the original API.

        Args:
            model: An export folder, whose fastest form is used, or its `saved_model` or a `.tflite` in it.
            all_paint: Also give lane lines, the further kinds of paint, and wear.
            threshold: The lowest score to keep. By default, the one chosen on validation data.
            camera: A camera file for the camera in use. By default it is taken to be the training camera.
            camera_id: With `vehicle_id`, picks one view out of several.
            outlines: Return Mask R-CNN's outlines, and not their convex hulls.
            label_map: The classes of a SavedModel of the original API. Exports carry their own.
        """
        path = _model_file(layout.BUNDLED_MODEL if model in (None, "bundled") else local_path(str(model)))
        cameras = read_cameras(camera) if camera is not None else ()
        if metadata := next(
            filter(Path.is_file, [path.parent / layout.METADATA, path / layout.SAVED_MODEL_METADATA]), None
        ):
            if label_map is not None:
                raise RoadmarkError(f"{path}: carries its own classes; --label_map is for models of the original API")
            info = ModelInfo.read(metadata)
        elif path.is_file():
            raise RoadmarkError(f"{path}: its {layout.METADATA} is missing; keep the files of an export together")
        else:
            info = _describe_api_export(path, label_map, cameras)
        if camera_id is not None or vehicle_id is not None:
            with naming(camera or path):
                cameras = (named_camera(cameras or info.birds_eye, camera_id, vehicle_id),)
        info = info if threshold is None else replace(info, threshold=threshold)
        status = (path if path.is_file() else path / "saved_model.pb").stat()
        if all_paint and (lacking := _lacking(info)):
            log.warning("%s: this model gives %s; see `detect --all` in the manual", path, "; ".join(lacking))
        identity = f"{path.resolve()} {status.st_mtime_ns} {status.st_size}"
        return cls(open_runtime(path, info), info, cameras, Wanted(outlines, all_paint), identity)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.taxonomy.names

    @property
    def taxonomy(self) -> Taxonomy:
        return self.info.whole_taxonomy if self.wanted.all_paint else self.info.taxonomy

    def detect(self, image: Pixels) -> list[Marking]:
        """The markings in an RGB image (uint8, height x width x 3), in its pixels, best first."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise RoadmarkError(
                f"an image must be uint8 RGB of shape (height, width, 3), not {image.dtype} of shape {image.shape}"
            )
        with naming("the image"):
            return self.detect_frame(Frame(image, size_of(image)), self.camera_for())

    def detect_file(self, path: PathLike) -> list[Marking]:
        """The markings in an image file. It decodes only what it needs, which beats `detect(read_image(path))`."""
        with naming(path):
            camera = self.camera_for()
            return self.detect_frame(self.read_frame(local_path(path), camera), camera)

    def camera_for(self, camera_id: str | None = None, vehicle_id: str | None = None) -> Camera | None:
        return choose_camera(self.cameras, camera_id, vehicle_id) if self.cameras else None

    def read_frame(self, path: Path, camera: Camera | None) -> Frame:
        return read_frame(path, self.size_needed(camera))

    def size_needed(self, camera: Camera | None) -> Callable[[Size], Size]:
        """How small a frame may be decoded."""
        return lambda size: self._view(size, camera).frame_size_needed

    def detect_frame(self, frame: Frame, camera: Camera | None) -> list[Marking]:
        return self._detect(frame, camera, self.wanted)[0]

    def look_at(self, frame: Frame, camera: Camera | None) -> tuple[list[Marking], Outlook | None]:
        """All paint, whatever it was loaded for, and what the model makes of the frame as a whole."""
        return self._detect(frame, camera, self.wanted._replace(all_paint=True))

    def detect_warped(self, image: Pixels, wanted: Wanted | None = None) -> list[Marking]:
        """The markings in an image that is already the network's input, in its pixels."""
        return self.info.decoder(self._runtime, image, self.info.classes, self.info.threshold, wanted or self.wanted)

    def _detect(self, frame: Frame, camera: Camera | None, wanted: Wanted) -> tuple[list[Marking], Outlook | None]:
        def detect_in(frame: Frame, view: View) -> list[Marking]:
            return view.unwarp_markings(self.detect_warped(view.warp_image(frame.pixels), wanted), frame.size)

        view, outlook = self._view(frame.size, camera), None
        if self.info.decoder.abilities.horizon and (camera is None or wanted.all_paint):
            outlook = Outlook.of(frame.pixels, self._runtime)
            view = view if camera else outlook.band(size_of(frame.pixels), view.size)
        if camera is None and outlook is None and self.info.decoder.fits_band_to_frame:
            markings = detect_around_band(frame, view, detect_in, self.info.threshold)
        else:
            markings = detect_in(frame, view)
        if wanted.all_paint:
            is_blinded = outlook is not None and outlook.is_blinded
            markings = with_sides([marking.with_wear(None if is_blinded else marking.wear) for marking in markings])
        return markings, outlook


def _lacking(info: ModelInfo) -> list[str]:
    abilities = info.decoder.abilities
    if not abilities.wear:
        return ["no lane lines, no further kinds of paint and no wear, as only a paint_net with all_paint learns them"]
    lacking = {
        "no lane lines, as its data had none": abilities.lane_lines,
        "no further kinds of paint": abilities.further_classes
        or all(each.name in info.taxonomy for each in BEYOND_CEYMO),
    }
    return [what for what, has in lacking.items() if not has]


def open_runtime(path: Path, info: ModelInfo) -> Runtime:
    """For a LiteRT file or a SavedModel folder."""
    if path.is_file():
        return LiteRtRuntime(path.parent, info.signatures, path.stem)
    from roadmark.runtime.graphs import GraphRuntime

    return GraphRuntime.load(path, info.signatures)


def _model_file(path: Path) -> Path:
    if (path.is_file() and path.suffix == ".tflite") or (path / "saved_model.pb").is_file():
        return path
    for name in (layout.INT8_MODEL, layout.FLOAT_MODEL, layout.SAVED_MODEL):
        if (path / name).exists():
            return path / name
    if not path.exists() and not Path(f"{path}.index").exists():
        raise RoadmarkError(f"{path}: no such file or folder")
    if path.suffix == ".pb":
        raise RoadmarkError(f"{path}: a lone graph is not read; name the {layout.SAVED_MODEL} folder of its export")
    raise RoadmarkError(f"{path}: not an exported model; `roadmark export` makes one from a checkpoint")


def _describe_api_export(path: Path, label_map: PathLike | None, cameras: tuple[Camera, ...]) -> ModelInfo:
    from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, classes_by_id, read_label_map

    beside = path.parent / LABEL_MAP_FILE
    label_map = label_map or (beside if beside.exists() else None)
    if label_map is None:
        log.warning("%s: has no class names, so markings are labelled with ids; pass --label_map", path)
    if cameras:
        log.info("%s: records no view, so it is taken to be trained on this camera's bird's-eye view", path)
    classes = classes_by_id(read_label_map(label_map)) if label_map else ()
    name, whole = "api_saved_model", View.band(0, 1, (1, 1))
    return ModelInfo(
        name, Taxonomy.declared(classes), whole, decoder_for(name, {}), birds_eye=cameras, resizes_itself=True
    )
