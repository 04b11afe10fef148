import json
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import iou, read_json, rectangle, visible_files, write_image
from PIL import Image

import roadmark
from roadmark import Detector, RoadmarkError
from roadmark.core.masks import coverage
from roadmark.datasets.formats import labelme
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.ipt.ground import Mounting
from roadmark.ipt.view import View, scaling, transform_points
from roadmark.pipelines.inference.detector import open_runtime
from roadmark.pipelines.inference.export_layout import BUNDLED_MODEL, INT8_MODEL
from roadmark.simulation.road_scene import render_scene


@pytest.fixture(scope="module")
def scene():
    return render_scene(["PC"], "normal", (1280, 720), np.random.default_rng(0))


@pytest.mark.parametrize("size", [(640, 640), (1920, 1080), (3840, 2160), (801, 603)])
def test_the_bundled_model_answers_in_the_frames_own_pixels(scene, tmp_path, size):
    pixels, annotation = scene
    Image.fromarray(pixels).resize(size).save(tmp_path / "a.jpg")
    detector = Detector.load()
    for found in (detector.detect_file(tmp_path / "a.jpg"), detector.detect(roadmark.read_image(tmp_path / "a.jpg"))):
        assert found[0].label == "PC"
        assert iou(found[0].polygon, annotation.markings[0].polygon / annotation.size * size) > 0.6


def test_blank_and_wrong_arrays():
    detector = Detector.load()
    assert detector.detect(np.zeros((1, 1, 3), np.uint8)) == detector.detect(np.full((90, 160, 3), 99, np.uint8)) == []
    with pytest.raises(RoadmarkError, match=r"uint8 RGB.*not float64"):
        detector.detect(np.zeros((9, 9, 3)))


def test_a_camera_file_brings_another_horizon_into_the_band(scene, tmp_path):
    pixels, annotation = scene
    raised = np.vstack([pixels[260:], np.tile(pixels[-1:], (260, 1, 1))])
    mounting = Mounting.from_vanishing_point(np.array([0.5, 0.6 - 260 / 720]), 16 / 9)
    (tmp_path / "camera.json").write_bytes(
        encode_cameras([Camera(tuple(map(tuple, mounting.usual_road().tolist())), mounting)])
    )
    truth = annotation.markings[0].polygon - [0, 260]
    assert iou(Detector.load(camera=tmp_path / "camera.json").detect(raised)[0].polygon, truth) > 0.6


@pytest.mark.parametrize("rows", [180, 330, 420], ids=["horizon at 35%", "on the band's edge", "above the band"])
def test_a_high_horizon_loses_no_marking(scene, detector, rows):
    pixels, annotation = scene
    road = np.random.default_rng(0).normal(pixels[-9, 640], 4, (rows, 1280, 3)).astype(np.uint8)
    (found,) = detector.detect(np.vstack([pixels[rows:], road]))
    assert iou(found.polygon, annotation.markings[0].polygon - [0, rows]) > 0.6


@pytest.fixture(params=[True, False], ids=["with a horizon network", "with a fixed band"])
def detector(request):
    info = Detector.load().info
    view = info.view if request.param else View.band(0.55, 1, info.view.size)
    info = replace(info, view=view, decoder=replace(info.decoder, has_horizon=request.param))
    return Detector(open_runtime(BUNDLED_MODEL / INT8_MODEL, info), info)


def test_bars_around_the_picture_change_little_and_a_black_sky_is_no_bar(scene, detector):
    pixels = scene[0]
    (plain,), (boxed,) = detector.detect(pixels), detector.detect(np.pad(pixels, [(0, 700), (300, 300), (0, 0)]))
    assert iou(plain.polygon, boxed.polygon - [300, 0]) > 0.75
    (at_night,) = detector.detect(np.vstack([0 * pixels[:430], pixels[430:]]))
    assert iou(plain.polygon, at_night.polygon) > 0.7


def road_with_lines(right_line_left=1.0):
    """Simulated: a sound yellow line on the left, dashes on the right, and the share of their paint that is left."""
    rng, size = np.random.default_rng(0), (1280, 720)
    pixels = np.full((720, 1280, 3), (150, 180, 220), np.float32)
    pixels[400:] = rng.normal(85, 4, (320, 1280, 1))
    to_pixels = scaling(*size) @ Mounting.from_vanishing_point(np.array([0.5, 400 / 720]), 16 / 9).ground_to_frame()
    strips = [(-1.7, 2, 60, (215, 180, 60), 1)] + [
        (1.7, y, y + 3, (220,) * 3, right_line_left) for y in range(4, 60, 7)
    ]
    for x, near, far, colour, left in strips:
        window, shares = coverage([transform_points(to_pixels, rectangle(x - 0.07, near, x + 0.07, far))], size)
        shares = shares * (left if left == 1 else 2 * left * rng.random(shares.shape))
        pixels[window] += shares[..., None] * (colour - pixels[window])
    return pixels.astype(np.uint8)


def test_all_paint_gives_each_line_once_with_its_pattern_colour_side_and_condition():
    detector = Detector.load(all_paint=True)
    sound, worn = ({m.attributes["side"]: m for m in detector.detect(road_with_lines(left))} for left in (1, 0.3))
    assert {side: (m.attributes["pattern"], m.attributes["colour"], m.condition) for side, m in sound.items()} == {
        "left": ("solid", "yellow", "sound"),
        "right": ("dashed", "white", "sound"),
    }
    assert worn["left"].condition == "sound" and worn["right"].condition in ("worn", "bad")
    assert Detector.load().detect(road_with_lines()) == []


