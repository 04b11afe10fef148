"""What a model folder holds, and what its networks take."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import cv2
import msgspec
import numpy as np

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Size
from roadmark.io.files import PathLike, existing_folder
from roadmark.nets.backbones import CLASSIFIERS
from roadmark.retroreflection.scene import CROP_SHARE, SCENE_KINDS, Plane
from roadmark.runtime.interface import Signature
from roadmark.runtime.metadata import Metadata, Share

METADATA, WEIGHTS, SAVED_MODEL = "model.json", "weights.safetensors", "saved_model"
PRETRAINED = Path(__file__).parents[1] / "pretrained"

LINE_NET, GATE, UNET = "line_net", "gate", "unet"  # the networks
PAPER_BACKBONES = tuple(CLASSIFIERS)
BACKBONES = (LINE_NET, *PAPER_BACKBONES)
PRESETS = ("quick", "paper")

_CONTRAST_LIMIT = 4.5  # ninety times darker or brighter than the median


@dataclass(frozen=True)
class ModelInfo(Metadata):
    format_version, kind = 1, "retroreflection model"

    backbone: str
    preset: str
    frame_size: Size  # frames of any size are brought to this one
    gate_size: Size
    threshold: Share  # the probability of being usable that a frame needs
    training: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def new(cls, backbone: str, preset: str) -> "ModelInfo":
        if backbone not in BACKBONES or preset not in PRESETS:
            raise RoadmarkError(f"the backbones are {', '.join(BACKBONES)}, and the presets {' and '.join(PRESETS)}")
        if backbone == LINE_NET:
            if preset == "paper":
                raise RoadmarkError(f"the paper's preset is for its backbones: {', '.join(PAPER_BACKBONES)}")
            return cls(backbone, preset, (320, 240), (320, 240), 0.6)
        if preset == "paper":
            return cls(backbone, preset, (640, 480), (640, 480), 0.5)
        return cls(backbone, preset, (320, 240), (160, 120), 0.5)

    @property
    def crop_size(self) -> Size:
        return self.frame_size[0], round(CROP_SHARE * self.frame_size[1])

    @property
    def signatures(self) -> list[Signature]:
        def signature(name: str, size: Size, **outputs: int) -> Signature:
            return Signature(name, "contrast", size, outputs, f"{name}.tflite", channels=1, dtype="float32")

        if self.backbone == LINE_NET:
            return [signature(LINE_NET, self.frame_size, masks=2, kind=len(SCENE_KINDS))]
        return [signature(GATE, self.gate_size, usable=1, top=1), signature(UNET, self.crop_size, masks=2)]

    def _to_fields(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def _from_fields(cls, document: dict[str, Any]) -> Self:
        if (info := msgspec.convert(document, cls)).backbone not in BACKBONES:
            raise ValueError(f"unknown backbone {info.backbone!r}")
        return info


def find_model(model: PathLike) -> tuple[Path, ModelInfo]:
    """A folder that `retro train` finished, or `pretrained`."""
    folder = PRETRAINED if model == "pretrained" else existing_folder(model)
    if not (folder / METADATA).exists():
        raise RoadmarkError(f"{folder}: holds no {METADATA}, so `roadmark retro train` has not finished here")
    return folder, ModelInfo.read(folder / METADATA)


def resized(plane: Plane, size: Size) -> Plane:
    """By area, with non-finite pixels left out. Where nothing else is left, it is 0."""
    small = cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
    if np.isfinite(small).all():
        return small
    finite = np.isfinite(plane)
    return resized(np.where(finite, plane, 0), size) / resized(finite.astype(np.float32), size).clip(1e-6)


def log_contrast(luminance: Plane) -> Plane:
    """The networks' input: the log of luminance over its median, which no change of exposure alters."""
    sample = luminance[::3, ::3]
    lit = sample[sample > 0]
    relative = luminance / (np.median(lit) if len(lit) else np.float32(1))
    return np.log(relative.clip(np.exp(-_CONTRAST_LIMIT), np.exp(_CONTRAST_LIMIT)), dtype=np.float32)
