from dataclasses import replace

import numpy as np
import pytest
from helpers import marking

from roadmark.core.markings import group_objects
from roadmark.pipelines.data.strips import stacked_strips

SIDE = 120


def view(*boxes):
    """Each box is painted with its label, which is a number."""
    image = np.zeros((SIDE, SIDE, 3), np.uint8)
    for level, left, top, right, bottom in boxes:
        image[top:bottom, left:right] = level
    return image, [marking(str(level), *box) for level, *box in boxes]


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_labels_lie_on_their_paint_and_no_paint_is_without_one(count):
    for rng in map(np.random.default_rng, range(30)):
        tops = rng.integers(0, SIDE - 10, (count, 3))
        views = [
            view(*((1 + 3 * row + at, 30 * at, top, 30 * at + 20, min(SIDE, top + 40)) for at, top in enumerate(three)))
            for row, three in enumerate(tops)
        ]
        image, shown = stacked_strips(views, rng)
        corners = [np.ravel([each.polygon.min(axis=0), each.polygon.max(axis=0)]).astype(int) for each in shown]
        repainted, _ = view(*((int(each.label), *box) for each, box in zip(shown, corners, strict=True)))
        assert np.array_equal(image, repainted)


def test_most_strips_hold_a_whole_marking_and_a_sliver_is_ignored():
    views, rng = [view((1, 0, 100, 20, 110), (2, 50, 0, 60, 10))] * 4, np.random.default_rng(0)
    shown = [each for _ in range(100) for each in stacked_strips(views, rng)[1]]
    heights = np.array([np.ptp(each.polygon[:, 1]) for each in shown])
    assert 350 < (heights == 10).sum() < 400
    assert [each.ignored for each in shown] == (heights < 5).tolist() and (heights < 5).any()


def test_an_area_taller_than_its_strip_is_still_learned():
    _, shown = stacked_strips([view((1, 0, 0, 50, SIDE))] * 4, np.random.default_rng(0))
    assert [each.ignored for each in shown] == [False] * 4


def test_the_parts_of_an_object_stay_together_and_apart_from_another_images():
    image, parts = view((1, 0, 0, 10, SIDE), (1, 50, 0, 60, SIDE))
    _, shown = stacked_strips([(image, [replace(part, group=7) for part in parts])] * 2, np.random.default_rng(0))
    assert [len(parts) for parts in group_objects(shown)] == [2, 2]


def test_images_without_markings_give_strips_too():
    image, shown = stacked_strips([view(), view()], np.random.default_rng(0))
    assert image.shape == (SIDE, SIDE, 3) and not shown
