"""Input past a stated limit is refused at once, and without the memory that reading it would take."""

import json
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import shape

# Processor time and not the clock's, so that a busy machine cannot fail it.
CAPPED = """
import json, resource, sys, time
from pathlib import Path
import roadmark
from roadmark.datasets.formats import labelme, voc
from roadmark.survey.gps.tracks import read_track
from roadmark.tfrecord_tools.label_maps import read_label_map

readers = dict(
    image=roadmark.read_image, luminance=roadmark.read_luminance, camera=roadmark.read_cameras,
    labelme=labelme.read, voc=voc.read, track=read_track, classes=read_label_map,
)
in_use = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 200_000_000,) * 2)
for path in sorted(Path(sys.argv[1]).iterdir()):
    started = time.process_time()
    try:
        readers[path.name.split("-")[0]](path)
    except roadmark.RoadmarkError as error:
        print(json.dumps([path.name, str(error), time.process_time() - started]))
"""


def png_header(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0")) + chunk(b"IEND", b"")


def sparse(megabytes):
    def write(path):
        path.touch()
        os.truncate(path, megabytes * 10**6 + 1)

    return write


CASES = {
    "image-pixels.png": (png_header(10_000, 9000), "limit of 80 megapixels"),
    "image-bomb.png": (png_header(100_000, 100_000), "limit of 80 megapixels"),
    "image-size.jpg": (sparse(1000), "limit of 1000 MB"),
    "image-pipe.jpg": (os.mkfifo, "not an ordinary file"),
    "luminance-pixels.png": (png_header(7000, 7000), "limit of 40 megapixels"),
    "luminance-pixels.npy": (lambda path: np.lib.format.open_memmap(path, "w+", "f4", (9000, 9000)), "40 megapixels"),
    "camera-size.json": (sparse(10), "limit of 10 MB"),
    "labelme-points.json": (
        json.dumps({"shapes": [shape("SA", points=[[1, 2]] * 100_001)]}).encode(),
        "100,000 points",
    ),
    "labelme-nested.json": (b"[" * 10**6, "nested more deeply"),
    "classes-nested.pbtxt": (b"a {" * 10**5, "nested more deeply"),
    "voc-nested.xml": (b"<annotation>" + b"<a>" * 10**5, "depth"),
    "voc-size.xml": (sparse(10), "limit of 10 MB"),
    "track-nested.gpx": (b"<gpx>" + b"<a>" * 10**5, "depth"),
    "track-size.gpx": (sparse(200), "limit of 200 MB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_input_past_a_limit_is_refused_within_a_second_in_200_mb(tmp_path):
    for name, (content, _) in CASES.items():
        content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, timeout=120)
    refusals = {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}
    assert refusals.keys() == CASES.keys(), done.stderr
    for name, (message, seconds) in refusals.items():
        assert name in message and CASES[name][1] in message and seconds < 1
