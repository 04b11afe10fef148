"""Writes a survey's tables, maps and report."""

import base64
import csv
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from roadmark.core.markings import CONDITIONS
from roadmark.io.files import PathLike, json_bytes, local_path
from roadmark.io.outputs import OutputFolder
from roadmark.io.text import read_text
from roadmark.reports.roads.features import Table
from roadmark.reports.roads.gis_formats import geojson, kml
from roadmark.reports.roads.page import REPORT, BaseMap, Listing, Page
from roadmark.reports.roads.survey_tables import SurveyTables
from roadmark.survey.condition.corrections import APPLIED, as_document
from roadmark.survey.drive import Survey
from roadmark.survey.gps.chainage import MILE

KML = "survey.kml"


def write_survey(survey: Survey, out: PathLike, *, tiles: str | None = None, tiles_credit: str | None = None) -> Path:
    """Writes its tables as CSV, GeoJSON and KML, and the report, whose path it returns.

    Args:
        tiles: The address of a base map, with `{z}`, `{x}` and `{y}`. Without one, the report loads nothing.
        tiles_credit: The attribution that its service asks for.
    """
    base_map, made = BaseMap.of(tiles, tiles_credit), SurveyTables(survey)
    output, tables = OutputFolder(local_path(out), "survey"), made.tables
    with output.replacing([REPORT, KML], [*survey.problems, *_forgotten_inputs(survey, output)]):
        for name, table in tables.items():
            output.write(f"{name}.csv", table.csv())
            output.write(f"{name}.geojson", geojson(table))
        for name, picture in made.pictures.items():
            output.write(name, base64.b64decode(picture))
        if survey.corrections:
            output.write(APPLIED, json_bytes(as_document(survey.corrections), indent=1))
        output.write(KML, kml({name: tables[name] for name in ("segments", "repaint", "markings", "lines")}))
        output.write(REPORT, _page(survey, tables).html(made.pictures.__getitem__, base_map))
    return output.folder / REPORT


def _forgotten_inputs(survey: Survey, output: OutputFolder) -> list[str]:
    """Those that the earlier results came from. Leaving one out must not cost them, any more than its failure does."""
    earlier, forgotten = output.earlier_results(), []
    if not survey.sources["video"] and any(name.startswith("pictures/") for name in earlier):
        forgotten.append("video")
    if not survey.sources["readings"] and "segments.csv" in earlier:
        segments = csv.DictReader(read_text(output.folder / "segments.csv").splitlines())
        if any(segment["n"] != "0" for segment in segments):
            forgotten.append("readings")
    return forgotten


def survey_summary(survey: Survey) -> str:
    text, lines = survey.chainage.text, []
    if survey.sources["video"]:
        classes = Counter(marking.label for marking in survey.markings).most_common()
        counts = ", ".join(f"{count} {label}" for label, count in classes)
        lines.append(f"{len(survey.markings)} markings" + (counts and f": {counts}"))
        if lengths := _line_lengths(survey):
            lines.append("Lines: " + ", ".join(f"{text(length)} {grade}" for grade, length in lengths.items()))
    if survey.sources["readings"]:
        results = Counter(segment.result for segment in survey.segments).most_common()
        lines.append(f"{len(survey.segments)} segments: " + ", ".join(f"{count} {result}" for result, count in results))
    by_reason = {
        "readings": [each for each in survey.repaint if not each.line],
        "wear": [each for each in survey.repaint if each.line],
    }
    for reason, stretches in by_reason.items():  # apart, since the same metres may be listed for both
        if stretches:
            length, count = text(sum(each.end - each.start for each in stretches)), len(stretches)
            title = "To verify and repaint" + f", by {reason}" * all(by_reason.values())
            lines.append(f"{title}: {length} in {count} stretch{'es' * (count > 1)}")
    return "\n".join([f"Route of {text(survey.route.length)}", *lines, *survey.notes])


