"""Luminance frames, their order and their times, as cameras and spreadsheets save them."""

import csv
import io
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadmark import RoadmarkError, read_luminance
from roadmark.io.times import time_in_name
from roadmark.retroreflection.io.frames import frame_names, list_frames
from roadmark.retroreflection.io.luminance import encode_luminance
from roadmark.retroreflection.io.luminance_text import parse_grid
from roadmark.retroreflection.io.times import frame_times

FRAME = np.random.default_rng(0).uniform(900, 1500, (40, 48)).round(2).astype(np.float32)
PF_HEADER = b"Typ=Pic98::TPlane<float>\r\nLines=40\r\nColumns=48\r\nFirstLine=1\r\nUnit=cd/m\xb2\r\n\0"


def as_text(delimiter=",", header=False, index=False, comma=False, titles=(), ending="\n", first=0, frame=FRAME):
    rows = [[f"{value:.7g}".replace(".", "," if comma else ".") for value in row] for row in frame]
    if index:
        rows = [[number, *row] for number, row in enumerate(rows, first)]
    if header:
        rows.insert(0, [""] * index + list(range(first, first + frame.shape[1])))
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows([*titles, *rows])
    return file.getvalue().replace("\n", ending)


def saved(tmp_path, name, content):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    delimiter=st.sampled_from(",;\t "),
    header=st.booleans(),
    index=st.booleans(),
    comma=st.booleans(),
    titles=st.sampled_from([(), (["Luminance in cd/m²"], ["Exposure", "0.002"], [])]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    first=st.integers(0, 1),
)
def test_every_text_layout_gives_the_same_frame(**layout):
    np.testing.assert_array_equal(parse_grid(as_text(**layout), 10**6), FRAME)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.csv", "\ufeff" + as_text()),
        ("unicode.txt", as_text("\t", titles=[["cd/m²"]]).encode("utf-16")),
        ("ansi.csv", as_text(";", titles=[["Leuchtdichte in cd/m²"]]).encode("cp1252")),
        ("trailing.csv", as_text(";", header=True, index=True, ending=";\r\n")),
        ("padded.csv", "Camera 1" + ";" * 47 + "\n" + as_text(";") + ";" * 47 + "\n"),
        ("odd header.csv", as_text(header=True, index=True).replace(",0,", ",n/a,", 1)),
        ("spaces.csv", as_text().replace(",", ", ")),
        ("named.csv", "row," + ",".join(f"c{n}" for n in range(48)) + "\n" + as_text(index=True)),
        ("labels.csv", "".join(f"y{n},{line}\n" for n, line in enumerate(as_text().split()))),
        ("technoteam.txt", "float\r\n1\t40\t1\t48\r\n" + as_text("\t", comma=True, ending="\r\n")),
        ("technoteam.pf", PF_HEADER + FRAME.astype("<f4").tobytes()),
        *((f"own{suffix}", encode_luminance(FRAME, suffix)) for suffix in (".csv", ".npy", ".tiff")),
        ("double.TIF", cv2.imencode(".tif", FRAME.astype(np.float64))[1].tobytes()),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_formats_give_the_same_frame(tmp_path, name, content):
    np.testing.assert_array_equal(read_luminance(saved(tmp_path, name, content)), FRAME)


def test_16_bit_png_keeps_its_depth(tmp_path):
    values = (FRAME * 40).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "a.png"), values)
    np.testing.assert_array_equal(read_luminance(tmp_path / "a.png"), values)


@pytest.mark.parametrize("missing", ["", "N/A", " #N/A ", "NULL", "NaN", "-"])
def test_missing_and_infinite_cells_stay_non_finite(missing):
    frame = FRAME.copy()
    frame[3, 4], frame[20, 0], frame[5, 6] = np.nan, np.nan, np.inf
    frame[0, 2 : 40 if missing else 4] = np.nan
    np.testing.assert_array_equal(parse_grid(as_text(frame=frame).replace("nan", missing), 10**6), frame)


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


