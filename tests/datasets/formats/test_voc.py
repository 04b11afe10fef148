import pytest
from helpers import (
    marking,
    rectangle,
)

from roadmark import RoadmarkError
from roadmark.core.markings import Annotation
from roadmark.datasets.formats import voc


def summary(markings):
    return [(each.label, each.polygon.tolist()) for each in markings]


def test_voc_is_read_by_tag(tmp_path):
    (tmp_path / "a.xml").write_text(
        "<annotation><object><bndbox><ymax>8.5</ymax><xmin> 5 </xmin><xmax>1</xmax><ymin>2</ymin></bndbox>"
        "<part><name>tip</name></part><name>SA</name></object><size><width>0</width></size></annotation>"
    )
    annotation = voc.read(tmp_path / "a.xml")
    assert summary(annotation.markings) == [("SA", rectangle(1, 2, 5, 8.5).tolist())]
    assert annotation.size is None


def test_voc_writes_one_whole_pixel_box_for_an_object(tmp_path):
    parts = [marking("<a&b>", 1.5, 2, 4, 5, group=0), marking("<a&b>", 8, 3, 9.2, 7, group=0)]
    (tmp_path / "a.xml").write_bytes(voc.encode(Annotation(parts, (20, 10))))
    assert summary(voc.read(tmp_path / "a.xml").markings) == [("<a&b>", rectangle(1, 2, 10, 7).tolist())]


def test_xml_entities_are_never_resolved(tmp_path):
    (tmp_path / "secret.txt").write_text("SECRET")
    (tmp_path / "a.xml").write_text(
        f'<!DOCTYPE annotation [<!ENTITY x SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>'
        "<annotation><object><name>&x;</name></object></annotation>"
    )
    with pytest.raises(RoadmarkError, match="entities") as error:
        voc.read(tmp_path / "a.xml")
    assert "SECRET" not in str(error.value)


BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"


@pytest.mark.parametrize(
    ("flag", "ignored"), [("1", True), (" True ", True), ("0", False), ("Unspecified", False), ("", False)]
)
@pytest.mark.parametrize("tag", ["difficult", "Difficult"])
def test_difficult_objects_are_ignored(tmp_path, tag, flag, ignored):
    tags = f"<name>a</name><{tag}>{flag}</{tag}><truncated>1</truncated><pose>Left</pose>"
    (tmp_path / "a.xml").write_text(f"<annotation><object>{tags}{BOX}</object></annotation>")
    (found,) = voc.read(tmp_path / "a.xml").markings
    assert (found.ignored, found.attributes) == (ignored, {"truncated": True, "pose": "Left"})


@pytest.mark.parametrize(
    ("name", "encoding", "start"),
    [
        ("пешеход", "cp1251", '<?xml version="1.0" encoding="windows-1251"?>'),
        ("人行横道", "gb2312", '<?xml version="1.0" encoding="GB2312"?>'),
        ("flèche", "utf-16", '<?xml version="1.0" encoding="UTF-16"?>'),
        ("flèche", "utf-8", '\r\n<?xml version="1.0" encoding="UTF-8"?>'),
        ("flèche", "utf-8-sig", ""),
    ],
)
def test_any_declared_encoding(tmp_path, name, encoding, start):
    text = f"{start}<annotation><object><name>{name}</name>{BOX}</object></annotation>"
    (tmp_path / "a.xml").write_bytes(text.encode(encoding))
    assert voc.read(tmp_path / "a.xml").markings[0].label == name
