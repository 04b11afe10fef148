import cv2
import numpy as np
import pytest
from helpers import lane_line, marking

from roadmark.core.masks import fill
from roadmark.ipt.view import View
from roadmark.pipelines.data.repainting.lane_lines import draw_line, erase_line, worn_line
from roadmark.pipelines.data.repainting.road import Road
from roadmark.pipelines.data.repainting.wear import contrast_if_sound, paint_left

SIZE = (640, 360)
LINE = lane_line([120, 359], [300, 180], pattern="solid")


def road_with_line(seed, brightness=200):
    image = cv2.line(np.full((360, 640, 3), 80, np.uint8), (120, 359), (300, 180), (brightness,) * 3, 4)
    markings = [LINE, marking("DM", 400, 200, 410, 205)]
    return Road(image, markings, View.band(0, 1, SIZE), np.array([0.5, 160 / 360]), np.random.default_rng(seed))


@pytest.mark.parametrize("wear", [0.05, 0.3, 0.7])
def test_the_wear_that_is_asked_for_is_taken_off(wear):
    paint, across = np.ones((60, 90), np.float32), np.tile(np.linspace(-2, 2, 90, dtype=np.float32), (60, 1))
    for seed in range(10):
        left, lost = paint_left(paint, wear, across, np.random.default_rng(seed))
        assert lost == pytest.approx(1 - left.mean(), abs=1e-4) and lost == pytest.approx(wear, abs=0.12)


@pytest.mark.parametrize("seed", range(6))
def test_a_real_lines_label_is_the_paint_that_it_lost(seed):
    road = road_with_line(seed)
    before = (road.image[..., 1] - 80.0).sum()
    wear = worn_line(road, LINE, is_worn=True).wear
    assert wear > 0.1 and 1 - (road.image[..., 1] - 80.0).sum() / before == pytest.approx(wear, abs=0.06)


def test_only_bright_and_even_real_paint_counts_as_sound():
    assert worn_line(road_with_line(0), LINE, False).condition == "sound"
    assert worn_line(road_with_line(0, brightness=110), LINE, False).wear is None
    assert contrast_if_sound(np.resize([1.0, 0.35, 0.35], (30, 30))) is None


@pytest.mark.parametrize("seed", range(6))
def test_a_line_is_painted_out_and_a_new_one_lies_under_its_polyline(seed):
    erase_line(road := road_with_line(seed), LINE)
    assert (road.image[..., 0] > 95).sum() < 3
    (line,) = draw_line(road, 1.6, is_worn=False)
    strip = np.vstack([line.polygon - [45, 0], line.polygon[::-1] + np.array([45, 0])])
    window, inside = fill([strip], SIZE)
    painted = road.image[..., 0] > 110
    assert line.condition == "sound" and painted[window][inside].sum() > 0.95 * painted.sum() > 0
