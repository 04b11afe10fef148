"""A survey's results as tables."""

from bisect import bisect_right
from datetime import UTC, datetime
from typing import Any

import numpy as np

from roadmark.core.markings import PATTERNS, condition_of
from roadmark.io.tables import significant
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
from roadmark.survey.condition.lines import LineStretch, SegmentLine, by_segment, legs_of, unbroken
from roadmark.survey.condition.runs import runs_of
from roadmark.survey.condition.segments import Segment, Stretch
from roadmark.survey.drive import Survey
from roadmark.survey.inventory.lanes import CELL, NONE, PARTS, SIDES
from roadmark.survey.inventory.markings import SurveyedMarking
from roadmark.survey.inventory.pictures import Source

_COLUMNS = {
    "segments": [
        *("start_m", "end_m", "n", "mean_ratio", "sd_ratio", "mean_rl", "uncertainty", "result", "frames"),
        *("usable_share", "side", "direction", "leg", "length_m", *END_COLUMNS, "left_wear", "right_wear"),
    ],
    "repaint": [
        *("rank", "start_m", "end_m", "length_m", "side", "direction", "n", "mean_ratio", "mean_rl", *END_COLUMNS),
        *("reason", "pattern", "colour", "wear", "time", *PICTURE_COLUMNS),
    ],
    "markings": MARKING_COLUMNS,
    "repaint_markings": ["rank", *MARKING_COLUMNS],
    "lines": [*LINE_COLUMNS, "bad_m", "unknown_m", "mean_ratio", "mean_rl", "direction", "leg", "lane", *END_COLUMNS],
    "line_stretches": [*LINE_COLUMNS, "view", "direction", "leg", "lane", "time", *END_COLUMNS, *PICTURE_COLUMNS],
    "coverage": ["start_m", "end_m", "start_time", "end_time", "leg", "lane", "clear", "beyond_left", "beyond_right"],
}


