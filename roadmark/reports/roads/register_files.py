"""Writes a register's tables, GIS files and report."""

import base64
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.progress import progress
from roadmark.core.taxonomy import KNOWN
from roadmark.io.files import PathLike, local_path, read_bytes
from roadmark.io.outputs import OutputFolder
from roadmark.reports.roads.gis_formats import geojson, write_geopackage
from roadmark.reports.roads.page import REPORT, BaseMap, Listing, Page
from roadmark.reports.roads.register_tables import RegisterTables
from roadmark.survey.condition.runs import runs_of
from roadmark.survey.register.merging import Register
from roadmark.survey.register.overlay import Overlay

GEOPACKAGE, WORK = "register.gpkg", "work.csv"
_CHANGES = ("new", "worse", "repainted", "gone")
_ROUTE_TOLERANCE = 1e-5  # degrees, or about a metre


def write_register(
    register: Register, out: PathLike, *, tiles: str | None = None, tiles_credit: str | None = None
) -> Path:
    """Writes its lines, markings and work, and the report, whose path it returns. See `write_survey` for the rest."""
    output, base_map = OutputFolder(local_path(out), "register"), BaseMap.of(tiles, tiles_credit)
    if any(output.folder.resolve() == each.folder.resolve() for each in register.overlay.passes):
        raise RoadmarkError(f"{output.folder}: is one of the surveys; give the register a folder of its own")
    with output.replacing([REPORT, GEOPACKAGE, WORK]):
        made = RegisterTables(register)
        tables = {"lines": made.lines, "markings": made.markings}
        for name, table in tables.items():
            output.write(f"{name}.csv", table.csv())
            output.write(f"{name}.geojson", geojson(table))
        output.write(WORK, made.work.csv())
        output.write("work_totals.csv", made.totals.csv())
        write_geopackage(output.staged_path(GEOPACKAGE), tables | {"work": made.work, "work_lines": made.work_lines})
        for name, path in progress(made.pictures.items(), "Copying pictures"):
            output.write(name, read_bytes(path))
        page = _page(register, made).html(
            lambda name: base64.b64encode(read_bytes(made.pictures[name])).decode(), base_map
        )
        output.write(REPORT, page)
    return output.folder / REPORT


def register_summary(register: Register) -> str:
    return "\n".join([*(f"{name.capitalize()}: {value}" for value, name in _figures(register)), *register.notes])


def _figures(register: Register) -> list[tuple[str, str]]:
    def kilometres(metres: float) -> str:
        return f"{metres / 1000:,.2f} km"

    lengths: Counter[str] = Counter()
    for line in register.lines:
        lengths.update({line.history.change: line.length})
    counts = Counter(each.history.change for each in register.markings)
    figures = [
        (kilometres(register.length), "road"),
        (kilometres(lengths.total() - lengths["gone"]), "lines"),
        (f"{counts.total() - counts['gone']:,}", "markings"),
        *((kilometres(lengths[change]), f"lines {change}") for change in _CHANGES if lengths[change]),
        *((f"{counts[change]:,}", f"markings {change}") for change in _CHANGES if counts[change]),
        (f"{len(register.work):,}", "jobs"),
    ]
    return figures + [(f"{sum(job.cost or 0 for job in register.work):,.2f}", "cost")] * register.has_rates


def _page(register: Register, made: RegisterTables) -> Page:
    surveys = [
        f"{each.folder.absolute().name} ({datetime.fromtimestamp(each.start, UTC):%Y-%m-%d})"
        for each in register.overlay.passes
    ]
    road = "road_id" if register.roads else "survey"  # whose chainage it is
    listings = {
        "work": Listing(
            "To repaint",
            "Worst first, by visible wear, which is not retroreflectivity. The side is as seen in the direction given.",
            made.work,
            [
                "rank",
                "picture",
                "kind",
                road,
                "start_m",
                "end_m",
                "direction",
                "side",
                "wear",
                "length_m",
                "area_m2",
                "cost",
            ],
            "Nothing is bad. That says nothing about paint whose condition is unknown.",
            is_due=True,
        ),
        "lines": Listing(
            "Lines",
            "Each once. Side and direction are those of the latest pass.",
            made.lines,
            [road, "start_m", "end_m", "side", "pattern", "colour", "wear", "condition", "change"],
        ),
        "markings": Listing(
            "Markings",
            "One is new or gone only if another pass had a clear view of its place.",
            made.markings,
            ["picture", "name", road, "chainage_m", "side", "wear", "condition", "change"],
        ),
    }
    return Page(
        *("Road marking register", f"From {first_few(surveys, 8)}.", _figures(register), register.notes, listings),
        *(KNOWN, register.corrections),
        route=_route(register.overlay),
        has_totals=True,
    )


def _route(overlay: Overlay) -> list[Any]:
    """The road that was driven, once."""
    bases = overlay.bases
    runs = runs_of(bases - np.arange(len(bases)), overlay.drive_of[bases])
    lines = [shapely.linestrings(overlay.cells.places[bases[first:end]]) for first, end in runs if end - first > 1]
    return [shapely.get_coordinates(line).round(6).tolist() for line in shapely.simplify(lines, _ROUTE_TOLERANCE)]
