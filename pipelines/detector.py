"""The inference layer."""

from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.files import PathLike, local_path, read_json
from roadmark.core.images import Frame, read_frame, size_of
from roadmark.core.markings import Marking, Pixels
from roadmark.nets.litert import LiteRtModel
from roadmark.pipelines import export_layout as layout
from roadmark.pipelines.model_info import ModelInfo, Network


class Detector:
    """Finds markings in frames of any size. Several threads may share one."""

    def __init__(self, network: Network, info: ModelInfo, threshold: float | None = None) -> None:
        self._network = network
        self.info = info
        self.threshold = info.threshold if threshold is None else threshold

    @classmethod
    def load(cls, model: PathLike | None = None, *, threshold: float | None = None) -> "Detector":
        """Loads the bundled model, or an export.

        Args:
            model: An export folder, whose fastest form is used, or its `saved_model` or a `.tflite` in it.
            threshold: The lowest score to keep. By default, the one chosen on validation data.
        """
        path = _model_file(layout.BUNDLED_MODEL if model in (None, "bundled") else local_path(str(model)))
        described = [path / layout.SAVED_MODEL_METADATA] if path.is_dir() else []
        metadata = next(filter(Path.is_file, [path.parent / layout.METADATA, *described]), None)
        if metadata is None:
            raise RoadmarkError(f"{path}: its {layout.METADATA} is missing; keep the files of an export together")
        info = ModelInfo.from_json(read_json(metadata), metadata)
        if path.is_file():
            return cls(LiteRtModel.read(path), info, threshold)
        from roadmark.pipelines.saved_models import SavedModelNetwork

        return cls(SavedModelNetwork(path), info, threshold)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    def detect(self, image: Pixels) -> list[Marking]:
        """The markings in an RGB image (uint8, height x width x 3), in its pixels, best first."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise RoadmarkError(
                f"an image must be uint8 RGB of shape (height, width, 3), not {image.dtype} of shape {image.shape}"
            )
        return self.detect_frame(Frame(image, size_of(image)))

    def detect_file(self, path: PathLike) -> list[Marking]:
        """The markings in an image file. Faster than `detect(read_image(path))`: it decodes only what it needs."""
        return self.detect_frame(self.read_frame(local_path(path)))

    def read_frame(self, path: Path) -> Frame:
        return read_frame(path, self.info.view.frame_size_needed)

    def detect_frame(self, frame: Frame) -> list[Marking]:
        outputs = self._network(self.info.view.warp_image(frame.pixels))
        return self.info.decode(outputs, frame.size, self.threshold)


def _model_file(path: Path) -> Path:
    """A LiteRT file or a SavedModel folder."""
    if (path.is_file() and path.suffix == ".tflite") or (path / "saved_model.pb").is_file():
        return path
    for name in (layout.INT8_MODEL, layout.FLOAT_MODEL, layout.SAVED_MODEL):
        if (path / name).exists():
            return path / name
    if not path.exists():
        raise RoadmarkError(f"{path}: no such file or folder")
    raise RoadmarkError(f"{path}: not an exported model; `roadmark export` makes one from a checkpoint")
