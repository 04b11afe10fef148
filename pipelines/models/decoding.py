"""What inference needs from any architecture, and the table of them. It needs no TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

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


class Wanted(NamedTuple):
    """What a user may ask for beyond a model's usual result."""

    outlines: bool = False  # and not their convex hulls
    all_paint: bool = False


USUAL = Wanted()


class Abilities(NamedTuple):
    """What a model can do beyond finding its data's classes."""

    horizon: bool = False  # it has the network of `horizon/`
    wear: bool = False
    lane_lines: bool = False
    further_classes: tuple[str, ...] = ()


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
        self, runtime: Runtime, image: Pixels, classes: Sequence[str], threshold: float, wanted: Wanted = USUAL
    ) -> list[Marking]:
        """The markings in an image of the view, in its pixels, best first."""

    @property
    def abilities(self) -> Abilities:
        return Abilities()

    def for_data(self, has_lines: bool, is_raw: bool) -> Self:
        """Without what a new model cannot learn, as its data has no lane lines or is in bird's-eye view."""
        return self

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
