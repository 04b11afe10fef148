import sys
from types import SimpleNamespace

from helpers import labels_of, shape, write_sample

from roadmark import convert_dataset, load_dataset
from roadmark.core.markings import Annotation, as_points
from roadmark.datasets import formats
from roadmark.datasets.formats.base import Detail, Format
from roadmark.datasets.formats.conventions import markings_of


def read(file):
    names = file.dataset.nearest("classes.names", file.path).read_text().split()
    rows = [line.split() for line in file.path.read_text().splitlines()]
    points = [as_points(list(zip(row[1::2], row[2::2], strict=True))) for row in rows]
    return [
        Annotation([m for row, xy in zip(rows, points, strict=True) for m in markings_of(names[int(row[0])], [xy], {})])
    ]


def encode(annotations, taxonomy):
    rows = [[taxonomy.names.index(m.label), *m.polygon.ravel()] for m in annotations[0].markings]
    return "\n".join(" ".join(map(str, row)) for row in rows).encode()


def test_a_format_is_one_module_and_one_line(tmp_path, monkeypatch, caplog):
    plain = Format(
        file="rows/{name}.rows",
        recognises=lambda file: file.is_named_after_an_image,
        read=read,
        encode=encode,
        side_files=lambda annotations, taxonomy: {"classes.names": " ".join(taxonomy.names).encode()},
        folders=("rows",),
        cannot_hold=(Detail.SCORE,),
    )
    monkeypatch.setitem(sys.modules, f"{formats.__name__}.plain", SimpleNamespace(FORMAT=plain))
    monkeypatch.setitem(formats.FORMATS, "plain", "plain")
    write_sample(tmp_path / "in/train", "test_1", shape("zebra", score=0.5))
    write_sample(tmp_path / "in/val", "b", shape("stop"))
    assert convert_dataset(load_dataset(tmp_path / "in"), "plain", tmp_path / "out") == []
    dataset = load_dataset(tmp_path / "out")
    assert (list(dataset.splits), labels_of(dataset)) == (["train", "val"], {"test_1": ["zebra"], "b": ["stop"]})
    assert "scores (1 of 2 images)" in caplog.text
