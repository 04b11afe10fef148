"""Runs a trained model on luminance frames, without TensorFlow."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import naming
from roadmark.core.markings import Size
from roadmark.io.files import PathLike
from roadmark.io.images import size_of
from roadmark.retroreflection.calibration import Fit
from roadmark.retroreflection.io.luminance import as_luminance
from roadmark.retroreflection.measurement import Mask, Reading, main_pieces, measure
from roadmark.retroreflection.models.metadata import GATE, LINE_NET, UNET, ModelInfo, find_model, log_contrast, resized
from roadmark.retroreflection.scene import SCENE_KINDS, Plane, Status, crop_around, rows_of
from roadmark.runtime.litert import LiteRtRuntime

log = logging.getLogger(__name__)

_MANY_NON_FINITE = 0.005  # of the crop; enough to be why a network saw no line or no plate


@dataclass(frozen=True)
class Segmentation:
    """What the networks make of a frame. The masks have the frame's size."""

    status: Status
    usable: float  # the probability
    crop: slice
    plate: Mask
    line: Mask


class Estimator:
    """Reads the ratio of line to plate from frames of any size. Several threads may share one."""

    def __init__(self, folder: Path, info: ModelInfo, fit: Fit | None = None, saturation: float | None = None) -> None:
        self.info, self.fit, self._saturation = info, fit, saturation
        self._runtime = LiteRtRuntime(folder, info.signatures)

    @classmethod
    def load(cls, model: PathLike, *, fit: Fit | None = None, saturation: float | None = None) -> "Estimator":
        """Loads a folder that `retro train` wrote.

        Args:
            fit: From `read_fit`, to give RL as well.
            saturation: The value at which the camera clips. A pile of pixels at the highest value is found without it.
        """
        folder, info = find_model(model)
        if not info.training.get("frames"):
            log.warning("These weights have seen only simulated rigs. Fine-tune them before you rely on a reading")
        return cls(folder, info, fit, saturation)

    def estimate(self, luminance: NDArray[np.generic]) -> Reading:
        with naming("the frame"):
            frame = as_luminance(np.asarray(luminance))
        return self.read(frame, self.segment(frame))

    def segment(self, luminance: Plane, crop: slice | None = None) -> Segmentation:
        """The paper's U-Net runs on the gate's crop of usable frames, or on a `crop` that is given."""
        contrast, size = log_contrast(resized(luminance, self.info.frame_size)), size_of(luminance)
        if self.info.backbone == LINE_NET:
            return self._segment_at_once(contrast, size)
        return self._gate_then_segment(contrast, size, crop)

    def read(self, luminance: Plane, found: Segmentation) -> Reading:
        reading = Reading(found.status)
        if found.status == Status.OK:
            reading = measure(luminance, found.plate, found.line, found.crop, self._saturation)
        if reading.ratio is None:
            blinded = 1 - np.isfinite(luminance[found.crop]).mean() > _MANY_NON_FINITE
            return Reading(Status.NON_FINITE) if blinded else reading
        return replace(reading, rl=self.fit.rl(reading.ratio)) if self.fit else reading

    def _segment_at_once(self, contrast: Plane, size: Size) -> Segmentation:
        outputs = self._runtime.run(LINE_NET, contrast[..., None])
        chances, masks = outputs["kind"], outputs["masks"]
        status = Status.OK if chances[0] >= self.info.threshold else SCENE_KINDS[1 + int(chances[1:].argmax())]
        plate, line = _enlarged(masks, size)
        pieces = main_pieces(masks[..., 0] > 0.5)
        rows = rows_of(pieces[0]) if pieces else slice(0, len(masks))
        crop = crop_around((rows.start + rows.stop) / 2 * size[1] / len(masks), size[1])
        return Segmentation(status, float(chances[0]), crop, plate, line)

    def _gate_then_segment(self, contrast: Plane, size: Size, given: slice | None) -> Segmentation:
        gate = self._runtime.run(GATE, resized(contrast, self.info.gate_size)[..., None])
        usable, half = float(gate["usable"][0]), crop_around(0, size[1]).stop / 2
        crop = crop_around(float(np.nan_to_num(gate["top"][0])) * size[1] + half, size[1])
        status = Status.OK if usable >= self.info.threshold else Status.UNUSABLE
        plate, line = np.zeros((2, size[1], size[0]), bool)
        if given or status == Status.OK:
            rows = crop_around((given.start + given.stop) / 2, size[1]) if given else crop
            small = crop_around((rows.start + half) * len(contrast) / size[1], len(contrast))
            masks = self._runtime.run(UNET, contrast[small, :, None])["masks"]
            rows = crop_around((small.start + small.stop) / 2 * size[1] / len(contrast), size[1])
            plate[rows], line[rows] = _enlarged(masks, (size[0], rows.stop - rows.start))
        return Segmentation(status, usable, crop, plate, line)


def _enlarged(masks: Plane, size: Size) -> tuple[Mask, Mask]:
    """The networks give the share of each cell that is covered, so edges fall between cells where they should."""
    plate, line = (cv2.resize(np.ascontiguousarray(masks[..., channel]), size) > 0.5 for channel in range(2))
    return plate, line
