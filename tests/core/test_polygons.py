import numpy as np
import pytest
import shapely
from helpers import iou

from roadmark.core.drawing import draw_markings
from roadmark.core.markings import Marking
from roadmark.core.polygons import area, clip, outlines_of, shape_of, subdivided, without_bridges
from roadmark.ipt.view import transform_points


def riddled(seed):
    """A square with round holes, and square ones that line up with each other."""
    rng = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(rng.uniform(12, 88, (6, 2))), rng.uniform(2, 6, 6), quad_segs=2)
    boxes = [shapely.box(x, y, x + 5, y + 5) for x, y in rng.integers(2, 16, (8, 2)) * 5]
    return max(shapely.get_parts(shapely.box(5, 5, 95, 95) - shapely.union_all([*discs, *boxes])), key=shapely.area)


@pytest.mark.parametrize("seed", range(40))
def test_one_ring_holds_a_shape_with_holes(seed):
    shape = riddled(seed)
    (ring,) = outlines_of(shape, holes=True)
    assert area(ring) == pytest.approx(shape.area)
    for same in (ring, ring[::-1], ring.round(3), subdivided(ring, 3)):
        assert shape_of(same).symmetric_difference(shape).area < 0.2
        assert shapely.Polygon(same).buffer(0).symmetric_difference(shape).area < 0.2  # as CeyMo's scorer reads it
    region = shapely.Point(*np.random.default_rng(seed).uniform(20, 80, 2)).buffer(40)
    assert sum(map(area, clip(ring, region))) == pytest.approx(shape.intersection(region).area)


@pytest.mark.parametrize("seed", [*range(40), 2818, 3307, 3359])  # in the last ones, holes touch
def test_holes_survive_warping_rounding_and_clipping_again(seed):
    shape, region = riddled(seed), shapely.box(10, 10, 70, 80)
    (ring,) = outlines_of(shape, holes=True)
    spread = [[0.3, 0.3, 5], [0.3, 0.3, 5], [0.001, 0.001, 0]]
    matrix = np.eye(3) + np.random.default_rng(seed).normal(0, 1, (3, 3)) * spread
    warped = transform_points(matrix, subdivided(ring, 4) if seed % 2 else ring).astype(np.float32).astype(float)
    pieces = [again for piece in clip(warped, region) for again in clip(piece, region)]
    expected = shapely.transform(shape, lambda points: transform_points(matrix, points)) & region
    assert sum(map(area, pieces)) == pytest.approx(expected.area, abs=0.1)


def test_an_outline_through_one_point_twice_keeps_both_lobes():
    eight = np.array([[0, 0], [5, 5], [9, 9], [9, 1], [5, 5], [0, 10], [0, 0]], float)
    assert shape_of(eight).area == 25 + 16


def test_a_scribble_can_be_clipped():
    scribble = np.array([[0, 2], [2, 2], [2, 1], [1, 3], [2, 0], [1, 2], [1, 0], [1, 3], [3, 0], [1, 1]], float)
    assert 0 < sum(map(area, clip(scribble, shapely.box(0.5, 0.5, 3, 3)))) < 6.25


def test_any_name_can_be_drawn():
    marking = Marking("caf\udce9", outlines_of(shapely.box(10, 30, 90, 90))[0])
    assert draw_markings(np.zeros((100, 100, 3), np.uint8), [marking], {})[:25].any()


def test_holes_are_left_out_unless_asked_for():
    assert area(outlines_of(riddled(0))[0]) == 8100


def test_a_bridge_is_not_drawn():
    (ring,) = outlines_of(shapely.box(10, 30, 90, 90) - shapely.box(40, 50, 70, 70), holes=True)
    assert sorted(map(area, without_bridges(ring))) == [600, 4800]
    assert iou(ring, outlines_of(shapely.box(10, 30, 90, 90))[0]) == 4200 / 4800
    picture = draw_markings(np.zeros((100, 100, 3), np.uint8), [Marking("a", ring)], {"a": (200, 0, 0)})
    assert set(picture[45:80, 25, 0].tolist()) == {60} and not picture[55:65, 45:65].any()
