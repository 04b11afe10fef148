"""Every parser that the project wrote gets damaged copies of a good file. It must read each, or refuse it by name."""

import json
import random
import re
from dataclasses import asdict

import numpy as np
import pytest
from helpers import TINY_PAINT_NET, marking
from pycocotools import mask as run_lengths

import roadmark
from roadmark import RoadmarkError
from roadmark.core.errors import naming
from roadmark.core.markings import Annotation
from roadmark.core.taxonomy import Taxonomy
from roadmark.datasets.formats import coco, colour_mask, labelme, voc
from roadmark.io.images import encode_jpeg, encode_png
from roadmark.io.text import read_json
from roadmark.ipt.camera import Camera, encode_cameras
from roadmark.ipt.ground import Mounting
from roadmark.ipt.lens import Lens
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.inference.export_layout import BUNDLED_MODEL
from roadmark.retroreflection.calibration import Fit
from roadmark.retroreflection.io.luminance import encode_luminance
from roadmark.retroreflection.io.times import frame_times
from roadmark.retroreflection.models.metadata import PRETRAINED
from roadmark.survey.condition.readings import open_table, readings_in
from roadmark.tfrecord_tools.examples import Example, Outlines, encode_example
from roadmark.tfrecord_tools.label_maps import LabelMap, encode_label_map, read_label_map
from roadmark.tfrecord_tools.preparation import Origin, PreparedImage

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

VALUES = [None, True, 0, -1, 3, 0.5, 1e308, 10**30, float("nan"), "", "x", "1", "\0", [], [0], [[]], [1, 2], {}]
TOKENS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"\n",
    b",",
    b";",
    b'"',
    b"\0",
    b"\xff",
    b"{",
    b"<",
    b"\xc2\xb2",
]

PIXELS = np.random.default_rng(0).integers(255, size=(48, 64, 3), dtype=np.uint8)
FRAME = np.random.default_rng(0).uniform(10, 99, (34, 36)).astype(np.float32)
ANNOTATION = Annotation([marking("SA", 4, 5, 30, 20, score=0.5), marking("DM", 9, 9, 20, 40)], (64, 48), "a.jpg")
MOUNTING = Mounting(2, 1, 4 / 3)
CAMERA = Camera(tuple(MOUNTING.usual_road().tolist()), MOUNTING, Lens((1, 1.3), (0.5, 0.5), (-0.1, 0, 0, 0), 4 / 3))
TIMES = [f"2024-05-17T10:00:{second:02d}Z" for second in range(9)]


def as_json(document):
    return json.dumps(document).encode()


def table(header, row):
    return "\n".join([header, *(row.format(n=n, time=time) for n, time in enumerate(TIMES))]).encode()


def labelme_file():
    document = labelme.document_of(ANNOTATION)
    document["shapes"] += [
        {"label": "PC", "points": [[1, 2], [9, 9]], "shape_type": kind} for kind in ("circle", "rectangle")
    ]
    return as_json(document)


def coco_file():
    document = coco.document_of([ANNOTATION], ["SA", "DM"])
    packed = run_lengths.encode(np.asfortranarray(PIXELS[..., 0] > 250, np.uint8))["counts"].decode()
    for counts in (packed, [100, 200, 64 * 48 - 300]):
        document["annotations"].append(
            document["annotations"][0] | {"segmentation": {"size": [48, 64], "counts": counts}}
        )
    return as_json(document)


def read_coco(path):
    with naming(path):
        return coco.is_coco(document := read_json(path)) and coco.parse(document)


def read_example(path):
    with naming(path):
        example = Example(path.read_bytes())
        return example.origin, example.annotation((64, 48), LabelMap({1: "SA", 2: "DM"}), Outlines.NEEDED)


def survey(path):
    return roadmark.survey_drive(path, path.parent / "out")


def beside(source, *names):
    """Makes a reader of a model's description, which needs the model's other files."""

    def link(path):
        for name in names:
            if not (path.parent / name).exists():
                (path.parent / name).symlink_to(source / name)
        return path.parent

    return link


def detect_with_metadata(path):
    folder = beside(BUNDLED_MODEL, *(file.name for file in BUNDLED_MODEL.glob("*.tflite")))(path)
    return roadmark.Detector.load(folder).detect(PIXELS)


def estimate_with_metadata(path):
    return roadmark.Estimator.load(beside(PRETRAINED, "line_net.tflite")(path)).estimate(FRAME)


def use_camera(path):
    with naming(path):
        for camera in roadmark.read_cameras(path):
            camera.birds_eye((32, 32)).warp_image(PIXELS)
            camera.frame_to_frame_of(CAMERA)


