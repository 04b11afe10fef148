"""Results as tables of features. CSV, GeoJSON, KML, GeoPackage and the page are all made from these."""

from dataclasses import dataclass
from typing import Any

from roadmark.io.tables import csv_bytes
from roadmark.survey.gps.chainage import MILE

Position = list[float]  # longitude, latitude

END_COLUMNS = ["start_latitude", "start_longitude", "end_latitude", "end_longitude"]
PICTURE_COLUMNS = ["picture", "clip", "clip_s"]
LINE_COLUMNS = ["start_m", "end_m", "length_m", "side", "pattern", "colour", "wear", "condition"]
MARKING_COLUMNS = [
    *("id", "label", "name", "chainage_m", "side", "offset_m", "direction", "confidence", "sightings"),
    *("latitude", "longitude", "accuracy_m", "time", "picture", "wear", "condition", "area_m2", "width_m"),
    *("lane", "clip", "clip_s"),
]
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


@dataclass(frozen=True)
class Feature:
    properties: dict[str, Any]
    point: Position | None = None
    lines: list[list[Position]] | None = None  # empty where the track has a gap

    @classmethod
    def along(cls, lines: list[list[Position]], properties: dict[str, Any]) -> "Feature":
        ends = [*lines[0][0][::-1], *lines[-1][-1][::-1]] if lines else [None] * 4
        return cls(properties | dict(zip(END_COLUMNS, ends, strict=True)), lines=lines)


@dataclass(frozen=True)
class Table:
    columns: list[str]
    features: list[Feature]

    @classmethod
    def of(cls, columns: list[str], features: list[Feature], in_miles: bool = False) -> "Table":
        """Each feature gets just these columns, and with miles a further one for each length."""
        in_metres = [name for name in columns if in_miles and name in ("start_m", "end_m", "length_m", "chainage_m")]
        chosen = []
        for feature in features:
            values = {name: feature.properties.get(name) for name in columns}
            values |= {f"{name}i": round(feature.properties[name] / MILE, 4) for name in in_metres}
            chosen.append(Feature(values, feature.point, feature.lines))
        return cls([*columns, *(f"{name}i" for name in in_metres)], chosen)

    def csv(self) -> bytes:
        return csv_bytes([self.columns, *(each.properties.values() for each in self.features)])


def compass(degrees: float) -> str:
    return _COMPASS[round(degrees / 45) % 8]


def rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits)
