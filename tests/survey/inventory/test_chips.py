"""Holes in a line are wear, and a dashed line's gaps are not."""

import cv2
import numpy as np
import pytest

from roadmark.ipt.camera import Camera
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import scaling, warp_pixels
from roadmark.survey.inventory.chips import examined, with_holes_counted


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


@pytest.mark.parametrize(("lost", "ahead", "is_worn"), [(0, 5, False), (0.3, 5, True), (0.3, 25, False)])
def test_holes_in_a_marking_count_where_they_show_and_the_gaps_between_its_bars_do_not(lost, ahead, is_worn):
    camera = Camera.mounted(Mounting(3, 0, 16 / 9, 1.4, 80))
    flakes = cv2.resize(np.random.default_rng(0).standard_normal((30, 20)), (200, 300), interpolation=cv2.INTER_CUBIC)
    paint = ((np.arange(200) // 20 % 2 == 0) & (flakes >= np.quantile(flakes, lost))).astype(np.uint8)
    to_ground = np.array([[0.01, 0, -1], [0, 0.01, ahead], [0, 0, 1]])
    frame = 90 + warp_pixels(
        120 * paint, scaling(1280, 720) @ camera.mounting.ground_to_frame() @ to_ground, (1280, 720)
    )
    outline = np.array([[-1.0, ahead], [1, ahead], [1, ahead + 3], [-1, ahead + 3]])
    wear = with_holes_counted(0.08, outline, np.dstack([frame] * 3), camera)
    assert wear > 0.2 if is_worn else wear == 0.08
