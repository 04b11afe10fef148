"""Makes one marking of a crossing that a median or a vehicle parts. It needs no TensorFlow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from roadmark.core.markings import Marking
from roadmark.core.polygons import area

SHARED_ROWS = 0.4  # of the shallower piece's


def joined_across(markings: list[Marking], labels: Sequence[str]) -> list[Marking]:
    """Markings of these classes that lie side by side become one."""
    for pair in combinations([marking for marking in markings if marking.label in labels], 2):
        tops, bottoms = np.transpose([(each.polygon[:, 1].min(), each.polygon[:, 1].max()) for each in pair])
        if pair[0].label == pair[1].label and bottoms.min() - tops.max() > SHARED_ROWS * (bottoms - tops).min():
            hull = cv2.convexHull(np.vstack([each.polygon for each in pair]).astype(np.float32))[:, 0].astype(float)
            scores = [each.score for each in pair if each.score is not None]
            whole = replace(
                max(pair, key=lambda each: area(each.polygon)), polygon=hull, score=max(scores, default=None)
            )
            return joined_across([*(marking for marking in markings if marking not in pair), whole], labels)
    return markings
