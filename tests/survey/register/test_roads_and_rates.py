"""An agency's network and rates, as it really saves them."""

import numpy as np
import pyogrio
import pytest
import shapely
from painting import Road, written
from pyproj import Transformer
from surveying import place, read_csv

from roadmark import RoadmarkError, merge_surveys, write_register


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    markings = [("SA", 100, 1, 0.7), ("LA", 200, 1, 0.65), ("PC", 500, 0.5, 0.9), ("DM", 550, 1, 0.1)]
    return written(tmp_path_factory.mktemp("survey"), Road(wear={(2, 250, 350): 0.8}, markings=markings))


def network(path, rows, crs="EPSG:32633", **options):
    """Each row is a line's corners in metres north and east, and its columns."""
    project = Transformer.from_crs(4326, crs, always_xy=True).transform
    lines = np.array([shapely.LineString([project(*place(*corner)) for corner in row[0]]) for row in rows])
    names = list(rows[0][1])
    columns = [
        np.array([row[1][name] for row in rows], object if isinstance(rows[0][1][name], str) else float)
        for name in names
    ]
    pyogrio.raw.write(path, shapely.to_wkb(lines), columns, names, geometry_type="LineString", crs=crs, **options)
    return path


def registered(survey, tmp_path, name, **options):
    return read_csv(write_register(merge_surveys(survey, **options), tmp_path / "out").parent / name)


@pytest.mark.parametrize(("name", "crs"), [("n.gpkg", "EPSG:3857"), ("n.shp", "EPSG:3035"), ("n.geojson", "EPSG:4326")])
def test_results_carry_the_roads_id_and_its_chainage_in_true_metres(survey, tmp_path, name, crs):
    rows = [
        ([(-1000, 0), (300, 0)], {"ROAD_ID": "A1", "name": "High St"}),
        ([(1000, 0), (300, 0)], {"ROAD_ID": "=B2", "name": "Low St"}),
        ([(100, -500), (100, 500)], {"ROAD_ID": "crossing", "name": "Side St"}),
    ]
    work = registered(survey, tmp_path, "work.csv", roads=network(tmp_path / name, rows, crs))
    found = sorted((job["road_id"], float(job["start_m"]), float(job["end_m"])) for job in work)
    expected = [("'=B2", 500, 500), ("'=B2", 700, 650), ("A1", 1100, 1100), ("A1", 1200, 1200), ("A1", 1250, 1300)]
    assert found == [(road, pytest.approx(a, abs=6), pytest.approx(b, abs=6)) for road, a, b in expected]


@pytest.mark.parametrize(
    ("rows", "chainage"),
    [
        ([([(0, 0), (1000, 0)], {"route": 7, "from_km": 12.0, "to_km": 14.0})], 12200),
        ([([(0, 0), (1000, 0)], {"route": 7, "from_km": "12.0"})], 12100),
        ([([(0, 0), (1000, 0)], {"route": 7, "START_CHAINAGE": 12, "END_CHAINAGE": 13})], 12100),
        ([([(-100, 0), (50, 0)], {"route": 7}), ([(1000, 0), (50, 0)], {"route": 7})], 200),
        ([([(50.2, 0), (1000, 0)], {"route": 7}), ([(-100, 0), (50, 0)], {"route": 7})], 200),
    ],
)
def test_chainage_comes_from_the_columns_or_runs_on_over_a_roads_pieces(survey, tmp_path, rows, chainage):
    arrow = registered(survey, tmp_path, "markings.csv", roads=network(tmp_path / "n.gpkg", rows))[0]
    assert (arrow["road_id"], float(arrow["chainage_m"])) == ("7", pytest.approx(chainage, abs=1))


def jobs_on_lines(survey, tmp_path, rows):
    work = registered(survey, tmp_path, "work.csv", roads=network(tmp_path / "n.gpkg", rows))
    return [
        (job["road_id"], *(float(job[n]) for n in ("start_m", "end_m", "length_m"))) for job in work if job["length_m"]
    ]


