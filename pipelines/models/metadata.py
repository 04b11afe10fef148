"""Everything but the weights that is needed to run a model. Checkpoints and exports both carry it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from roadmark.core.errors import RoadmarkError, check_version
from roadmark.core.markings import Marking, Pixels, Size
from roadmark.io.images import size_of
from roadmark.ipt.camera import Camera
from roadmark.ipt.view import BIRDS_EYE_SIZE, View
from roadmark.pipelines.models.boxes.decoder import decode_detections
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder, Verify
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.ssd.decoder import SsdDecoder

FORMAT_VERSION = 1
API_SAVED_MODEL = "api_saved_model"  # the architecture of anything that the original API exported


@dataclass(frozen=True)
class Network:
    predict: Callable[[Pixels, float], dict[str, Pixels]]  # from an image of the view and a threshold to outputs
    verify: Verify | None = None


@dataclass(frozen=True, eq=False)
class ModelInfo:
    architecture: str
    classes: tuple[str, ...]
    view: View  # from a raw frame, or from a bird's-eye image, to the network's input
    decoding: dict[str, Any]  # the settings of the architecture's decoder
    size_range: Size | None = None  # the input keeps the image's proportions within this short and long side
    birds_eye: tuple[Camera, ...] = ()  # the views that it was trained in; empty for raw frames
    raw_camera: Camera | None = None  # the camera of its raw training frames, as far as it could be estimated
    threshold: float = 0.5

    def input_view(self, image_size: Size) -> View:
        """From an image like those in the model's records to the network's input."""
        if self.architecture == API_SAVED_MODEL:  # it resizes by itself
            return replace(self.view, size=image_size)
        if self.size_range is None:
            return self.view
        scale = min(self.size_range[0] / min(image_size), self.size_range[1] / max(image_size))
        return replace(self.view, size=(round(image_size[0] * scale), round(image_size[1] * scale)))

    def frame_view(self, frame_size: Size, camera: Camera | None) -> View:
        """From a frame of `camera` to the network's input. Only a model of raw frames can do without one."""
        view = self.input_view(BIRDS_EYE_SIZE if self.birds_eye else frame_size)
        if camera is None:
            return view
        if camera.lens:
            camera.lens.require_aspect(frame_size)
        if camera in self.birds_eye:
            return camera.birds_eye(view.size)
        if (trained_with := self.birds_eye[0] if self.birds_eye else self.raw_camera) is None:
            raise ValueError("this model does not know its training camera; export it again with --data")
        if self.birds_eye:
            view = trained_with.birds_eye(view.size)
        return View(view.frame_to_view @ camera.frame_to_frame_of(trained_with), view.size, camera.lens)

    @property
    def has_verifier(self) -> bool:
        return bool(self.decoding.get("verifier"))

    def detect(self, network: Network, image: Pixels, threshold: float, outlines: bool = False) -> list[Marking]:
        """The markings in an image of the view, in its pixels, best first."""
        outputs, size = network.predict(image, threshold), size_of(image)
        if self.architecture == "paint_net":
            markings = self._paint_decoder(network.verify)(image, outputs, threshold)
            return sorted(markings, key=lambda marking: -(marking.score or 0))
        if self.architecture.startswith("ssd"):
            outputs = SsdDecoder.from_json(self.decoding)(outputs, size, threshold)
        return decode_detections(outputs, self.classes, size, threshold, outlines)

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "architecture": self.architecture,
            "classes": list(self.classes),
            "threshold": self.threshold,
            "view": self.view.to_json(),
            "size_range": self.size_range,
            "birds_eye": [asdict(camera) for camera in self.birds_eye],
            "raw_camera": self.raw_camera and asdict(self.raw_camera),
            "decoding": self.decoding,
        }

    @classmethod
    def from_json(cls, document: Any, source: object) -> "ModelInfo":
        try:
            check_version(source, document.get("format_version"), FORMAT_VERSION)
            size_range, raw_camera = document.get("size_range"), document.get("raw_camera")
            info = cls(
                str(document["architecture"]),
                tuple(map(str, document["classes"])),
                View.from_json(document["view"]),
                dict(document["decoding"]),
                (int(size_range[0]), int(size_range[1])) if size_range else None,
                tuple(map(Camera.from_json, document.get("birds_eye", []))),
                raw_camera and Camera.from_json(raw_camera),
                float(document["threshold"]),
            )
            if info.architecture == "paint_net" and (info._paint_decoder(None).area_gap > 1 or size_range):
                raise ValueError("its settings are not paint_net's")
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise RoadmarkError(f"{source}: the model's description is damaged ({error!r})") from error
        return info

    def _paint_decoder(self, verify: Verify | None) -> PaintDecoder:
        layers = ClassLayers(self.classes, tuple(self.decoding["area_classes"]))
        return PaintDecoder(layers, max(0.0, float(self.decoding["area_gap"])), verify)
