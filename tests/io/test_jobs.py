"""Through the commands that run over many files."""

import csv
import io
import os
import shutil

import av
import numpy as np
import pytest
from helpers import read_json, visible_files, write_image

import roadmark
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.ipt.lens import Lens

ESTIMATE = "retro", "estimate", "--model", "pretrained"
ODD_STEMS = [os.fsdecode(b"caf\xe9"), "two\nlines", "x" * 251, "é" * 125, "\x1b[2J", "a\\..\\b", "%d {0} [1]*", "-v"]


def contents(folder):
    return {name: (folder / name).read_bytes() for name in visible_files(folder)}


def write_clip(path, frames=6):
    with av.open(file := io.BytesIO(), "w", format="avi") as container:
        stream = container.add_stream("mjpeg", 10, width=64, height=48, pix_fmt="yuvj420p")
        for pixels in np.random.default_rng(0).integers(255, size=(frames, 48, 64, 3), dtype=np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    path.write_bytes(file.getvalue())
    return path


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = roadmark.simulate_drives(tmp_path_factory.mktemp("rig"), {"val": 3}, usable_share=1, file_format="npy")
    return sorted(folder.glob("val/*/*ok/*.npy"))


@pytest.fixture
def drive(simulated, tmp_path):
    (tmp_path / "drive").mkdir()
    for number, path in enumerate(simulated):
        shutil.copy(path, tmp_path / f"drive/{number}.npy")
    return tmp_path / "drive"


def test_a_run_in_which_every_image_fails_changes_nothing(cli, tmp_path):
    images, out = write_image(tmp_path / "in/a.jpg").parent, tmp_path / "out"
    assert cli("detect", images, "--out", out, "--overlay")[0] is None
    before = contents(out)
    view = ((0.4, 0.6), (0.6, 0.6), (1, 1), (0, 1))
    (camera := tmp_path / "others.json").write_bytes(
        encode_cameras([Camera(view, lens=Lens((1, 1), (0.5, 0.5), (0, 0, 0, 0), aspect=3))])
    )
    (tmp_path / "other.jpg").write_bytes(b"")
    for arguments in ([images, "--camera", camera], [tmp_path / "other.jpg", "--overwrite"]):
        error, printed = cli("detect", *arguments, "--out", out)
        assert ".jpg: " in error and "earlier results stay" in printed and "Wrote" not in printed
        assert contents(out) == before


def test_a_file_that_fails_keeps_its_earlier_results_while_the_others_get_new_ones(cli, tmp_path):
    first, second, out = write_image(tmp_path / "in/a.jpg"), write_image(tmp_path / "in/b.jpg"), tmp_path / "out"
    clip = write_clip(tmp_path / "in/c.avi", 30)
    assert cli("detect", first.parent, "--out", out, "--overlay")[0] is None
    before = contents(out)
    write_image(first, (80, 60))
    second.write_bytes(b"")
    os.truncate(clip, clip.stat().st_size // 2)
    error, printed = cli("detect", first.parent, "--out", out)
    assert "2 files have problems" in error and "kept from an earlier run" in printed
    assert read_json(out / "a.json")["imageWidth"] == 80
    del before["a.json"], before["overlays/a.jpg"]
    assert contents(out).items() > before.items()
    write_image(second, (80, 60))
    cli("detect", first.parent, "--out", out)
    assert read_json(out / "b.json")["imageWidth"] == 80


def test_an_unreadable_folder_is_named_and_costs_no_earlier_result(cli, tmp_path, forbid):
    images, out = write_image(tmp_path / "in/a.jpg").parent, tmp_path / "out"
    write_image(images / "locked/b.jpg")
    cli("detect", images, "--out", out)
    forbid(images / "locked")
    for folder, results in ((out, ["a.json", "b.json"]), (tmp_path / "new", ["a.json"])):
        assert "locked: the folder cannot be read" in cli("detect", images, "--out", folder, "--overwrite")[0]
        assert visible_files(folder) == results


def test_formats_that_are_not_read_are_named_unless_a_twin_is_read(cli, drive, tmp_path):
    images = write_image(tmp_path / "in/a.JPG").parent
    for name in ("a.DNG", "b.HEIC", "c.braw", "notes.txt"):
        (images / name).write_bytes(b"x")
    error, printed = cli("detect", images, "--out", tmp_path / "out")
    assert "2 files have problems" in error and "b.HEIC: .heic files are not read" in error and "c.braw" in error
    assert "1 .dng, 1 .txt" in printed and visible_files(tmp_path / "out") == ["a.json"]
    (images / "a.JPG").rename(images / "d.JPG")
    cli("detect", images, "--out", tmp_path / "out", "--overwrite")
    assert visible_files(tmp_path / "out") == ["d.json"]
    (drive / "3.ttcs").write_bytes(b"x")
    error, printed = cli(*ESTIMATE, drive, "--out", tmp_path / "readings")
    assert "3.ttcs: .ttcs files are not read" in error and "from 3 frames" in printed


def test_no_commands_results_are_taken_as_input(cli, drive, tmp_path):
    assert cli(*ESTIMATE, drive, "--out", drive / "a/b", "--overlay")[0] is None
    assert "but roadmark's own results" in cli("detect", drive / "a/b/overlays", "--out", tmp_path / "none")[0]
    photos = write_image(tmp_path / "photos/photo.jpg").parent
    write_clip(photos / "clip.avi")
    for out in (photos / "first", photos, drive / "found"):
        assert "in 1 images and 6 video frames" in cli("detect", photos, "--out", out, "--overlay")[1]
        shutil.copy(out / "overlays/clip.mp4", photos / "copied.mp4")
    with av.open(photos / "copied.mp4") as overlay:
        assert len(list(overlay.decode())) == 6
    error, printed = cli(*ESTIMATE, drive, "--out", tmp_path / "readings")
    assert error is None and "from 3 frames" in printed


def test_estimating_a_wrong_folder_changes_nothing(cli, drive, tmp_path):
    wrong = write_image(tmp_path / "photos/a.jpg").parent
    for command, out in ((ESTIMATE, tmp_path / "readings"), (("retro", "previews"), tmp_path / "previews")):
        assert cli(*command, drive, "--out", out)[0] is None
        before = contents(out)
        error, printed = cli(*command, wrong, "--out", out)
        assert "a.jpg: " in error and "Wrote" not in printed and contents(out) == before


def test_readings_that_a_new_failure_would_cost_are_set_aside_once(cli, drive, tmp_path):
    cli(*ESTIMATE, drive, "--out", out := tmp_path / "out")
    before = contents(out)
    (drive / "1.npy").write_bytes(b"")
    for _ in range(2):
        assert "1.npy: the file is empty" in cli(*ESTIMATE, drive, "--out", out, "--overlay")[0]
    assert "1.npy,,unreadable" in (out / "readings.csv").read_text()
    assert [contents(folder) for folder in out.glob(".earlier-results-*")] == [before]


def test_detect_takes_any_file_name(cli, tmp_path):
    images, out = tmp_path / os.fsdecode(b"in\xff"), tmp_path / os.fsdecode(b"out\xff")
    for stem in ODD_STEMS:
        write_image(images / f"{stem}.jpg")
        write_clip(images / f"{stem}.avi", 1)
    for _ in range(2):
        assert cli("detect", images, "--out", out, "--overlay")[0] is None
    assert len(visible_files(out)) == 4 * len(ODD_STEMS)
    assert {(out / read_json(path)["imagePath"]).resolve() for path in out.glob("*.json")} == set(images.glob("*.jpg"))


def test_luminance_commands_take_any_file_name(cli, drive, tmp_path):
    for stem in ODD_STEMS:
        shutil.copy(drive / "0.npy", drive / f"{stem}.npy")
    count = 3 + len(ODD_STEMS)
    assert cli(*ESTIMATE, drive, "--out", tmp_path / "out", "--overlay")[0] is None
    with (tmp_path / "out/readings.csv").open(encoding="utf-8", newline="") as file:
        assert len({row["frame"] for row in csv.DictReader(file)}) == count == len(visible_files(tmp_path / "out")) - 2
    assert cli("retro", "previews", drive, "--out", tmp_path / "previews")[0] is None
    assert len(visible_files(tmp_path / "previews")) == 2 * count


def test_odd_names_are_printed_as_text(cli, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9\x1b[2J.jpg")).touch()
    assert "caf\\xe9\\x1b[2J.jpg: the file is empty" in cli("detect", tmp_path, "--out", tmp_path / "out")[0]
