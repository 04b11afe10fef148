"""Text in the encodings that people save it in."""

import pytest

from roadmark import RoadmarkError
from roadmark.io.text import read_json, read_text


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *((encoding, "횡단보도 →") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *(("cp1252", name) for name in ("flèche", "Fußgängerüberweg", "São João", "45° cd/m²")),
        ("utf-16-le", "arrow"),
        ("utf-8", "↑←"),
        ("cp949", "횡단보도와 정지선이 있는 도로의 주행 기록"),
    ],
)
def test_every_encoding_gives_the_same_text(tmp_path, encoding, name):
    (path := tmp_path / "a.json").write_text(f'{{"label": "{name}"}}', encoding=encoding)
    assert read_json(path) == {"label": name}


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [("cp1252", "45.27°S;13.72°W"), ("cp949", "오전;45"), ("cp932", "45°;1")],
)
def test_a_long_table_with_few_letters_gives_the_same_text(tmp_path, encoding, cell):
    text = "".join(f"2024-05-17 09:{n // 60:02}:{n % 60:02};{cell}\n" for n in range(300))
    (path := tmp_path / "a.csv").write_text(text, encoding=encoding)
    assert read_text(path) == text


@pytest.mark.parametrize(("encoding", "title"), [("cp1251", "Время;Широта;Долгота"), ("cp932", "日時,緯度,経度")])
def test_titles_in_a_code_page_are_read(tmp_path, encoding, title):
    (path := tmp_path / "a.csv").write_text(title + "\n2024-05-17 09:30:00;45;13" * 300, encoding=encoding)
    assert read_text(path).startswith(title)


def test_a_lone_carriage_return_ends_a_line(tmp_path):
    (path := tmp_path / "a.config").write_bytes(b"# a remark\rmodel {}\r\n")
    assert read_text(path) == "# a remark\nmodel {}\r\n"


def test_a_workbook_is_refused_with_advice(tmp_path):
    (path := tmp_path / "a.xlsx").write_bytes(b"PK\3\4" + bytes(range(256)) * 9)
    with pytest.raises(RoadmarkError, match="not text; in the spreadsheet, save it as CSV"):
        read_text(path)
