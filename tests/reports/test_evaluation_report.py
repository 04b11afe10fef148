from browsing import needs_browser
from helpers import shape, write_json, write_sample

from roadmark import evaluate, write_report
from roadmark.reports import evaluation_report


def report_on(folder, missed_zebras=2):
    for number in range(missed_zebras):
        write_sample(folder / "gt", f"z{number}", shape("zebra"), shape("stop", 40, 10, 60, 20))
        write_json(folder / f"pred/z{number}.json", {"shapes": [shape("stop", 40, 10, 60, 20, score=0.81)]})
    write_sample(folder / "gt", "last", shape("stop"), shape("arrow", 40, 10, 60, 20))
    found = [shape("arrow", score=0.31), shape("arrow", 40, 10, 60, 20, score=0.9)]
    write_json(folder / "pred/last.json", {"shapes": found})
    write_report(evaluate(folder / "gt", folder / "pred"), folder / "report.html")
    return folder / "report.html"


@needs_browser
def test_a_class_is_picked_and_its_errors_are_seen_large(browse, tmp_path):
    script = """
      const captions = () => all("figure:not([hidden]) b").map(each => each.textContent), before = captions();
      one("[data-pick]").click();
      one("figure:not([hidden]) button").click();
      one("[data-step='1']").click();
      one("dialog .outlines").click();
      return [before, captions(), one("dialog p").textContent, one("dialog svg").clientWidth > 500,
        getComputedStyle(one("dialog polygon")).visibility, one("#best").textContent];"""
    assert browse(report_on(tmp_path), script) == [
        ["Missed: zebra", "Missed: zebra", "Wrong class: stop taken for arrow 0.31"],
        ["Missed: zebra"] * 2,
        "2 of 2. Missed: zebra in z1",
        True,
        "hidden",
        "F1 is highest, at 66.67, with a threshold of 0.80.",
    ]


def test_where_not_all_errors_fit_each_class_has_some(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation_report, "MOST_PICTURES", 2)
    page = report_on(tmp_path, missed_zebras=5).read_text()
    assert "2 of the 6 errors" in page and "stop taken for arrow" in page and page.count("data:image/jpeg") == 2
