import numpy as np
import pytest
from helpers import labels_of, read_json, rectangle, shape, write_image, write_sample

from roadmark import RoadmarkError, convert_dataset, load_dataset
from roadmark.core.polygons import area
from roadmark.datasets.formats import cvat
from roadmark.io.video.writing import writing_video

VIDEO_META = """<meta><task><start_frame>2</start_frame><stop_frame>10</stop_frame><frame_filter>step=2</frame_filter>
  <original_size><width>64</width><height>48</height></original_size><source>drive.mp4</source></task></meta>"""
TRACK = """<track id="0" label="zebra">
  <box frame="2" outside="0" xtl="0" ytl="0" xbr="10" ybr="10"/>
  <box frame="6" outside="0" xtl="20" ytl="0" xbr="30" ybr="10"/>
  <box frame="8" outside="1" xtl="20" ytl="0" xbr="30" ybr="10"/></track>"""


def write_xml(folder, body, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n<annotations><version>1.1</version>{body}</annotations>'
    (path := folder / "annotations.xml").write_text(text, encoding)
    return path


def image(shapes, name="a.jpg", more=""):
    return f'<image id="0" name="{name}" width="64" height="48" {more}>{shapes}</image>'


def test_each_kind_of_shape(tmp_path):
    shapes = """
      <box label="turned" occluded="1" xtl="10" ytl="20" xbr="30" ybr="24" rotation="90"/>
      <polygon label="part" group_id="3" points="0,0;8,0;0,8"><attribute name="wear">0.7</attribute></polygon>
      <ellipse label="hole" cx="30" cy="30" rx="10" ry="5" rotation="90"/>
      <mask label="brush" rle="1, 4, 1, 4, 1, 4" left="20" top="30" width="5" height="3"/>
      <polyline label="lane_line" points="1,40;30,10"><attribute name="pattern">dashed</attribute></polyline>
      <points label="cone" points="3,3"/><tag label="wet"/>"""
    (annotation,) = cvat.read(write_xml(tmp_path, image(shapes)))
    turned, part, hole, brush = annotation.markings
    assert turned.boxed().polygon == pytest.approx(rectangle(18, 12, 22, 32)) and turned.attributes == {
        "occluded": True
    }
    assert (area(part.polygon), part.group, part.wear) == (32, 3, 0.7)
    assert hole.boxed().polygon == pytest.approx(rectangle(25, 20, 35, 40))
    assert brush.boxed().polygon == pytest.approx(rectangle(21, 30, 25, 33))
    assert (annotation.lines[0].attributes, annotation.flags) == ({"pattern": "dashed"}, {"wet": True})
    assert annotation.skipped_shapes == ["points"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_a_projects_subsets_are_splits(tmp_path, encoding):
    box = '<box label="flèche" xtl="1" ytl="1" xbr="9" ybr="9"/>'
    write_xml(tmp_path, image(box, more='subset="Train"') + image("", more='subset="Validation"'), encoding)
    for subset in ("Train", "Validation"):
        write_image(tmp_path / f"images/{subset}/a.jpg")
    splits = load_dataset(tmp_path).splits
    assert {name: (own[0].source.parent.name, len(own[0].annotation.markings)) for name, own in splits.items()} == {
        "train": ("Train", 1),
        "val": ("Validation", 0),
    }


def test_a_track_moves_between_its_key_frames_and_ends_outside(tmp_path):
    frames = cvat.read(write_xml(tmp_path, VIDEO_META + TRACK))
    lefts = {each.image_path: [marking.polygon[0, 0] for marking in each.markings] for each in frames}
    assert list(lefts.values()) == [[0], [10], [20], [], []] and next(iter(lefts)) == "frame_000002"


def test_frames_come_from_exported_images_of_which_some_were_deleted(tmp_path):
    write_xml(tmp_path, VIDEO_META + TRACK)
    for number in (2, 4, 6, 10):
        write_image(tmp_path / f"images/frame_{number:06d}.PNG", format="PNG")
    dataset = load_dataset(tmp_path)
    assert (list(map(len, labels_of(dataset).values())), dataset.problems) == ([1, 1, 1, 0], [])


def test_frames_come_from_the_video_in_any_order(tmp_path):
    write_xml(tmp_path, VIDEO_META + TRACK)
    with pytest.raises(RoadmarkError, match=r"put drive\.mp4 here"):
        load_dataset(tmp_path)
    with writing_video(tmp_path / "drive.mp4", 10) as add:
        for number in range(9):
            add(np.full((48, 64, 3), 25 * number, np.uint8), number / 10)
    *samples, last = load_dataset(tmp_path).samples()
    assert [sample.read_image()[1].pixels.mean() for sample in samples[::-1]] == pytest.approx(
        [200, 150, 100, 50], abs=5
    )
    with pytest.raises(RoadmarkError, match=r"frame_000010.*ends"):
        last.read_image()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (image('<box label="a" xtl="1"/>'), "the box in line 2: it lacks a coordinate"),
        (image('<polygon label="a" points="1,2;3"/>'), "not pairs"),
        (image('<polygon points="1,2;3,4;5,1"/>'), "a.jpg: shape 1: it has no label"),
        (image('<mask label="a" rle="1,2" left="0" top="0" width="99999" height="99999"/>'), "run lengths"),
        (VIDEO_META.replace(">10<", ">999999999<"), "limit of 500,000"),
        (image("<box"), "not valid XML"),
    ],
)
def test_bad_content_is_named(tmp_path, body, cause):
    write_xml(tmp_path, body)
    write_image(tmp_path / "a.jpg")
    with pytest.raises(RoadmarkError, match=rf"annotations\.xml: .*{cause}"):
        load_dataset(tmp_path)


def test_a_round_trip_keeps_everything(tmp_path, caplog):
    line = {"label": "lane_line", "points": [[1, 40], [30, 9]], "shape_type": "linestrip", "pattern": "dashed"}
    triangle = {"label": "<zebra>", "points": [[0, 0], [9.5, 0], [0, 7]], "score": 0.25, "note": "a & b", "wear": 0.5}
    shapes = shape("stop", group_id=4, flags={"occluded": True}), shape("stop", flags={"ignore": True}), triangle, line
    write_sample(tmp_path / "in/train", "a", *shapes, shape("__ignore__"), category="night", flags={"wet": True})
    write_sample(tmp_path / "in/train", "empty")
    for source, to, out in [("in", "labelme", "direct"), ("in", "cvat", "xml"), ("xml", "labelme", "back")]:
        assert convert_dataset(load_dataset(tmp_path / source), to, tmp_path / out) == []
    for name in ("a", "empty"):
        direct, back = (
            read_json(tmp_path / f"{out}/train/polygon_annotations/{name}.json") for out in ("direct", "back")
        )
        assert back == direct
    assert "Not kept" not in caplog.text
