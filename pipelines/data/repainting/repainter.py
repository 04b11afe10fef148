"""The `random_repaint` augmentation."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, group_objects
from roadmark.core.taxonomy import DASHED_LINE, MANHOLE, OTHER_WORD, Taxonomy
from roadmark.ipt.view import View
from roadmark.pipelines.config.schema.pipeline_pb2 import RandomRepaint
from roadmark.pipelines.data.repainting.drawing import Painter, Shapes
from roadmark.pipelines.data.repainting.lookalikes import safe_lookalikes
from roadmark.pipelines.data.repainting.road import Road, is_clear_symbol
from roadmark.pipelines.data.repainting.stamps import Stamps
from roadmark.tfrecord_tools.reading import Record

_ATTEMPTS = 4


class Repainter:
    def __init__(
        self, options: RandomRepaint, taxonomy: Taxonomy, records: Sequence[Record], mirrored: Mapping[str, str]
    ) -> None:
        self._options = options
        self._stamps = Stamps(records if options.max_pasted else [], mirrored, options.wear_probability)
        self._lookalikes = safe_lookalikes(taxonomy, records) if options.max_dashed_lines else set()
        self._most_lines = options.max_dashed_lines if DASHED_LINE in self._lookalikes else 0
        self._shapes = Shapes(taxonomy, OTHER_WORD in self._lookalikes) if options.max_drawn else Shapes((), False)

    def __call__(self, image: Pixels, markings: list[Marking], view: View, rng: Generator) -> list[Marking]:
        """Changes `image`, which `view` made, in place. Returns its markings, old and new."""
        if all(marking.ignored for marking in markings):
            return markings  # nothing shows where the road is
        options, road = self._options, Road(image, markings)
        is_blanked = rng.random() < options.erase_probability
        lone = [parts[0] for parts in group_objects(markings) if len(parts) == 1]
        kept = [marking for marking in markings if marking.ignored]
        for marking, patch, colour in road.marked:
            if colour is not None and is_clear_symbol(marking.polygon / view.size):
                if is_blanked and marking in lone and road.erase(patch, rng):
                    continue
                if rng.random() < options.wear_probability:
                    road.fade(patch, colour, rng)
            kept.append(marking)
        painter = Painter(road, view, options.wear_probability, rng)
        if not is_blanked or rng.random() < 0.5:
            if (label := self._shapes.crossing_label) and rng.random() < 0.1:
                kept += _up_to(1, lambda: painter.crossing(label))
            kept += _up_to(int(rng.integers(options.max_drawn + 1)), lambda: painter.symbol(self._shapes))
            kept += _up_to(int(rng.integers(options.max_pasted + 1)), lambda: self._stamps.paste(road, view, rng))
        for _ in range(self._most_lines if is_blanked else rng.integers(self._most_lines + 1)):
            painter.dashed_line()
        if self._lookalikes - {DASHED_LINE} and rng.random() < 0.5:
            if MANHOLE in self._lookalikes:
                painter.manhole()
            painter.other_word(self._shapes)
        return kept


def _up_to(wanted: int, attempt: Callable[[], Marking | None]) -> list[Marking]:
    return list(islice(filter(None, (attempt() for _ in range(_ATTEMPTS * wanted))), wanted))
