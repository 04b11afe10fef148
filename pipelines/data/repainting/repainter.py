"""The `random_repaint` augmentation."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from numpy.random import Generator

from roadmark.core.classes import CEYMO
from roadmark.core.markings import Marking, Pixels, group_objects
from roadmark.ipt.view import View
from roadmark.pipelines.config.schema.pipeline_pb2 import RandomRepaint
from roadmark.pipelines.data.repainting.drawing import Painter, Shapes
from roadmark.pipelines.data.repainting.road import Road, is_clear_symbol
from roadmark.pipelines.data.repainting.stamps import Stamps
from roadmark.tfrecord_tools.reading import Record

_ATTEMPTS = 4


class Repainter:
    def __init__(
        self, options: RandomRepaint, classes: Sequence[str], records: Sequence[Record], mirrored: Mapping[str, str]
    ) -> None:
        self._options = options
        self._stamps = Stamps(records if options.max_pasted else [], mirrored, options.wear_probability)
        # Drawn lines are examples of no marking, which would teach against a class of lines.
        has_lines = any(re.search("line|lane|dash", name, re.IGNORECASE) for name in classes)
        self._most_lines = 0 if has_lines else options.max_dashed_lines
        # Among other classes, a cover or a word might be one.
        self._draws_lookalikes = self._most_lines > 0 and all(name in CEYMO for name in classes)
        self._shapes = Shapes(classes if options.max_drawn else ())

    def __call__(self, image: Pixels, markings: list[Marking], view: View, rng: Generator) -> list[Marking]:
        """Changes `image`, which `view` made, in place. Returns its markings, old and new."""
        if not markings:
            return markings  # nothing shows where the road is
        options, road = self._options, Road(image, markings)
        is_blanked = rng.random() < options.erase_probability
        lone = [parts[0] for parts in group_objects(markings) if len(parts) == 1]
        kept = []
        for marking, patch, colour in road.marked:
            if colour is not None and is_clear_symbol(marking.polygon / view.size):
                if is_blanked and marking in lone and road.erase(patch, rng):
                    continue
                if rng.random() < options.wear_probability:
                    road.fade(patch, colour, rng)
            kept.append(marking)
        painter = Painter(road, view, options.wear_probability, rng)
        if not is_blanked or rng.random() < 0.5:
            kept += _up_to(int(self._shapes.has_crossings and rng.random() < 0.1), painter.crossing)
            kept += _up_to(int(rng.integers(options.max_drawn + 1)), lambda: painter.symbol(self._shapes))
            kept += _up_to(int(rng.integers(options.max_pasted + 1)), lambda: self._stamps.paste(road, view, rng))
        for _ in range(self._most_lines if is_blanked else rng.integers(self._most_lines + 1)):
            painter.dashed_line()
        if self._draws_lookalikes and rng.random() < 0.5:
            painter.manhole()
            painter.other_word(self._shapes)
        return kept


def _up_to(wanted: int, attempt: Callable[[], Marking | None]) -> list[Marking]:
    return list(islice(filter(None, (attempt() for _ in range(_ATTEMPTS * wanted))), wanted))
