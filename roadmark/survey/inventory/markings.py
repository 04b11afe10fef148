"""A marking on the map."""

import math
from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime

from roadmark.core.markings import condition_of
from roadmark.core.taxonomy import Taxonomy
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.pictures import Source
from roadmark.survey.inventory.tracking import Trail

GPS_ACCURACY = 4.0  # metres, of a consumer receiver under open sky
_RANGE_ERROR = {True: 0.15, False: 0.5}  # of a distance ahead, by whether the camera's scale was measured
_SIDEWAYS_ERROR = 0.3  # of a distance to the side, which goes with the camera's height
_INTERPOLATION_ERROR = 0.1  # of the distance between two fixes
_HALF_LANE = 1.7
_FAR_ERROR = 0.5  # of the distance to paint that was only ever seen from afar
_SURE, _BESIDE = 0.65, 4.0  # what has less confidence is part of an area up to so many metres from it


@dataclass(frozen=True)
class SurveyedMarking:
    label: str
    longitude: float
    latitude: float
    distance: float  # metres along the route
    offset: float  # metres to the right of the camera
    side: str  # left, right, own lane or across
    confidence: float
    accuracy: float  # metres
    sightings: int
    time: datetime  # of its best picture, on the track's clock
    picture: str  # a JPEG in base64
    source: Source | None = None  # of the picture
    wear: float | None = None
    area: float | None = None  # square metres inside its outline
    width: float | None = None  # metres across the road
    lane: float | None = None  # as lanes are numbered along the drive
    length: float | None = None  # metres along the road
    nearest: float = 0.0  # metres from the camera, when it was last seen

    @property
    def condition(self) -> str | None:
        return condition_of(self.wear)

    @classmethod
    def of(cls, trail: Trail, route: Route) -> "SurveyedMarking":
        seen = trail.best[trail.label]
        left, right, distance = seen.sighting.left, seen.sighting.right, trail.distance
        ahead, offset = distance - seen.at.travelled, (left + right) / 2
        if left < -_HALF_LANE and right > _HALF_LANE:
            side = "across"
        else:
            side = "own lane" if abs(offset) < _HALF_LANE else "left" if offset < 0 else "right"
        errors = (
            GPS_ACCURACY,
            _RANGE_ERROR[seen.at.has_scale] * ahead,
            _SIDEWAYS_ERROR * offset,
            _INTERPOLATION_ERROR * route.fix_spacing_at(seen.at.time),
        )
        return cls(
            trail.label,
            *route.place_seen_from(seen.at.travelled, offset, ahead),
            distance=distance,
            offset=offset,
            side=side,
            confidence=trail.confidence,
            accuracy=math.hypot(*errors),
            sightings=trail.looks,
            time=datetime.fromtimestamp(seen.at.time, UTC),
            picture=seen.sighting.picture,
            source=seen.at.source,
            wear=trail.wear,
            area=trail.area,
            width=trail.width,
            lane=seen.at.lane.at(offset),
            length=trail.length,
            nearest=trail.last.sighting.near,
        )


def without_far_twins(markings: list[SurveyedMarking]) -> list[SurveyedMarking]:
    """From afar, a marking can show a second time in the wrong place. That one is lost long before it comes near."""
    ordered = sorted(markings, key=lambda each: each.distance)

    def is_twin(far: SurveyedMarking, near: SurveyedMarking) -> bool:
        return (
            far.label == near.label
            and far.nearest > 3 * near.nearest > 0
            and abs(far.distance - near.distance) < _FAR_ERROR * far.nearest
            and abs(far.offset - near.offset) < max(1, (near.width or 0) / 2)
        )

    return [
        marking
        for index, marking in enumerate(ordered)
        if not any(is_twin(marking, other) for other in ordered[max(0, index - 8) : index + 9])
    ]


def without_parts_of_areas(markings: list[SurveyedMarking], own: Taxonomy) -> list[SurveyedMarking]:
    """The edge of a crossing or a junction box can pass for a further kind of paint, such as a stop line."""
    areas = sorted((each for each in markings if each.label in own.names_of_kind("area")), key=lambda m: m.distance)

    def is_part(marking: SurveyedMarking) -> bool:
        after = bisect(areas, marking.distance, key=lambda area: area.distance)
        margin = 0.5 if marking.confidence > _SURE else _BESIDE
        return marking.label not in own.names and any(
            abs(marking.distance - area.distance) < (area.length or 0) / 2 + margin
            and abs(marking.offset - area.offset) < (area.width or 0) / 2 + 1
            for area in areas[max(0, after - 2) : after + 2]
        )

    return [marking for marking in markings if not is_part(marking)]