@pytest.mark.parametrize("link", [10, 15, 50])
def test_the_work_does_not_depend_on_how_the_network_is_cut(survey, tmp_path, link):
    (whole,) = jobs_on_lines(survey, tmp_path, [([(0, 0), (600, 0)], {"id": "A"})])
    links = [([(n, 0), (n + link, 0)], {"id": "A", "start_m": n}) for n in range(0, 600, link)]
    assert jobs_on_lines(survey, tmp_path, links) == [pytest.approx(whole, abs=1)]
    named = jobs_on_lines(survey, tmp_path, [(corners, own | {"id": str(own["start_m"])}) for corners, own in links])
    assert len(named) > 1 and sum(job[3] for job in named) == whole[3]


def test_a_drive_keeps_to_one_road_and_to_the_carriageway_that_goes_its_way(survey, tmp_path):
    path = [(0, 12), (280, 12), (290, 4), (310, 4), (320, 12), (600, 12)]
    rows = [([(0, -1), (600, -1)], {"id": "north"}), ([(600, 6), (0, 6)], {"id": "south"}), (path, {"id": "path"})]
    assert [job[0] for job in jobs_on_lines(survey, tmp_path, rows)] == ["north"]


def test_a_network_that_cannot_serve_is_refused_with_the_cause(survey, tmp_path):
    def refusal(path, **options):
        with pytest.raises(RoadmarkError) as caught:
            merge_surveys(survey, roads=path, **options)
        assert path.name in str(caught.value)
        return str(caught.value)

    along = [(0, 0), (900, 0)]
    assert "--road_id" in refusal(coded := network(tmp_path / "a.gpkg", [(along, {"kod": "A"})]))
    assert merge_surveys(survey, roads=coded, road_id="KOD").roads[0].id == "A"
    assert "--road_layer" in refusal(network(coded, [(along, {"id": "B"})], layer="paths"))
    assert merge_surveys(survey, roads=coded, road_layer="paths").roads[0].id == "B"
    assert "unit of start_ch" in refusal(network(tmp_path / "unit.gpkg", [(along, {"id": "A", "start_ch": 12})]))
    assert "'soon'" in refusal(network(tmp_path / "text.gpkg", [(along, {"id": "A", "start_m": "soon"})]))
    assert "none of its roads" in refusal(network(tmp_path / "far.shp", [([(0, 90), (900, 90)], {"id": "A"})]))
    (tmp_path / "far.prj").unlink()
    assert ".prj" in refusal(tmp_path / "far.shp")
    for name in ("b.gpkg", "b.geojson", "b.kml"):
        (tmp_path / name).write_text('<OGRVRTDataSource><OGRVRTLayer name="far"><SrcDataSource>far.shp')
        assert refusal(tmp_path / name)


@pytest.mark.parametrize(
    "table",
    [
        "kind,unit,rate\nline,m,1\nsolid white line,m,2.5\narrow,each,40\nLA,each,55\ncrossing,m2,10\n",
        "Item;Unit;Unit price (€)\nWhite, solid;€/m;2,50\nArrows;pcs;40\nleft arrow;no.;55\nPC;m²;10\n",
        "Item,Description,Unit,Rate\n7.1,line,m,2.5\n7.2,arrow,no,40\n7.2a,left arrow,no,55\n7.3,crossing,m2,10\n",
        'kind,unit,rate\nLines,,\nline,km,"$2,500.00"\nSymbols,,\narrow,ea,$40\nLA,ea,$55\nPC,SF,$0.92903\n',
        "kind;unit;rate\nline;m;2,50 €\narrow;each;40,00 €\nLA;each;55,00 €\ncrossing;m2;10,00 €\n",
    ],
)
def test_work_is_worst_first_and_priced_by_the_closest_kind(survey, tmp_path, table):
    (rates := tmp_path / "rates.csv").write_text(table, encoding="cp1252")
    work = registered(survey, tmp_path, "work.csv", rates=rates)
    assert [job["kind"] for job in work] == ["pedestrian crossing", "solid white line", "straight arrow", "left arrow"]
    assert [float(job["cost"]) for job in work] == [25, 2.5 * float(work[1]["length_m"]), 40, 55]
    total = read_csv(tmp_path / "out/work_totals.csv")[-1]
    assert (total["count"], total["area_m2"]) == ("4", "7.5") and float(total["cost"]) == pytest.approx(370, abs=13)


