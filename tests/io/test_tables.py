"""Tables as people and spreadsheets save them."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadmark import RoadmarkError
from roadmark.io.tables import TIME_TITLES, Table, csv_bytes


def table(folder, content, required=("name", "value")):
    (path := folder / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Table(path, required)


def column(folder, delimiter, cells, other="a", **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("name", "value"), *((other, c) for c in cells)])
    return table(folder, text.getvalue()).numbers("value", **options).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "name,value\na,1.5\nb,2\n",
        "sep=;\rName;Value [m]\ra;1,5\r;\rb;2",
        'A title, with commas\n\n"NAME"\t"Value\n(m)"\n a \t 1.5 \nb\t2\t\t\n',
        "name|value|\na|1.5|\n# a remark\nb|2|\n",
        "name   value\na   1.5\nb   2\n",
        "# name,value\na,1.5\n# name,value\nb,2\n",
        "\ufeffname,value\na,1.5\n\ufeffname,value\nb,2\n",
        "name,value\n,(m)\na,1.5 m\nb,2 m\n\nTotal,3.5\nExported by someone\n",
        "Straße 7;\r\nname;value (m²)\r\na;1,5\r\nb;2\r\n".encode("cp1252"),
        *("name\tvalue\r\na\t1.5\r\nb\t2\r\n".encode(name) for name in ("utf-16", "utf-16-be", "utf-32")),
        "value,name,value\n1.5,a,1.5\n2,b,2\n",
    ],
)
def test_every_layout_gives_the_same_table(tmp_path, content):
    read = table(tmp_path, content)
    assert (read.text("name"), read.numbers("value").tolist()) == (["a", "b"], [1.5, 2])


@pytest.mark.parametrize(
    ("delimiter", "cells", "options", "numbers"),
    [
        (",", ["1.141", "1.110"], {}, [1.141, 1.11]),
        (";", ["1,141", "1,110"], {}, [1.141, 1.11]),
        (",", ["1,141", "1,11"], {}, [1.141, 1.11]),
        (",", ["1,141", "987"], {}, [1141, 987]),
        (",", ["1,141", "1,200.5"], {}, [1141, 1200.5]),
        (";", ["1.141", "98,5"], {}, [1141, 98.5]),
        (";", ["1.141", "0.985"], {}, [1.141, 0.985]),
        (";", ["1\N{NO-BREAK SPACE}141,5", "1'200", "\N{MINUS SIGN}2"], {}, [1141.5, 1200, -2]),
        ("\t", ["1,141"], {"other": "45.27"}, [1141]),
        ("\t", ["1,141"], {"other": "45,27"}, [1.141]),
        (",", ["1,141"], {"plausible": (0, 100)}, [1.141]),
        (";", ["1.5", "1,25", "1,5E+02", ",5"], {}, [1.5, 1.25, 150, 0.5]),
        (",", ["N/A", "-", "", "#N/A", "3"], {}, [np.nan] * 4 + [3]),
    ],
)
def test_a_column_has_one_decimal_mark(tmp_path, delimiter, cells, options, numbers):
    np.testing.assert_array_equal(column(tmp_path, delimiter, cells, **options), numbers)


@pytest.mark.parametrize(
    ("delimiter", "cells", "options", "cause"),
    [
        (",", ["", "1,141", "1,110"], {}, "line 3: value is '1,141', which could be 1.141 or 1141"),
        (";", ["1.141"], {}, "could be 1.141 or 1141"),
        (";", ["1,141"], {"plausible": (10, 5000)}, "could be"),
        (";", ["1,141", "987"], {}, "could be"),
        (";", ["1.5", "1,25", "1.141"], {}, "line 4.*could be"),
        (",", ["1", "#DIV/0!"], {}, "line 3: value is '#DIV/0!', which is not a number"),
        (",", ["1", "inf"], {}, "not a number"),
        (";", ["1,5", "01. Mai"], {}, "not a number"),
        (",", ["1 m", "2 ft"], {}, "line 3.*another unit"),
    ],
)
def test_an_unclear_number_is_refused_with_its_cell(tmp_path, delimiter, cells, options, cause):
    with pytest.raises(RoadmarkError, match=cause):
        column(tmp_path, delimiter, cells, **options)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 10**7), min_size=1, max_size=5),
    st.sampled_from([0, 1, 2, 3, 4]),
    st.sampled_from(
        [(",", ".", ""), (",", ".", ","), (";", ",", "."), (";", ",", " "), ("\t", ",", ""), (";", ".", "'")]
    ),
)
def test_numbers_are_read_right_or_refused(tmp_path_factory, digits, decimals, locale):
    (delimiter, point, group), numbers = locale, [each / 10**decimals for each in digits]
    cells = [f"{number:,.{decimals}f}".translate({ord(","): group, ord("."): point}) for number in numbers]
    try:
        assert column(tmp_path_factory.mktemp("t"), delimiter, cells) == numbers
    except RoadmarkError:
        assert decimals in (0, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,amount\na,1", "no header row with the columns name, value; none is titled value"),
        ("name,value\na,1,5", "line 2: it has more cells"),
        ("name,value,\na,1,5", "line 2: it has more cells"),
        ('name,value\n"a,1\nb,2', "not a valid CSV table"),
        ("name,value (dry),value (wet)\na,1,2", r"'value \(dry\)' and 'value \(wet\)'. Which is meant"),
        (bytes(range(256)) * 4, "not text|no header"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(RoadmarkError, match=rf"t\.csv.*({cause})"):
        table(tmp_path, content).numbers("value")


def test_times_with_and_without_a_zone_do_not_mix(tmp_path):
    with pytest.raises(RoadmarkError, match=r"line 3.*names no time zone"):
        table(tmp_path, "time\n2024-05-17T09:30:00Z\n2024-05-17 11:30:01", ["time"]).times()


def test_pm_in_a_column_of_its_own_counts(tmp_path):
    (path := tmp_path / "t.csv").write_text("time,AM/PM\n5/17/2024 12:59:59,PM\n5/17/2024 1:00:00,PM")
    assert [time.hour for time in Table(path, ["time"], TIME_TITLES).times()] == [12, 13]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("2024-05-17,23:59:59\n,00:00:00", "line 3.*midnight"),
        ("2024-05-17,09:30:00\n" * 9 + "2024-05-17,09:31:00\n" * 9, "line 2.*lost their seconds"),
    ],
)
def test_times_that_would_misplace_their_rows_are_refused(tmp_path, rows, cause):
    (path := tmp_path / "t.csv").write_text(f"date,time\n{rows}")
    with pytest.raises(RoadmarkError, match=cause):
        Table(path, ["time"], TIME_TITLES).times()


@pytest.mark.parametrize(("cells", "labels"), [("a..b.", "aaabb"), ("aa.bb.",) * 2, ("abab.b",) * 2, (".a..",) * 2])
def test_empty_cells_are_filled_in_only_where_the_column_looks_merged(tmp_path, cells, labels):
    read = table(tmp_path, "name,value\n" + "".join(f"{cell.strip('.')},1\n" for cell in cells))
    assert read.labels("name") == [label.strip(".") for label in labels]


def test_a_long_table_keeps_its_rows_and_their_line_numbers(tmp_path):
    read = table(tmp_path, "name,value\n" + "".join(f"row {n},{n}\n\n" for n in range(8000)) + "Sum,1\n")
    assert read.numbers("value").tolist() == list(range(8000))
    assert "line 16000:" in str(read.error(7999, ""))


def test_text_that_looks_like_a_formula_is_written_safe_and_read_back(tmp_path):
    content = csv_bytes([("name", "value"), ("=1+1", -2), ('a,"b"\nc', None), ("#3", 1)])
    assert b"'=1+1,-2" in content
    assert table(tmp_path, content).text("name") == ["=1+1", 'a,"b"\nc', "#3"]
