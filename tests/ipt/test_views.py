import cv2
import numpy as np
import pytest
from helpers import iou, marking, read_json, write_json
from hypothesis import given
from hypothesis import strategies as st

from roadmark import RoadmarkError, read_cameras
from roadmark.ipt.camera import Camera, choose_camera, encode_cameras, named_camera, ordered_corners
from roadmark.ipt.ground import Mounting
from roadmark.ipt.lens import Lens
from roadmark.ipt.view import View, transform_points

ROAD = ((0.4, 0.6), (0.6, 0.6), (1.0, 1.0), (0.0, 1.0))  # its sides meet at a height of 0.5
LENS = Lens((0.9, 1.6), (0.52, 0.53), (-0.25, 0.02, 0.001, -0.001), 16 / 9)
VIEWS = [
    View.band(0.5, 1, (320, 128)),
    View.band(0.5, 1, (320, 128)).then(np.array([[-1.1, 0.1, 1], [0.05, 1, 0], [0, 0, 1]])),
    Camera(ROAD).birds_eye((200, 200)),
    Camera(ROAD, lens=LENS).birds_eye((200, 200)),
]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("size", [(640, 360), (3840, 2160)])
def test_pixels_and_polygons_land_in_the_same_place(view, size):
    left, top, right, bottom = (np.array([0.45, 0.75, 0.55, 0.8]) * np.tile(size, 2)).round().astype(int)
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    frame[top:bottom, left:right] = 255
    (warped,), lost = view.warp_markings([marking("DM", left, top, right, bottom)], size)
    moments = cv2.moments(view.warp_image(frame)[..., 0].astype(np.float32))
    expected = cv2.moments(warped.polygon.astype(np.float32))
    centres = [np.array([each["m10"], each["m01"]]) / each["m00"] for each in (moments, expected)]
    assert lost == 0
    assert centres[0] + 0.5 == pytest.approx(centres[1], abs=0.35)  # a wrong pixel convention gives 0.5
    assert iou(view.unwarp_points(warped.polygon, size), marking("DM", left, top, right, bottom).polygon) > 0.999


def test_thin_lines_survive_a_large_reduction():
    frame = np.zeros((2160, 3840, 3), np.uint8)
    frame[:, ::12] = 240
    assert View.band(0.5, 1, (320, 128)).warp_image(frame).mean() == pytest.approx(20, abs=2)


def test_polygons_are_clipped_before_the_horizon():
    markings = [marking("PC", 45, 20, 55, 80), marking("SA", 45, 10, 55, 40)]
    (clipped,), lost = Camera(ROAD).birds_eye((100, 100)).warp_markings(markings, (100, 100))
    assert lost == 1
    assert clipped.polygon.min(axis=0) == pytest.approx([25, 0]) and clipped.polygon.max() <= 100


@given(st.permutations(ROAD))
def test_corners_in_any_order(points):
    assert ordered_corners(np.array(points)) == ROAD


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (0.2, 0.2), (0.4, 0.4), (0, 1)], "three in a line"),
        ([(0.5, 0.5), (0.5, 0.9), (0, 1), (1, 1)], "convex"),
        ([(0.5, 0.2), (0.9, 0.5), (0.5, 0.8), (0.1, 0.5)], "unclear"),
        ([(400, 600), (600, 600), (900, 900), (100, 900)], "from 0 to 1"),
    ],
)
def test_unusable_corners_are_refused(points, cause):
    with pytest.raises(ValueError, match=cause):
        ordered_corners(np.array(points, float))


def test_a_level_camera_sees_the_road_by_similar_triangles():
    to_frame = Mounting(0, 0, 2, height=1.5, field_of_view=90).ground_to_frame()
    assert transform_points(to_frame, np.array([[2.0, 10]]))[0] == pytest.approx([0.6, 0.65])


@given(st.floats(-15, 30), st.floats(-15, 15), st.floats(50, 130))
def test_a_vanishing_point_gives_its_mounting_back(pitch, yaw, field_of_view):
    point = Mounting(pitch, yaw, 16 / 9, 1.4, field_of_view).vanishing_point()
    found = Mounting.from_vanishing_point(point, 16 / 9, 1.4, field_of_view)
    assert (found.pitch, found.yaw) == pytest.approx((pitch, yaw), abs=1e-6)


@given(st.floats(0, 1), st.floats(0, 1))
def test_the_lens_is_opencvs_and_can_be_undone(x, y):
    ray = (np.array([x, y]) - LENS.centre) / LENS.focal
    matrix = np.array([[0.9, 0, 0.52], [0, 1.6, 0.53], [0, 0, 1]])
    expected = cv2.projectPoints(np.array([[*ray, 1]]), np.zeros(3), np.zeros(3), matrix, np.array(LENS.distortion))[0]
    assert LENS.distort(np.array([[x, y]])) == pytest.approx(expected.reshape(1, 2))
    assert LENS.distort(LENS.undistort(np.array([[x, y]])))[0] == pytest.approx([x, y], abs=1e-6)


def test_a_lens_is_refused_for_another_aspect_ratio():
    with pytest.raises(ValueError, match="640x480, but the lens was calibrated"):
        VIEWS[3].warp_markings([], (640, 480))


def test_views_are_chosen_by_camera_and_vehicle():
    general, one, one_in_van = cameras = [
        Camera(ROAD),
        Camera(ROAD, camera="1"),
        Camera(ROAD, camera="1", vehicle="van"),
    ]
    assert [choose_camera(cameras, *tags) for tags in [("1", "van"), ("1", "car"), ("2", "van")]] == [
        one_in_van,
        one,
        general,
    ]
    assert named_camera(cameras, None, "van") == one_in_van
    with pytest.raises(ValueError, match="no view for camera 2"):
        choose_camera(cameras[1:], "2", None)
    with pytest.raises(ValueError, match="must pick one"):
        named_camera(cameras, "2", None)


def test_camera_files(tmp_path):
    cameras = (Camera(ROAD, Mounting(3, 1, 16 / 9), LENS, "1", "van"), Camera(ROAD))
    (path := tmp_path / "camera.json").write_bytes(encode_cameras(cameras))
    assert read_cameras(path) == cameras
    document = read_json(path)
    for change, cause in [
        ({"format_version": 2}, "newer"),
        ({"views": [{}]}, "incomplete"),
        ({"views": []}, "not a camera"),
    ]:
        with pytest.raises(RoadmarkError, match=rf"camera\.json: .*{cause}"):
            read_cameras(write_json(path, document | change))
