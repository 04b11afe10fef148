"""The `random_repaint` augmentation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from numpy.random import Generator

from roadmark.core.markings import Marking, Pixels, Points, group_objects
from roadmark.core.taxonomy import DASHED_LINE, MANHOLE, OTHER_WORD, Taxonomy
from roadmark.ipt.view import View
from roadmark.pipelines.config.schema.pipeline_pb2 import RandomRepaint
from roadmark.pipelines.data.repainting.drawing import Painter, Shapes
from roadmark.pipelines.data.repainting.lane_lines import draw_line, erase_line, worn_line
from roadmark.pipelines.data.repainting.lookalikes import safe_lookalikes
from roadmark.pipelines.data.repainting.road import Road, is_clear_symbol
from roadmark.pipelines.data.repainting.roadside import draw_edge, draw_streak, lay_concrete
from roadmark.pipelines.data.repainting.stamps import Stamps
from roadmark.tfrecord_tools.reading import Record

_ATTEMPTS = 4
# How often an image gets each kind of wide paint, if that is a class and finds room.
_WIDE_PAINT = {
    Painter.crossing: 0.25,
    Painter.hatching: 0.3,
    Painter.stop_line: 0.25,
    Painter.give_way: 0.07,
    Painter.zigzag: 0.08,
}


class Repainter:
    def __init__(
        self, options: RandomRepaint, taxonomy: Taxonomy, records: Sequence[Record], mirrored: Mapping[str, str]
    ) -> None:
        self._options = options
        self._stamps = Stamps(records if options.max_pasted else [], mirrored, options.wear_probability)
        self._lookalikes = safe_lookalikes(taxonomy, records) if options.max_dashed_lines else set()
        self._most_lines = options.max_dashed_lines if DASHED_LINE in self._lookalikes else 0
        self._shapes = Shapes(taxonomy, OTHER_WORD in self._lookalikes) if options.max_drawn else Shapes((), False)
        self._areas = taxonomy.names_of_kind("area")

    def __call__(
        self, image: Pixels, markings: list[Marking], view: View, rng: Generator, vanishing_point: Points | None = None
    ) -> list[Marking]:
        """Changes `image`, which `view` made, in place. Returns its markings and lines, old and new."""
        if all(marking.ignored for marking in markings):
            return markings  # nothing shows where the road is
        options, road = self._options, Road(image, markings, view, vanishing_point, rng)
        is_blanked = rng.random() < options.erase_probability
        kept = [marking for marking in markings if marking.ignored and not marking.is_line]
        kept += self._old_markings(road, view, is_blanked)
        painter = Painter(road, self._shapes, options.wear_probability)
        has_new_lines = (
            bool(road.lines) and vanishing_point is not None and rng.random() < options.new_lines_probability
        )
        if has_new_lines:
            for line in (line for line in road.lines if not line.ignored):
                erase_line(road, line)
            kept += [line for line in road.lines if line.ignored]
        else:
            kept += [worn_line(road, line, self._is_worn(rng)) for line in road.lines]
        is_painted = not is_blanked or rng.random() < 0.5
        for draw, odds in _WIDE_PAINT.items() if is_painted else ():
            # Among old lines there is seldom room, so these odds are for an image with new ones.
            kept += _up_to(int(rng.random() < odds * (1.5 if has_new_lines else 0.7)), partial(draw, painter))
        if has_new_lines:
            kept += self._new_lines(road)
        if is_painted:
            kept += _up_to(int(rng.integers(options.max_drawn + 1)), painter.symbol)
            kept += _up_to(int(rng.integers(options.max_pasted + 1)), lambda: self._stamps.paste(road, view, rng))
        # Where lane lines are learned, one without a label would teach the opposite.
        for _ in range(0 if road.lines else self._most_lines if is_blanked else rng.integers(self._most_lines + 1)):
            painter.dashed_line()
        if self._lookalikes - {DASHED_LINE} and rng.random() < 0.5:
            if MANHOLE in self._lookalikes:
                painter.manhole()
            painter.other_word()
        if road.lines and rng.random() < 0.3:
            draw_streak(road)
        if rng.random() < options.concrete_probability:
            lay_concrete(road)
        return kept

    def _old_markings(self, road: Road, view: View, is_blanked: bool) -> list[Marking]:
        """Those that are not painted out, with their wear."""
        lone = [parts[0] for parts in group_objects(marking for marking, *_ in road.marked) if len(parts) == 1]
        kept = []
        for marking, patch, colour in road.marked:
            is_symbol = is_clear_symbol(marking.polygon / view.size)
            if colour is None or not (is_symbol or marking.label in self._areas) or marking not in lone:
                kept.append(marking)
            elif not (is_blanked and is_symbol and road.erase(patch)):
                wear = marking.wear
                if wear is None:
                    wear = road.wear_down(patch.window, patch.soft_mask()[..., 0], colour, self._is_worn(road.rng))
                kept.append(replace(marking, attributes={**marking.attributes, "wear": wear}))
        return kept

    def _new_lines(self, road: Road) -> list[Marking]:
        """Lanes to each side, up to a kerb or a verge or the road's own edge. Not every road has lines."""
        rng, lines = road.rng, []
        width, middle = rng.uniform(2.8, 3.9), rng.normal(0, 0.35) if rng.random() < 0.9 else rng.uniform(-1.3, 1.3)
        for side in (-1, 1):
            for lane in range(3):
                x = middle + side * (lane + 0.5) * width
                shoulder = rng.uniform(0.2, 0.8) if rng.random() < 0.4 else 0  # which an edge line needs
                is_edge = abs(x) > 0.7 and rng.random() < 0.5 and draw_edge(road, x + side * shoulder)
                if shoulder if is_edge else rng.random() < 0.85:
                    lines += draw_line(road, x, self._is_worn(rng))
                if is_edge:
                    break
        return lines

    def _is_worn(self, rng: Generator) -> bool:
        return rng.random() < self._options.wear_probability


def _up_to(wanted: int, attempt: Callable[[], list[Marking]]) -> list[Marking]:
    return list(chain.from_iterable(islice(filter(None, (attempt() for _ in range(_ATTEMPTS * wanted))), wanted)))
