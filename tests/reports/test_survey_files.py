"""A survey's files, as other programs read them."""

import base64
import json
import os
import shutil

import numpy as np
import pyogrio
import pytest
from lxml import html
from surveying import START, at, place, read_csv, write_readings, write_track

from roadmark import survey_drive, write_survey
from roadmark.core.taxonomy import CEYMO, Taxonomy
from roadmark.io.images import encode_jpeg
from roadmark.reports.roads.survey_tables import SurveyTables
from roadmark.survey.inventory.markings import SurveyedMarking

HOSTILE = "=</script><img src=x onerror=document.body.remove()>\x01"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    track = write_track(folder / "<b>.gpx", [(s, 10 * s) for s in range(101) if not 65 < s < 85])
    readings = write_readings(folder / "r.csv", [(s + 0.5, 0.5 if 20 <= s < 40 else 1.5) for s in range(100)])
    survey = survey_drive(track, folder, readings=readings, min_ratio=1)
    picture = base64.b64encode(encode_jpeg(np.zeros((8, 8, 3), np.uint8))).decode()
    survey.sources["video"] = ["drive.mp4"]
    survey.markings = [
        SurveyedMarking(label, *place(metres), metres, 0, "own lane", 0.9, 5, 8, START, picture)
        for label, metres in (("PC", 50), (HOSTILE, 150))
    ]
    return write_survey(survey, folder / "out").parent


def test_gdal_reads_the_geojson_and_the_kml(written):
    for file, layer, count in (
        ("segments.geojson", None, 10),
        ("markings.geojson", None, 2),
        ("survey.kml", "markings", 2),
    ):
        assert pyogrio.read_info(written / file, layer, force_feature_count=True)["features"] == count
    for file, layer in (("repaint.geojson", None), ("survey.kml", "repaint")):
        np.testing.assert_allclose(
            pyogrio.read_bounds(written / file, layer)[1][:, 0], [*place(200), *place(400)], atol=1e-6
        )


def test_a_segment_in_a_gap_has_no_place(written):
    features = json.loads((written / "segments.geojson").read_text())["features"]
    assert [feature["geometry"] is None for feature in features[6:9]] == [False, True, False]


def test_users_text_stays_text(written):
    assert read_csv(written / "markings.csv")[1]["label"] == f"'{HOSTILE}"
    assert b"<img" not in (written / "survey.kml").read_bytes()
    page = html.parse(written / "report.html")
    assert not page.xpath("//img | //p/b")
    assert json.loads(page.getroot().get_element_by_id("data").text)["lists"]["markings"]["rows"][1][1] == HOSTILE


@pytest.mark.parametrize("stem", [os.fsdecode(b"caf\xe9"), "two\nlines\x1b"])
def test_odd_file_names_and_a_route_across_the_antimeridian_are_written(tmp_path, stem):
    rows = [f"{at(n).isoformat()},-16.8,{(359.9993 + n / 1e4) % 360 - 180:.4f},1.5" for n in range(15)]
    (track := tmp_path / f"{stem}.csv").write_text("\n".join(["time,lat,lon,ratio", *rows]))
    out = write_survey(survey_drive(track, tmp_path, readings=track), tmp_path / "out").parent
    geometry = json.loads((out / "segments.geojson").read_text())["features"][0]["geometry"]
    assert [[line[0][0], line[-1][0]] for line in geometry["coordinates"]] == [
        [179.9993, 180],
        [-180, pytest.approx(-179.99976, abs=1e-5)],
    ]


def test_a_users_own_class_keeps_its_name(tmp_path):
    survey = survey_drive(write_track(tmp_path / "t.gpx", [(0, 0), (9, 90)]), tmp_path)
    survey.markings = [SurveyedMarking("SL", *place(50), 50, 0, "own lane", 0.9, 5, 8, START, "")]
    for taxonomy, name in ((CEYMO, "slow"), (Taxonomy.own(["SL", "CL"]), "SL")):
        survey.taxonomy = taxonomy
        assert SurveyTables(survey).tables["markings"].features[0].properties["name"] == name


def test_a_survey_without_its_readings_sets_the_earlier_results_aside(tmp_path):
    track, out = write_track(tmp_path / "t.gpx", [(s, 10 * s) for s in range(31)]), tmp_path / "out"
    readings = write_readings(tmp_path / "r.csv", [(s + 0.5, 0.5) for s in range(30)])
    for options in ({"readings": readings}, {"readings": readings, "min_ratio": 1}, {}, {"interval": 50}):
        write_survey(survey_drive(track, out, **options), out)
    (aside,) = out.glob(".earlier-results-*")
    assert [row["length_m"] for row in read_csv(aside / "repaint.csv")] == ["300.0"]


def test_a_survey_without_its_video_sets_the_earlier_inventory_aside(written, tmp_path):
    out = shutil.copytree(written, tmp_path / "out")
    write_survey(survey_drive(written.parent / "<b>.gpx", out, readings=written.parent / "r.csv"), out)
    assert [len(read_csv(folder / "markings.csv")) for folder in (out, out / ".earlier-results-1")] == [0, 2]
