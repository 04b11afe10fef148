"""A survey's results as tables. CSV, GeoJSON, KML and the report are all made from these."""

from dataclasses import dataclass
from typing import Any

from roadmark.io.tables import significant
from roadmark.io.times import format_time
from roadmark.survey.condition.segments import Segment, Stretch
from roadmark.survey.drive import Survey
from roadmark.survey.gps.chainage import MILE
from roadmark.survey.inventory.markings import SurveyedMarking

Position = list[float]  # longitude, latitude

_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_PLACE_COLUMNS = ["start_latitude", "start_longitude", "end_latitude", "end_longitude"]
_SEGMENT_COLUMNS = [
    *("start_m", "end_m", "n", "mean_ratio", "sd_ratio", "mean_rl", "uncertainty", "result", "frames", "usable_share"),
    *("side", "direction", "leg", "length_m", *_PLACE_COLUMNS),
]
_STRETCH_COLUMNS = [
    *("rank", "start_m", "end_m", "length_m", "side", "direction", "n", "mean_ratio", "mean_rl", *_PLACE_COLUMNS)
]
_MARKING_COLUMNS = [
    *("id", "label", "name", "chainage_m", "side", "offset_m", "direction", "confidence", "sightings"),
    *("latitude", "longitude", "accuracy_m", "time", "picture"),
]


@dataclass(frozen=True)
class Feature:
    properties: dict[str, Any]
    point: Position | None = None
    lines: list[list[Position]] | None = None  # empty where the track has a gap


@dataclass(frozen=True)
class Table:
    columns: list[str]
    features: list[Feature]


def survey_tables(survey: Survey) -> dict[str, Table]:
    """`segments`, `repaint` and `markings`."""
    tables = {
        "segments": (_SEGMENT_COLUMNS, [_segment(survey, segment) for segment in survey.segments]),
        "repaint": (_STRETCH_COLUMNS, [_stretch(survey, each, rank) for rank, each in enumerate(survey.repaint, 1)]),
        "markings": (_MARKING_COLUMNS, [_marking(survey, each, n) for n, each in enumerate(survey.markings, 1)]),
    }
    return {name: _table(*parts, survey.chainage.in_miles) for name, parts in tables.items()}


def _table(columns: list[str], features: list[Feature], in_miles: bool) -> Table:
    in_metres = [name for name in columns if in_miles and name in ("start_m", "end_m", "length_m", "chainage_m")]
    for feature in features:
        values = {name: feature.properties[name] for name in columns}
        feature.properties.clear()
        feature.properties.update(values, **{f"{name}i": round(values[name] / MILE, 4) for name in in_metres})
    return Table([*columns, *(f"{name}i" for name in in_metres)], features)


def _direction(survey: Survey, start: float, end: float) -> str:
    return _COMPASS[round(float(survey.route.heading_between(start, end)) / 45) % 8]


def _along(survey: Survey, part: Segment | Stretch, **properties: Any) -> Feature:
    lines = [line.round(7).tolist() for line in survey.route.lines_between(part.start, part.end)]
    ends = [*lines[0][0][::-1], *lines[-1][-1][::-1]] if lines else [None] * 4
    properties |= {
        "start_m": round(survey.chainage.at(part.start), 1),
        "end_m": round(survey.chainage.at(part.end), 1),
        "length_m": round(part.end - part.start, 1),
        "side": part.side or None,
        "direction": _direction(survey, part.start, part.end) if lines else None,
        "n": part.readings,
        "mean_ratio": significant(part.mean_ratio, 4),
        "mean_rl": significant(part.mean_rl, 3),
    }
    return Feature(properties | dict(zip(_PLACE_COLUMNS, ends, strict=True)), lines=lines)


def _segment(survey: Survey, segment: Segment) -> Feature:
    return _along(
        survey,
        segment,
        sd_ratio=significant(segment.sd_ratio, 3),
        uncertainty=significant(segment.uncertainty, 3),
        result=str(segment.result),
        frames=segment.frames,
        usable_share=round(segment.readings / segment.frames, 3) if segment.frames else None,
        leg=segment.leg,
    )


def _stretch(survey: Survey, stretch: Stretch, rank: int) -> Feature:
    return _along(survey, stretch, rank=rank)


def _marking(survey: Survey, marking: SurveyedMarking, number: int) -> Feature:
    longitude, latitude = round(marking.longitude, 7), round(marking.latitude, 7)
    passed_at = min(marking.distance, survey.route.length)
    properties = {
        "id": number,
        "label": marking.label,
        "name": survey.taxonomy[marking.label].description if marking.label in survey.taxonomy else marking.label,
        "chainage_m": round(survey.chainage.at(marking.distance), 1),
        "side": marking.side,
        "offset_m": round(marking.offset, 1),
        "direction": _direction(survey, passed_at - 20, passed_at),
        "confidence": round(marking.confidence, 2),
        "sightings": marking.sightings,
        "latitude": latitude,
        "longitude": longitude,
        "accuracy_m": round(marking.accuracy, 1),
        "time": format_time(marking.time),
        "picture": f"pictures/{number}.jpg",
    }
    return Feature(properties, point=[longitude, latitude])
