"""The grids and mask layers that the network, its targets and its decoder agree on."""

from dataclasses import dataclass

from roadmark.core.markings import PATTERNS, Marking

PAINT_STRIDE = 2
CLASS_STRIDE = 8
CROP_SIDE = 64
# Masks of their own, so that an arrow can lie inside a junction box, and a stop line can touch a crossing.
SYMBOLS, AREAS, BARS, LINES = range(4)


@dataclass(frozen=True)
class ClassLayers:
    classes: tuple[str, ...]
    area_classes: tuple[str, ...]
    bar_classes: tuple[str, ...] = ()  # lines across the road
    all_paint: bool = False  # without it there are only symbols and areas

    @property
    def count(self) -> int:
        return 4 if self.all_paint else 2

    @property
    def channels(self) -> int:
        """Of the class map. A lane line's pattern stands for its class there."""
        return len(self.classes) + len(PATTERNS) * self.all_paint

    def layer_of(self, label: str) -> int:
        return AREAS if label in self.area_classes else BARS if label in self.bar_classes else SYMBOLS

    def channel_of(self, marking: Marking) -> int | None:
        if not marking.is_line:
            return self.classes.index(marking.label)
        pattern = marking.attributes.get("pattern")
        return len(self.classes) + PATTERNS.index(pattern) if pattern in PATTERNS else None

    def indices_in(self, layer: int) -> list[int]:
        if layer == LINES:
            return list(range(len(self.classes), self.channels))
        return [index for index, label in enumerate(self.classes) if self.layer_of(label) == layer]
