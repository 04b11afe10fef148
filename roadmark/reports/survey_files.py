"""Writes a survey's tables, maps and report."""

import base64
import csv
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from roadmark.io.files import PathLike, local_path
from roadmark.io.outputs import OutputFolder
from roadmark.io.tables import csv_bytes
from roadmark.io.text import read_text
from roadmark.reports.gis_formats import RESULT_COLOURS, geojson, kml
from roadmark.reports.pages import render_page
from roadmark.reports.survey_tables import Table, survey_tables
from roadmark.survey.drive import Survey
from roadmark.survey.gps.chainage import MILE

REPORT, KML = "report.html", "survey.kml"
_MAX_EMBEDDED_BYTES = 30_000_000  # of pictures. The report links to the rest, so that it still opens at once


def write_survey(survey: Survey, out: PathLike) -> Path:
    """Writes `segments`, `repaint` and `markings` as CSV, GeoJSON and KML, and the report, whose path it returns."""
    tables = survey_tables(survey)
    output = OutputFolder(local_path(out), "survey")
    with output.replacing([REPORT, KML], [*survey.problems, *_forgotten_inputs(survey, output)]):
        for name, table in tables.items():
            output.write(
                f"{name}.csv", csv_bytes([table.columns, *(each.properties.values() for each in table.features)])
            )
            output.write(f"{name}.geojson", geojson(table))
        for marking, feature in zip(survey.markings, tables["markings"].features, strict=True):
            output.write(feature.properties["picture"], base64.b64decode(marking.picture))
        output.write(KML, kml(tables))
        output.write(REPORT, _report(survey, tables))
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
    if survey.sources["readings"]:
        results = Counter(segment.result for segment in survey.segments).most_common()
        lines.append(f"{len(survey.segments)} segments: " + ", ".join(f"{count} {result}" for result, count in results))
    if survey.repaint:
        length = text(sum(stretch.end - stretch.start for stretch in survey.repaint))
        lines.append(
            f"To verify and repaint: {length} in {len(survey.repaint)} stretch{'es' * (len(survey.repaint) > 1)}"
        )
    return "\n".join([f"Route of {text(survey.route.length)}", *lines, *survey.notes])


def _report(survey: Survey, tables: dict[str, Table]) -> bytes:
    criteria, unit = survey.criteria, ("mi", MILE) if survey.chainage.in_miles else ("km", 1000)
    lengths: Counter[str] = Counter()
    for segment in survey.segments:
        lengths.update({segment.result: (segment.end - segment.start) / unit[1]})
    pictures, embedded = [], 0
    for marking, feature in zip(survey.markings, tables["markings"].features, strict=True):
        embedded += len(marking.picture)
        inline = f"data:image/jpeg;base64,{marking.picture}"
        pictures.append(inline if embedded < _MAX_EMBEDDED_BYTES else feature.properties["picture"])
    fit, min_rl = criteria.fit, criteria.min_rl
    data = {
        name: [each.properties | {"lines": each.lines} for each in table.features] for name, table in tables.items()
    } | {
        "pictures": pictures,
        "colours": RESULT_COLOURS,
        "unit": unit,
        "charted": "mean_rl" if criteria.uses_rl_column else "mean_ratio",
        # The chart is in ratios where it can be, as RL is not known beyond its calibration's range.
        "minimum": (min_rl - fit.intercept) / fit.slope if fit and min_rl else min_rl or criteria.min_ratio,
        "uncertaintyScale": 1 / fit.slope if fit and min_rl else 1,
    }
    started = datetime.fromtimestamp(survey.route.times[0], UTC)
    return render_page("survey.html", survey=survey, data=data, lengths=lengths, unit=unit, started=started)
