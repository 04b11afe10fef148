"""A register's results as tables."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from roadmark.core.markings import condition_of
from roadmark.io.times import format_time
from roadmark.reports.roads.features import (
    END_COLUMNS,
    LINE_COLUMNS,
    MARKING_COLUMNS,
    PICTURE_COLUMNS,
    Feature,
    Table,
    compass,
    rounded,
)
from roadmark.survey.gps.route import cut_at_antimeridian
from roadmark.survey.inventory.lanes import NONE
from roadmark.survey.register.lines import RegisteredLine
from roadmark.survey.register.markings import RegisteredMarking
from roadmark.survey.register.merging import Register
from roadmark.survey.register.work import Job, name_of

_HISTORY = ["change", "road_id", "survey", "first_seen", "last_seen", "passes", "history"]
_LINES = ["id", *LINE_COLUMNS, *_HISTORY, "direction", "time", *END_COLUMNS, *PICTURE_COLUMNS]
_WORK = [
    *("rank", "kind", "road_id", "start_m", "end_m", "side", "direction", "wear", "change"),
    *("length_m", "area_m2", "count", "unit", "rate", "cost", "latitude", "longitude", "table", "id", "survey"),
    *PICTURE_COLUMNS,
    *("end_latitude", "end_longitude"),
]
_TOTALS = ["kind", "count", "length_m", "area_m2", "cost"]
_TOLERANCE = 0.3  # metres by which a line is simplified


class RegisterTables:
    def __init__(self, register: Register) -> None:
        self._register = register
        self.pictures: dict[str, Path] = {}  # the surveys' files, by their names here
        self._names: dict[Path, str] = {}
        lines = {id(each): self._line(each, number) for number, each in enumerate(register.lines, 1)}
        markings = {id(each): self._marking(each, number) for number, each in enumerate(register.markings, 1)}
        listed = lines | markings
        self.lines = Table.of(_LINES, list(lines.values()))
        self.markings = Table.of([*MARKING_COLUMNS, *_HISTORY], list(markings.values()))
        self.work = Table.of(_WORK, [_job(job, listed[id(job.paint)], n) for n, job in enumerate(register.work, 1)])
        on_lines = [replace(each, point=None) for each in self.work.features if each.lines]
        self.work_lines = Table.of([name for name in _WORK if "itude" not in name], on_lines)
        self.totals = Table.of(_TOTALS, _totals(register.work))

    def _common(self, paint: RegisteredLine | RegisteredMarking, number: int) -> dict[str, Any]:
        history = paint.history
        return paint.row | {
            "id": number,
            "wear": history.wear,
            "condition": condition_of(history.wear),
            "change": history.change,
            "survey": paint.survey.folder.absolute().name,
            "first_seen": history.seen[0].date,
            "last_seen": history.seen[-1].date,
            "passes": history.sightings,
            "history": str(history),
            "picture": self._picture(paint.survey.folder, paint.row.get("picture")),
        }

    def _picture(self, folder: Path, name: object) -> str | None:
        """Only from the survey's own pictures, whatever its table says, since the report is passed on."""
        path = folder / "pictures" / Path(str(name)).name
        if path.suffix != ".jpg" or path.is_symlink() or not path.is_file():
            return None
        self.pictures[own := self._names.setdefault(path, f"pictures/{len(self._names) + 1}.jpg")] = path
        return own

    def _line(self, line: RegisteredLine, number: int) -> Feature:
        start, end = line.chainages
        properties = self._common(line, number) | {"pattern": line.pattern, "colour": line.colour}
        if NONE not in line.roads:
            first, last = (self._register.roads[index] for index in line.roads)
            properties["road_id"] = first.id
            start, end = first.chainage_at(line.points[0]), last.chainage_at(line.points[-1])
        course = shapely.linestrings(line.points.real, line.points.imag).simplify(_TOLERANCE, preserve_topology=False)
        places = self._register.overlay.places_of(shapely.get_coordinates(course) @ [1, 1j])
        properties |= {
            "start_m": round(float(start), 1),
            "end_m": round(float(end), 1),
            "length_m": line.length,
            "direction": compass(np.angle(line.points[-1] - line.points[0], deg=True)),
            "time": format_time(datetime.fromtimestamp(line.time, UTC)),
        }
        return Feature.along([each.round(7).tolist() for each in cut_at_antimeridian(places)], properties)

    def _marking(self, marking: RegisteredMarking, number: int) -> Feature:
        properties = self._common(marking, number) | {"label": marking.label, "name": name_of(marking)}
        longitude, latitude = point = [marking.row["longitude"], marking.row["latitude"]]
        if (index := self._register.road_of[marking.cell]) != NONE:
            road, (east, north) = self._register.roads[index], self._register.overlay.plane(longitude, latitude)
            properties |= {"road_id": road.id, "chainage_m": round(road.chainage_at(north + 1j * east), 1)}
        return Feature(properties, point)


def _job(job: Job, listed: Feature, rank: int) -> Feature:
    own, rate = listed.properties, job.rate
    longitude, latitude = listed.point or (own["start_longitude"], own["start_latitude"])
    properties = (
        {"start_m": own.get("chainage_m"), "end_m": own.get("chainage_m")}
        | own
        | {
            "rank": rank,
            "kind": job.kind,
            "length_m": job.length,
            "area_m2": job.area,
            "count": 1,
            "unit": rate and rate.unit,
            "rate": rate and rate.price,
            "cost": job.cost,
            "latitude": latitude,
            "longitude": longitude,
            "table": "markings" if listed.point else "lines",
        }
    )
    return Feature(properties, [longitude, latitude], listed.lines)


def _totals(work: list[Job]) -> list[Feature]:
    by_kind: dict[str, list[Job]] = defaultdict(list)
    for job in work:
        by_kind[job.kind].append(job)

    def total(jobs: list[Job], attribute: str) -> float | None:
        known = [value for job in jobs if (value := getattr(job, attribute)) is not None]
        return rounded(sum(known) if known else None, 2)

    return [
        Feature(
            dict(zip(_TOTALS, [kind, len(jobs), *(total(jobs, a) for a in ("length", "area", "cost"))], strict=True))
        )
        for kind, jobs in [*sorted(by_kind.items()), ("all", work)]
    ]
