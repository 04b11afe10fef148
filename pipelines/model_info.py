"""Everything but the weights that is needed to run a model. Checkpoints and exports both carry it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from roadmark.core.errors import RoadmarkError, check_version
from roadmark.core.markings import Marking, Pixels, Size
from roadmark.ipt.view import View
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder
from roadmark.pipelines.models.paint_net.layout import ClassLayers

FORMAT_VERSION = 1

Network = Callable[[Pixels], dict[str, Pixels]]  # from one image of the view to its outputs


@dataclass(frozen=True, eq=False)
class ModelInfo:
    architecture: str
    classes: tuple[str, ...]
    view: View
    decoding: dict[str, Any]  # the settings of the architecture's decoder
    threshold: float = 0.5

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "architecture": self.architecture,
            "classes": list(self.classes),
            "view": self.view.to_json(),
            "decoding": self.decoding,
            "threshold": self.threshold,
        }

    @classmethod
    def from_json(cls, document: Any, source: object) -> "ModelInfo":
        try:
            check_version(source, document.get("format_version"), FORMAT_VERSION)
            view, threshold = View.from_json(document["view"]), float(document["threshold"])
            return cls(document["architecture"], tuple(document["classes"]), view, document["decoding"], threshold)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise RoadmarkError(f"{source}: the model's description is damaged ({error!r})") from error

    def decode(self, outputs: dict[str, Pixels], frame_size: Size, threshold: float) -> list[Marking]:
        """One image's network outputs as markings in frame pixels, best first."""
        layers = ClassLayers(self.classes, tuple(self.decoding["area_classes"]))
        markings = PaintDecoder(layers, self.decoding["area_gap"])(outputs, threshold)
        return [
            Marking(marking.label, self.view.unwarp_points(marking.polygon, frame_size), marking.score)
            for marking in sorted(markings, key=lambda marking: -(marking.score or 0))
        ]
