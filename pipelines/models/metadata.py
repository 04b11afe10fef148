"""Everything but the weights that is needed to run a model. Checkpoints and exports both carry it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import msgspec

from roadmark.core.markings import Size
from roadmark.core.taxonomy import BEYOND_CEYMO, Taxonomy
from roadmark.ipt.camera import Camera, Leeway
from roadmark.ipt.view import BIRDS_EYE_SIZE, View
from roadmark.pipelines.models.decoding import Decoder, decoder_for
from roadmark.pipelines.models.horizon.outlook import LEEWAY
from roadmark.runtime.interface import Signature
from roadmark.runtime.metadata import Metadata, Share


@dataclass(frozen=True, eq=False)
class ModelInfo(Metadata):
    format_version, kind = 2, "detector"

    architecture: str
    taxonomy: Taxonomy
    view: View  # from a raw frame, or from a bird's-eye image, to the network's input
    decoder: Decoder
    size_range: Size | None = None  # the input keeps the band's proportions within this short and long side
    birds_eye: tuple[Camera, ...] = ()  # the views that it was trained in; empty for raw frames
    raw_camera: Camera | None = None  # the camera of its raw training frames, as far as it could be estimated
    threshold: float = 0.5
    resizes_itself: bool = False  # as the API's SavedModels do

    @property
    def classes(self) -> tuple[str, ...]:
        return self.taxonomy.names

    @property
    def whole_taxonomy(self) -> Taxonomy:
        """With the further kinds of paint, which it learned from drawings."""
        further = (BEYOND_CEYMO[name] for name in self.decoder.abilities.further_classes)
        return Taxonomy((*self.taxonomy, *further))

    @property
    def decoding(self) -> dict[str, Any]:
        """The decoder's settings."""
        return asdict(self.decoder)

    @property
    def signatures(self) -> list[Signature]:
        return self.decoder.signatures(len(self.taxonomy), None if self.size_range else self.view.size)

    @property
    def band(self) -> tuple[float, float]:
        """The top and the bottom of what it sees of an image, as shares of the height."""
        top, bottom = self.view.footprint[[0, 2], 1].round(6).tolist()
        return top, bottom

    @property
    def fits_band_to_frame(self) -> bool:
        """Whether to move its band where no camera is described."""
        return self.decoder.fits_band_to_frame or self.band != (0, 1)

    def input_view(self, image_size: Size) -> View:
        """From an image like those in the model's records to the network's input."""
        if self.resizes_itself:
            return replace(self.view, size=image_size)
        if self.size_range is None:
            return self.view
        top, bottom = self.band
        width, height = seen = image_size[0], image_size[1] * (bottom - top)
        scale = min(self.size_range[0] / min(seen), self.size_range[1] / max(seen))
        return replace(self.view, size=(round(width * scale), round(height * scale)))

    def frame_view(self, frame_size: Size, camera: Camera | None) -> View:
        """From a frame of `camera` to the network's input. Only a model of raw frames can do without one."""
        view = self.input_view(BIRDS_EYE_SIZE if self.birds_eye else frame_size)
        if camera is None:
            return view
        if camera.lens:
            camera.lens.require_aspect(frame_size)
        if camera in self.birds_eye:
            return camera.birds_eye(view.size)
        if self.birds_eye:
            return camera.birds_eye_like(self.birds_eye[0], view.size)
        return camera.road_window(view, self.raw_camera, LEEWAY if self.decoder.abilities.horizon else Leeway())

    def retuned(self, configured: Self) -> Self:
        """A trained model, with the settings that a later config may change."""
        return replace(self, decoder=self.decoder.retuned(configured.decoder))

    def _to_fields(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "classes": list(self.classes),
            "threshold": self.threshold,
            "view": self.view.to_json(),
            "size_range": self.size_range,
            "birds_eye": [asdict(camera) for camera in self.birds_eye],
            "raw_camera": self.raw_camera and asdict(self.raw_camera),
            "decoding": self.decoding,
            "taxonomy": self.taxonomy.to_json(),
        }

    @classmethod
    def _from_fields(cls, document: dict[str, Any]) -> Self:
        raw_camera = document.get("raw_camera")
        return cls(
            document["architecture"],
            _stored_taxonomy(document),
            View.from_json(document["view"]),
            decoder_for(document["architecture"], document["decoding"]),
            msgspec.convert(document.get("size_range"), Size | None),
            tuple(map(Camera.from_json, document.get("birds_eye", []))),
            Camera.from_json(raw_camera) if raw_camera else None,
            msgspec.convert(document["threshold"], Share),
        )


def _stored_taxonomy(document: dict[str, Any]) -> Taxonomy:
    if "taxonomy" not in document:  # 0.1.0 kept only names, and among the decoder's settings which are areas
        return with_areas(Taxonomy.from_json(document["classes"]), document["decoding"].get("area_classes", ()))
    if list((taxonomy := Taxonomy.from_json(document["taxonomy"])).names) != document["classes"]:
        raise ValueError("its classes and its taxonomy have different names")
    return taxonomy


def with_areas(taxonomy: Taxonomy, labels: Iterable[str]) -> Taxonomy:
    for label in labels:
        taxonomy = taxonomy.changed(label, kind="area")
    return taxonomy
