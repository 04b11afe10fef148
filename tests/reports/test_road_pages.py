"""The pages of a survey and a register, in Chromium."""

import json

import pytest
from browsing import needs_browser
from lxml import html
from painting import YEAR, Road, surveyed, written
from surveying import read_csv, write_readings

from roadmark import RoadmarkError, merge_surveys, write_register, write_survey

HOSTILE = "</script><img src=x onerror=document.body.remove()>"
MARKINGS = [("SA", 20 + 15 * n, 1, 0.7) for n in range(30)] + [("PC", 520, 1, 0.05), (HOSTILE, 560, 1, 0.05)]
ROAD = Road(wear={(2, 200, 300): 0.8}, markings=MARKINGS)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    readings = write_readings(folder / "r.csv", [(s + 0.5, 0.5 if 30 <= s < 50 else 1.5) for s in range(60)])
    surveys = (
        written(folder / "survey", ROAD, readings=readings, min_ratio=1),
        written(folder / "old", Road(), day=-YEAR),
    )
    return {"survey": surveys[0] / "report.html", "register": write_register(merge_surveys(surveys), folder / "out")}


@needs_browser
@pytest.mark.parametrize("name", ["survey", "register"])
def test_it_loads_nothing_keeps_text_as_text_and_prints_every_row(pages, browse, name):
    script = """
      const counts = () => all("section").map(list => list.querySelectorAll("tbody tr").length), onScreen = counts();
      dispatchEvent(new Event("beforeprint"));
      return [onScreen, counts(), Object.values(lists).map(list => list.entries.length), all(".rank").length > 3,
        one("#list-markings").textContent.includes("><img src=x"), performance.getEntriesByType("resource"),
        /45\\.\\d{6}, 13\\.\\d{6}/.test(one("section").textContent), charts.every(plot => plot.scales.x.max > 0.5)];"""
    on_screen, printed, whole, *rest = browse(pages[name], script)
    assert max(on_screen) == 25 < max(whole) and printed == whole and rest == [True, True, [], True, True]


@needs_browser
def test_list_map_and_chart_choose_the_same_stretch(pages, browse):
    script = """
      const state = () => [heading(), all("#list-repaint [aria-current]").length, highlight.getLayers().length];
      one("#list-repaint tbody tr").click();
      const states = [state()];
      closeDetails(), showAllOnMap(), await drawnAgain();
      pick(one("[name=kind]"), "readings"), await drawnAgain();
      const box = one("#map").getBoundingClientRect();
      const point = map.latLngToContainerPoint(placeOf(lists.segments.entries[4].shape[0].at(-1)));
      click(one("#map canvas"), box.left + point.x, box.top + point.y + 20);
      states.push(state());
      closeDetails(), await drawnAgain();
      const plot = charts.at(-1), area = plot.over.getBoundingClientRect();
      click(plot.over, area.left + plot.valToPos(0.35, "x"), area.top + 50);
      return [...states, state()];"""
    assert browse(pages["survey"], script) == [["No. 1: readings, 0.300 to 0.500 km: fail", 1, 1]] * 3


@needs_browser
def test_a_filter_reaches_the_map_and_comes_back_with_the_address(pages, browse):
    state = """return [location.hash, one("[name=kind]").value, shownOnMap.length, all("section tbody tr").length];"""
    filtered = browse(pages["register"], f"""pick(one("[name=kind]"), "pedestrian crossing"); {state}""")
    assert filtered[1:] == ["pedestrian crossing", 1, 1]
    assert browse(pages["register"], state, address=filtered[0]) == filtered
    lengths = "return data.route.map(line => placeOf(line[0]).distanceTo(placeOf(line.at(-1))));"
    assert browse(pages["register"], lengths) == [pytest.approx(600, abs=15)]  # the road stays, once for both passes


@needs_browser
def test_the_keyboard_reaches_each_segment_and_a_phone_has_no_sideways_scroll(pages, browse):
    script = """
      one("#list-segments [tabindex='0']").focus(), press("ArrowDown"), press("ArrowDown");
      const wheel = new WheelEvent("wheel", { deltaY: 99, cancelable: true, bubbles: true });
      one("#map").dispatchEvent(wheel);
      const tooWide = all("section, body").filter(each => each.scrollWidth > innerWidth).length;
      return [heading(), one("#details").textContent.includes("Uncertainty"), wheel.defaultPrevented, tooWide];"""
    assert browse(pages["survey"], script, width=390) == ["readings, 0.200 to 0.300 km: pass", True, False, 0]


@needs_browser
@pytest.mark.parametrize("name", ["survey", "register"])
def test_corrections_from_either_page_are_applied_by_both_commands(pages, browse, tmp_path, name):
    script = """
      const [first, second, third] = lists.markings.entries;
      choose(first), pick(one("#details [name=label]"), "RA");
      choose(second), pick(one("#details [name=condition]"), "sound");
      choose(third), one("#details [type=checkbox]").click();
      choose((lists.repaint ?? lists.work).entries.find(entry => entry.values.pattern));
      pick(one("#details [name=condition]"), "worn");
      return corrections();"""
    (file := tmp_path / "corrections.json").write_text(json.dumps(browse(pages[name], script)))
    corrected = written(tmp_path / "again", ROAD, corrections=file, interval=50)
    for surveys in (pages["survey"].parent, corrected):  # applying them twice does no more
        out = write_register(merge_surveys(surveys, tmp_path), tmp_path).parent
        for folder in (out, corrected):
            markings = [(row["label"], row["condition"]) for row in read_csv(folder / "markings.csv")]
            assert markings[:3] == [("RA", "bad"), ("SA", "sound"), ("SA", "bad")] and len(markings) == 31
            assert {row["condition"] for row in read_csv(folder / "lines.csv")} == {"sound", "worn"}
    next_year = surveyed(tmp_path / "next", ROAD, day=YEAR, gps_error=(3, 1), corrections=file)
    assert [(m.label, m.condition) for m in next_year.markings[:2]] == [("RA", "bad"), ("SA", "bad")]
    assert len(next_year.markings) == 31 and len(next_year.repaint) == 1


@needs_browser
def test_the_totals_follow_the_filter(pages, browse):
    script = """
      const totals = () => all("#totals tbody tr").map(({ cells: [a, b] }) => `${a.innerText},${b.innerText}`);
      const before = totals();
      pick(one("[name=kind]"), "straight arrow");
      return [before, totals()];"""
    before, after = browse(pages["register"], script)
    assert before == ["solid white line,1", "straight arrow,30", "all,31"]
    assert after == ["straight arrow,30", "all,30"]


def test_damaged_corrections_are_named(tmp_path):
    (tmp_path / "corrections.json").write_text('{"format_version": 1, "corrections": [{"of": "line", "side": "up"}]}')
    with pytest.raises(RoadmarkError, match=r"corrections\.json: .*side"):
        surveyed(tmp_path, ROAD)


def test_a_page_may_load_tiles_only_from_the_address_given(tmp_path):
    survey = surveyed(tmp_path, Road())

    def sources(**options):
        policy = html.parse(write_survey(survey, tmp_path, **options)).xpath("//meta[@http-equiv]/@content")[0]
        return policy.split(";")[1].split()[4:]

    assert sources() == []
    assert sources(tiles="https://{s}.tiles.example/{z}/{x}/{y}.png", tiles_credit="Us") == ["https://*.tiles.example"]
    for tiles, cause in (("https://tiles.example/{z}/{x}/{y}", "--tiles_credit"), ("tiles.example", "must be like")):
        with pytest.raises(RoadmarkError, match=cause):
            sources(tiles=tiles)