def test_a_missing_or_misspelt_rate_is_said_and_a_wrong_one_refused(survey, tmp_path):
    (rates := tmp_path / "rates.csv").write_text("kind,unit,rate\narow,each,40\nline,m,2")
    misspelt, missing = merge_surveys(survey, rates=rates).notes
    assert "arow" in misspelt and "left arrow, pedestrian crossing, straight arrow" in missing
    for rows, cause in (("line,tin,2", "line 2: the unit"), ("SA,each,1\nsa,each,2", "line 3"), ("line,m2,2", "per m")):
        rates.write_text(f"kind,unit,rate\n{rows}")
        with pytest.raises(RoadmarkError, match=cause):
            merge_surveys(survey, rates=rates)


@pytest.mark.parametrize("word", ["POA", "P.O.A.", "tbc", "On request"])
def test_a_rate_to_be_agreed_is_left_out_and_not_replaced_by_a_wider_kinds(survey, tmp_path, word):
    (rates := tmp_path / "rates.csv").write_text(f"kind,unit,rate\nmarking,each,40\nLA,each,{word}\nline,m,2\n")
    costs = {job["kind"]: job["cost"] for job in registered(survey, tmp_path, "work.csv", rates=rates)}
    assert (costs["left arrow"], float(costs["straight arrow"])) == ("", 40)
    assert merge_surveys(survey, rates=rates).notes == [
        "rates.csv has no rate for left arrow, so the total leaves that out."
    ]


@pytest.mark.parametrize("unit", ["", "lump sum", "m2"])
def test_a_rate_to_be_agreed_needs_no_fitting_unit(survey, tmp_path, unit):
    (rates := tmp_path / "rates.csv").write_text(f"kind,unit,rate\nmarking,each,40\nline,{unit},POA\n")
    costs = {job["kind"]: job["cost"] for job in registered(survey, tmp_path, "work.csv", rates=rates)}
    assert {cost for kind, cost in costs.items() if kind.endswith("line")} == {""}
    assert float(costs["left arrow"]) == 40


def test_two_columns_of_kinds_are_refused_by_name(survey, tmp_path):
    (rates := tmp_path / "rates.csv").write_text("Item,Description,Unit,Rate\narrow,left arrow,each,40\n")
    with pytest.raises(RoadmarkError, match="'Item' and 'Description'"):
        merge_surveys(survey, rates=rates)


def test_gdal_reads_the_geopackage(survey, tmp_path):
    file = write_register(merge_surveys(survey), tmp_path).parent / "register.gpkg"
    layers = {name: pyogrio.read_info(file, name) for name in ("lines", "markings", "work")}
    assert [(each["features"], each["crs"]) for each in layers.values()] == [(4, "EPSG:4326")] * 3
    assert (pyogrio.read_info(file, "work_lines")["geometry_type"], len(pyogrio.raw.read(file, "work_lines")[2])) == (
        "MultiLineString",
        1,
    )
    types = dict(zip(layers["work"]["fields"], layers["work"]["dtypes"], strict=True))
    assert (types["cost"], types["road_id"], types["rank"]) == ("float64", "object", "int64")
    np.testing.assert_allclose(layers["markings"]["total_bounds"][1::2], [place(100)[1], place(550)[1]], atol=1e-6)