def test_detect_all_writes_lines_that_are_read_back_and_drawn(cli, tmp_path):
    Image.fromarray(pixels := road_with_lines()).save(tmp_path / "a.png")
    error, printed = cli("detect", tmp_path / "a.png", "--all", "--overlay", "--out", tmp_path / "out")
    shapes = read_json(tmp_path / "out/a.json")["shapes"]
    assert error is None and "2 lane_line" in printed and "Warning" not in printed
    assert all(each["shape_type"] == "linestrip" and 0 <= each["wear"] < 0.2 for each in shapes)
    assert [line.condition for line in labelme.read(tmp_path / "out/a.json").lines] == ["sound"] * 2
    x, y = np.mean(shapes[0]["points"][:2], axis=0).astype(int)
    assert (
        np.abs(roadmark.read_image(tmp_path / "out/overlays/a.jpg") - pixels.astype(int))[y, x - 3 : x + 4].max() > 60
    )


def test_detect_then_eval(cli, exported, roads, tmp_path):
    error, _ = cli("detect", roads / "test/images", "--model", exported, "--out", tmp_path, "--overlay")
    result = read_json(tmp_path / "1.json")
    assert error is None and roadmark.evaluate(roads / "test/polygon_annotations", tmp_path).overall.f1 > 0.7
    assert (tmp_path / result["imagePath"]).samefile(roads / "test/images/1.jpg")
    assert (result["imageWidth"], result["imageHeight"]) == (640, 360) and 0 < result["shapes"][0]["score"] <= 1
    drawn, plain = (
        roadmark.read_image(folder / "1.jpg").astype(int) for folder in (tmp_path / "overlays", roads / "test/images")
    )
    assert (np.abs(drawn - plain).max(axis=2) > 60).sum() > 300


def test_bad_files_are_named_the_rest_are_done_and_none_overwrites_another(cli, tmp_path):
    for name in ("a.jpg", "a.png", "day/b.JPG", "night/b.webp", "c é.bmp"):
        write_image(tmp_path / "in" / name)
    for name in ("empty.jpg", "._a.jpg", "notes.txt", "clip.mp4"):
        (tmp_path / "in" / name).write_bytes(b"")
    error, _ = cli("detect", tmp_path / "in", tmp_path / "in/a.jpg", "--out", tmp_path / "out")
    assert (
        "2 files have problems" in error
        and "empty.jpg: the file is empty" in error
        and "clip.mp4: not a video" in error
    )
    assert visible_files(tmp_path / "out") == ["a.jpg.json", "a.png.json", "c é.json", "day/b.json", "night/b.json"]


def test_earlier_results_neither_mix_nor_vanish(cli, tmp_path):
    first, second, out = write_image(tmp_path / "a.jpg"), write_image(tmp_path / "b.jpg"), tmp_path / "out"
    assert cli("detect", first, "--out", out, "--overlay")[0] is None
    assert "earlier run's results for other files (a.json)" in cli("detect", second, "--out", out)[0]
    assert cli("detect", tmp_path, "--out", out)[0] is None and visible_files(out) == ["a.json", "b.json"]
    assert cli("detect", second, "--out", out, "--overwrite")[0] is None and visible_files(out) == ["b.json"]


def test_the_truth_is_never_overwritten(cli, split):
    error, _ = cli("detect", split / "images", "--out", split / "polygon_annotations", "--overwrite")
    assert "Nothing was overwritten" in error and "category" in read_json(split / "polygon_annotations/1.json")


def write_video(path, scene, codec):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (640, 360))
    for index in range(30):
        writer.write(cv2.resize(scene[0][..., ::-1], (640, 360)) if index < 20 else np.zeros((360, 640, 3), np.uint8))
    writer.release()
    return path


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_video_gives_a_line_a_frame(cli, scene, tmp_path):
    error, _ = cli("detect", write_video(tmp_path / "drive.mp4", scene, "mp4v"), "--out", tmp_path / "out", "--overlay")
    lines = lines_of(tmp_path / "out/drive.jsonl")
    assert error is None
    assert [(line["frame"], line["time"], bool(line["shapes"])) for line in lines] == [
        (n, n / 10, n < 20) for n in range(30)
    ]
    assert cv2.VideoCapture(str(tmp_path / "out/overlays/drive.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 30


def test_a_cut_off_video_keeps_what_was_read(cli, scene, tmp_path):
    path = write_video(tmp_path / "drive.avi", scene, "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    error, _ = cli("detect", path, "--out", tmp_path / "out")
    assert "drive.avi: damaged or cut off from" in error and "to 3.0 s" in error
    assert 5 < len(lines_of(tmp_path / "out/drive.jsonl")) < 20


def test_detect_eval_records_and_help_are_quiet_and_do_not_import_tensorflow(roads, tmp_path):
    script = "import atexit, sys; atexit.register(lambda: print('tensorflow' in sys.modules)); "
    script += "import runpy; runpy.run_module('roadmark', run_name='__main__')"
    for arguments in (
        ["--help"],
        ["detect", roads / "test/images", "--out", tmp_path],
        ["eval", "--gt_dir", roads / "test/polygon_annotations", "--pred_dir", tmp_path],
        ["records", roads, "--out", tmp_path / "records"],
    ):
        done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
        assert (done.stdout.splitlines()[-1], done.stderr) == ("False", "")
