import cv2
import numpy as np
import pytest
from helpers import lane_line, marking
from hypothesis import given
from hypothesis import strategies as st

from roadmark.core.polylines import join_strokes, length_of, meeting_point, resampled, strokes_in, with_sides

HORIZON = np.array([320.0, 100.0])


def towards_horizon(offset, near=360, far=130):
    """The line that lies `offset` camera heights to the right."""
    rows = np.array([near, far], float)
    return np.stack([HORIZON[0] + offset * (rows - HORIZON[1]), rows], axis=1)


def test_a_strip_gives_its_middle_from_near_to_far():
    mask = cv2.line(np.zeros((60, 80), np.uint8), (10, 55), (60, 5), 1, 3)
    (stroke,) = strokes_in(mask)
    assert (np.diff(stroke[:, 1]) < 0).all() and np.abs(stroke[4:-4].sum(axis=1) - 66).max() < 1


def test_strokes_end_where_strips_part():
    mask = cv2.polylines(np.zeros((60, 80), np.uint8), [np.array([[10, 5], [40, 35], [70, 5]])], False, 1, 2)
    assert len(strokes_in(cv2.line(mask, (40, 35), (40, 58), 1, 2))) == 3


@given(st.floats(-2, -0.3), st.floats(0.3, 2), st.randoms())
def test_dashes_join_their_own_line_in_any_order(left, right, random):
    spans = [(360, 300), (250, 220), (190, 175), (160, 153)]
    dashes = [(offset, towards_horizon(offset, *span)) for offset in (left, right) for span in spans]
    random.shuffle(dashes)
    chains = join_strokes([points for _, points in dashes], 200)
    assert sorted([dashes[index][0] for index in chain] for chain in chains) == [[left] * 4, [right] * 4]


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=3))
def test_lines_meet_at_the_vanishing_point(further):
    assert meeting_point([towards_horizon(each) for each in (-1, 1.2, *further)]) == pytest.approx(HORIZON, abs=0.01)


def test_one_line_or_parallel_ones_meet_nowhere():
    assert meeting_point([towards_horizon(1)]) is None
    assert meeting_point([towards_horizon(1), towards_horizon(1) + np.array([50, 0])]) is None


@pytest.mark.parametrize(
    ("offsets", "sides"),
    [
        ([-3.6, -1.2, 1.3, 3.8], [None, "left", "right", None]),
        ([-1.2, 3.8], ["left", None]),  # the next lane's far side
        ([-0.2, 2.3], ["left", "right"]),  # while changing lanes
        ([-2.5, 2.0], [None, "right"]),  # too wide for one lane
    ],
)
def test_only_the_lines_of_the_own_lane_have_a_side(offsets, sides):
    *lines, arrow = with_sides([*(lane_line(*towards_horizon(each)) for each in offsets), marking("SA", 1, 1, 5, 5)])
    assert [line.attributes.get("side") for line in lines] == sides and not arrow.attributes


def test_resampling_keeps_the_ends_and_the_length():
    points = resampled(np.array([[0, 0], [30, 0], [30, 40.0]]), 8)
    assert points[[0, 3, -1]].tolist() == [[0, 0], [30, 0], [30, 40]] and length_of(points) == pytest.approx(70)
