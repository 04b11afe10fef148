import cv2
import numpy as np
import pytest
from helpers import read_json, visible_files, write_image, write_json
from PIL import Image

import roadmark
from roadmark.ipt.ground import Mounting
from roadmark.ipt.lens import Lens
from roadmark.ipt.view import scaling, transform_points
from roadmark.simulation.dataset import render_dataset


def draw_lanes(mounting, path):
    frame = np.full((360, 640, 3), 80, np.uint8)
    for x in (-5, -1.7, 1.7, 5):
        line = np.array([[x - 0.07, 3], [x + 0.07, 3], [x + 0.07, 80], [x - 0.07, 80]])
        points = transform_points(scaling(640, 360) @ mounting.ground_to_frame(), line) - 0.5
        cv2.fillPoly(frame, [(points * 16).astype(np.int32)], (255, 255, 255), cv2.LINE_AA, shift=4)
    Image.fromarray(frame).save(path)


@pytest.mark.parametrize(("pitch", "yaw"), [(8, 4), (-9, -3)])
def test_the_vanishing_point_is_found_without_labels(cli, tmp_path, pitch, yaw):
    draw_lanes(Mounting(pitch, yaw, 16 / 9), tmp_path / "road.png")
    error, _ = cli("calibrate", tmp_path / "road.png", "--out", tmp_path / "out/camera.json")
    (camera,) = roadmark.read_cameras(tmp_path / "out/camera.json")
    assert error is None and visible_files(tmp_path / "out") == ["camera-view.png", "camera.json"]
    assert (camera.mounting.pitch, camera.mounting.yaw) == pytest.approx((pitch, yaw), abs=0.3)
    warped = camera.birds_eye((240, 240)).warp_image(roadmark.read_image(tmp_path / "road.png"))
    assert warped[20:200, 154, 0].min() > 160  # the line 1.7 m to the right runs straight up


def test_frames_without_a_road_are_refused(tmp_path):
    with pytest.raises(roadmark.RoadmarkError, match=r"grey\.png: no vanishing point"):
        roadmark.calibrate(write_image(tmp_path / "grey.png"))


def test_four_points_or_measurements_need_no_road_lines(tmp_path):
    image = write_image(tmp_path / "grey.png", (200, 100))
    (from_points,) = roadmark.calibrate(image, points=[(0, 100), (120, 60), (80, 60), (200, 100)])
    assert from_points.camera.road == ((0.4, 0.6), (0.6, 0.6), (1, 1), (0, 1))
    assert from_points.camera.mounting.vanishing_point() == pytest.approx([0.5, 0.5])
    (measured,) = roadmark.calibrate(image, height=2, pitch=5, field_of_view=70)
    assert measured.camera.mounting == Mounting(5, 0, 2, 2, 70)


def test_a_fitted_view_boxes_markings_better_than_the_frame(tmp_path):
    (result,) = roadmark.calibrate(render_dataset(tmp_path, {"train": 24}, (640, 360), ["SA", "DM"]))
    assert result.view_fit.kept == 1
    assert result.view_fit.boxable > 0.9 > 0.7 > result.raw_fit.boxable


def test_each_camera_gets_its_own_view_and_test_labels_play_no_part(tmp_path):
    root = render_dataset(tmp_path, {"train": 44, "test": 2}, (320, 180), ["SA", "DM"])
    for path in (root / "train/polygon_annotations").iterdir():
        write_json(path, read_json(path) | {"camera": int(path.stem) % 2})
    before = [result.camera for result in roadmark.calibrate(root)]
    assert sorted(camera.name for camera in before) == ["any camera", "camera 0 in vehicle 1", "camera 1 in vehicle 1"]
    write_json(root / "test/polygon_annotations/1.json", {"shapes": []})
    assert [result.camera for result in roadmark.calibrate(root)] == before


LENS = Lens((0.9, 1.6), (0.5, 0.5), (-0.25, 0.05, 0, 0), 16 / 9)


def shoot_chessboards(tmp_path, tilt):
    lens, rng = LENS, np.random.default_rng(0)
    pixels = (np.indices((360, 640))[::-1].reshape(2, -1).T + 0.5) / (640, 360)
    rays = (lens.undistort(pixels) - lens.centre) / lens.focal
    (tmp_path / "shots").mkdir()
    for number in range(7):
        pose = cv2.Rodrigues(rng.uniform(-1, 1, 3) * [tilt, tilt, 0.4])[0]
        pose[:, 2] = [*rng.uniform([-4, -1], [4, 1]), 20]
        x, y = (transform_points(np.linalg.inv(pose), rays) + np.array([5, 3.5])).T
        shade = np.where(
            (x > 0) & (x < 10) & (y > 0) & (y < 7), np.tanh(6 * np.sin(np.pi * x)) * np.tanh(6 * np.sin(np.pi * y)), 1
        )
        Image.fromarray((128 + 120 * shade).astype(np.uint8).reshape(360, 640)).save(tmp_path / f"shots/{number}.png")
    return roadmark.calibrate(tmp_path / "shots/0.png", pitch=0, chessboards=tmp_path / "shots")


def test_chessboards_that_all_face_the_camera_are_refused(tmp_path):
    with pytest.raises(roadmark.RoadmarkError, match="Tilt the board"):
        shoot_chessboards(tmp_path, tilt=0.02)


def test_a_lens_is_recovered_from_chessboards(tmp_path):
    lens, (result,) = LENS, shoot_chessboards(tmp_path, tilt=0.4)
    probes = np.array([[0.2, 0.25], [0.8, 0.75]])
    assert result.camera.lens.undistort(probes) == pytest.approx(lens.undistort(probes), abs=0.003)
    assert np.abs(lens.undistort(probes) - probes).min() > 0.008