def _line_lengths(survey: Survey) -> dict[str, float]:
    lengths = {
        grade: sum(each.length for each in survey.lines if each.condition == grade) for grade in (*CONDITIONS, None)
    }
    return {grade or "unknown": length for grade, length in lengths.items() if length}


def _page(survey: Survey, tables: dict[str, Table]) -> Page:
    criteria, (unit, metres) = survey.criteria, ("mi", MILE) if survey.chainage.in_miles else ("km", 1000)
    has_video, has_readings = bool(survey.sources["video"]), bool(survey.sources["readings"])
    lengths = Counter({f"of line {grade}": length for grade, length in _line_lengths(survey).items()})
    for segment in survey.segments if has_readings else ():
        lengths.update({f"readings: {segment.result}": segment.end - segment.start})
    figures = [
        (f"{length / metres:.2f} {unit}", name) for name, length in [("route", survey.route.length), *lengths.items()]
    ]
    sources = "".join(f" {kind.capitalize()}: {', '.join(names)}." for kind, names in survey.sources.items() if names)
    fit, min_rl = criteria.fit, criteria.min_rl
    readings = {
        "column": "mean_rl" if criteria.uses_rl_column else "mean_ratio",
        "title": "RL in mcd/m²/lx" if criteria.uses_rl_column else "Luminance of the line over that of the plate",
        # The chart is in ratios where it can be, as RL is not known beyond its calibration's range.
        "minimum": (min_rl - fit.intercept) / fit.slope if fit and min_rl else min_rl or criteria.min_ratio,
        "uncertaintyScale": 1 / fit.slope if fit and min_rl else 1,
    }
    return Page(
        "Road marking survey",
        f"Driven from {datetime.fromtimestamp(survey.route.times[0], UTC):%Y-%m-%d %H:%M} UTC.{sources}",
        figures + [(f"{len(survey.markings):,}", "markings")] * has_video,
        survey.notes + survey.problems,
        _listings(survey, tables),
        survey.taxonomy,
        survey.corrections,
        survey.chainage.in_miles,
        [line.round(6).tolist() for line in survey.route.lines_between(0, survey.route.length)],
        readings if has_readings else None,
    )


def _listings(survey: Survey, tables: dict[str, Table]) -> dict[str, Listing]:
    has_video, has_readings = bool(survey.sources["video"]), bool(survey.sources["readings"])
    is_judged = has_video or survey.criteria.min_ratio or survey.criteria.min_rl
    marking = ["picture", "name", "chainage_m", "side", "wear", "condition", "area_m2"]
    listings = {
        "repaint": Listing(
            "Lines to verify and repaint",
            "Worst first. Visible wear and daylight brightness are not retroreflectivity; a meter settles that.",
            tables["repaint"],
            ["rank", "picture", "start_m", "length_m", "side", "pattern", "colour", "wear", "mean_ratio", "mean_rl"],
            "None is clearly bad. That says nothing about lines that are unknown, inconclusive or without data."
            if is_judged
            else "No minimum was given, so nothing is judged.",
            is_due=True,
        )
    }
    if has_video:
        listings["repaint_markings"] = Listing(
            "Markings to repaint", "Worst first.", tables["repaint_markings"], ["rank", *marking], "None is bad.", True
        )
        listings["lines"] = Listing(
            "Lines",
            "Those of the lane that was driven. Wear is the share of their paint that is lost.",
            tables["line_stretches"],
            ["start_m", "length_m", "side", "pattern", "colour", "wear", "condition"],
        )
        listings["markings"] = Listing(
            "Markings", "Found by a model, which misses some and invents a few.", tables["markings"], marking
        )
    if has_readings:
        listings["segments"] = Listing(
            "Readings",
            f"For each {survey.chainage.text(survey.chainage.interval)}. A segment is inconclusive if its mean is "
            "within its uncertainty of the minimum, or its readings bunch at one end.",
            tables["segments"],
            ["start_m", "side", "n", "mean_ratio", "mean_rl", "uncertainty", "result", "left_wear", "right_wear"],
        )
    return listings
