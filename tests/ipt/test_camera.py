import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadmark.ipt.camera import Camera, Leeway
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import View, transform_points

mountings = st.builds(
    Mounting,
    pitch=st.floats(-8, 25),
    yaw=st.floats(-4, 4),
    aspect=st.sampled_from([16 / 9, 4 / 3, 9 / 16]),
    height=st.floats(1, 3),
    field_of_view=st.floats(45, 120),
)
TRAINED = Camera.mounted(Mounting(-11, 0, 16 / 9))


@given(mountings)
def test_a_camera_never_loses_visible_road(mounting):
    view = Camera.mounted(mounting).road_window(View.band(0.34, 1, (640, 320)), TRAINED, Leeway())
    horizon = max(0, mounting.vanishing_point()[1])
    road = shapely.box(0.01, horizon + 0.01, 0.99, 0.99)
    assert shapely.polygons(view.footprint).covers(road)


@given(mountings)
def test_a_birds_eye_view_reaches_down_to_the_frames_edge(mounting):
    view = Camera.mounted(mounting).birds_eye_like(TRAINED, (64, 64))
    assert transform_points(view.frame_to_view, np.array([[0.5, 1]]))[0, 1] <= 1 + 1e-9


@given(mountings)
def test_the_scale_turns_a_drop_below_the_horizon_into_metres_and_gives_the_lens(mounting):
    ahead = Mounting(mounting.pitch, 0, mounting.aspect, mounting.height, mounting.field_of_view)
    rows = transform_points(ahead.ground_to_frame(), np.array([[0, 10], [0, 15]]))[:, 1]
    drops = (rows - ahead.vanishing_point()[1]) / max(1, ahead.aspect)
    assert np.diff(ahead.scale / drops) == pytest.approx([5])
    guessed = Mounting.from_vanishing_point(ahead.vanishing_point(), ahead.aspect, ahead.height)
    assert guessed.with_scale(ahead.scale).field_of_view == pytest.approx(ahead.field_of_view)
