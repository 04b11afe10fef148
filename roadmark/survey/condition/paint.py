"""From an inventory to the paint along a route, with the reader's corrections and a picture for each stretch."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from roadmark.survey.condition.corrections import Correction, of_markings
from roadmark.survey.condition.lines import LineStretch
from roadmark.survey.condition.segments import Stretch
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.lanes import SIDES
from roadmark.survey.inventory.markings import SurveyedMarking
from roadmark.survey.inventory.pictures import Source
from roadmark.survey.inventory.surveyor import Inventory

Pictured = TypeVar("Pictured", LineStretch, Stretch)


def corrected_markings(markings: list[SurveyedMarking], corrections: Sequence[Correction]) -> list[SurveyedMarking]:
    corrected, is_rejected = list(markings), [False] * len(markings)
    for index, correction in of_markings(corrections, markings):
        old, is_rejected[index] = corrected[index], correction.rejected
        corrected[index] = replace(old, label=correction.label or old.label, wear=correction.wear(old.wear))
    return [marking for marking, drop in zip(corrected, is_rejected, strict=True) if not drop]


def with_pictures(stretches: Sequence[Pictured], inventory: Inventory, route: Route) -> list[Pictured]:
    """Each gets the one nearest its middle. They are read back from the journal, as all would not fit in memory."""
    pictured, misses = list(stretches), np.full(len(stretches), np.inf)
    by_side = [sorted((s.start, n) for n, s in enumerate(stretches) if (s.side or "right") == side) for side in SIDES]
    for clip, look in inventory.looks() if stretches else ():
        if look.pictures is None:
            continue
        shown = float(route.distance_at(clip.start + look.seconds)) + sum(look.ahead) / 2
        for starts, picture in zip(by_side, look.pictures, strict=True):
            index = starts[bisect_right(starts, (shown, len(stretches))) - 1][1] if starts else None
            if index is None or not picture or not stretches[index].start <= shown < stretches[index].end:
                continue
            if (miss := abs(2 * shown - stretches[index].start - stretches[index].end)) < misses[index]:
                source = Source(*clip.video.locate(look.seconds))
                pictured[index], misses[index] = replace(stretches[index], picture=picture, source=source), miss
    return pictured
