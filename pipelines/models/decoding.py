"""What inference needs from any architecture, and the table of them. It needs no TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import msgspec

from roadmark.core.markings import Marking, Pixels, Size
from roadmark.runtime.interface import Runtime, Signature

# By how a model's stored name begins. Each is imported only when a model needs it.
ARCHITECTURES = {
    "paint_net": "paint_net.decoder:PaintDecoder",
    "ssd": "ssd.decoder:SsdDecoder",
    "faster_rcnn": "boxes.decoder:BoxDecoder",
    "mask_rcnn": "boxes.decoder:BoxDecoder",
    "api_saved_model": "boxes.decoder:ApiDecoder",
}


@dataclass(frozen=True)
class Decoder(ABC):
    """Runs an architecture's networks and makes markings of their outputs.

    A subclass is a frozen dataclass of its settings, which checkpoints and exports store. A default is what a file
    without that setting means, so it never changes: the architecture's builder gives new models other values.
    """

    fits_band_to_frame: ClassVar[bool] = False  # even if its band is the whole frame

    @abstractmethod
    def signatures(self, class_count: int, size: Size | None) -> list[Signature]:
        """Its networks. Each is exported from the model's method of that name."""

    @abstractmethod
    def __call__(
        self, runtime: Runtime, image: Pixels, classes: Sequence[str], threshold: float, outlines: bool = False
    ) -> list[Marking]:
        """The markings in an image of the view, in its pixels, best first."""

    def retuned(self, configured: Self) -> Self:
        """A trained model's decoder, with those settings of a later config that its weights do not depend on."""
        return configured


def predict_signature(size: Size | None, outputs: Mapping[str, int]) -> Signature:
    """The network that sees the whole view. It may skip work on detections that score below `min_score`."""
    return Signature("predict", "image", size, outputs, batch=1, hints=("min_score",))


def decoder_for(architecture: str, settings: Mapping[str, Any]) -> Decoder:
    for start, decoder in ARCHITECTURES.items():
        if architecture.startswith(start):
            return msgspec.convert(settings, resolve_name(f"{__package__}.{decoder}"))
    raise ValueError(f"the architecture {architecture!r} is unknown; a newer roadmark may have it")
