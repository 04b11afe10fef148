"""The grids and mask layers that the network, its targets and its decoder agree on."""

from dataclasses import dataclass

PAINT_STRIDE = 2
CLASS_STRIDE = 8
CROP_SIDE = 64
SYMBOLS, AREAS = LAYERS = (0, 1)  # two masks, so that an arrow can lie inside a junction box


@dataclass(frozen=True)
class ClassLayers:
    classes: tuple[str, ...]
    area_classes: tuple[str, ...]

    def layer_of(self, label: str) -> int:
        return AREAS if label in self.area_classes else SYMBOLS

    def indices_in(self, layer: int) -> list[int]:
        return [index for index, label in enumerate(self.classes) if self.layer_of(label) == layer]
