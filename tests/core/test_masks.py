import cv2
import numpy as np
import pytest
from helpers import iou
from hypothesis import given
from hypothesis import strategies as st

from roadmark.core.masks import coverage, fill, trace
from roadmark.core.polygons import area


def filled(polygons, size=(100, 100)):
    mask = np.zeros(size[::-1], bool)
    window, inside = fill(polygons, size)
    mask[window] = inside
    return mask


@given(st.floats(30, 70), st.floats(30, 70), st.floats(12, 28), st.integers(3, 9), st.floats(0, 6))
def test_filling_and_tracing_keep_a_shape(x, y, radius, sides, turn):
    angles = turn + np.arange(sides) * 2 * np.pi / sides
    polygon = np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], axis=1)
    assert iou(max(trace(filled([polygon])), key=area), polygon) > 0.82
    assert coverage([polygon], (100, 100))[1].sum() == pytest.approx(area(polygon), rel=0.04)


def test_a_hole_and_the_island_in_it():
    mask = np.zeros((100, 100), bool)
    mask[10:90, 10:90], mask[30:70, 30:70], mask[45:55, 45:55] = True, False, True
    assert [area(outline) for outline in trace(mask)] == [6400]
    outlines = trace(mask, holes=True)
    assert sorted(map(area, outlines)) == pytest.approx([100, 4800], abs=8)
    assert (filled(outlines) != mask).sum() <= 4
    assert coverage(outlines, (100, 100))[1].sum() == pytest.approx(4900, rel=0.015)


@pytest.mark.parametrize("seed", range(20))
def test_any_mask_keeps_its_pieces_and_holes(seed):
    noise = np.random.default_rng(seed).random((12, 12))
    mask = cv2.resize(noise, (100, 100), interpolation=cv2.INTER_CUBIC) > 0.35
    outlines = trace(mask, holes=True)
    assert len(outlines) == cv2.connectedComponents(mask.view(np.uint8))[0] - 1
    assert (filled(outlines) != mask).mean() < 0.02


def test_a_ring_one_pixel_thick_stays_one_piece():
    mask = cv2.ellipse(np.zeros((100, 100), np.uint8), (50, 50), (40, 15), 20, 0, 360, (1,))
    (ring,) = trace(mask, holes=True)
    assert area(ring) < 1.5 * mask.sum()
