"""Holes in a line are wear, and a dashed line's gaps are not."""

import numpy as np
import pytest

from roadmark.survey.inventory.chips import examined


def paint(*lengths):
    """Painted and bare by turns, in steps."""
    return np.repeat((1 + np.arange(len(lengths))) % 2, lengths).astype(float)


@pytest.mark.parametrize("lengths", [(30, 50), (15,) * 6, (5,) * 16])
def test_clean_dashes_stay_sound(lengths):
    assert examined(paint(*lengths), "dashed", 0.05) == ("dashed", 0.05)


@pytest.mark.parametrize("seen_as", ["solid", "dashed"])
def test_a_line_that_has_lost_two_thirds_in_pieces_is_solid_and_bad(seen_as):
    pattern, wear = examined(paint(4, 12, 2, 3, 7, 16, 2, 9, 3, 4, 6, 11, 4), seen_as, 0.1)
    assert pattern == "solid" and wear == pytest.approx(0.68, abs=0.06)


def test_wear_that_is_unknown_stays_so():
    assert examined(paint(4, 12, 20, 3, 20), "solid", None) == ("solid", None)