def use_fit(path):
    fit = roadmark.read_fit(path, "white")
    return fit.rl(1.2), fit.text()


NMEA = "$GPRMC,10000{n}.00,A,4500.0{n}0,N,01300.000,E,20.0,0.0,170524,,,A\n$GPGGA,10000{n}.50,4500.0{n}5,N,01300.000,E,1,8,1,9,M,0,M,,"  # noqa: E501
GPX = '<trkpt lat="45.000{n}" lon="13"><time>{time}</time></trkpt>'
FILES = {
    "labelme.json": (labelme_file(), labelme.read),
    "coco.json": (coco_file(), read_coco),
    "voc.xml": (voc.encode(ANNOTATION), voc.read),
    "labelmap.txt": (b"# a note\nbackground:0,0,0::\nzebra:1,2,3::\n", colour_mask.read_palette),
    "label_map.pbtxt": (encode_label_map(["SA", "DM"]), read_label_map),
    "pipeline.config": (TINY_PAINT_NET.encode(), load_config),
    "example.record": (
        encode_example(
            PreparedImage(b"jpeg", "jpeg", (64, 48), ANNOTATION, 0, Origin(CAMERA, ANNOTATION)),
            Taxonomy.declared(["SA", "DM"]),
            1,
        ),
        read_example,
    ),
    "image.jpg": (encode_jpeg(PIXELS[:16, :16]), roadmark.read_image),
    "image.png": (encode_png(PIXELS[:8, :8]), roadmark.read_image),
    "camera.json": (encode_cameras([CAMERA]), use_camera),
    "metadata.json": ((BUNDLED_MODEL / "metadata.json").read_bytes(), detect_with_metadata),
    "model.json": ((PRETRAINED / "model.json").read_bytes(), estimate_with_metadata),
    "fits.json": (
        as_json({"format_version": 1, "rl_fits": [asdict(Fit("white", "", 90, 5, 1, 2, 9, 0.9, 8))]}),
        use_fit,
    ),
    **{
        f"frame{suffix}": (encode_luminance(FRAME, suffix), roadmark.read_luminance)
        for suffix in (".csv", ".npy", ".tiff")
    },
    "frame.pf": (
        b"Typ=Pic98::TPlane<float>\r\nLines=34\r\nColumns=36\r\n\0" + FRAME.tobytes(),
        roadmark.read_luminance,
    ),
    "pairs.csv": (
        table("ratio,rl,site", "1.{n},1{n}0,s{n}"),
        lambda path: roadmark.calibrate_rl(path, path.with_name("f")),
    ),
    "times.csv": (
        table("frame,time", "f{n}.csv,{time}"),
        lambda path: frame_times([path.with_name("f1.csv")], path, None, None),
    ),
    "readings.csv": (
        table("time (UTC+2),status,ratio,rl,side", "{time},ok,1.{n},100,left"),
        lambda path: readings_in(open_table(path), "", []),
    ),
    "track.csv": (table("time,lat,lon", "{time},45.000{n},13"), survey),
    "track.nmea": (table("", NMEA), survey),
    "track.gpx": (table('<gpx version="1.1"><trk><trkseg>', GPX) + b"</trkseg></trk></gpx>", survey),
}


def with_other_value(node, rng):
    if not isinstance(node, dict | list) or not node or rng.random() < 0.12:
        return rng.choice(VALUES)
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if rng.random() < 0.1:
        del node[key]
    else:
        node[key] = with_other_value(node[key], rng)
    return node


def damaged(content, is_json, rng):
    if is_json and rng.random() < 0.85:
        return as_json(with_other_value(json.loads(content), rng))
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(min(len(content), rng.choice([150, len(content)])) + 1)
        word = re.compile(rb"[\w.]*").match(content, at).end()
        content = rng.choice(
            [
                content[:at] + rng.choice(TOKENS) + content[word:],
                content[:at] + rng.choice(TOKENS) + content[at:],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + content[at + rng.randrange(40) :],
                content[:at],
            ]
        )
    return content


@pytest.mark.parametrize("cases", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_by_name(name, cases, tmp_path):
    (content, read), path, rng = FILES[name], tmp_path / name, random.Random(cases)
    path.write_bytes(content)
    read(path)
    faults, refusals = {}, 0
    for _ in range(cases):
        path.write_bytes(damaged(content, name.endswith(".json"), rng))
        try:
            read(path)
        except RoadmarkError as error:
            refusals += 1
            if str(tmp_path) not in str(error):
                faults[str(error)[:60]] = "names no file"
        except Exception as error:
            faults[repr(error)[:100]] = path.read_bytes()[:60]
    assert refusals and not faults, "\n".join(f"{fault}: {start}" for fault, start in faults.items())
