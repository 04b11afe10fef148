"""From the horizon network's outputs to the band of a frame that holds its road. It needs no TensorFlow."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Size
from roadmark.ipt.camera import Leeway
from roadmark.ipt.view import View
from roadmark.runtime.interface import Runtime, Signature

THUMBNAIL_SIZE = (96, 128)
ROWS = 64  # the steps in which a frame's height is measured
BLINDING_SCENARIOS = ("night", "rain", "dazzle light")  # by CeyMo's names
SIGNATURE = Signature("look", "thumbnails", THUMBNAIL_SIZE, {"rows": 2, "blinded": 3}, "{}.horizon.tflite")
LEEWAY = Leeway(above_road=1.17, most_stretch=2.6)  # where a camera file gives the horizon instead

DOUBT = 0.2  # the chance, as the network sees it, that the road goes on beyond the band
FEWEST_ROWS = 10
_DAYLIGHT = 100  # levels of grey above the horizon. No night in CeyMo has 40
FLATTEST = 0.5  # a view's pixels to the frame's, down against across


@dataclass(frozen=True)
class Outlook:
    top: int  # of the band, in `ROWS`
    bottom: int
    is_blinded: bool  # by night, rain or glare, in which wear cannot be told

    @classmethod
    def of(cls, frame: Pixels, runtime: Runtime) -> "Outlook":
        width, height = THUMBNAIL_SIZE
        thumbnail = cv2.resize(cv2.resize(frame, (2 * width, 2 * height)), THUMBNAIL_SIZE)
        outputs = runtime.run(SIGNATURE.name, thumbnail)
        begins, ends = np.exp(outputs["rows"] - outputs["rows"].max(axis=0)).cumsum(axis=0).T
        bottom = max(FEWEST_ROWS, min(ROWS, int(ends.searchsorted((1 - DOUBT) * ends[-1])) + 1))
        top = max(0, min(bottom - FEWEST_ROWS, int(begins.searchsorted(DOUBT * begins[-1])) - 1))
        night, *others = outputs["blinded"] > 0
        # A cloudless sky over open land is as featureless as the night's, but bright.
        is_dark = night and thumbnail[: max(1, top * height // ROWS)].mean() < _DAYLIGHT
        return cls(top, bottom, bool(is_dark or any(others)))

    @property
    def lowest_row(self) -> float:
        """As a share of the frame."""
        return self.bottom / ROWS

    def band(self, frame_size: Size, size: Size) -> View:
        return _band(self.top, self.bottom, frame_size, size)


@lru_cache(maxsize=256)
def _band(top: int, bottom: int, frame_size: Size, size: Size) -> View:
    """On whole pixels of the frame, so that the warp is a plain resize. A frame in portrait gets bars at its sides."""
    first, last = (round(row * frame_size[1] / ROWS) / frame_size[1] for row in (top, bottom))
    band = View.band(first, max(last, first + 1 / frame_size[1]), size)
    flatness = size[1] / size[0] * frame_size[0] / (np.ptp(band.footprint[:, 1]) * frame_size[1])
    share = np.clip(flatness / FLATTEST, 0.5, 1)
    return band.then(np.array([[share, 0, (1 - share) / 2], [0, 1, 0], [0, 0, 1]]))
