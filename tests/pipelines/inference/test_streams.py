"""Live input, from servers on loopback."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import av
import cv2
import numpy as np
import pytest

from roadmark import Detector, RoadmarkError, detect_files, detect_frames, read_image
from roadmark.io.video import live
from roadmark.io.video.live_sources import LiveSource
from roadmark.io.video.writing import writing_video


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


@pytest.fixture(scope="module")
def scene(roads):
    return read_image(roads / "train/images/6.jpg")


@contextmanager
def serving(pixels, frames, rate=50, then_silence=False):
    """An address that gives MPEG-TS at its own pace. `sent` counts its frames."""
    listener, sent, over = socket.create_server(("127.0.0.1", 0)), [], threading.Event()

    def serve():
        with suppress(OSError, av.FFmpegError), listener.accept()[0] as client, client.makefile("wb", 0) as wire:
            with av.open(wire, "w", "mpegts", options={"flush_packets": "1"}) as output:
                stream = output.add_stream("mpeg2video", 25, width=640, height=360, bit_rate=4_000_000)
                while len(sent) < frames and not over.wait(1 / rate):
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
                    sent.append(None)
            if then_silence:
                over.wait()

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", sent
    finally:
        over.set()
        listener.close()


def lines_in(folder):
    return [json.loads(line) for path in folder.glob("*.jsonl") for line in path.read_text().splitlines()]


def test_a_slow_reader_skips_frames_and_gets_the_last(scene, detector):
    indices = []
    with serving(scene, 80) as (address, _):
        for result in detect_frames(address, detector):
            indices.append(result.index)
            time.sleep(0.3)
    assert len(indices) < 40 and indices == sorted(set(indices)) and indices[-1] >= 77
    assert result.seconds == pytest.approx(result.index / 25, abs=0.01) and result.pixels.shape == scene.shape
    assert {each.label for each in result.markings} == {each.label for each in detector.detect(scene)} != set()


def test_a_stream_that_falls_silent_is_named_and_its_results_stay(scene, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 2.0)
    with serving(scene, 50, then_silence=True) as (address, _):
        summary = detect_files(address, tmp_path, detector, overlay=True)
    assert "lost after" in summary.problems[0] and len(lines_in(tmp_path)) == summary.video_frames > 0
    with av.open(next(tmp_path.glob("overlays/*.mp4"))) as movie:
        assert len(list(movie.decode(video=0))) == summary.video_frames


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_results_are_on_disk_as_they_come_and_ctrl_c_ends_it(scene, tmp_path, number):
    with serving(scene, 10**6, rate=25) as (address, _):
        command = [sys.executable, "-m", "roadmark", "detect", address, "--out", tmp_path]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        while process.poll() is None and len(lines_in(tmp_path)) < 3:
            time.sleep(0.1)
        process.send_signal(number)
        printed = process.communicate(timeout=30)[0]
    assert process.returncode == 0 and f"in {len(lines_in(tmp_path))} video frames" in printed


def test_an_address_that_does_not_answer_is_named_without_its_password(cli, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        error, printed = cli("detect", f"rtsp://me:secret@{place}/key123?token=abc", "--out", tmp_path / "out")
    assert error == f"Error: rtsp://{place}: cannot be opened (Connection refused)" and not printed
    assert not (tmp_path / "out").exists()


def test_a_camera_that_is_unplugged_and_a_second_recording(scene, detector, tmp_path, monkeypatch):
    class Camera:
        def __init__(self, number):
            self.frames = [scene[..., ::-1].copy()] * 3 * (number == 1)

        def read(self):
            return (True, self.frames.pop()) if self.frames else (False, None)

        def release(self):
            self.frames = []

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    assert np.array_equal(next(detect_frames(1, detector)).pixels, scene)
    for _ in range(2):
        assert "camera 1: lost after 3 frames" in detect_files("1", tmp_path, detector).problems[0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["camera_1-2.jsonl", "camera_1.jsonl"]
    with pytest.raises(RoadmarkError, match="camera 0: cannot be opened"):
        detect_files("0", tmp_path, detector)


def test_a_folder_named_like_a_camera_and_a_bucket_are_not_live(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0").mkdir()
    assert [bool(LiveSource.of(each)) for each in ("0", 0, "1", "s3://a/b", "2027")] == [
        False,
        True,
        True,
        False,
        False,
    ]


def test_the_iterator_takes_files_and_arrays(scene, detector, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), scene[..., ::-1])
    with writing_video(tmp_path / "b.mp4", 10) as add:
        for number in range(2):
            add(scene, number / 10)
    results = [*detect_frames(tmp_path, detector), *detect_frames([scene], detector)]
    assert [(each.index, each.seconds) for each in results] == [(0, None), (0, 0), (1, pytest.approx(0.1)), (0, None)]
    assert len({tuple(sorted(marking.label for marking in each.markings)) for each in results}) == 1