class SurveyTables:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._route = survey, survey.route
        self.pictures: dict[str, str] = {}  # JPEGs in base64, by file name
        self._names: dict[str, str] = {}
        rows = by_segment(survey.lines, survey.chainage.cuts(survey.route)) if survey.lines else []
        markings = [self._marking(each, number) for number, each in enumerate(survey.markings, 1)]
        bad = sorted((m for m in markings if m.properties["condition"] == "bad"), key=lambda m: -m.properties["wear"])
        features = {
            "segments": self._segments(rows),
            "line_stretches": [self._line_stretch(each) for each in survey.lines],
            "repaint": [self._stretch(each, rank) for rank, each in enumerate(survey.repaint, 1)],
            "markings": markings,
            "repaint_markings": [Feature(m.properties | {"rank": n}, m.point) for n, m in enumerate(bad, 1)],
            "lines": self._lines(rows),
            "coverage": self._coverage(),
        }
        in_miles = survey.chainage.in_miles
        self.tables = {name: Table.of(columns, features[name], in_miles) for name, columns in _COLUMNS.items()}

    def _direction(self, start: float, end: float) -> str:
        return compass(float(self._route.heading_between(start, end)))

    def _time_at(self, distance: float) -> str | None:
        seconds = float(np.interp(distance, self._route.distances, self._route.times))
        return format_time(datetime.fromtimestamp(seconds, UTC))

    def _along(self, start: float, end: float, /, **properties: Any) -> Feature:
        lines = [line.round(7).tolist() for line in self._route.lines_between(start, end)]
        place = {
            "start_m": round(self._survey.chainage.at(start), 1),
            "end_m": round(self._survey.chainage.at(end), 1),
            "length_m": round(end - start, 1),
            "direction": self._direction(start, end) if lines else None,
        }
        return Feature.along(lines, place | properties)

    def _pictured(self, picture: str, source: Source | None, name: str = "") -> dict[str, Any]:
        if not picture:
            return {}
        name = name or self._names.setdefault(picture, f"line_{len(self._names) + 1}")
        self.pictures[file := f"pictures/{name}.jpg"] = picture
        return {"picture": file} | ({"clip": source.clip, "clip_s": round(source.seconds, 2)} if source else {})

    def _segments(self, rows: list[SegmentLine]) -> list[Feature]:
        wears = {(row.start, row.parts[0].side): row.wear for row in rows}
        return [
            self._along(
                *(each.start, each.end),
                **_readings(each),
                **{f"{side}_wear": wears.get((each.start, side)) for side in SIDES},
                sd_ratio=significant(each.sd_ratio, 3),
                uncertainty=significant(each.uncertainty, 3),
                result=str(each.result),
                frames=each.frames,
                usable_share=round(each.readings / each.frames, 3) if each.frames else None,
                leg=each.leg,
            )
            for each in self._survey.segments
        ]

    def _lines(self, rows: list[SegmentLine]) -> list[Feature]:
        measured = {side: [each for each in self._survey.segments if each.side == side] for side in SIDES}
        features = []
        for row in sorted(rows, key=lambda row: row.start):
            first, segments = row.parts[0], measured[row.parts[0].side]
            beside = segments[bisect_right(segments, row.start, key=lambda each: each.start) - 1] if segments else None
            properties = (_readings(beside) if beside else {}) | {
                "length_m": round(row.length, 1),
                "side": first.side,
                **{name: row.usual(name) for name in ("pattern", "colour")},
                "wear": row.wear,
                "condition": condition_of(row.wear),
                "bad_m": round(sum(part.length for part in row.parts if part.condition == "bad"), 1),
                "unknown_m": round(sum(part.length for part in row.parts if part.wear is None), 1),
            }
            features.append(self._along(row.start, row.end, **properties, leg=first.leg, lane=first.lane))
        return features

    def _line_stretch(self, line: LineStretch) -> Feature:
        names = "side", "pattern", "colour", "wear", "condition", "view", "leg", "lane"
        properties = {name: getattr(line, name) for name in names} | self._pictured(line.picture, line.source)
        return self._along(line.start, line.end, **properties, time=self._time_at(line.start))

    def _stretch(self, stretch: Stretch, rank: int) -> Feature:
        properties = _readings(stretch) | self._pictured(stretch.picture, stretch.source)
        if line := stretch.line:
            properties |= {"n": None, "pattern": line.pattern, "colour": line.colour, "wear": line.wear}
        reason = "visible wear" if line else "readings"
        return self._along(
            stretch.start, stretch.end, **properties, rank=rank, reason=reason, time=self._time_at(stretch.start)
        )

    def _coverage(self) -> list[Feature]:
        if (cells := self._survey.cells) is None:
            return []
        legs, beyond, features = legs_of(cells.distances, self._route), cells.patterns[:, [0, 3]], []
        for first, last in runs_of(unbroken(cells), legs, cells.lanes, cells.is_clear, beyond):
            start, end = float(cells.distances[first]) - CELL / 2, float(cells.distances[last - 1]) + CELL / 2
            patterns = [None if each == NONE else PATTERNS[each] for each in beyond[first]]
            properties = {
                "start_time": self._time_at(start),
                "end_time": self._time_at(end),
                "leg": int(legs[first]),
                "lane": int(cells.lanes[first]),
                "clear": ", ".join(
                    part for part, is_clear in zip(PARTS, cells.is_clear[first], strict=True) if is_clear
                ),
                **{f"beyond_{side}": pattern for side, pattern in zip(SIDES, patterns, strict=True)},
            }
            features.append(self._along(start, min(end, self._route.length), **properties))
        return features

    def _marking(self, marking: SurveyedMarking, number: int) -> Feature:
        longitude, latitude, taxonomy = round(marking.longitude, 7), round(marking.latitude, 7), self._survey.taxonomy
        passed_at = min(marking.distance, self._route.length)
        properties = {
            "id": number,
            "label": marking.label,
            "name": taxonomy[marking.label].description if marking.label in taxonomy else marking.label,
            "chainage_m": round(self._survey.chainage.at(marking.distance), 1),
            "side": marking.side,
            "offset_m": round(marking.offset, 1),
            "direction": self._direction(passed_at - 20, passed_at),
            "confidence": round(marking.confidence, 2),
            "sightings": marking.sightings,
            "latitude": latitude,
            "longitude": longitude,
            "accuracy_m": round(marking.accuracy, 1),
            "time": format_time(marking.time),
            "wear": marking.wear,
            "condition": marking.condition,
            "area_m2": rounded(marking.area, 1),
            "width_m": rounded(marking.width, 1),
            "lane": rounded(marking.lane, 1),
        }
        return Feature(properties | self._pictured(marking.picture, marking.source, str(number)), [longitude, latitude])


def _readings(part: Segment | Stretch) -> dict[str, Any]:
    means = {"mean_ratio": significant(part.mean_ratio, 4), "mean_rl": significant(part.mean_rl, 3)}
    return {"side": part.side or None, "n": part.readings, **means}