GREY = (FRAME / 8).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", png(GREY), "8-bit"),
        ("a.png", png(GREY.astype(np.uint16) * 257), "8-bit"),
        ("a.png", png(cv2.applyColorMap(GREY, cv2.COLORMAP_JET)), "false-colour"),
        ("a.jpg", cv2.imencode(".jpg", GREY)[1].tobytes(), "8-bit"),
        ("a.png", png(FRAME.astype(np.uint16))[:900], "cut off"),
        ("a.tif", cv2.imencodemulti(".tif", [FRAME, FRAME])[1].tobytes(), "stack"),
        ("a.tif", b"II*\0\xff\xff\0\0", "damaged"),
        ("a.npy", npy(FRAME)[:-9], "cut off"),
        ("a.npy", npy(np.array([{}])), "not a NumPy array of numbers"),
        ("a.npy", npy(np.array(144)), "shape"),
        ("a.pf", PF_HEADER + FRAME.tobytes()[:-4], "should hold 48x40"),
        ("a.pf", PF_HEADER.replace(b"float", b"Pic98::TRGBFloatPixel"), "its type"),
        ("a.txt", "float\n1\t41\t1\t48\n" + as_text("\t"), "states 48x41"),
        ("a.csv", "", "empty"),
        ("a.csv", as_text()[:-60], "cut off"),
        ("a.csv", as_text().replace(f"{FRAME[0, 5]:.7g}", "#VALUE!"), "not a number"),
        ("a.txt", "ushort\r\n1\t40\t1\t48\r\n" + as_text("\t", frame=FRAME.round()), "its type is ushort"),
        ("a.txt", "rgbfloat\n1\t40\t1\t16\n" + as_text("\t"), "its type is rgbfloat"),
        ("a.csv", as_text().replace(".", ","), "both separator and decimal mark"),
        ("a.csv", "\n".join(",".join(f"{v:.2f}".replace(".", ",") for v in row) for row in FRAME), "both separator"),
        ("a.csv", "\n".join("\t".join(f"{value:,.0f}" for value in row) for row in FRAME), "thousands"),
        ("a.csv", "name,value\nleft,high\n", "not a grid"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_bad_frames_are_refused_with_file_and_cause(tmp_path, name, content, cause):
    with pytest.raises(RoadmarkError, match=f"{name}.*{cause}"):
        read_luminance(saved(tmp_path, name, content))


def test_frames_come_in_natural_order_without_labels_previews_or_tables(tmp_path):
    for name in (
        *("d/ok/frame10.csv", "d/not_ok/frame2.csv", "d/ok/frame1.csv", "d/ok/frame1.jpg", "e/frame2.csv"),
        *("d/npy/frame1.npy", "d/labeled/frame1.png", "d/truth.csv", "d/ok/._frame1.csv"),
    ):
        saved(tmp_path, name, "")
    names = frame_names(list_frames(tmp_path), tmp_path)
    assert names == ["frame1.csv", "d/not_ok/frame2.csv", "frame10.csv", "e/frame2.csv"]


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("cam_20240517_143005_250", datetime(2024, 5, 17, 14, 30, 5, 250_000)),
        ("2024-05-17T14-30-05.5Z", datetime(2024, 5, 17, 14, 30, 5, 500_000, UTC)),
        ("20240517143005", datetime(2024, 5, 17, 14, 30, 5)),
        ("lum_1715956205250", datetime(2024, 5, 17, 14, 30, 5, 250_000, UTC)),
        ("1715956205250000000", datetime(2024, 5, 17, 14, 30, 5, 250_000, UTC)),
        ("2024-05-17 16-30-05+0200", datetime(2024, 5, 17, 14, 30, 5, 0, UTC)),
        ("2024-05-17 02-30-05 PM", None),
        ("frame0000000012", None),
        ("20241399_143005", None),
    ],
)
def test_times_in_names(stem, expected):
    assert time_in_name(stem) == expected


def test_a_counter_after_the_start_of_the_drive_is_not_taken_for_milliseconds(tmp_path):
    frames = [tmp_path / f"20240517_143005_{number:03}.csv" for number in (1, 2, 3, 5, 6)]
    assert frame_times(frames, None, None, None) == [None] * 5


def test_times_from_a_rate_pass_over_dropped_frames(tmp_path):
    times = frame_times(
        [tmp_path / f"{stem}.csv" for stem in ("cam1_7", "cam1_8", "cam1_11", "gps")], None, "2024-05-17 14:30:00", 2
    )
    assert [time.isoformat()[-8:] for time in (times[0], times[2])] == ["14:30:00", "14:30:02"]
    assert times[3] is None


def test_times_from_a_table_as_a_spreadsheet_saves_it(tmp_path):
    table = saved(
        tmp_path, "t.csv", "\ufeffFile;Time (UTC+2)\r\nC:\\drive\\a.csv;2024-05-17 14:30:05,5+02:00\r\nb;1715949006\r\n"
    )
    first, second, third = frame_times([tmp_path / f"{stem}.csv" for stem in "abc"], table, None, None)
    assert ((second - first).total_seconds(), third) == (0.5, None)
    with pytest.raises(RoadmarkError, match=r"t\.csv, line 2: time is '5/6/2024 14:30', which gives no seconds"):
        frame_times([tmp_path / "a.csv"], saved(tmp_path, "t.csv", "frame,time\na,5/6/2024 14:30"), None, None)
